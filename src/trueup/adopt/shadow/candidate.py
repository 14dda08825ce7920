"""A handwritten page with its rows taken out, and a place left for the block."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ...views.block import Document
from ..items import OURS, Found, Reading, Skipped

_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s|$)")
_COMMENT = re.compile(r"<!--.*?-->", re.S)
_RULE = re.compile(r"(?:[-*_] *){3,}")
_UNDERLINE = re.compile(r"={3,}")


def without_rows(content: bytes, reading: Reading) -> Document:
    """The block stands where the first row's section did. Prose keeps its headings and order."""
    mark = "\ufeff" if content.startswith(codecs.BOM_UTF8) else ""
    lines = [line.decode() for line in content.removeprefix(mark.encode()).splitlines()]
    rows = _covered(found for found in reading.found if not found.prose)
    text = _covered(found for found in reading.found if found.prose) | _covered(reading.skipped)
    ours = _covered(skip for skip in reading.skipped if skip.reason == OURS)
    frame = [n for n, line in enumerate(lines) if line.strip() and n not in rows and n not in text]
    levels = {n: len(found[1]) for n in frame if (found := _HEADING.match(lines[n]))}
    if list(levels.values()).count(1) == 1 and levels[min(levels)] == 1:
        levels[min(levels)] = 0  # The page's title.
    gone = rows | _emptied(levels, rows, text - ours, len(lines))
    gone |= _introductions(lines, set(frame) - levels.keys(), rows)
    for number, comment in _comments(lines, reading):
        lines[number] = comment
        gone.discard(number)
    place = _place(levels, min(gone, default=len(lines)))
    before = _closed_up(lines, range(place), gone, text)
    after = _closed_up(lines, range(place, len(lines)), gone, text)
    carriage = "\r" if b"\r\n" in content else ""
    return Document(
        [line + carriage for line in ([*before, ""] if before else ())],
        [],
        [*(line + carriage for line in (["", *after] if after else ())), ""],
        f"{carriage}\n",
        mark,
    )


def _covered(spans: Iterable[Found | Skipped]) -> set[int]:
    return {number for span in spans for number in range(span.line - 1, span.end_line)}


def _comments(lines: list[str], reading: Reading) -> Iterator[tuple[int, str]]:
    """A comment in a row is not imported, so it stays. Each is given with the line to hold it."""
    for row in (found for found in reading.found if not found.prose):
        source = "\n".join(lines[row.line - 1 : row.end_line])
        if comments := [c for c in _COMMENT.findall(source) if c.split("\n")[0] not in row.text]:
            yield from enumerate(" ".join(comments).split("\n"), row.line - 1)


def _emptied(levels: dict[int, int], rows: set[int], text: set[int], end: int) -> set[int]:
    """The headings that had rows under them, and nothing else."""
    above: list[int] = []
    had_rows, has_text = set[int](), set[int]()
    for number in range(end):
        if number in levels:
            above = [*(n for n in above if levels[n] < levels[number]), number]
        elif number in rows:
            had_rows.update(above)
        elif number in text:
            has_text.update(above)
    return {number for number in had_rows - has_text if levels[number]}


def _introductions(lines: list[str], frame: set[int], rows: set[int]) -> set[int]:
    """Table headers and lead-ins, which each row of theirs repeats."""
    gone = set()
    filled = [number for number, line in enumerate(lines) if line.strip()]
    for below, number in pairwise(reversed(filled)):
        line = lines[number].strip()
        stays = line[0] == "<" or _RULE.fullmatch(line) or _UNDERLINE.fullmatch(line)
        if number in frame and not stays and (below in rows or below in gone):
            gone.add(number)
    return gone


def _place(levels: dict[int, int], first: int) -> int:
    """The block has headings of its own, so it cannot stand inside a section."""
    sections = [number for number, level in levels.items() if level and number <= first]
    return min(reversed(sections), key=levels.__getitem__, default=first)


def _closed_up(lines: list[str], numbers: range, gone: set[int], text: set[int]) -> list[str]:
    """What stays, without the runs of blank lines and rules that the rows leave behind."""
    kept: list[str] = []
    at_gap = True
    for number in numbers:
        line = lines[number]
        if number in gone:
            at_gap = True
        elif not at_gap or number in text or (line.strip() and not _RULE.fullmatch(line.strip())):
            kept += [""] if at_gap and kept and kept[-1].strip() else []
            kept.append(line)
            at_gap = False
    while kept and not kept[-1].strip():
        kept.pop()
    return kept
