"""A promotion as the log records it: a standing decision, which travels in the journal."""

import textwrap
from hashlib import sha256

from ...kernel.constitution import MAX_TEXT
from ...kernel.events import Event
from ...kernel.people import Desk
from ...kernel.policy import promotion_address
from ...memory.ledger import Ledger
from ...memory.lookups import policy_state
from ...views.promoted import Layout, Promotion


def begin(
    ledger: Ledger, desk: Desk, layout: Layout, handwritten: bytes, baseline: int | None
) -> None:
    address = promotion_address(layout.path)
    data = {
        "domain": layout.domain,
        "sha256": sha256(handwritten).hexdigest(),
        "since": str(ledger.tip.seq),
    }
    if baseline is not None:
        data["baseline"] = str(baseline)
    desk.set_policy(policy_state(ledger, address), "upkeep", layout.path, data=data)
    texts = textwrap.wrap(" ".join(layout.words()), MAX_TEXT, break_on_hyphens=False)
    parts = {f"{address}.{number}": text for number, text in enumerate(texts, 1)}
    for part, text in parts.items():
        desk.set_policy(policy_state(ledger, part), "upkeep", text)
    for part in sorted(_addresses(ledger, layout.path) - {address, *parts}):
        desk.end_policy(policy_state(ledger, part), "upkeep")


def amend(ledger: Ledger, desk: Desk, promotion: Promotion, data: dict[str, str]) -> None:
    path = promotion.layout.path
    state = policy_state(ledger, promotion_address(path))
    desk.set_policy(state, "upkeep", path, data=promotion.data | data)


def end(ledger: Ledger, desk: Desk, path: str) -> None:
    for address in sorted(_addresses(ledger, path)):
        desk.end_policy(policy_state(ledger, address), "upkeep")


def latest(ledger: Ledger, path: str) -> Event | None:
    """The file's last promotion, though it may have ended."""
    address = promotion_address(path)
    history = ledger.store.log.histories([address]).get(address, ())
    return next((row.event for row in reversed(history) if row.event.kind == "write"), None)


def _addresses(ledger: Ledger, path: str) -> set[str]:
    addresses = (head.event.address for head in ledger.policy.promoted)
    return {address for address in addresses if address.startswith(promotion_address(path))}
