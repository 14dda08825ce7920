"""An entry's text: enough of its headings to stand alone, in parts if it is too long."""

from collections.abc import Iterator
from functools import lru_cache

from ..parts import MAX_TEXT, Part, in_parts
from .blocks import Block, Kind
from .drafts import Draft
from .phrases import bare, without_bold
from .placing import FACT, Place
from .vocabulary import DECISIONS_HEADING, FACTS_HEADING, STATUS_HEADING, Topic, topic_of

_LONGEST_NAME = 40


def parts(draft: Draft, place: Place) -> list[Part]:
    block = draft.block
    opening = draft.opening if block.kind is Kind.CODE else without_bold(draft.opening)
    pieces = [Part(opening, block.line, block.end_line)] if opening else []
    for child in draft.body:
        pieces += _pieces(child, is_field=block.kind is Kind.FIELDS and child in block.children)
    context = context_of(draft, place)
    on_its_own_line = block.kind in (Kind.CODE, Kind.FIELDS)
    lead = context and context + (":\n" if on_its_own_line else ": ")
    pieces[0] = pieces[0]._replace(text=lead + pieces[0].text, line=block.line)
    pieces[-1] = pieces[-1]._replace(end_line=block.last_line)
    return in_parts(pieces, (lead + without_bold(draft.head)).strip())


def context_of(draft: Draft, place: Place) -> str:
    """The two nearest headings, but none that only repeats its place or contradicts its status."""
    setting = draft.setting
    titles = [title for title in setting.titles if _adds_to(title, place, setting.diary)]
    # In ASCII, like most files: any other character makes a text slower to compare and index.
    return without_bold(" > ".join(titles[-2:]))


@lru_cache(maxsize=1024)
def _adds_to(title: str, place: Place, in_diary: bool) -> bool:
    if len(title) > _LONGEST_NAME:
        return True
    if place.namespace != "work":
        names_place = FACTS_HEADING if place is FACT else DECISIONS_HEADING
        return not names_place.fullmatch(bare(title))
    names_status, topic = STATUS_HEADING.fullmatch(bare(title)), topic_of(title)
    if in_diary:
        # An old day's plan counts as done, and only its heading says that it was a plan.
        return not (names_status and place.done and topic is Topic.DONE)
    wrong = (Topic.OPEN, Topic.STATUS) if place.done else (Topic.DONE,)
    return not (names_status or topic in wrong)


def _pieces(block: Block, *, is_field: bool = False) -> Iterator[Part]:
    text = block.text
    if block.kind is Kind.ITEM and text and not is_field:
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
