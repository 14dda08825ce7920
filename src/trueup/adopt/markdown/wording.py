"""An entry's text: enough of its headings to stand alone, in parts if it is too long."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from .blocks import Block, Kind
from .drafts import Draft
from .phrases import without_bold
from .placing import Place
from .vocabulary import Topic, topic_of

MAX_TEXT = 4000
_MAX_CAPTION = 200


class Part(NamedTuple):
    text: str
    line: int
    end_line: int


def parts(draft: Draft, place: Place) -> list[Part]:
    block = draft.block
    context = _context(draft, place)
    pieces = (
        [Part(without_bold(draft.opening), block.line, block.end_line)] if draft.opening else []
    )
    for child in draft.body:
        pieces += _pieces(child)
    if block.kind is Kind.CODE:
        pieces = [Part(block.text, block.line, block.end_line)]
    body = "\n".join(piece.text for piece in pieces)
    on_its_own_line = block.kind in (Kind.CODE, Kind.FIELDS)
    lead = context and context + (":\n" if on_its_own_line else ": ")
    if len(lead) + len(body) <= MAX_TEXT:
        return [Part(lead + body, block.line, block.last_line)]
    caption = textwrap.shorten(lead + without_bold(draft.head), _MAX_CAPTION, placeholder="…")
    pieces[0] = pieces[0]._replace(text=lead + pieces[0].text)
    first, *rest = _packed(pieces, MAX_TEXT - _MAX_CAPTION - 20)
    split = [first._replace(line=block.line)]
    split += [part._replace(text=f"{caption} (continued)\n{part.text}".lstrip()) for part in rest]
    return split


def _context(draft: Draft, place: Place) -> str:
    """The two nearest headings, but none that the entry's own status contradicts."""
    titles = draft.setting.titles
    if titles and place.namespace == "work" and not draft.setting.diary:
        wrong = (Topic.OPEN, Topic.STATUS) if place.done else (Topic.DONE,)
        titles = tuple(title for title in titles if topic_of(title) not in wrong)
    return without_bold(" › ".join(titles[-2:]))


def _pieces(block: Block) -> Iterator[Part]:
    text = block.text
    if block.kind is Kind.ITEM and text:
        text = "- " + text.replace("\n", "\n  ")
    elif block.kind is Kind.HEADING:
        text = text.rstrip(":：") + ":"
    elif block.kind is Kind.ROW:
        text = "- " + "; ".join(f"{column}: {cell}" for column, cell in block.cells)
    own = [
        Part(text if block.kind is Kind.CODE else without_bold(text), block.line, block.end_line)
    ]
    below = [piece for child in block.children for piece in _pieces(child)]
    pieces = own + below if text else below
    whole = "\n".join(piece.text for piece in pieces)
    # A sub-section stays in one piece where it can, so that a split falls on a heading.
    if pieces and len(whole) < MAX_TEXT // 2:
        yield Part(whole, block.line, block.last_line)
    else:
        yield from pieces


def _packed(pieces: list[Part], room: int) -> list[Part]:
    packed: list[Part] = []
    for piece in (small for whole in pieces for small in _within(whole, room)):
        if packed and len(packed[-1].text) + len(piece.text) < room:
            last = packed.pop()
            piece = Part(f"{last.text}\n{piece.text}", last.line, piece.end_line)
        packed.append(piece)
    return packed


def _within(piece: Part, room: int) -> Iterator[Part]:
    """A piece that is too long goes line by line, and such a line word by word."""
    if len(piece.text) <= room:
        yield piece
        return
    lines = piece.text.split("\n")
    for offset, line in enumerate(lines):
        number = min(piece.line + offset, piece.end_line)
        end = piece.end_line if offset == len(lines) - 1 else number
        for run in textwrap.wrap(line, room, break_on_hyphens=False) or [""]:
            yield Part(run, number, end)
