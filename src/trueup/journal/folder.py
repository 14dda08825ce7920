"""The journal files of one checkout."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..checkout import JOURNAL, Checkout
from ..errors import BadInput, NewerFormat
from ..files import replace_file, signature
from ..kernel.events import Event, in_order
from ..kernel.heads import MAINLINE, lanes_now
from ..kernel.people import Arrival
from ..kernel.travel import travels
from ..memory.intake import Line
from ..memory.ledger import Ledger
from ..store import Store
from . import lines

# Both ways: each event's files and each file's events, in any checkout or commit.
_FILED = "filed"
_EVENTS_PER_FILE = 500


class Changes(NamedTuple):
    files: dict[str, list[Line]]
    # Those that no longer differ from the default branch's are among these.
    gone: list[str]
    # Git tracks these, and the work tree lacks them.
    deleted: set[str]


class Folder:
    def __init__(self, checkout: Checkout, store: Store) -> None:
        self._checkout, self._notes = checkout, store.notes
        self._path = f"{checkout.root}/{JOURNAL}"
        # What each file looked like when it was last read or written.
        self._seen = f"journal {checkout.root}"

    def write(self, ledger: Ledger, arrivals: Iterable[Arrival], lane: str) -> int:
        """Write those that belong here, with the ancestors that this checkout lacks."""
        events = {e.id: e for e, at in arrivals if at in (MAINLINE, lane) and self.takes(ledger, e)}
        latest = list(events.values())
        while wanted := list({i for e in latest for i in (*e.parents, *e.about)} - events.keys()):
            lacking = ledger.store.log.by_id(self.lacking(wanted)).values()
            here = belonging(ledger, [(row.event, row.lane) for row in lacking], lane)
            latest = [event for event, _ in here if travels(event, ledger.policy)]
            events |= {event.id: event for event in latest}
        ordered = sorted(events.values(), key=in_order)
        for start in range(0, len(ordered), _EVENTS_PER_FILE):
            some = ordered[start : start + _EVENTS_PER_FILE]
            name = f"{ledger.now:%Y-%m/%dT%H%M%SZ}-{ledger.entropy().hex()[:10]}{lines.SUFFIX}"
            self._replace(name, lines.render(some))
            self.note_filed({name: [event.id for event in some]})
        return len(ordered)

    def takes(self, ledger: Ledger, event: Event) -> bool:
        # An erasure must follow its text wherever that went, even from a domain made private since.
        chasing = event.kind == "erase" and bool(self.names_of(_erasable(ledger, event.address)))
        return chasing or travels(event, ledger.policy)

    def lacking(self, ids: Sequence[str]) -> list[str]:
        names = self.names_of(ids)
        return [i for i in ids if not any(map(self._exists, names.get(i, ())))]

    def names_of(self, ids: Sequence[str]) -> dict[str, list[str]]:
        return self._filed(ids)

    def ids_in(self, names: Iterable[str]) -> list[str]:
        return [i for ids in self._filed(list(names)).values() for i in ids]

    def holding(self, ids: Sequence[str]) -> list[str]:
        """The names of the files here that are known to hold any of these."""
        names = {name for some in self.names_of(ids).values() for name in some}
        return sorted(filter(self._exists, names))

    def note_filed(self, files: Mapping[str, Sequence[str]]) -> list[str]:
        """Note that each holds these events and no others. Returns those that one has lost."""
        before = self._filed(list(files))
        files = {name: ids for name, ids in files.items() if ids != before.get(name, [])}
        lost = [(n, i) for n in files for i in set(before.get(n, ())).difference(files[n])]
        names = self._filed([*(i for ids in files.values() for i in ids), *(i for _, i in lost)])
        for name, event_id in lost:
            names[event_id] = [other for other in names.get(event_id, ()) if other != name]
        for name, ids in files.items():
            for event_id in ids:
                if name not in names.setdefault(event_id, []):
                    names[event_id].append(name)
        self._notes.put(_FILED, {key: "\n".join(some) for key, some in {**names, **files}.items()})
        return [event_id for _, event_id in lost]

    def names(self) -> list[str]:
        found: list[str] = []
        for folder, _, files in os.walk(self._path):
            within = f"{folder}/"[len(self._path) + 1 :].replace(os.sep, "/")
            found += (within + file for file in files if file.endswith(lines.SUFFIX))
        return sorted(found)

    def tracked(self, state: str) -> set[str]:
        """The names that `git ls-files` lists with this option."""
        if not (repository := self._checkout.repository):
            return set()
        folder = f"{self._checkout.prefix}{JOURNAL}/"
        paths = repository.text("ls-files", "-z", state, "--", f":(literal){folder}").split("\0")
        return {path.removeprefix(folder) for path in paths if path}

    def read_changes(self, trusted: Sequence[str], again: Collection[str] = ()) -> Changes:
        """Read each file that is new, changed or wanted `again`, unless a trusted ref has it so."""
        before, again = self._notes.all(self._seen), set(again)
        marks = {name: signature(f"{self._path}/{name}") for name in self._unlike(trusted)}
        now = {name: mark for name, mark in marks.items() if mark}
        changed = {n: mark for n, mark in now.items() if before.get(n) != mark or n in again}
        read = {name: lines.parse(f"{JOURNAL}/{name}", self._content(name)) for name in changed}
        gone = [name for name in before if name not in now]
        self._notes.forget(self._seen, gone)
        self._notes.put(self._seen, changed)
        return Changes(read, gone, self.tracked("--deleted") if len(now) < len(marks) else set())

    def read_again(self, names: Iterable[str]) -> None:
        """At the next look, though they do not change."""
        self._notes.put(self._seen, dict.fromkeys(names, ""))

    def start_over(self) -> None:
        self._notes.forget(self._seen, list(self._notes.all(self._seen)))

    def events(self, names: Iterable[str]) -> Iterator[Event]:
        for name in names:
            yield from filter(None, map(_event_in, self._content(name).splitlines()))

    def rewrite(self, names: Iterable[str], change: Callable[[str, Event], Event | None]) -> None:
        """Change or remove events in place, given each with its file's name."""
        for name in names:
            content, kept, removed = self._content(name), [], set()
            for line in content.splitlines(keepends=True):
                event = _event_in(line)
                after = event and change(name, event)
                if after is event:
                    kept.append(line)
                elif after:
                    kept.append(lines.render([after])[:-1] + line[len(line.rstrip()) :])
                elif event:
                    removed.add(event.id)
            if (after_all := b"".join(kept)) != content:
                self._replace(name, after_all)
            if removed:
                self.note_filed({name: [i for i in self.ids_in([name]) if i not in removed]})

    def _unlike(self, refs: Sequence[str]) -> list[str]:
        """The files that may differ from those of the first ref."""
        repository, folder = self._checkout.repository, f"{self._checkout.prefix}{JOURNAL}/"
        commit = next(filter(None, repository.object_ids(refs)), "") if repository else ""
        if not (repository and commit):
            return self.names()
        options = "-z", "--name-only", commit, "--", f":(literal){folder}"
        paths = repository.text("diff-index", *options).split("\0")
        names = {path.removeprefix(folder) for path in paths} | self.tracked("--others")
        return sorted(name for name in names if name.endswith(lines.SUFFIX))

    def _filed(self, keys: Sequence[str]) -> dict[str, list[str]]:
        return {
            key: some.split("\n") for key, some in self._notes.some(_FILED, keys).items() if some
        }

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


def belonging(ledger: Ledger, arrivals: Sequence[Arrival], lane: str) -> list[Arrival]:
    """Those on the mainline or this lane now. Writing another's here would merge it by stealth."""
    branched = list({event.address for event, arrived in arrivals if arrived != MAINLINE})
    lanes: dict[str, str] = {}
    for history in ledger.store.log.histories(branched).values():
        lanes |= lanes_now([(row.event, row.lane) for row in history])
    now = ((event, lanes.get(event.id, MAINLINE)) for event, _ in arrivals)
    return [(event, at) for event, at in now if at in (MAINLINE, lane)]


def _event_in(line: bytes) -> Event | None:
    with suppress(NewerFormat):
        return lines.parse_line("", line.removeprefix(BOM_UTF8)).event
    return None


def _erasable(ledger: Ledger, address: str) -> list[str]:
    history = ledger.store.log.histories([address]).get(address, ())
    return [row.event.id for row in history if row.event.kind != "erase"]
