"""What differs between two points of the log."""

from collections.abc import Iterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from ..kernel.entry import Entry
from ..kernel.heads import State
from ..memory.history import trail_of
from ..memory.past import as_of
from ..memory.reader import Reader
from ..store.log import Filter
from ..store.point import Point

Kind = Literal["added", "changed", "removed"]

_EVENTS_AT_ONCE = 200


class Change(msgspec.Struct, frozen=True):
    address: str
    kind: Kind
    before: list[Entry]
    after: list[Entry]


class Diff(msgspec.Struct, frozen=True):
    # The entry that was written last comes first.
    changes: list[Change]
    # There are more than the limit.
    more: bool


def diff(reader: Reader, start: Point, end: Point, only: Filter, limit: int) -> Diff:
    """`only` chooses the entries, by the events between the two points."""
    then, later = as_of(reader, start), as_of(reader, end)
    changes: list[Change] = []
    for addresses in _touched(reader, start, end, only):
        before, after = then.states(addresses), later.states(addresses)
        for address in addresses:
            old, new = (states.get(address, State(address)) for states in (before, after))
            if old.ids != new.ids and (old.live or new.live):
                shown = (
                    [then.entry(h, old) for h in old.live],
                    [later.entry(h, new) for h in new.distinct],
                )
                kind: Kind = "removed" if not new.live else "changed" if old.live else "added"
                changes.append(Change(address, kind, *shown))
            if len(changes) > limit:
                return Diff(changes[:limit], more=True)
    return Diff(changes, more=False)


def _touched(reader: Reader, start: Point, end: Point, only: Filter) -> Iterator[list[str]]:
    """The addresses with an event that one point includes and the other does not, in batches."""
    known: set[str] = set()
    for after, up_to in ((start, end), (end, start)):
        between, below = replace(only, after=after, up_to=up_to), reader.ledger.tip.seq + 1
        if up_to.clock == "seq":
            below = up_to.reading + 1
        while rows := trail_of(reader).touched(between, below, _EVENTS_AT_ONCE):
            yield list(dict.fromkeys(address for _, address in rows if address not in known))
            known.update(address for _, address in rows)
            below = rows[-1][0]
