"""Which entry each row of a file stands for. Only exact evidence counts, never likeness."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ...kernel.address import key_of, namespace_of
from ...kernel.constitution import JOURNALED, LOAD_BEARING
from ...kernel.events import VERSIONS, Event
from ...kernel.heads import wording_of
from ...memory.reader import Reader
from ..copied_rows import copied_row
from ..items import Found
from ..markdown import leading_id
from ..markdown.phrases import split_label
from ..names import slug

Evidence = Literal["ref", "slug", "task id", "text"]

# Without its heading, a shorter text could be about anything.
_DISTINCTIVE = 12

# The versions of each entry, in their order of arrival.
Versions = dict[str, list[Event]]


class Match(NamedTuple):
    address: str
    by: Evidence
    # False if only a key is alike, which says little without its domain.
    strong: bool


def extract(reader: Reader) -> Versions:
    """Every entry that a file could have a row for."""
    versions = defaultdict(list)
    for event in (row.event for row in reader.store.log.after()):
        if event.kind in VERSIONS and namespace_of(event.address) in JOURNALED:
            versions[event.address].append(event)
    return {at: events for at, events in versions.items() if reader.access.allows("read", at)}


def says(row: Found, event: Event) -> bool:
    """Whether the entry has the row's every word, but for its heading and what names the entry."""
    text = event.said.text
    if row.text == text or row.as_planned == text:
        return True
    # Work moves from heading to heading.
    if event.address.startswith("work/") and text.endswith(f": {row.own_text}"):
        return True
    texts = [row.text, row.own_text]
    if copied := copied_row(row):
        texts.append(copied.text)
    label, value = split_label(row.own_text)
    if slug(label) == key_of(event.address):
        texts.append("\n".join((value, *row.own_text.split("\n")[1:])))
    return wording_of(text) in map(wording_of, texts)


def match(rows: Sequence[Found], versions: Versions) -> dict[int, Match]:
    """By each row's index. An entry stands for one row, so that none can hide behind another."""
    matches: dict[int, Match] = {}
    free, left = dict(versions), dict(enumerate(rows))
    steps: tuple[tuple[Evidence, _Step], ...] = (
        ("text", _same_address_and_text),
        ("text", _same_text),
        ("ref", _named_by_ref),
        ("slug", _same_address),
        ("text", _same_text_under_no_heading),
        ("task id", _same_task),
        ("slug", _same_key),
    )
    for by, step in steps:
        for index, address in list(step(left, free)) if left and free else ():
            if index in left and address in free:
                del left[index], free[address]
                matches[index] = Match(address, by, step is not _same_key)
    # The log refuses to hold a fact or decision twice, so a repeated row has the first one's entry.
    firsts = {_statement(rows[index]): found for index, found in matches.items()} if left else {}
    for index, row in left.items() if firsts else ():
        first = firsts.get(_statement(row))
        if first and row.namespace in LOAD_BEARING:
            matches[index] = first
    return matches


_Rows = dict[int, Found]
_Pairs = Iterator[tuple[int, str]]
_Step = Callable[[_Rows, Versions], _Pairs]


def _statement(row: Found) -> tuple[str, str]:
    return row.namespace, wording_of(row.text)


def _same_address_and_text(rows: _Rows, free: Versions) -> _Pairs:
    for index, row in rows.items():
        if any(event.said.text == row.text for event in free.get(row.address, ())):
            yield index, row.address


def _same_text(rows: _Rows, free: Versions) -> _Pairs:
    return _worded({index: row.text for index, row in rows.items()}, rows, free)


def _same_text_under_no_heading(rows: _Rows, free: Versions) -> _Pairs:
    texts = {index: row.own_text for index, row in rows.items() if row.heading}
    return _worded({i: text for i, text in texts.items() if len(text) >= _DISTINCTIVE}, rows, free)


def _worded(texts: dict[int, str], rows: _Rows, free: Versions) -> _Pairs:
    """An entry of the file's own domain comes first."""
    domains = {row.domain for row in rows.values()}
    holders = defaultdict(list)
    for address in sorted(free if texts else (), key=lambda a: (a.split("/")[1] in domains, a)):
        for wording in {wording_of(event.said.text) for event in free[address]}:
            holders[wording].append(address)
    for index, text in texts.items():
        if addresses := holders.get(wording_of(text)):
            yield index, addresses.pop()


def _named_by_ref(rows: _Rows, _free: Versions) -> _Pairs:
    return ((i, copied.ref.address) for i, row in rows.items() if (copied := copied_row(row)))


def _same_address(rows: _Rows, _free: Versions) -> _Pairs:
    return ((index, row.address) for index, row in rows.items())


def _same_task(rows: _Rows, free: Versions) -> _Pairs:
    def task(text: str) -> str:
        return slug(leading_id(text))

    work = {at: events for at, events in free.items() if at.startswith("work/")}
    return _unambiguous(
        ((index, task(row.own_text)) for index, row in rows.items()),
        ((at, task(key_of(at)) or task(events[0].said.text)) for at, events in work.items()),
    )


def _same_key(rows: _Rows, free: Versions) -> _Pairs:
    """Only a key that someone chose: an import's own keys are just the first words of a line."""
    return _unambiguous(
        ((i, slug(split_label(row.own_text)[0]) or row.key) for i, row in rows.items()),
        ((at, key_of(at)) for at, events in free.items() if not events[0].imported),
    )


def _unambiguous(rows: Iterable[tuple[int, str]], entries: Iterable[tuple[str, str]]) -> _Pairs:
    names = {index: name for index, name in rows if name}
    wanted, holders = Counter(names.values()), defaultdict(list)
    for address, name in entries if names else ():
        holders[name].append(address)
    for index, name in names.items():
        if wanted[name] == 1 and len(holders[name]) == 1:
            yield index, holders[name][0]
