"""The places where a document names a file: links, imports and cited paths."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import unquote


class Form(Enum):
    LINK = auto()
    IMPORT = auto()
    CITATION = auto()
    WIKI = auto()


class Reference(NamedTuple):
    form: Form
    line: int
    column: int
    target: str  # as written, less any line number or anchor
    has_line_number: bool
    leads_row: bool  # the first thing in a list item or table row, as in an index

    @property
    def path(self) -> str:
        return self.target.removeprefix("./").rstrip("/")


_NAME = r"[A-Za-z0-9_.-]"
_REFERENCE = re.compile(
    r"(?<!`)(?P<ticks>`{1,3})(?!`)(?P<code>.{1,400}?)(?<!`)(?P=ticks)(?!`)"
    r"|\[\[(?P<wiki>[^\[\]|#]{1,200})[^\[\]]{0,200}\]\]"
    r"|(?<![\\\]A-Za-z\d])\[(?:[^\[\]]|\[[^\[\]]{0,80}\]){0,400}+\]\(\s{0,4}"
    r"(?:<(?P<angled>[^<>]{1,400})>|(?P<link>(?:[^()\"]|\([^()]{0,80}\)){1,400}+))"
    r"(?:\s?\"[^\"]{0,200}\")?\)"
    r"|^ {0,3}\[[^\]^]{1,200}\]: +(?P<defined>\S{1,400}\.\w{1,5}(?:#\S{0,200})?)(?: +\".*\")?\s*$"
    r"|(?<!\S)@(?P<imported>(?:\\ |[^\s,;:!?()\"'`*、。，（）]){1,400})"
    rf"|(?:(?<=[\s(（：])|^)(?P<bare>(?:{_NAME}{{1,80}}+/){{1,20}}+{_NAME}{{0,120}}+(?::\d+)?"
    rf"|{_NAME}{{1,120}}\.md)(?=[\s,;|)）。，、]|$)"
    rf"|(?<=^\| )(?P<cell>{_NAME}{{1,120}}+)(?= +\|)"
)
_ROW_START = re.compile(r"\s*(?:[-*+|]|\d+[.)])[\s*_]*")
_POSITION = re.compile(r"(?P<number>:L?\d[\d,:L–+-]*$|#L\d.*)|#.*|::.*|\s*§.*|(?<=\w):[\w.]+$")
_ELSEWHERE = re.compile(r"[a-z][a-z\d+-]*:(?!\d)|//|[~#?$%]|www\.|[\w.+-]+@[\w-]+\.", re.I)
_HOST = re.compile(r"(?:[\w-]+\.)+(?:com|org|net|io|dev|ai|app|co|jp|cn|edu|gov)(?:/|$)")
_PLACEHOLDER = re.compile(
    r"[*<>{}$|=…\\^`\x00-\x1f]|\.\.\.|(?:^|/)path[/_-]to[/_-]|YYYY|yyyy|XX|xxx|NN(?![A-Za-z])"
    r"|(?:^|[/_-])(?i:foo|bar|baz|xyz|your|my|some)(?:[A-Z/_.-]|$)"
    r"|(?:^|/)(?:(?i:file|(?:file|component|feature|module|task)[_-]?name|name|link|url)|[NXYZ])"
    r"\d?(?:\.|$)|(?:^|/)\[[^/]*\](?:\.|$)|[_-][NX](?:[/_.-]|$)"
)
_EXTENSION = re.compile(r"[^/.]\.[A-Za-z][A-Za-z\d]{0,9}$")


def has_extension(path: str) -> bool:
    return bool(_EXTENSION.search(path))


def references(lines: list[str]) -> Iterator[Reference]:
    for number, line in enumerate(lines, 1):
        if not any(cue in line for cue in ("`", "[", "@", "/", "|", ".md")):
            continue
        row = _ROW_START.match(line)
        for found in _REFERENCE.finditer(line):
            form, written = _form(found)
            position = _POSITION.search(written)
            target = written[: position.start()] if position else written
            if target and not _names_no_file(written, target):
                numbered = bool(position and position["number"])
                leads = bool(row and row.end() == found.start())
                yield Reference(form, number, found.start(), target, numbered, leads)


def _form(found: re.Match[str]) -> tuple[Form, str]:
    if found["wiki"]:
        return Form.WIKI, found["wiki"].strip()
    if link := found["link"] or found["angled"] or found["defined"]:
        # Cursor writes `mdc:` before a path from the root.
        return Form.LINK, unquote(link.strip().removeprefix("mdc:").partition("?")[0])
    if found["imported"]:
        return Form.IMPORT, found["imported"].replace("\\ ", " ").rstrip(".")
    if found["code"]:
        return Form.CITATION, found["code"].strip()
    return Form.CITATION, (found["bare"] or found["cell"]).rstrip(".")


def _names_no_file(written: str, target: str) -> bool:
    has_scheme = _ELSEWHERE.match(written)
    return bool(has_scheme or _HOST.match(target) or _PLACEHOLDER.search(target))
