"""An entry's text: enough of its headings to stand alone, in parts if it is too long."""

from collections.abc import Iterator
from functools import lru_cache

from ..parts import MAX_TEXT, Part, in_parts
from .blocks import Block, Kind
from .drafts import Draft
from .phrases import bare, without_bold
from .placing import Place
from .vocabulary import STATUS_HEADING, Topic, topic_of

_LONGEST_NAME = 40


def parts(draft: Draft, place: Place) -> list[Part]:
    block = draft.block
    opening = draft.opening if block.kind is Kind.CODE else without_bold(draft.opening)
    pieces = [Part(opening, block.line, block.end_line)] if opening else []
    for child in draft.body:
        pieces += _pieces(child)
    context = context_of(draft, place)
    on_its_own_line = block.kind in (Kind.CODE, Kind.FIELDS)
    lead = context and context + (":\n" if on_its_own_line else ": ")
    pieces[0] = pieces[0]._replace(text=lead + pieces[0].text, line=block.line)
    pieces[-1] = pieces[-1]._replace(end_line=block.last_line)
    return in_parts(pieces, (lead + without_bold(draft.head)).strip())


def context_of(draft: Draft, place: Place) -> str:
    """The two nearest headings, but none that only repeats or contradicts a task's status."""
    titles = draft.setting.titles
    if titles and place.namespace == "work" and not draft.setting.diary:
        titles = tuple(title for title in titles if _adds_to_status(title, place.done))
    return without_bold(" › ".join(titles[-2:]))


@lru_cache(maxsize=1024)
def _adds_to_status(title: str, done: bool) -> bool:
    wrong = (Topic.OPEN, Topic.STATUS) if done else (Topic.DONE,)
    is_sentence = len(title) > _LONGEST_NAME
    return is_sentence or not (STATUS_HEADING.fullmatch(bare(title)) or topic_of(title) in wrong)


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
