"""Where a version came from: who wrote it, what they had been shown, and what it rests on."""

from functools import cache
from typing import Literal

import msgspec

from ..kernel.address import Ref, namespace_of
from ..kernel.constitution import NEEDS_SOURCE
from ..kernel.context import Context, Session, Sight
from ..kernel.events import Event, in_order
from ..kernel.reply import Reply
from ..memory.call import Call
from ..memory.history import Record, records, trail_of
from ..memory.reader import ALL, Reader, Row
from ..store.log import Logged
from .versions import versions_named

DEPTH, LIMIT = 3, 10
# For each step of the limit.
_BASES, _SHOWN = 10, 2
_DECISIONS = 10
# The characters that a version's labels take when it is printed.
_FRAME = 450

# `nothing`: it wrote without a context. `missing`: its session has no record here.
Evidence = Literal["recorded", "nothing", "missing", "person"]


class Version(msgspec.Struct, frozen=True):
    record: Record
    # How many steps of `based_on` lie between it and what was asked about.
    depth: int
    # If a person approved it, what they approved. The rest is about that proposal's writer.
    proposal: Record | None
    # The tasks of each delegation down to its writer. They are for people.
    delegations: tuple[str, ...]
    checks: list[str]
    evidence: Evidence
    # The refs that its writer had been shown, the latest first.
    shown: list[str]
    shown_left_out: int
    replaces: list[str]
    based_on: list[str]
    # The entry's values now, if this is not among them.
    now: list[str]
    # The latest reactivations, rejections and remarks.
    later: list[Record]


class Origins(msgspec.Struct, frozen=True):
    # The versions that were asked about.
    refs: list[str]
    # Those first, then the entry's other versions, newest first.
    versions: list[Version]
    versions_left_out: int
    # What those asked about rest on, nearest first. With `based_on`, these make a graph.
    basis: list[Version]
    depth: int
    # Refs that the depth or the limit kept it from following.
    not_followed: list[str]


class Why(msgspec.Struct, frozen=True):
    origins: Origins
    # What changed since the context, and the next context.
    reply: Reply


def why(call: Call, ref: Ref, depth: int, limit: int, room: int | None) -> Why:
    """The session gets credit for the versions whose text it is shown."""
    left = (room or ALL) - call.tell_changes()
    found = origins(call.reader, ref, depth, limit, left)
    shown = [version.record for version in (*found.versions, *found.basis)]
    states = call.reader.states({record.address for record in shown})
    ids = {record.id for record in shown}
    for record in shown:
        state = states.get(record.address)
        values = state.ids if state and ids.issuperset(state.ids) else None
        read = (record.id,) if record.text and record.status != "frozen" else ()
        call.show([Row(record.address, [], Sight(values, read))])
    return Why(found, call.reply())


def origins(
    reader: Reader, ref: Ref, depth: int = DEPTH, limit: int = LIMIT, room: int = ALL
) -> Origins:
    """`room` is in characters. What is asked about is always given, and its basis comes next."""
    tracer = _Tracer(reader, limit * _SHOWN, room)
    named = versions_named(reader, ref)
    asked = tracer.describe(named, 0, always=True)
    known, basis, rows = {row.event.id for row in named}, list[Version](), named
    not_followed: list[str] = []
    for step in range(1, depth + 2):
        cited = [i for row in rows for i in row.event.based_on if i not in known]
        known.update(cited)
        rows = sorted(tracer.trail.by_id(cited).values(), key=lambda row: in_order(row.event))
        wanted = rows[: limit * _BASES - len(basis)] if step <= depth else []
        basis += (described := tracer.describe(wanted, step))
        rows, rest = rows[: len(described)], rows[len(described) :]
        not_followed += tracer.trail.refs([row.event.id for row in rest]).values()
        if not rows:
            break
    newest, total = tracer.trail.versions(ref.address, limit + len(basis))
    given = {version.record.id for version in (*asked, *basis)}
    others = [row for row in newest if row.event.id not in given][: max(0, limit - len(asked))]
    versions = asked + tracer.describe(others, 0)
    left_out = total - sum(v.record.address == ref.address for v in (*versions, *basis))
    return Origins([v.record.ref for v in asked], versions, left_out, basis, depth, not_followed)


class _Tracer:
    def __init__(self, reader: Reader, most_shown: int, room: int) -> None:
        self._reader, self._most_shown, self._room = reader, most_shown, room
        self.trail = trail_of(reader)
        self._remarks = cache(self.trail.remarks)
        self._sights: dict[str, list[tuple[int, str]]] = {}

    def describe(self, rows: list[Logged], depth: int, *, always: bool = False) -> list[Version]:
        """As many as there is room for."""
        versions = []
        for row, record in zip(rows, records(self._reader, rows), strict=True):
            version = self._version(row.event, record, depth)
            if (size := _size(version)) > self._room and not always:
                break
            self._room -= size
            versions.append(version)
        return versions

    def _version(self, event: Event, record: Record, depth: int) -> Version:
        reader, trail = self._reader, self.trail
        proposals = list(trail.by_id(event.about).values())
        written = proposals[0].event if proposals else event
        context, session = reader.store.sessions.find(written.context, reader.now) or (None, None)
        shown = self._shown(session, context.step) if context and session else []
        refs = trail.refs([*shown[: self._most_shown], *event.parents, *event.based_on])
        based_on = [refs[i] for i in event.based_on if i in refs]
        parents = trail.by_id(event.parents if based_on else ()).values()
        carried_over = any(row.event.based_on == event.based_on for row in parents)
        state = reader.states([event.address]).get(event.address)
        values = state.distinct if state and event.id not in state.ids else ()
        remarks = [r for r in self._remarks(event.address) if event.id in r.event.about]
        return Version(
            record=record,
            depth=depth,
            proposal=next(iter(records(reader, proposals)), None),
            delegations=session.tasks if session and reader.person else (),
            checks=_checks(written, context, cites=bool(based_on) and not carried_over),
            evidence=_evidence(written, context),
            shown=[refs[i] for i in shown[: self._most_shown] if i in refs],
            shown_left_out=len(shown[self._most_shown :]),
            replaces=[refs[i] for i in event.parents if i in refs],
            based_on=based_on,
            now=[head.ref for head in values],
            later=records(reader, remarks[-_DECISIONS:]),
        )

    def _shown(self, session: Session, step: int) -> list[str]:
        """The ids of the versions that the session had been shown, and that the reader may see."""
        reader = self._reader
        if session.id not in self._sights:
            output = reader.person or session.output_lane == reader.output_lane
            self._sights[session.id] = [
                (at, version)
                for address, at, sight in reader.store.sessions.all_sights(session.id)
                if reader.access.allows("read", address)
                and (output or namespace_of(address) != "output")
                for version in (*sight.read, *(sight.values or ()))
            ]
        return list(dict.fromkeys(i for at, i in self._sights[session.id] if at <= step))


def _evidence(event: Event, context: Context | None) -> Evidence:
    if not event.session:
        return "person"
    return "recorded" if context else "missing" if event.context else "nothing"


def _checks(event: Event, context: Context | None, *, cites: bool) -> list[str]:
    """Those that the kernel puts to a write of this shape. One that fails any is never stored."""
    by_agent, says = bool(event.session), event.kind == "write"
    retried = context and context.retry
    passed = {
        "scope": by_agent,
        "secrets": True,
        "word list": says or by_agent,
        "source": by_agent and says and (namespace_of(event.address) in NEEDS_SOURCE or event.done),
        "saw what it replaced": by_agent and event.parents and not event.imported,
        "basis read and current": by_agent and cites,
        # Without the record there is no telling whether it was a retry, which is let off this.
        "context fresh": context and not retried,
        "retry after a refusal": retried,
    }
    return [check for check, applies in passed.items() if applies]


def _size(version: Version) -> int:
    mentioned = filter(None, (version.record, version.proposal, *version.later))
    said = (len(text or "") for r in mentioned for text in (r.ref, r.text, r.source, r.why, r.task))
    refs = (*version.shown, *version.replaces, *version.based_on, *version.now)
    return _FRAME + 60 * len(version.later) + sum(said) + sum(len(ref) + 2 for ref in refs)
