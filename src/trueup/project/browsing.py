"""A person's look at memory. It opens no session, so it never shows in what a version touched."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec
from msgspec.structs import replace

from ..errors import BadInput
from ..kernel.address import parse_place, parse_ref
from ..kernel.constitution import SHARED
from ..kernel.entry import Entry
from ..kernel.heads import State
from ..kernel.people import require_person
from ..kernel.shelves import Mark, Shelf
from ..lineage.activity import Activity, Span, activity, refusals, span
from ..lineage.impact import Impact, impact
from ..lineage.why import Origins, origins
from ..memory.history import Record, history, records, trail_of
from ..memory.page import SHORTEST_ROW, Group, current_page, group, rules_and_pins
from ..memory.past import as_of, parse_point
from ..memory.reader import Listing, Reader
from ..memory.search import search
from ..store.log import Filter
from ..store.sessions import Refused
from .lineage import Only, filter_of
from .workspace import Workspace

MARKS: dict[str, Mark] = {"stale": "expired", "disputed": "contested", "unmerged": "branched"}
_ROWS, _LATEST, _STEPS, _EVENTS = 16, 8, 15, 30


class Shown(msgspec.Struct, frozen=True):
    title: str
    entries: list[Entry]
    left_out: int
    # The command that lists them all.
    more: str


class Page(msgspec.Struct, frozen=True):
    sections: list[Shown]
    # The size of each domain, by namespace.
    domains: dict[str, dict[str, int]]
    span: Span | None
    # In the past: the last event that had happened by then, if any had.
    last: Record | None


class Step(msgspec.Struct, frozen=True):
    record: Record
    # The versions that it took the place of.
    replaced: list[Record]


class Story(msgspec.Struct, frozen=True):
    """One version, and the entry that it belongs to."""

    origins: Origins
    impact: Impact
    # The entry's values now, then what other branches hold, then its proposals.
    entries: list[Entry]
    # Newest first.
    steps: list[Step]
    # Where the pages of history before and after this one end, if there are any.
    earlier: int | None
    latest: int | None


class Doings(msgspec.Struct, frozen=True):
    # Every agent, whichever one was asked about.
    agents: list[Activity]
    # Both newest first.
    events: list[Record]
    refusals: list[Refused]
    # The seq of the next older event.
    older: int | None

    @property
    def codes(self) -> list[tuple[str, int]]:
        return Counter(refused.code for refused in self.refusals).most_common()


class Browsing:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def page(self, query: str, within: str, flag: str, at: str, limit: int) -> Page:
        """What matches or, with nothing asked, the current page. `at` is a seq or a date."""
        with self.reader() as present:
            reader = as_of(present, parse_point(at)) if at else present
            if query or within or flag:
                groups = [group(reader, "", _found(reader, query, within, flag, limit))]
            else:
                groups = _current(reader)
            latest = records(reader, trail_of(reader).latest(Filter(), 1)) if at else []
            return Page(
                [shown for shown in map(_shown, groups) if shown.entries or shown.left_out],
                {namespace: _sizes(reader, namespace) for namespace in SHARED},
                span(present),
                next(iter(latest), None),
            )

    def story(self, ref: str, until: str, limit: int) -> Story:
        """Its history ends at `until` or, by default, as late as keeps the version in sight."""
        named = parse_ref(ref)
        with self.reader() as reader:
            found = origins(reader, named, limit=max(1, limit // 2))
            seq = found.versions[0].record.seq
            events = newest = history(reader, Filter(named.address), _STEPS + 1)
            if until or seq < newest[:_STEPS][-1].seq:
                only = Filter(named.address, up_to=parse_point(until or str(seq)))
                events = history(reader, only, _STEPS + 1)
            return Story(
                found,
                impact(reader, parse_ref(found.refs[0]), limit),
                _values(reader, [named.address]).get(named.address, []),
                _steps(reader, events[:_STEPS]),
                events[_STEPS].seq if events[_STEPS:] else None,
                newest[0].seq if events[:1] != newest[:1] else None,
            )

    def values(self, addresses: Sequence[str]) -> dict[str, list[Entry]]:
        with self.reader() as reader:
            return _values(reader, addresses)

    def doings(self, only: Only) -> Doings:
        """`until` pages through the events, and leaves the rest as it is."""
        with self.reader() as reader:
            chosen = filter_of(reader, only)
            everyone = replace(chosen, agent=None, up_to=None)
            events, refused = history(reader, chosen, _EVENTS + 1), refusals(reader, everyone)
            return Doings(
                activity(reader, everyone, refused),
                events[:_EVENTS],
                [each for each in refused if only.agent in (None, each.agent)],
                events[_EVENTS].seq if events[_EVENTS:] else None,
            )

    def erasures(self) -> int:
        with self.reader() as reader:
            return len(reader.store.log.erasures())

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        workspace = self._workspace
        with workspace.call(refresh=False) as (who, _), workspace.memory.looking(who) as reader:
            require_person(who, "use the console")
            yield reader


def _values(reader: Reader, addresses: Sequence[str]) -> dict[str, list[Entry]]:
    """Each entry's values now, then what other branches hold, then its proposals."""
    return {
        address: [*reader.row(state).entries, *(reader.entry(h, state) for h in state.proposals)]
        for address, state in reader.states(addresses).items()
    }


def _current(reader: Reader) -> list[Group]:
    rules, pins, unmerged = rules_and_pins(reader)
    latest = (
        group(reader, f"Latest {name}", reader.shelf(Shelf(name), _LATEST), f"recall --in {name}")
        for name in ("decisions", "facts")
    )
    return [rules, pins, *current_page(reader, _ROWS * SHORTEST_ROW), unmerged, *latest]


def _found(reader: Reader, query: str, within: str, flag: str, limit: int) -> Listing:
    place = parse_place(within) if within else None
    if query:
        exact: dict[str, State] = {}
        with suppress(BadInput):
            exact = {} if place else reader.states([parse_ref(query).address])
        hits = search(reader, query, limit + 1, place=place)
        states = [*exact.values(), *(state for state in hits if state.address not in exact)]
        return Listing(states[:limit], len(states[limit:]))
    if not place:
        if flag not in MARKS:
            raise BadInput(f"There is no such flag. Choose from {', '.join(MARKS)}.")
        return reader.marked(MARKS[flag], limit)
    current = reader.shelf(Shelf(*place), limit)
    if place.namespace != "work":
        return current
    done = reader.shelf(Shelf(*place, status="done"), limit)
    return Listing(current.states + done.states, current.beyond + done.beyond)


def _shown(some: Group) -> Shown:
    entries = [entry for row in some.rows for entry in row.entries]
    return Shown(some.title, entries, max(0, some.total - len(entries)), some.more)


def _sizes(reader: Reader, namespace: str) -> dict[str, int]:
    sizes = reader.counts(namespace)
    for domain, done in reader.counts(namespace, "done").items() if namespace == "work" else ():
        sizes[domain] = sizes.get(domain, 0) + done
    return sizes


def _steps(reader: Reader, events: list[Record]) -> list[Step]:
    trail = trail_of(reader)
    parents = {i: row.event.parents for i, row in trail.by_id([e.id for e in events]).items()}
    rows = trail.by_id([i for some in parents.values() for i in some])
    earlier = {record.id: record for record in records(reader, list(rows.values()))}
    return [Step(e, [earlier[i] for i in parents[e.id] if i in earlier]) for e in events]
