"""Which events leave the store in the journal, and which may come in from one."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from ..errors import BadInput
from .address import POLICY, parse_address
from .constitution import JOURNALED
from .content import check_storable, check_words, fields_of, prose_of, words_of
from .events import Event, is_intact
from .heads import erased
from .personal import find_personal_data
from .policy import CONSTITUTION, Policy
from .refusal import Refusal
from .tokens import TOKENS

UNTIL_MERGED = "is not merged yet."


def travels(event: Event, policy: Policy) -> bool:
    namespace, domain, _ = event.address.split("/", 2)
    if namespace == POLICY:
        return not _stays_in_its_store(event.address)
    unclassified = "classification" in (event.decided if event.kind == "reject" else event.awaits)
    bookkeeping = event.kind == "move" and not event.decided
    return namespace in JOURNALED and not (domain in policy.private or unclassified or bookkeeping)


def malformed(event: Event) -> str | None:
    """What no review can mend."""
    if not is_intact(event):
        return "It was altered: its id does not match its content."
    try:
        check_storable(fields_of(event))
        namespace, *rest = event.address.split("/")
        known = namespace in JOURNALED and parse_address(event.address) == event.address
    except Refusal as refusal:
        return refusal.message.partition(", so nothing")[0].rstrip(".") + "."
    except BadInput:
        known = False
    else:
        is_policy = namespace == POLICY and len(rest) == 2
        known = known or (is_policy and not _stays_in_its_store(event.address))
    return None if known else "Its address is not one that a journal can hold."


def objection(event: Event, policy: Policy, *, trusted: bool) -> str | None:
    """Why a well-formed event waits for review. `trusted` if it is on the default branch."""
    is_policy = event.address.startswith(f"{POLICY}/")
    by_person = event.decided or is_policy or event.kind not in ("write", "retire")
    if not trusted and (by_person or (event.rule and not event.awaits)):
        return f"It records a person's decision and {UNTIL_MERGED}"
    if not trusted and find_personal_data("\n".join(words_of(event))):
        return f"It seems to hold personal data, and {UNTIL_MERGED}"
    if event.decided:
        # A person may name a blocked word as their reason, as when they erase an entry for it.
        event = replace(event, body=replace(event.said, why=""))
    try:
        if not is_policy:
            check_words(prose_of(event), policy)
    except Refusal as refusal:
        words = ", ".join(map(repr, refusal.words))
        return f"The word list blocks {words}."
    return None


def loses_text(accepted: Iterable[Event], others: Iterable[Event] = ()) -> set[str]:
    """The events of any entries whose text must go. An erasure counts only if it is accepted."""
    inert = {e.id: replace(e, kind="move") if e.kind == "erase" else e for e in others}
    by_address = defaultdict(list)
    for event in (inert | {event.id: event for event in accepted}).values():
        by_address[event.address].append(event)
    return {event_id for events in by_address.values() for event_id in erased(events)}


def _stays_in_its_store(address: str) -> bool:
    return address == CONSTITUTION or address.startswith(TOKENS)
