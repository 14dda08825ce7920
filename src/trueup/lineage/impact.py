"""What a version touched: what cites it, at any remove, and who was merely shown it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

import msgspec

from ..kernel.address import Ref
from ..kernel.constitution import CONTEXT_LASTS
from ..kernel.events import VERSIONS, Event
from ..memory.history import Record, records, trail_of
from ..memory.reader import ALL, Reader
from ..store.log import Filter, Logged
from ..store.point import Point
from ..store.sessions import Serving
from .versions import versions_named

LISTED = 50
# For each step of the limit.
_WRITES = 20


class Derived(msgspec.Struct, frozen=True):
    record: Record
    # 1 if it cites the version itself.
    depth: int
    # The refs through which it rests on the version.
    through: list[str]


class Served(msgspec.Struct, frozen=True):
    session: str
    agent: str
    # For people only, since it may tell of what the caller cannot read.
    task: str | None
    last_active: datetime
    # What it went on to write: the refs that rest on the version, and the writes that do not.
    cited: list[str]
    uncited: list[Record]


class Impact(msgspec.Struct, frozen=True):
    versions: list[Record]
    # Nearest first.
    derived: list[Derived]
    derived_left_out: int
    # The latest first.
    served: list[Served]
    served_left_out: int
    # Those sessions wrote more than the limit let it look at.
    more_writes: bool
    # The version is older than session records, which last 30 days. They are never in clones.
    records_expired: bool


def impact(reader: Reader, ref: Ref, limit: int = LISTED) -> Impact:
    rows = versions_named(reader, ref)
    events = [row.event for row in rows]
    found = _descendants(reader, [event.id for event in events])
    servings = _servings(reader, events)
    after = Point("seq", min(event.seq for event in events))
    only = Filter(sessions=tuple(s.session.id for s in servings[:limit]), after=after)
    writes = trail_of(reader).latest(only, limit * _WRITES + 1) if servings else []
    return Impact(
        versions=records(reader, rows),
        derived=_described(reader, found, limit),
        derived_left_out=max(0, len(found) - limit),
        served=_served(reader, servings[:limit], writes[: limit * _WRITES], set(found)),
        served_left_out=len(servings[limit:]),
        more_writes=len(writes) > limit * _WRITES,
        records_expired=any(reader.now - event.at >= CONTEXT_LASTS for event in events),
    )


def standing_dependents(reader: Reader, ids: Sequence[str]) -> list[Derived]:
    """What rests on these versions, at any remove, and has not been replaced."""
    derived = _described(reader, _descendants(reader, ids), ALL)
    return [d for d in derived if not d.record.replaced and d.record.action != "retire"]


def _descendants(reader: Reader, ids: Sequence[str]) -> dict[str, tuple[int, list[str]]]:
    """The depth of each, and what it cites of these. A chain ends where it leaves the scopes."""
    trail, depth = trail_of(reader), 0
    found: dict[str, tuple[int, list[str]]] = {}
    while links := sorted(trail.citing(ids), key=lambda link: link.seq):
        ids, depth = list({link.id for link in links} - found.keys()), depth + 1
        for link in links:
            found.setdefault(link.id, (depth, []))[1].append(link.basis)
    return found


def _described(
    reader: Reader, found: dict[str, tuple[int, list[str]]], limit: int
) -> list[Derived]:
    trail, listed = trail_of(reader), list(found)[:limit]
    rows, refs = trail.by_id(listed), trail.refs(list({b for i in listed for b in found[i][1]}))
    return [
        Derived(record, found[record.id][0], [refs[basis] for basis in found[record.id][1]])
        for record in records(reader, [rows[i] for i in listed])
    ]


def _servings(reader: Reader, events: list[Event]) -> list[Serving]:
    """The first time that each session was shown the text. Its writer is not counted."""
    ids, writers = {event.id for event in events}, {event.session for event in events}
    servings = reader.store.sessions.servings(events[0].address, ids)
    return [serving for serving in servings if serving.session.id not in writers]


def _served(
    reader: Reader, servings: list[Serving], writes: list[Logged], derived: set[str]
) -> list[Served]:
    sessions = reader.store.sessions
    shown_at = {serving.session.id: serving.step for serving in servings}
    steps = sessions.steps(list({row.event.context for row in writes}))
    afterwards = [
        row
        for row in reversed(writes)
        if row.event.kind in VERSIONS
        and (
            row.event.id in derived
            or steps.get(row.event.context, -1) >= shown_at[row.event.session]
        )
    ]
    wrote = defaultdict(list)
    for record in records(reader, afterwards):
        wrote[record.session].append(record)
    return [
        Served(
            session=session.id,
            agent=session.agent,
            task=session.task or None if reader.person else None,
            last_active=last_active,
            cited=[record.ref for record in wrote[session.id] if record.id in derived],
            uncited=[record for record in wrote[session.id] if record.id not in derived],
        )
        for session, _, last_active in servings
    ]
