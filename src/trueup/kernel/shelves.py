"""How heads are filed, so that any page is a few short lookups however long the log is."""

from collections import Counter
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from .address import POLICY, key_of, namespace_of
from .heads import MAINLINE, Head, Heads, Status, lanes_of, seen_from
from .terms import index_terms

Mark = Literal["standing", "contested", "expired", "pending", "noted", "branched"]

# Set before the terms of an entry's key, which count for more.
IN_KEY = "§"


class Shelf(msgspec.Struct, frozen=True):
    """The heads of one status in a namespace or domain, newest first."""

    namespace: str
    domain: str | None = None
    status: Status = "current"
    newer_than: datetime | None = None
    not_newer_than: datetime | None = None
    # A domain to leave out.
    without: str | None = None


class Filed(NamedTuple):
    head: Head
    # The entry has no other head, so there is nothing more to load.
    alone: bool


def terms_of(head: Head) -> str:
    """What a head is found by: nothing, unless it is a live value."""
    event = head.event
    namespace, domain, _ = event.address.split("/", 2)
    if not head.live or namespace == POLICY:
        return ""
    key = index_terms(key_of(event.address))
    rest = index_terms(f"{domain} {event.said.text} {event.said.source}")
    places = (place_term(namespace), place_term(namespace, domain))
    return " ".join((*dict.fromkeys((*key, *rest)), *(IN_KEY + term for term in key), *places))


def place_term(namespace: str, domain: str | None = None) -> str:
    return f"¤{namespace}¤{(domain or '').encode().hex()}"


def contested(address: str, heads: Heads) -> list[Head]:
    """Those that are one side of a dispute, as seen from their own lane."""
    if len(heads) < 2:
        return []
    states = {lane: seen_from(lane, address, heads) for lane in {head.lane for head in heads}}
    return [h for lane, s in states.items() if s.disputed for h in s.values if h.lane == lane]


def tally(address: str, heads: Heads) -> Counter[tuple[str, Status]]:
    """The rows that the entry adds, by lane and status. A lane's count adds to the mainline's."""
    counts: Counter[tuple[str, Status]] = Counter()
    if not heads or namespace_of(address) == POLICY:
        return counts
    shared = [head.status for head in seen_from(MAINLINE, address, heads).distinct]
    counts.update((MAINLINE, status) for status in shared)
    for lane in lanes_of(heads) - {MAINLINE}:
        counts.update((lane, head.status) for head in seen_from(lane, address, heads).distinct)
        counts.subtract((lane, status) for status in shared)
    return counts
