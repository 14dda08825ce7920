"""Markdown as a flat run of blocks, each with the lines that it came from."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from .dates import opens_record
from .phrases import split_label


class Kind(Enum):
    HEADING = auto()
    STAMP = auto()  # `[2025-03-04 10:15] - Title`, which acts as a heading
    LEAD_IN = auto()  # `Goals:` above a list
    CAPTION = auto()  # a title above a table
    ITEM = auto()
    FIELDS = auto()  # sibling `Label: value` lines that form one record
    ROW = auto()
    PROSE = auto()
    CODE = auto()
    RULE = auto()
    COMMENT = auto()


@dataclass(slots=True, eq=False)
class Block:
    kind: Kind
    line: int
    end_line: int
    text: str = ""
    level: int = 0
    cells: list[tuple[str, str]] = field(default_factory=list)
    children: list["Block"] = field(default_factory=list)

    @property
    def last_line(self) -> int:
        return self.children[-1].last_line if self.children else self.end_line


_BULLET = re.compile(
    r"""^(\s*)(?: [-*+•◦▪‣–—] (?![ *]*\*\s*\*\s*$) (?:\s|$)
    | [・•] | [-*]? (?=\[[ xX]\]\s)   # with no space after it, or only a checkbox
    )""",
    re.VERBOSE,
)
_TIGHT_HEADING = re.compile(r"^(#{2,6})(?=[^\W\d])")
_ITEM_MARKER = re.compile(r"\s*(?:-(?: +\d\d?[.)] )?|\d+[.)])\s*")
_TABLE_RULER = re.compile(r"[\s|:]*-[\s|:-]*")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_NUMBERED = re.compile(r"\d+[.)] ")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_COMMENT = re.compile(r"(`[^`\n]*`)|<!--.*?(?:-->|\Z)", re.S)
_LAYOUT_TAG = re.compile(r"</?(?:details|summary|div|p|br|hr|img|a|b|center)\b[^>]*>", re.I)


def _starts_afresh(state: StateBlock, line: int, _end: int, interrupting: bool) -> bool:
    """End a paragraph at a stamped or labelled line: people leave out the blank line."""
    if not interrupting or state.tShift[line]:
        return False
    above, text = (state.src[state.bMarks[n] : state.eMarks[n]].rstrip() for n in (line - 1, line))
    if opens_record(text):
        return True
    not_wrapped = above.endswith((".", "。")) or split_label(above)[0] or state.blkIndent
    return bool(split_label(text)[0] and (text.startswith("**") or not_wrapped))


def _one_line_item(state: StateBlock, line: int, end: int, _interrupting: bool) -> bool:
    """A short cut for most lines of a large file: a bullet with another straight below it."""
    starts = state.bMarks[line : line + 2]
    if state.level or line + 1 >= end or not all(state.src.startswith("- ", at) for at in starts):
        return False
    state.line = line + 1
    state.push("item", "", 0).map = [line, line + 1]
    return True


_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "reference", "text_join"])
_PARSER.block.ruler.before("paragraph", "afresh", _starts_afresh, {"alt": ["paragraph"]})
_PARSER.block.ruler.before("list", "item", _one_line_item)


def read_blocks(lines: list[str], start: int) -> Iterator[Block]:
    numbers, source = _tidy(lines, start)
    tokens = _PARSER.parse("\n".join(source))
    for index, token in enumerate(tokens):
        if not token.map or token.level != (token.type == "list_item_open"):
            continue
        first, end = token.map
        while end > first + 1 and not source[end - 1]:
            end -= 1
        span = numbers[first], numbers[end - 1]
        text = "\n".join(source[first:end])
        match token.type:
            case "heading_open" if _is_heading(token, source[first:end]):
                yield Block(Kind.HEADING, *span, tokens[index + 1].content, int(token.tag[1]))
            case "heading_open":
                yield _prose(span[0], span[1] - 1, tokens[index + 1].content)
                yield Block(Kind.RULE, span[1], span[1])
            case "list_item_open" | "item":
                yield Block(Kind.ITEM, *span, _item_text(text))
            case "table_open":
                yield from _rows(source[first:end], numbers[first:end])
            case "fence" | "code_block":
                yield Block(Kind.CODE, *span, text)
            case "hr":
                yield Block(Kind.RULE, *span)
            case "html_block":
                if shown := _LAYOUT_TAG.sub("", _uncommented(text)).strip():
                    yield _prose(*span, shown)
                elif "<!--" in text:
                    yield Block(Kind.COMMENT, *span)
            case "blockquote_open":
                yield Block(Kind.PROSE, *span, re.sub(r"(?m)^ *> ?", "", text).strip())
            case "paragraph_open" if _is_table(source[first:end]):
                yield from _rows(source[first:end], numbers[first:end])
            case "paragraph_open":
                yield _prose(*span, _uncommented(text).strip())


def _tidy(lines: list[str], start: int) -> tuple[list[int], list[str]]:
    """Spell bullets one way and close the gaps in tables, remembering each line's number."""
    filled = [n for n in range(start, len(lines)) if lines[n].strip()]
    gaps: set[int] = set()
    for place, (above, below) in enumerate(pairwise(filled)):
        if below > above + 1 and lines[above].startswith("|") and lines[below].startswith("|"):
            after = lines[filled[place + 2]] if place + 2 < len(filled) else ""
            if not ("|" in after and _TABLE_RULER.fullmatch(after)):
                gaps.update(range(above + 1, below))
    numbers, source = [], []
    fenced = False
    indent = ""
    for n in range(start, len(lines)):
        line = lines[n].rstrip()
        fenced ^= bool(_FENCE.match(line)) and line.count("```") < 2
        if not fenced:
            line = _BULLET.sub(r"\1- ", line).rstrip()
            line = _TIGHT_HEADING.sub(r"\1 ", line) if line[:1] == "#" else line
            # Bullets straight under a numbered line belong to it, indented or not.
            if indent and line.lstrip().startswith("- "):
                line = indent + line
            else:
                numbered = _NUMBERED.match(line)
                indent = " " * numbered.end() if numbered and _opens_bullet(lines, n + 1) else ""
        if fenced or n not in gaps:
            numbers.append(n + 1)
            source.append(line)
    return numbers, source


def _opens_bullet(lines: list[str], n: int) -> bool:
    return n < len(lines) and _BULLET.sub(r"\1- ", lines[n]).startswith("- ")


def _is_heading(token: Token, lines: list[str]) -> bool:
    """`---` straight under a sentence is a rule, whatever CommonMark says."""
    if token.markup != "-":
        return True
    return len(lines) == 2 and len(lines[0]) <= 60 and not re.search(r"[:：\]]|[.。]$", lines[0])


def _is_table(lines: list[str]) -> bool:
    """Rows are a table even if the ruler under the header is missing or too short."""
    return len(lines) > 1 and all(line.startswith("|") for line in lines)


def _prose(line: int, end_line: int, text: str) -> Block:
    stamped = opens_record(text.partition("\n")[0])
    return Block(Kind.STAMP if stamped else Kind.PROSE, line, end_line, text)


def _uncommented(text: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or "", text) if "-->" in text else text


def _item_text(source: str) -> str:
    first, _, rest = _uncommented(source).partition("\n")
    lines = [_ITEM_MARKER.sub("", first, count=1).strip()]
    if rest:
        below = textwrap.dedent(rest.expandtabs(4)).split("\n")
        lines += below if "```" in rest else filter(None, below)
    return "\n".join(lines).strip()


def _rows(lines: list[str], numbers: list[int]) -> Iterator[Block]:
    columns = _cells(lines[0])
    for number, line in zip(numbers[1:], lines[1:], strict=True):
        cells = _cells(line)
        if cells == columns or _TABLE_RULER.fullmatch(line):
            continue
        if len(columns) > 2 and columns[0] and not any(columns[1:]) and all(cells):
            yield Block(Kind.CAPTION, numbers[0], numbers[0], columns[0])
            columns = cells
            continue
        # Markdown drops the cells past the last column, as after a `|` in code. They are kept.
        last = len(columns) - 1
        cells[last:] = [" | ".join(cells[last:])]
        if filled := [pair for pair in zip(columns, cells, strict=False) if pair[1]]:
            yield Block(Kind.ROW, number, number, cells=filled)


def _cells(row: str) -> list[str]:
    cells = _CELL_BORDER.split(row.strip().removeprefix("|"))
    return [cell.strip().replace("\\|", "|") for cell in (cells if cells[-1] else cells[:-1])] or [
        ""
    ]
