"""The journal files of one checkout."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from ..checkout import JOURNAL, Checkout
from ..errors import BadInput
from ..files import replace_file, signature
from ..kernel.events import Event, in_order
from ..kernel.heads import MAINLINE, lanes_now
from ..kernel.people import Arrival
from ..kernel.travel import travels
from ..memory.intake import Line
from ..memory.ledger import Ledger
from ..store import Store
from . import lines

# The names of the files that hold each event, in any checkout or commit.
_FILED = "filed"
_EVENTS_PER_FILE = 500


class Folder:
    def __init__(self, checkout: Checkout, store: Store) -> None:
        self._checkout, self._notes = checkout, store.notes
        self._path = f"{checkout.root}/{JOURNAL}"
        # What each file looked like when it was last read or written.
        self._seen = f"journal {checkout.root}"

    def write(self, ledger: Ledger, arrivals: Iterable[Arrival], lane: str) -> int:
        """Write those that belong here, with the ancestors that this checkout lacks."""
        events = {e.id: e for e, at in arrivals if at in (MAINLINE, lane) and self._goes(ledger, e)}
        latest = list(events.values())
        while wanted := list({i for e in latest for i in (*e.parents, *e.about)} - events.keys()):
            lacking = ledger.store.log.by_id(self.lacking(wanted)).values()
            here = belonging(ledger, [(row.event, row.lane) for row in lacking], lane)
            latest = [event for event in here if travels(event, ledger.policy)]
            events |= {event.id: event for event in latest}
        ordered = sorted(events.values(), key=in_order)
        for start in range(0, len(ordered), _EVENTS_PER_FILE):
            some = ordered[start : start + _EVENTS_PER_FILE]
            name = f"{ledger.now:%Y-%m/%dT%H%M%SZ}-{ledger.entropy().hex()[:10]}{lines.SUFFIX}"
            self._replace(name, lines.render(some))
            self.note_filed({name: [event.id for event in some]})
        return len(ordered)

    def lacking(self, ids: Sequence[str]) -> list[str]:
        names = self.names_of(ids)
        return [i for i in ids if not any(map(self._exists, names.get(i, ())))]

    def names_of(self, ids: Sequence[str]) -> dict[str, list[str]]:
        return {i: names.split("\n") for i, names in self._notes.some(_FILED, ids).items()}

    def note_filed(self, ids_by_name: Mapping[str, Sequence[str]]) -> None:
        names = self.names_of([i for ids in ids_by_name.values() for i in ids])
        for name, ids in ids_by_name.items():
            for event_id in ids:
                if name not in names.setdefault(event_id, []):
                    names[event_id].append(name)
        self._notes.put(_FILED, {i: "\n".join(some) for i, some in names.items()})

    def read_changes(self) -> tuple[list[Line], list[str]]:
        """The lines of each file that is new or changed, and the paths of those that are gone."""
        before, now = self._notes.all(self._seen), self._signatures()
        changed = {name: mark for name, mark in now.items() if before.get(name) != mark}
        read = {name: lines.parse(f"{JOURNAL}/{name}", self._content(name)) for name in changed}
        self.note_filed({name: ids_in(some) for name, some in read.items()})
        gone = [name for name in before if name not in now]
        self._notes.forget(self._seen, gone)
        self._notes.put(self._seen, changed)
        return [line for some in read.values() for line in some], [
            f"{JOURNAL}/{name}" for name in gone
        ]

    def has_lost_files(self) -> bool:
        return not self._notes.all(self._seen).keys() <= self._signatures().keys()

    def rewrite(self, change: Callable[[str, Event], Event | None]) -> list[str]:
        """Change or remove events in place, given each with its file's name. Returns the names."""
        touched = []
        for name in self._signatures():
            content, kept = self._content(name), []
            for line in content.splitlines(keepends=True):
                event = lines.parse_line(name, line.removeprefix(b"\xef\xbb\xbf")).event
                after = event and change(name, event)
                kept.append(line if after is event else lines.render([after] if after else []))
            if (after_all := b"".join(kept)) != content:
                touched.append(name)
                self._replace(name, after_all)
        return touched

    def _goes(self, ledger: Ledger, event: Event) -> bool:
        # An erasure must follow its text wherever that went, even from a domain made private since.
        chasing = event.kind == "erase" and bool(self.names_of(_ids_at(ledger, event.address)))
        return chasing or travels(event, ledger.policy)

    def _signatures(self) -> dict[str, str]:
        found = {}
        for folder, _, files in os.walk(self._path):
            within = folder[len(self._path) + 1 :].replace(os.sep, "/")
            for file in files:
                if file.endswith(lines.SUFFIX):
                    found[f"{within}/{file}".lstrip("/")] = signature(f"{folder}/{file}")
        return {name: mark for name, mark in sorted(found.items()) if mark}

    def _exists(self, name: str) -> bool:
        return os.path.exists(f"{self._path}/{name}")

    def _content(self, name: str) -> bytes:
        path = f"{self._path}/{name}"
        if os.path.islink(path):
            return b""
        with open(path, "rb") as file:
            return file.read()

    def _replace(self, name: str, content: bytes) -> None:
        file = self._checkout.inside(f"{JOURNAL}/{name}")
        if not file:
            raise BadInput(f"{JOURNAL} is a link out of the project. Make it a folder.")
        if content:
            replace_file(file, content)
            self._notes.put(self._seen, {name: signature(file)})
        else:
            file.unlink()


def ids_in(some: Iterable[Line]) -> list[str]:
    return [line.event.id for line in some if line.event]


def belonging(ledger: Ledger, arrivals: Sequence[Arrival], lane: str) -> list[Event]:
    """Those on the mainline or this lane now. Writing another's here would merge it by stealth."""
    branched = list({event.address for event, arrived in arrivals if arrived != MAINLINE})
    lanes: dict[str, str] = {}
    for history in ledger.store.log.histories(branched).values():
        lanes |= lanes_now([(row.event, row.lane) for row in history])
    return [event for event, _ in arrivals if lanes.get(event.id, MAINLINE) in (MAINLINE, lane)]


def _ids_at(ledger: Ledger, address: str) -> list[str]:
    return [row.event.id for row in ledger.store.log.histories([address]).get(address, ())]
