"""Finding the lines of a project's documents that cite an entry, or say what it says."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..kernel.address import key_of
from ..kernel.terms import index_terms, query_terms
from ..kernel.words import normalize
from .documents import Document
from .roles import MARKDOWN, Role, is_record, sample_folder
from .workspace import Workspace

_WORD = re.compile(r"[$€£¥]?[A-Za-z0-9_]+(?:[.,:/-][A-Za-z0-9_]+)*%?")
_ADDRESS = re.compile(r"(?<![\w.-])((?:[\w.-]+/)+[\w.-]*\w)(?:@(\d+))?")
# Shorter than this, a text could stand in any document by chance.
_TELLING_BYTES = 12
_FEW_WORDS = 2


class Line(NamedTuple):
    document: Document
    number: int

    @property
    def text(self) -> str:
        return self.document.lines[self.number - 1]


class Statement:
    """What a fact's text says or, with `unlike`, what it says that the other text does not."""

    def __init__(self, address: str, text: str, unlike: str = "") -> None:
        self._whole = _plain(text)
        if len(self._whole.encode()) < _TELLING_BYTES or _within(self._whole, _plain(unlike)):
            self._whole = ""
        others, known = _words(unlike), set(index_terms(unlike))
        own = [word for word in _WORD.findall(text) if word.lower() not in others]
        values = [word for word in own if _is_value(word, text)]
        swapped = [w for w in own if not known >= set(query_terms(f"{w} {unlike}"))]
        if not values and unlike and len(swapped) <= _FEW_WORDS:
            values = swapped
        self.values = {word.lower() for word in values}
        # What a sentence is about comes before its value: `Pro` in `Pro is $20 a month`.
        lead = text[: text.index(values[0])] if values else ""
        self._subject = set(query_terms(f"{key_of(address)} {lead or text}"))
        self._subject -= set(index_terms(" ".join(values)))
        # A small number or a common word needs more around it than a price or a name does.
        marked = any(_is_value(word, text) and len(word) > _FEW_WORDS for word in values)
        self._needs = 1 if marked else 2
        self.clues = self.values or (_words(text) if self._whole else set())

    def is_quoted_in(self, line: str) -> bool:
        return bool(self._whole) and _within(self._whole, _plain(line))

    def has_value_in(self, text: str) -> bool:
        return self.is_quoted_in(text) or (bool(self.values) and self.values <= _words(text))

    def is_said_in(self, line: Line) -> bool:
        """Word for word, or by its values beside words of its subject."""
        if not self.has_value_in(line.text):
            return False
        shared = self._subject.intersection(index_terms(line.text))
        return self.is_quoted_in(line.text) or len(shared) >= self._needs

    @property
    def can_be_found(self) -> bool:
        return bool(self._whole or self.values)


class Prose:
    """The handwritten lines of every document that speaks of the present."""

    def __init__(self, files: Workspace) -> None:
        self._files = files

    def citing(self, address: str) -> list[tuple[Line, int | None]]:
        """Each line with the seq that it gives, if any."""
        short = address.removeprefix("facts/")
        cited = self._citations
        key = [
            (line, seq) for line, seq in cited.get(short, ()) if seq or f"`{short}`" in line.text
        ]
        return [*cited.get(address, ()), *key]

    def saying(self, statement: Statement) -> Iterator[Line]:
        if not statement.can_be_found:
            return
        holders = [self._lines_by_word.get(clue, ()) for clue in statement.clues]
        yield from filter(statement.is_said_in, min(holders, key=len, default=self._lines))

    @cached_property
    def _lines(self) -> list[Line]:
        files = self._files
        paths = {path for path in files.tree.files if path.endswith((*MARKDOWN, ".mdx", ".rst"))}
        wanted = (p for p in paths | set(files.roles) if not (is_record(p) or sample_folder(p)))
        wanted = (path for path in wanted if files.roles.get(path) is not Role.LOG)
        return [
            Line(document, number)
            for document in dict.fromkeys(filter(None, map(files.document, sorted(wanted))))
            for number, text in enumerate(document.handwritten.split("\n"), 1)
            if text
        ]

    @cached_property
    def _lines_by_word(self) -> dict[str, list[Line]]:
        found = defaultdict(list)
        for line in self._lines:
            for word in _words(line.text):
                found[word].append(line)
        return found

    @cached_property
    def _citations(self) -> dict[str, list[tuple[Line, int | None]]]:
        found = defaultdict(list)
        for line in self._lines:
            for address, seq in _ADDRESS.findall(line.text) if "/" in line.text else ():
                found[address.lower()].append((line, int(seq[:18]) if seq else None))
        return found


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _plain(text: str) -> str:
    return normalize(re.sub(r"[*`]", "", text)).rstrip(".。")


def _within(part: str, text: str) -> bool:
    """`costs $20` is not within `costs $200`."""
    return part in text and bool(
        re.search(rf"(?<![a-z0-9]){re.escape(part)}(?![a-z0-9]|[.,]\d)", text)
    )


def _is_value(word: str, text: str) -> bool:
    """A figure, an identifier or a name. A sentence's first capital makes none."""
    if re.search(r"[\d_./]|.[A-Z]", word):
        return True
    return word[0].isupper() and not re.search(rf"(?:^|[.!?:] ){re.escape(word)}", text)
