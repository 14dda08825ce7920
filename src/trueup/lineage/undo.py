"""Taking back a version, or all that a session wrote, by new events. Nothing leaves the log."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from ..errors import BadInput
from ..kernel.address import Ref
from ..kernel.decide import check_room, standing_length
from ..kernel.entry import Entry
from ..kernel.events import VERSIONS, Event, in_order
from ..kernel.heads import Head, Heads, State, seen_from
from ..kernel.people import Desk
from ..memory.history import records, trail_of
from ..memory.reader import ALL, Reader
from ..memory.remember import standing_lengths
from ..store.log import Filter, Logged
from .impact import Derived, standing_dependents
from .versions import versions_named, with_delegates


class Reversal(msgspec.Struct, frozen=True):
    undone: Entry
    # What the entry goes back to. With nothing, it is retired, and a proposal is rejected.
    back_to: list[Entry]


class Undo(msgspec.Struct, frozen=True):
    reversals: list[Reversal]
    # What the session wrote and someone else has since replaced or approved. That stays.
    superseded: list[str]
    # What rests on the undone versions, at any remove. None of it is changed.
    dependents: list[Derived]
    # The refs of the new events, once they are stored.
    stored: list[str] = []


class _Step(NamedTuple):
    head: Head
    replaced: Heads
    back_to: Heads


class Plan:
    """`ref` or `session` says what is to be undone."""

    def __init__(self, reader: Reader, ref: Ref | None, session: str | None) -> None:
        self._reader = reader
        rows = _current(reader, ref) if ref else _written_by(reader, session or "")
        ids = {row.event.id for row in rows}
        heads = reader.store.heads.of(list({row.event.address for row in rows}))
        self._steps = [step for some in heads.values() for step in self._reverse(some, ids)]
        self._steps.sort(key=lambda step: in_order(step.head.event))
        reached = {step.head.event.address for step in self._steps}
        # The latest version of each entry that it leaves alone.
        left = {row.event.address: row for row in rows[::-1] if row.event.address not in reached}
        self.undo = Undo(
            [Reversal(self._entry(s.head), [*map(self._entry, s.back_to)]) for s in self._steps],
            [record.ref for record in records(reader, list(left.values()))],
            [d for d in standing_dependents(reader, list(ids)) if d.record.id not in ids],
        )

    def carry_out(self, desk: Desk) -> None:
        ledger = self._reader.ledger
        standing: dict[str, dict[str, int]] = {}
        for head, replaced, back_to in self._steps:
            if head.event.awaits:
                desk.reject(head)
                continue
            if head.lane not in standing:
                standing[head.lane] = standing_lengths(ledger, head.lane)
            length = sum(standing_length(old, ledger.now) for old in back_to)
            check_room(standing[head.lane], head.event.address, length)
            standing[head.lane][head.event.address] = length
            for old in back_to or (None,):
                desk.undo(head, replaced, old, ledger.policy)

    def _reverse(self, heads: Heads, ids: set[str]) -> Iterator[_Step]:
        undone = [head for head in heads if head.event.id in ids]
        yield from (_Step(head, (), ()) for head in undone if head.event.awaits)
        for lane, head in {h.lane: h for h in undone if not h.event.awaits}.items():
            state = seen_from(lane, head.event.address, heads)
            # In a dispute the other side stands.
            others = tuple(other for other in state.distinct if other.event.id not in ids)
            earlier = others or self._before(head.event, heads, ids)
            back_to = tuple(old for old in earlier if old.live and old.event.body)
            if head.live or back_to:
                yield _Step(head, state.values, back_to)

    def _before(self, event: Event, heads: Heads, undone: set[str]) -> Heads:
        """The nearest ancestors that are not being undone. A branch's may still be a head."""
        store, kept, parents = self._reader.store, list[Logged](), list(event.parents)
        while rows := list(store.log.by_id(parents).values()):
            kept += (row for row in rows if row.event.id not in undone)
            parents = [i for row in rows if row.event.id in undone for i in row.event.parents]
        ids = {row.event.id for row in kept}
        former = store.former.at(list({row.pos for row in kept}))
        found = (*former, *(head for head in heads if head.event.id in ids))
        return State(event.address, tuple(sorted(found, key=lambda h: in_order(h.event)))).distinct

    def _entry(self, head: Head) -> Entry:
        return self._reader.entry(head, State(head.event.address))


def _current(reader: Reader, ref: Ref) -> list[Logged]:
    rows = versions_named(reader, ref)
    refs = [record.ref for record in records(reader, rows)]
    if rows[1:] or ref.seq != rows[0].event.seq:
        raise BadInput(f"Name the version to undo: {' or '.join(refs)}.")
    event = rows[0].event
    if event.kind == "erase":
        raise BadInput(f"{ref} is an erasure, which cannot be undone. Write the entry anew.")
    heads = reader.store.heads.of([ref.address]).get(ref.address, ())
    if all(head.event.id != event.id for head in heads):
        raise BadInput(
            f"{ref} is no longer in effect, so there is nothing to undo. See what followed with"
            f" trueup log {ref.address}, and what rests on it with trueup impact {ref}."
        )
    return rows


def _written_by(reader: Reader, session: str) -> list[Logged]:
    rows = trail_of(reader).latest(Filter(sessions=with_delegates(reader, session)), ALL)
    if versions := [row for row in rows if row.event.kind in VERSIONS]:
        return versions
    raise BadInput(f"Session {session} wrote no entry. Copy a session id from trueup why REF.")
