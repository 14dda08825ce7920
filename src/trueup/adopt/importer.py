"""Bringing files into the log, item by item, through the same rules as any other write."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..checkout import Checkout
from ..errors import BadInput
from ..files import read_text
from ..kernel.decide import Outcome
from ..kernel.events import in_order
from ..kernel.refusal import Refusal
from ..kernel.writes import Imported
from ..memory.call import Call
from ..memory.remember import take_each
from ..views.block import BEGIN
from .items import Found, Reading
from .keeping import Address, Addresses, keep_keys

MAX_FILE_BYTES = 20_000_000
_SUFFIXES = (".md", ".markdown", ".mdc", ".jsonl")
# Nothing is lost by these: the log has the same text already, or a later word on it.
_HARMLESS = {
    "duplicate": "",
    "unseen-version": "The entry has been changed in the log since, and that version stays.",
}


class Item(msgspec.Struct, frozen=True):
    path: str
    line: int
    end_line: int
    ref: str
    # `added`, `updated`, `unchanged` or `proposed`.
    result: str
    status: str


class Skip(msgspec.Struct, frozen=True):
    path: str
    line: int
    end_line: int
    reason: str
    # Set if a rule refused it.
    code: str | None = None


class Report(msgspec.Struct, frozen=True):
    files: list[str]
    items: list[Item]
    skipped: list[Skip]
    structure_lines: int
    # Entries that came from one of the files, and are no longer in it.
    gone: list[str]

    @property
    def refused(self) -> list[Skip]:
        return [skip for skip in self.skipped if skip.code and skip.code not in _HARMLESS]


def gather(root: Path, paths: Iterable[Path]) -> dict[str, Path]:
    """Each file under the name that it is cited by. One outside the project keeps two parts."""
    files = {}
    for file in (file for path in paths for file in _files_at(Path(os.path.abspath(path)))):
        if file.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{file} is over {MAX_FILE_BYTES // 10**6} MB. Split it, and try again.")
        real = file.resolve()
        name = real.relative_to(root) if real.is_relative_to(root) else Path(*real.parts[-2:])
        files[name.as_posix()] = file
    return files


def read(files: Mapping[str, Path]) -> tuple[dict[str, Reading], set[str]]:
    """What each file holds, and which of them are views."""
    from .reading import read_files  # The Markdown parser is slow to load.

    texts = {name: read_text(file) for name, file in files.items()}
    return read_files(texts), {name for name, text in texts.items() if BEGIN in text}


def line_dates(checkout: Checkout, name: str, reading: Reading) -> dict[int, datetime]:
    """When git last saw each line change, if any item needs to know."""
    if not checkout.repository or all(found.dated for found in reading.found):
        return {}
    blame = checkout.repository.text(
        "blame", "--incremental", "--", checkout.prefix + name, allow=[128]
    )
    times, spans, commit = {}, [], ""
    for record in blame.split("\n"):
        key, *values = record.split(" ")
        if len(key) >= 40 and len(values) == 3:
            commit = key
            spans.append((commit, int(values[1]), int(values[2])))
        elif key == "author-time":
            times[commit] = datetime.fromtimestamp(int(values[0]), UTC)
    return {start + i: times[commit] for commit, start, count in spans for i in range(count)}


def bring_in(
    call: Call,
    readings: Mapping[str, Reading],
    views: set[str],
    dates: Mapping[str, Mapping[int, datetime]],
    *,
    store: bool,
) -> Report:
    placed: list[tuple[str, Found]] = []
    gone: list[str] = []
    for name, reading in readings.items():
        keyed, left = _with_stable_keys(call, name, reading, is_view=name in views)
        placed += ((name, item) for item in keyed)
        gone += left
    writes = [_write(name, found, dates[name]) for name, found in placed]
    # Pages show the latest first, and of one day's items a file has the weightiest on top.
    order = sorted(range(len(writes)), key=lambda i: (writes[i].dated or call.ledger.now, -i))
    results = dict(
        zip(order, take_each(call, [writes[i] for i in order], store=store), strict=True)
    )
    items = []
    skipped = [
        Skip(n, s.line, s.end_line, s.reason) for n, r in readings.items() for s in r.skipped
    ]
    for number, (name, found) in enumerate(placed):
        result, span = results[number], (name, found.line, found.end_line)
        if isinstance(result, Refusal):
            skipped.append(Skip(*span, _HARMLESS.get(result.code) or result.message, result.code))
        else:
            frozen = result.head.is_frozen(call.ledger.now)
            status = "frozen" if frozen else result.head.status
            items.append(Item(*span, result.head.ref, _result(result), status))
    skipped.sort(key=lambda skip: (skip.path, skip.line))
    structure = sum(reading.structure_lines for reading in readings.values())
    return Report(list(readings), items, skipped, structure, gone)


def _files_at(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    if not path.is_dir():
        raise BadInput(f"There is no file or folder {path}. Check the path.")
    found: list[Path] = []
    for folder, folders, files in os.walk(path):
        folders[:] = (name for name in folders if name[0] != "." and name != "node_modules")
        found += (Path(folder, name) for name in files if name.lower().endswith(_SUFFIXES))
    if not found:
        raise BadInput(f"{path} holds no Markdown or JSON Lines files. Name the files to import.")
    yield from sorted(file for file in found if file.is_file())


def _with_stable_keys(
    call: Call, name: str, reading: Reading, *, is_view: bool
) -> tuple[list[Found], list[str]]:
    """The items under the keys that they had before, and the refs of those that have gone."""
    earlier: dict[Address, str] = {}
    others: dict[Address, str] = {}
    places = {(namespace, f.domain) for f in reading.found for namespace in (f.namespace, "work")}
    for place in map("/".join, places):
        if not call.access.holds(f"read:{place}"):
            continue
        for event in sorted(
            (row.event for row in call.ledger.store.log.under(place)), key=in_order
        ):
            namespace, domain, key = event.address.split("/")
            # A view's lines leave it once they are imported, so a later one is no edit of them.
            own = event.imported and event.said.source == name and not is_view
            if event.kind == "write":
                (earlier if own else others)[namespace, domain, key] = event.said.text
    found = keep_keys(reading, earlier).found
    taken = {
        at
        for item in found
        if (at := (item.namespace, item.domain, item.key)) not in earlier
        and others.get(at, item.text) != item.text
    }
    found = Addresses(taken).claim(found)
    left = earlier.keys() - {(item.namespace, item.domain, item.key) for item in found}
    states = call.reader.states(sorted(map("/".join, left))).values()
    return found, [head.ref for s in states for head in s.live if head.event.imported]


def _write(name: str, found: Found, dates: Mapping[int, datetime]) -> Imported:
    address = f"{found.namespace}/{found.domain}/{found.key}"
    write = Imported(address, found.text, name, done=found.done)
    if found.dated:
        return replace(write, dated=datetime.combine(found.dated, time(), UTC))
    lines: Sequence[int] = range(found.line, found.end_line + 1)
    return replace(write, dated=max((dates[n] for n in lines if n in dates), default=None))


def _result(outcome: Outcome) -> str:
    if not outcome.new:
        return "unchanged"
    if outcome.head.event.awaits:
        return "proposed"
    return "updated" if outcome.head.event.parents else "added"
