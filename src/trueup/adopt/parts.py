"""A text that is too long for one entry goes into several. Nothing is cut off."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from .names import joined

MAX_TEXT = 4000
_MAX_CAPTION = 200
_ROOM = MAX_TEXT - _MAX_CAPTION - 20


class Part(NamedTuple):
    text: str
    line: int
    end_line: int


def in_parts(pieces: list[Part], caption: str) -> list[Part]:
    """Pack pieces into as few texts as hold them. Each after the first repeats the caption."""
    whole = "\n".join(piece.text for piece in pieces)
    if len(whole) <= MAX_TEXT:
        return [Part(whole, pieces[0].line, pieces[-1].end_line)]
    packed: list[Part] = []
    for piece in (small for large in pieces for small in _small(large)):
        if packed and len(packed[-1].text) + len(piece.text) < _ROOM:
            last = packed.pop()
            piece = Part(f"{last.text}\n{piece.text}", last.line, piece.end_line)
        packed.append(piece)
    caption = textwrap.shorten(caption[: 2 * _MAX_CAPTION], _MAX_CAPTION, placeholder="…")
    first, *rest = (part for part in packed if part.text.strip())
    return [first, *(part._replace(text=f"{caption} (continued)\n{part.text}") for part in rest)]


def part_key(key: str, number: int) -> str:
    return key if number == 1 else joined(key, f"_{number}")


def _small(piece: Part) -> Iterator[Part]:
    """A piece that is too long goes line by line, and such a line word by word."""
    if len(piece.text) <= _ROOM:
        yield piece
        return
    lines = piece.text.split("\n")
    for offset, line in enumerate(lines):
        number = min(piece.line + offset, piece.end_line)
        end = piece.end_line if offset == len(lines) - 1 else number
        runs = textwrap.wrap(line, _ROOM, break_on_hyphens=False) if len(line) > _ROOM else [line]
        yield from (Part(run, number, end) for run in runs)
