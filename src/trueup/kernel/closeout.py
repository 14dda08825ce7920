"""A session's account of itself, and where each part of it belongs."""

from collections import Counter
from collections.abc import Iterator, Mapping

import msgspec

from ..errors import BadInput
from .address import DEFAULT_DOMAIN, namespace_of, parse_address, quoted
from .constitution import FAILURES, MAX_WRITES, NAMESPACES
from .content import check_storable
from .refusal import Refusal
from .writes import Write

# Each class of surprise, and where one of that class is kept.
SURPRISES = {
    "failure": FAILURES,
    "discovery": f"facts/{DEFAULT_DOMAIN}",
    "one-off": "decisions/surprises",
    "unexplained": "work/surprises",
}
# What is written to get past the question.
_NO_EVIDENCE = frozenset(
    ("", "done", "yes", "true", "ok", "completed", "none", "null", "n/a", "na", "todo", "tbd")
)
_EXAMPLE = (
    '{"plan_vs_outcome": "...", "facts": [{"address": "...", "text": "...", "source": "..."}]}'
)


class Item(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    address: str
    text: str | None = None
    source: str | None = None
    based_on: tuple[str, ...] | str | None = None
    until: str | None = None


class Surprise(Item, frozen=True):
    kind: str = ""


class Account(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    plan_vs_outcome: str = ""
    facts: tuple[Item, ...] = ()
    decisions: tuple[Item, ...] = ()
    done: tuple[Item, ...] = ()
    in_flight: tuple[Item, ...] = ()
    surprises: tuple[Surprise, ...] = ()

    @property
    def items(self) -> tuple[Item, ...]:
        return *self.facts, *self.decisions, *self.done, *self.in_flight, *self.surprises


def parse_account(given: object) -> Account:
    """A field that is not known is an error: what it holds would be lost."""
    if isinstance(given, Mapping):
        given = {name: value for name, value in given.items() if value is not None}
    try:
        account = msgspec.convert(given, Account)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")[:200]
        raise BadInput(f"{cause}. A closeout looks like {_EXAMPLE}.") from None
    if len(account.items) >= MAX_WRITES:
        raise BadInput(
            f"A closeout takes {MAX_WRITES - 1} entries, and this has {len(account.items):,}."
            " Record the rest with remember first."
        )
    for item in account.items:
        check_storable({"address": item.address, "source": item.source})
    return account


def sort_out(account: Account, missing: Mapping[str, str], drift: Write) -> list[Write]:
    """The writes that the account comes to. `missing` has, by source, what it cites in vain."""
    if not account.plan_vs_outcome.strip():
        raise Refusal(
            "needs-reason",
            "A closeout needs plan_vs_outcome: one line on what was planned and what came of it.",
        )
    return [*writes_of(account, missing), drift]


def writes_of(account: Account, missing: Mapping[str, str]) -> list[Write]:
    writes = list(_writes(account))
    for address, times in Counter(write.address for write in writes).items():
        if times > 1:
            raise BadInput(f"{address} is listed {times} times. Give each entry a key of its own.")
    for write in writes:
        if write.done and (write.source or "").strip().strip(".-?!").lower() in _NO_EVIDENCE:
            raise Refusal(
                "needs-source",
                f"To be done, {write.address} needs a source: the commit, path or URL that shows"
                " it. If there is none yet, list it under in_flight.",
            )
        if write.source and write.source in missing:
            raise Refusal(
                "needs-source",
                f"{write.address} cites {quoted(missing[write.source])}, which does not exist."
                " Cite a path or commit of this project, or a URL.",
            )
    return writes


def _writes(account: Account) -> Iterator[Write]:
    lists = {"facts": account.facts, "decisions": account.decisions, "work": account.in_flight}
    for namespace, items in lists.items():
        yield from (_write(item, f"{namespace}/{DEFAULT_DOMAIN}") for item in items)
    yield from (_write(item, f"work/{DEFAULT_DOMAIN}", done=True) for item in account.done)
    for surprise in account.surprises:
        if (kind := surprise.kind.strip().lower()) not in SURPRISES:
            raise Refusal(
                "needs-reason",
                f"The surprise {quoted(surprise.address)} needs a kind: {', '.join(SURPRISES)}.",
            )
        yield _write(surprise, SURPRISES[kind])


def _write(item: Item, place: str, *, done: bool = False) -> Write:
    namespace, (first, slash, _) = namespace_of(place), item.address.strip().lower().partition("/")
    start = "" if slash and first in NAMESPACES else f"{namespace}/" if slash else f"{place}/"
    address = parse_address(start + item.address.strip())
    if namespace_of(address) != namespace:
        raise BadInput(f"{address} is listed with what goes to {namespace}. Move it, or rename it.")
    basis = item.based_on or ()
    basis = (basis,) if isinstance(basis, str) else basis
    return Write(address, item.text, item.source, item.until, basis, done=done)
