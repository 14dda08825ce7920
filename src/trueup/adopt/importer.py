"""Bringing files into the log, item by item, through the same rules as any other write."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import PurePosixPath

import msgspec

from ..kernel.constitution import JOURNALED
from ..kernel.decide import Outcome
from ..kernel.events import in_order
from ..kernel.refusal import Refusal
from ..kernel.writes import Imported
from ..memory.call import Call
from ..memory.remember import take_each
from ..views.promoted import promotions
from .ages import Ages
from .copied_rows import copied_row
from .items import Found, Reading
from .keeping import Address, Addresses, keep_keys
from .names import domain_of
from .shadow.comparison import came_from, compare, is_missed
from .shadow.matching import Versions, extract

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
    # The files of a folder that git ignores, and that were not read.
    left_out: list[str] = []
    # The files that git does not share, but whose new entries the journal will.
    now_shared: list[str] = []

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
    ages: Mapping[str, Ages],
    *,
    store: bool,
) -> Report:
    placed: list[tuple[str, Found]] = []
    gone: list[str] = []
    skipped = [
        Skip(n, s.line, s.end_line, s.reason) for n, r in readings.items() for s in r.skipped
    ]
    written_directly = cache(lambda: _written_directly(call))
    for name, reading in readings.items():
        keyed, new, erased, left = _with_stable_keys(call, name, reading, is_view=name in views)
        held = {} if name in views else _held(call, name, new, written_directly, ages[name])
        held |= dict.fromkeys(erased, "erased")
        placed += ((name, item) for item in keyed if item not in held)
        skipped += (Skip(name, f.line, f.end_line, _HARMLESS[c], c) for f, c in held.items())
        gone += left
    writes = [
        (name in views and _correction(call, name, found))
        or Imported(
            found.address, found.text, name, done=found.done, dated=ages[name].written(found)
        )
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


def _written_directly(call: Call) -> Versions:
    return {at: events for at, events in extract(call.reader).items() if not events[0].imported}


def _held(
    call: Call, name: str, new: list[Found], versions: Callable[[], Versions], ages: Ages
) -> dict[Found, str]:
    """While both are kept, an agent may have put a row of the file in the log, under any key."""
    compared = compare(call.reader, name, new, versions(), ages) if new and versions() else ()
    return {c.row: "unseen-version" if c.why else "duplicate" for c in compared if c.is_held}


def _with_stable_keys(
    call: Call, name: str, reading: Reading, *, is_view: bool
) -> tuple[list[Found], list[Found], list[Found], list[str]]:
    """The items under their earlier keys, the new ones, the erased ones, and the refs gone."""
    promotion = promotions(call.ledger.policy).get(name)
    prose = promotion.layout.prose if promotion else ()
    earlier: dict[Address, str] = {}
    others: dict[Address, str] = {}
    erased: set[Address] = set()
    places = {f"{namespace}/{d}" for d in _domains_of(name, reading) for namespace in JOURNALED}
    for place in (place for place in places if call.access.holds(f"read:{place}")):
        events = (row.event for row in call.ledger.store.log.under(place))
        for event in sorted((e for e in events if e.kind == "write"), key=in_order):
            at = _split(event.address)
            # A view's rows are generated once they are imported, so a line is no edit of them.
            own = came_from(event, name) and (not is_view or event.address in prose)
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
    gone = [head.ref for head in heads if is_missed(head, name, call.ledger.now)]
    return found, [item for item in found if _split(item.address) not in earlier], kept_out, gone


def _domains_of(name: str, reading: Reading) -> set[str]:
    return {found.domain for found in reading.found} or {domain_of(PurePosixPath(name))}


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


def _result(outcome: Outcome) -> str:
    if not outcome.new:
        return "unchanged"
    if outcome.head.event.awaits:
        return "proposed"
    return "updated" if outcome.head.event.parents else "added"
