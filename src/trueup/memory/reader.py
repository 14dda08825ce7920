"""Looking at memory from one lane with one set of scopes. Nothing out of scope gets past here."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from ..kernel.address import namespace_of
from ..kernel.constitution import SHARED
from ..kernel.context import Sight
from ..kernel.entry import Entry, Flag, entries_of, entry_of
from ..kernel.events import CITED
from ..kernel.heads import MAINLINE, Head, State, Status, seen_from
from ..kernel.remarks import Contradictions, open_contradictions, waiver_key
from ..kernel.scopes import Access
from ..kernel.shelves import Filed, Mark, Shelf
from ..store import remarks
from .ledger import Ledger

ALL = 10**9


class Row(NamedTuple):
    """An entry as it is shown, and what a session has seen if it is shown that."""

    address: str
    entries: list[Entry]
    sight: Sight | None = None


def lean(row: Row) -> Row:
    """Without what other branches hold."""
    if not any(entry.branch for entry in row.entries):
        return row
    values = row.sight.values or () if row.sight else ()
    sight = row.sight and Sight(row.sight.values, tuple(i for i in row.sight.read if i in values))
    return Row(row.address, [entry for entry in row.entries if not entry.branch], sight)


class Listing(NamedTuple):
    states: list[State]
    # How many rows there are beyond these.
    beyond: int = 0


class Reader:
    def __init__(
        self,
        ledger: Ledger,
        access: Access,
        lane: str,
        *,
        output_lane: str = "",
        person: bool = False,
    ) -> None:
        self.ledger, self.store, self.now = ledger, ledger.store, ledger.now
        self.access, self.reach = access, access.reach()
        self.lane, self.output_lane, self.person = lane, output_lane, person

    def lane_in(self, namespace: str) -> str:
        return {"facts": self.lane, "output": self.output_lane}.get(namespace, MAINLINE)

    def seen(self, address: str, heads: Iterable[Head]) -> State:
        return seen_from(self.lane_in(namespace_of(address)), address, heads)

    def states(self, addresses: Iterable[str]) -> dict[str, State]:
        """Only for those that exist and may be read."""
        wanted = [address for address in addresses if self.access.allows("read", address)]
        heads = self.store.heads.of(wanted)
        states = (self.seen(address, heads[address]) for address in wanted if address in heads)
        return {s.address: s for s in states if s.values or s.unmerged or s.proposals}

    def states_of(self, filed: Sequence[Filed]) -> list[tuple[Head, State]]:
        others = self.store.heads.of([head.event.address for head, alone in filed if not alone])
        return [
            (head, self.seen(head.event.address, others.get(head.event.address, (head,))))
            for head, _ in filed
        ]

    def row(self, state: State) -> Row:
        entries = entries_of(state, self.now, person=self.person)
        shown = (*state.values, *state.unmerged)
        if state.address in self.contradictions or any(
            h.event.based_on or h.event.data for h in shown
        ):
            pairs = zip((*state.distinct, *state.unmerged), entries, strict=True)
            entries = [self._with_doubts(head, entry) for head, entry in pairs]
        read = tuple(head.event.id for head in shown if not head.is_frozen(self.now))
        return Row(state.address, entries, Sight(state.ids, read))

    @cached_property
    def contradictions(self) -> Contradictions:
        """Only those of which both sides may be read."""
        found = open_contradictions(remarks.contradictions(self.store.database)).items()
        readable = (
            (at, tuple(o for o in others if self.access.allows("read", o))) for at, others in found
        )
        return {at: others for at, others in readable if others and self.access.allows("read", at)}

    def changed_bases(self, head: Head) -> list[Head]:
        """What has taken the place of the versions that it rests on, unless that is waived."""
        cited = [row.event for row in self.store.log.by_id(head.event.based_on).values()]
        states = self.states(event.address for event in cited)
        return [
            now
            for event in cited
            if (state := states.get(event.address))
            and all(other.event.id != event.id for other in state.unmerged)
            for now in state.distinct
            if not (now.live and now.event.said.text == event.said.text)
            and not self.is_waived(now, head.event.address)
        ]

    def is_waived(self, changed: Head, dependent: str) -> bool:
        """Whether a dependent, an address or a document's path, need not follow this text."""
        event, key = changed.event, waiver_key(dependent)
        waivers = remarks.waivers(self.store.database, event.address)
        about = [i for w in waivers if w.data.get("dependent") == key for i in w.about]
        return any(
            (waived.kind, waived.said.text) == (event.kind, event.said.text)
            for _, waived, _ in self.store.log.by_id(about).values()
        )

    def doubts(self, head: Head) -> tuple[Flag, ...]:
        """The flags that depend on more than the entry itself."""
        event, sources = head.event, self.ledger.sources
        # Another branch's fact cites that branch's files.
        cites = CITED in event.data and head.lane in (MAINLINE, self.lane, self.output_lane)
        drifted = cites and sources and sources.has_changed(event)
        undermined = event.based_on and head.status == "current" and self.changed_bases(head)
        flags: dict[Flag, object] = {"source-changed": drifted, "basis-changed": undermined}
        return tuple(flag for flag, applies in flags.items() if applies)

    def entry(self, head: Head, state: State) -> Entry:
        return entry_of(head, state, self.now, person=self.person)

    def shelf(self, shelf: Shelf, limit: int) -> Listing:
        """The newest entries on a shelf."""
        lanes = {self.lane_in(shelf.namespace)}
        lanes |= {MAINLINE} if shelf.namespace != "output" else set()
        parts = [(part, lane) for part in self._readable_parts(shelf) for lane in lanes]
        hidden = self.reach.private
        filed = [f for part in parts for f in self.store.heads.newest(*part, hidden, limit)]
        if len(parts) > 1:
            filed.sort(key=_recency, reverse=True)
        current = {s.address: s for head, s in self.states_of(filed[:limit]) if head in s.values}
        states = list(current.values())
        if len(filed) < limit:
            return Listing(states)
        if shelf.newer_than:
            total = sum(self.store.heads.count(*part, hidden) for part in parts)
        else:
            counts = self.counts(shelf.namespace, shelf.status)
            total = counts.get(shelf.domain, 0) if shelf.domain else sum(counts.values())
        listed = sum(head.status == shelf.status for s in states for head in s.distinct)
        return Listing(states, max(0, total - listed))

    def counts(self, namespace: str, status: Status = "current") -> dict[str, int]:
        """How many rows each readable domain has."""
        counts = self.store.heads.tallies(namespace, status, self.lane_in(namespace))
        whole, named = namespace in self.reach.namespaces, self.reach.named
        return {
            domain: n
            for domain, n in counts.items()
            if n
            and ((whole and domain not in self.reach.private) or f"{namespace}/{domain}" in named)
        }

    def marked(self, mark: Mark, limit: int = ALL) -> Listing:
        """The shared entries that carry a mark as seen from this lane, the latest first."""
        reach = replace(self.reach, namespaces=tuple({*self.reach.namespaces} & {*SHARED}))
        question = mark, reach, self.lane, self.now.date()
        filed = self.store.heads.marked(*question, limit)
        states = {s.address: s for head, s in self.states_of(filed) if _applies(mark, head, s)}
        beyond = self.store.heads.count_marked(*question) - limit if len(filed) == limit else 0
        return Listing(list(states.values()), beyond)

    def _with_doubts(self, head: Head, entry: Entry) -> Entry:
        if not head.live:
            return entry
        contradicts = self.contradictions.get(entry.address, ())
        return replace(entry, flags=entry.flags + self.doubts(head), contradicts=contradicts)

    def _readable_parts(self, shelf: Shelf) -> list[Shelf]:
        namespace = shelf.namespace
        if shelf.domain:
            return [shelf] if self.access.holds(f"read:{namespace}/{shelf.domain}") else []
        whole = namespace in self.reach.namespaces
        named = (place.partition("/") for place in self.reach.named)
        return [shelf] * whole + [
            replace(shelf, domain=domain)
            for within, _, domain in named
            if within == namespace and (not whole or domain in self.reach.private)
        ]


def _recency(filed: Filed) -> tuple[object, ...]:
    return filed.head.since, filed.head.event.seq, filed.head.event.address


def _applies(mark: Mark, head: Head, state: State) -> bool:
    if mark in ("pending", "noted", "branched"):
        return True
    return state.disputed if mark == "contested" else head in state.values
