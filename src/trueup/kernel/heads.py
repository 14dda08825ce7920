"""An entry's state, as a fold over its events that does not depend on their order of arrival.

Each version lies in a lane: the mainline, which everyone sees; a branch, for a fact that is not
merged yet; or one agent's own, for its output.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from .address import Ref, namespace_of
from .constitution import FREEZES_AFTER
from .events import REMARKS, VERSIONS, Event, in_order
from .words import normalize

MAINLINE = ""
# Git allows no colon in a branch name, so these lanes are never a branch's.
DROPPED = ":dropped"
AGENT_LANE = ":agent:"

Status = Literal["current", "done", "retired", "pending"]


class Head(msgspec.Struct, frozen=True):
    """A version that nothing in its own lane has replaced."""

    event: Event
    lane: str
    # When its age counts from.
    since: datetime
    # Equal for texts that are the same word for word. A retirement keeps its parent's.
    wording: str
    # The branches on which a later version hides this one.
    hidden_on: tuple[str, ...] = ()
    noted: bool = False
    # Another clone made a version with the same address and seq.
    twin: bool = False

    @property
    def status(self) -> Status:
        event = self.event
        if event.awaits:
            return "pending"
        if event.kind != "write":
            return "retired"
        return "done" if event.done else "current"

    @property
    def live(self) -> bool:
        return self.event.kind == "write" and not self.event.awaits

    @property
    def standing(self) -> bool:
        """A rule or a pinned fact, which every brief shows."""
        return (self.event.pin or self.event.rule) and self.live

    @property
    def ref(self) -> str:
        event = self.event
        return f"{event.address}@{event.seq}" + (f".{event.id[:6]}" if self.twin else "")

    @property
    def freezes(self) -> datetime | None:
        window = FREEZES_AFTER.get(namespace_of(self.event.address))
        return self.since + window if window else None

    def is_frozen(self, now: datetime) -> bool:
        freezes = self.freezes
        return freezes is not None and now >= freezes

    def is_expired(self, now: datetime) -> bool:
        return self.event.until is not None and now.date() > self.event.until


Heads = tuple[Head, ...]


class Ended(NamedTuple):
    """A version that is a head no more, and the seq and time at which it was first replaced."""

    head: Head
    # Its entry had no other head when it ended.
    alone: bool
    seq: int
    at: datetime


class State(msgspec.Struct, frozen=True):
    """An entry as it looks from one lane."""

    address: str
    values: Heads = ()
    unmerged: Heads = ()
    proposals: Heads = ()

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(head.event.id for head in self.values)

    @property
    def distinct(self) -> Heads:
        """The values, counting once what two clones wrote alike."""
        if len(self.values) < 2:
            return self.values
        return tuple({_substance(head): head for head in self.values}.values())

    @property
    def live(self) -> Heads:
        return tuple(head for head in self.distinct if head.live)

    @property
    def disputed(self) -> bool:
        return len(self.distinct) > 1


def seen_from(lane: str, address: str, heads: Iterable[Head]) -> State:
    values, unmerged, proposals = [], [], []
    for head in heads:
        if head.lane != lane and head.lane.startswith(AGENT_LANE):
            continue
        if head.event.awaits:
            proposals.append(head)
        elif head.lane not in (MAINLINE, lane):
            unmerged.append(head)
        elif lane not in head.hidden_on:
            values.append(head)
    return State(address, tuple(values), tuple(unmerged), tuple(proposals))


def lanes_of(heads: Heads) -> set[str]:
    """The lanes from which the entry may look different."""
    return {MAINLINE}.union(*((head.lane, *head.hidden_on) for head in heads))


@lru_cache(maxsize=256)
def wording_of(text: str) -> str:
    return sha256(normalize(text).rstrip(".。").encode()).hexdigest()[:16] if text else ""


def names(ref: Ref, event: Event) -> bool:
    return ref.seq in (None, event.seq) and event.id.startswith(ref.id_prefix)


def age_counts_from(event: Event) -> datetime:
    # Work in flight is idle from when it was last written, however old the task is.
    in_flight = event.address.startswith("work/") and not event.done
    return event.at if in_flight or event.dated is None else min(event.dated, event.at)


def advance(heads: Heads, event: Event, lane: str) -> Heads:
    """The heads after one more event that is later than all of them."""
    if event.kind == "reactivate":
        return tuple(
            replace(head, since=max(head.since, event.at)) if head.event.id in event.about else head
            for head in heads
        )
    if event.kind == "acknowledge":
        return tuple(
            replace(head, noted=False) if head.event.id in event.about else head for head in heads
        )
    if event.kind == "move" or event.kind in REMARKS:
        return heads
    since, wording = age_counts_from(event), wording_of(event.said.text)
    kept = []
    for head in heads:
        if head.event.awaits and head.event.id in event.about:
            continue
        if head.event.id not in event.parents or event.awaits:
            kept.append(head)
            continue
        if event.kind == "retire" and head.freezes:
            since, wording = head.since, head.wording
        if lane not in (MAINLINE, head.lane):
            kept.append(replace(head, hidden_on=tuple(sorted({*head.hidden_on, lane}))))
    if event.kind in VERSIONS:
        kept.append(Head(event, lane, since, wording, noted=event.noted))
    return tuple(kept)


def ended_by(event: Event, before: Heads, after: Heads) -> list[Ended]:
    kept = {head.event.id for head in after}
    alone = len(before) == 1
    return [Ended(h, alone, event.seq, event.at) for h in before if h.event.id not in kept]


def replay(history: Sequence[tuple[Event, str]]) -> tuple[Heads, list[Ended]]:
    """One entry's heads and former heads, from its events and the lanes that they arrived in."""
    events = sorted((event for event, _ in history), key=in_order)
    lanes = lanes_now(history)
    gone = erased(events)
    heads: Heads = ()
    ended: dict[str, Ended] = {}
    for event in events:
        lane = lanes[event.id]
        if lane == DROPPED or (event.id in gone and event.kind in VERSIONS):
            continue
        for parent in filter(ended.__contains__, event.parents):
            ended[parent] = _replaced_again(ended[parent], event, lane)
        before, heads = heads, advance(heads, event, lane)
        ended.update((old.head.event.id, old) for old in ended_by(event, before, heads))
    if len(events) == 1:
        return heads, []
    seqs = Counter(event.seq for event in events if event.kind in VERSIONS)

    def marked(head: Head) -> Head:
        return replace(head, twin=True) if seqs[head.event.seq] > 1 else head

    former = [old._replace(head=marked(old.head)) for old in ended.values()]
    return tuple(map(marked, heads)), former


def erased(events: Sequence[Event]) -> set[str]:
    """The events of one entry whose text must go: all that were not made after each erasure."""
    erasures = {event.id for event in events if event.kind == "erase"}
    if not erasures:
        return set()
    follows: dict[str, set[str]] = {}
    for event in sorted(events, key=in_order):
        earlier = (follows.get(other, set()) for other in (*event.parents, *event.about))
        follows[event.id] = ({event.id} & erasures).union(*earlier)
    return {other for other, known in follows.items() if known != erasures} - erasures


def lanes_now(history: Sequence[tuple[Event, str]]) -> dict[str, str]:
    """Apply moves. Nothing leaves the mainline, and a version takes its parents there too.

    It also takes its approval or its undoing, which a person may have made in another checkout.
    """
    events = sorted((event for event, _ in history), key=in_order)
    lanes = {event.id: lane for event, lane in history}
    for event in events:
        if event.kind == "move":
            for moved in event.about:
                if lanes.get(moved, MAINLINE) != MAINLINE:
                    lanes[moved] = event.data.get("lane", MAINLINE)
    for event in reversed(events):
        if lanes[event.id] == MAINLINE and event.kind != "erase":
            lanes.update((parent, MAINLINE) for parent in event.parents if parent in lanes)
    for event in events:
        if event.decided and lanes[event.id] not in (MAINLINE, DROPPED):
            judged = event.parents if "undoes" in event.data else event.about
            if judged and all(lanes.get(other) == MAINLINE for other in judged):
                lanes[event.id] = MAINLINE
    return lanes


def _replaced_again(old: Ended, event: Event, lane: str) -> Ended:
    """Another clone may have replaced or hidden it at a higher seq and yet an earlier time."""
    for head in advance((old.head,), event, lane):
        if head.event is old.head.event:
            return old._replace(head=head, alone=old.alone and head == old.head)
    return old._replace(at=min(old.at, event.at))


def _substance(head: Head) -> tuple[object, ...]:
    event = head.event
    # Two who have each taken the same task must hear of it.
    owner = event.said.owner if head.status == "current" and not event.imported else ""
    return head.status, event.said.text, owner, event.pin, event.rule, event.until
