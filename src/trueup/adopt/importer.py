"""Bringing files into the log, item by item, through the same rules as any other write."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, time
from pathlib import PurePosixPath

import msgspec
from msgspec.structs import replace

from ..kernel.constitution import JOURNALED
from ..kernel.decide import Outcome
from ..kernel.events import in_order
from ..kernel.heads import Head
from ..kernel.refusal import Refusal
from ..kernel.writes import Imported
from ..memory.call import Call
from ..memory.remember import take_each
from .copied_rows import copied_row
from .items import Found, Reading
from .keeping import Address, Addresses, keep_keys
from .names import domain_of

# Nothing is lost by these: the log has the same text already, or a later word on it.
_HARMLESS = {
    "duplicate": "says the same as another entry",
    "unseen-version": "changed in the log since, and that version stays",
    "erased": "erased from the log",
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

    @property
    def refused(self) -> bool:
        return bool(self.code) and self.code not in _HARMLESS


class Report(msgspec.Struct, frozen=True):
    files: list[str]
    items: list[Item]
    skipped: list[Skip]
    structure_lines: int
    # Entries that came from one of the files, and are no longer in it.
    gone: list[str]

    def lines_in_the_log(self, path: str) -> set[int]:
        spans: list[Item | Skip] = [item for item in self.items if item.status != "pending"]
        spans += (skip for skip in self.skipped if skip.code == "duplicate")
        return {n for s in spans if s.path == path for n in range(s.line, s.end_line + 1)}

    @property
    def refused(self) -> list[Skip]:
        return [skip for skip in self.skipped if skip.refused]


def bring_in(
    call: Call,
    readings: Mapping[str, Reading],
    views: Collection[str],
    dates: Mapping[str, Mapping[int, datetime]],
    *,
    store: bool,
) -> Report:
    placed: list[tuple[str, Found]] = []
    gone: list[str] = []
    skipped = [
        Skip(n, s.line, s.end_line, s.reason) for n, r in readings.items() for s in r.skipped
    ]
    for name, reading in readings.items():
        keyed, erased, left = _with_stable_keys(call, name, reading, is_view=name in views)
        placed += ((name, item) for item in keyed)
        skipped += (Skip(name, f.line, f.end_line, _HARMLESS["erased"], "erased") for f in erased)
        gone += left
    writes = [
        (name in views and _correction(call, name, found)) or _write(name, found, dates[name])
        for name, found in placed
    ]
    # Pages show the latest first, and of one day's items a file has the weightiest on top.
    order = sorted(range(len(writes)), key=lambda i: (writes[i].dated or call.ledger.now, -i))
    results = dict(
        zip(order, take_each(call, [writes[i] for i in order], store=store), strict=True)
    )
    items = []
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


def _with_stable_keys(
    call: Call, name: str, reading: Reading, *, is_view: bool
) -> tuple[list[Found], list[Found], list[str]]:
    """The items under their earlier keys, those that were erased, and the refs of those gone."""
    earlier: dict[Address, str] = {}
    others: dict[Address, str] = {}
    erased: set[Address] = set()
    places = {f"{namespace}/{d}" for d in domains_of(name, reading) for namespace in JOURNALED}
    for place in (place for place in places if call.access.holds(f"read:{place}")):
        events = (row.event for row in call.ledger.store.log.under(place))
        for event in sorted((e for e in events if e.kind == "write"), key=in_order):
            at = _split(event.address)
            # A view's lines leave it once they are imported, so a later one is no edit of them.
            own = event.imported and event.said.source == name and not is_view
            (earlier if own else others)[at] = event.said.text
            if event.imported and not event.body:
                erased.add(at)
    found = keep_keys(reading, earlier).found
    # The file may still hold what a person has erased, and must not bring it back.
    kept_out = [item for item in found if _split(item.address) in erased]
    found = [item for item in found if _split(item.address) not in erased]
    taken = {
        at
        for item in found
        if (at := _split(item.address)) not in earlier and others.get(at, item.text) != item.text
    }
    found = Addresses(taken).claim(found)
    left = set(map("/".join, earlier)) - {item.address for item in found}
    heads = (head for state in call.reader.states(sorted(left)).values() for head in state.live)
    return found, kept_out, [head.ref for head in heads if is_missed(head, name, call.ledger.now)]


def domains_of(name: str, reading: Reading) -> set[str]:
    return {found.domain for found in reading.found} or {domain_of(PurePosixPath(name))}


def is_missed(head: Head, name: str, now: datetime) -> bool:
    """Whether the file's lacking this version matters. Finished items may well be cleared away."""
    from_file = head.event.imported and head.event.said.source == name
    return from_file and head.status == "current" and not head.is_frozen(now)


def _split(address: str) -> Address:
    namespace, domain, key = address.split("/")
    return namespace, domain, key


def _correction(call: Call, name: str, found: Found) -> Imported | None:
    """A generated row that a person has changed replaces the version whose ref it carries."""
    row = copied_row(found)
    if not row or not call.reader.states([address := row.ref.address]):
        return None
    done = row.done and address.startswith("work/")
    return Imported(address, row.text, name, replace=(str(row.ref),), done=done)


def _write(name: str, found: Found, dates: Mapping[int, datetime]) -> Imported:
    write = Imported(found.address, found.text, name, done=found.done)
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
