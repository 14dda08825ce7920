"""Telling the lines that a person typed into a block from those computed earlier or elsewhere."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from msgspec.structs import replace

from ..errors import BadInput
from ..kernel.address import parse_ref
from ..kernel.entry import entry_of
from ..kernel.heads import Head, State, age_counts_from, names
from ..memory.reader import Reader
from .block import BEGIN, END
from .pages import EMPTY, NOTICE
from .rows import ROW, said

BANNER = "> **Out of date.** The log has no value for"

_HEADINGS = "headings"
_FURNITURE = re.compile(
    rf"[\d,]+ more left out: `trueup [^`]*`|{re.escape(BANNER)} .*|[<>|]{{7}}(?: .*)?"
)


def typed_lines(reader: Reader, old: list[str], new: list[str]) -> list[str]:
    """The lines of the old block that a person wrote, with the blank lines between them."""
    kept = {*new, *(["======="] if any(line.startswith("<" * 7) for line in old) else [])}
    numbers = [
        n for n, line in enumerate(old) if line not in kept and not is_computed(reader, line)
    ]
    typed = []
    for number, following in zip_longest(numbers, numbers[1:]):
        between = old[number + 1 : following] if following else []
        typed += [old[number], *([] if any(map(str.strip, between)) else between)]
    return typed


def note_headings(reader: Reader, headings: Iterable[str]) -> None:
    """So that they are known for ours once the page, or its config, has moved on."""
    reader.store.notes.put(_HEADINGS, dict.fromkeys(headings, ""))


def is_computed(reader: Reader, line: str) -> bool:
    """Markers and conflict markers count: a merge can leave them inside the block."""
    line = line.strip()
    if line in ("", BEGIN, END, NOTICE, EMPTY) or _FURNITURE.fullmatch(line):
        return True
    if line.startswith("#"):
        return reader.store.notes.get(_HEADINGS, line) is not None or _is_domain(reader, line)
    if not (match := ROW.fullmatch(line)):
        return False
    for head in versions_in(reader, line):
        whole = entry_of(head, State(head.event.address), reader.now, person=True)
        forms = whole, replace(whole, text=None, source=None, owner=None)
        if head.event.body is None or _bare(match[2]) in (_bare(said(form)) for form in forms):
            return True
    return False


def may_stay(reader: Reader, line: str) -> bool:
    """Whether an old row may still be shown: not once it is erased, private or frozen."""
    return all(
        head.event.body
        and reader.access.allows("read", head.event.address)
        and ("**FROZEN" in line or not head.is_frozen(reader.now))
        for head in versions_in(reader, line)
    )


def versions_in(reader: Reader, line: str) -> list[Head]:
    """The versions that a row's ref can mean."""
    match = ROW.fullmatch(line.strip())
    try:
        ref = parse_ref(match[1] if match else "")
    except BadInput:
        return []
    events = reader.store.log.versions(ref.address, ref.seq or 0)
    return [Head(event, "", age_counts_from(event), "") for event in events if names(ref, event)]


def _is_domain(reader: Reader, heading: str) -> bool:
    match = re.fullmatch(r"## (\S+)(?: \(owner: .*\))?", heading.replace("\\", ""))
    return bool(match and match[1] in reader.store.heads.tallies("facts", "current", reader.lane))


def _bare(text: str) -> str:
    """As a formatter may have left it."""
    return "".join(text.replace("\\", "").split())
