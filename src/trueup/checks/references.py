"""The places where a document names a file: links, imports and cited paths."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import unquote

from ..adopt.names import CJK


class Form(Enum):
    LINK = auto()
    IMPORT = auto()
    CITATION = auto()
    WIKI = auto()
    COMMAND = auto()  # the script that a command runs
    ARGUMENT = auto()  # any other file in a command


class Reference(NamedTuple):
    form: Form
    line: int
    column: int
    target: str  # as written, less any line number or anchor
    cited_line: int  # 0 for none
    anchor: str
    leads_row: bool  # the first thing in a list item or table row, as in an index

    @property
    def path(self) -> str:
        return self.target.removeprefix("./").rstrip("/")

    @property
    def seems_made_up(self) -> bool:
        """`docs/my-feature.md` and `Link.tsx` stand for any file, unless there is such a one."""
        return bool(_MADE_UP.search(self.target))


_NAME = r"[A-Za-z0-9_.-]"
_REFERENCE = re.compile(
    r"(?<!`)(?P<ticks>`{1,3})(?!`)(?P<code>.{1,400}?)(?<!`)(?P=ticks)(?!`)"
    r"|\[\[(?P<wiki>[^\[\]|#]{1,200})[^\[\]]{0,200}\]\]"
    r"|(?<![\\\])}A-Za-z\d])\[(?:[^\[\]]|\[[^\[\]]{0,80}\]){0,400}+\]\(\s{0,4}"
    r"(?:<(?P<angled>[^<>]{1,400})>|(?P<link>(?:[^()\"]|\([^()]{0,80}\)){1,400}+))"
    r"(?:\s?\"[^\"]{0,200}\")?\)"
    r"|^ {0,3}\[[^\]^]{1,200}\]: +(?P<defined>\S{1,400}\.\w{1,5}(?:#\S{0,200})?)(?: +\".*\")?\s*$"
    r"|<(?:a|img) [^<>]{0,200}?(?<![\w:-])(?:href|src)=\"(?P<tagged>[^\"]{1,400})\""
    r"|(?<!\S)@(?P<imported>(?:\\ |[^\s,;:!?()\"'`*、。，（）]){1,400})"
    rf"|(?:(?<=[\s(（：、，{CJK}])|(?<=\*\*)|^)"
    rf"(?P<bare>(?:{_NAME}{{1,80}}+/){{1,20}}+{_NAME}{{0,120}}+(?::\d+)?|{_NAME}{{1,120}}\.md)"
    rf"(?=[\s,;|)）。，、]|:\s|(?<=\w)(?:\*\*(?![/.])|[{CJK}])|$)"
    rf"|(?<=^\| )(?P<cell>{_NAME}{{1,120}}+)(?= +\|)"
)
_ROW_START = re.compile(r"\s*(?:[-*+|]|\d+[.)])[\s*_]*")
_POSITION = re.compile(r":L?\d[\d,:L–+-]*$|#.*|::.*|\s*§.*|(?<=\w):[\w.]+$")
_ELSEWHERE = re.compile(
    r"[a-z][a-z\d+-]*:(?!\d)|[\w.]+:\d+/|//|[~#?$%]|www\.|[\w.+-]+@[\w-]+\.", re.I
)
_HOST = re.compile(r"(?:[\w-]+\.)+(?:com|org|net|io|dev|ai|app|co|jp|cn|edu|gov)(?:/|$)")
_PATTERN = re.compile(
    r"[*<>{}$|=…\\^`\x00-\x1f]|\.\.\.|(?:^|/)path[/_-]to[/_-]|YYYY|yyyy|(?:^|/)\[[^/]*\](?:\.|$)"
)
_MADE_UP = re.compile(
    r"XX|xxx|NN(?![A-Za-z])|(?:^|[/_-])(?i:foo|bar|baz|xyz|abc|your|my|some)(?:[A-Z/_.-]|$)"
    r"|(?:^|/)(?:(?i:file|(?:file|component|feature|module|task)[_-]?name|name|link|url)|[NXYZ])"
    r"\d?(?:\.|$)|[_-][NX](?:[/_.-]|$)"
    r"|\b(?:[A-Z]+[_-](?:NAME|ID|123)|FEATURE|SLUG|TOPIC|TICKET|LANG|LOCALE|MODULE|PACKAGE)[/.]"
)
_WINDOWS_PATH = re.compile(r"[\w.-]+(?:\\[\w.-]+)+\.\w+")
_FILE_IN_COMMAND = re.compile(
    r"(?P<runs>(?:^|&& |\$ )(?=\./)|\b(?:(?:ba|z)?sh|python[\d.]*|node|tsx|ruby|php|pwsh|run) )?"
    rf"(?<![^\s=])(?P<file>(?:{_NAME}{{1,80}}+/){{1,20}}+{_NAME}{{1,120}}+)(?![^\s:])"
)
_EXTENSION = re.compile(r"[^/.]\.[A-Za-z][A-Za-z\d]{0,9}$")


def has_extension(path: str) -> bool:
    return bool(_EXTENSION.search(path))


def references(lines: list[str]) -> Iterator[Reference]:
    for number, line in enumerate(lines, 1):
        if not any(cue in line for cue in ("`", "[", "@", "/", "|", ".md", "<")):
            continue
        row = _ROW_START.match(line)
        for found in _REFERENCE.finditer(line):
            form, written = _form(found)
            if _WINDOWS_PATH.fullmatch(written):
                written = written.replace("\\", "/")
            if found["code"] and " " in written:
                yield from in_command(written, number, found.start())
            position = _POSITION.search(written)
            target = written[: position.start()] if position else written
            if target and not _names_no_file(written, target):
                digits = re.match(r"(?::L?|#L)(\d{1,9})", written[len(target) :])
                cited, anchor = (int(digits[1]), "") if digits else (0, written.partition("#")[2])
                leads = bool(row and row.end() == found.start())
                yield Reference(form, number, found.start(), target, cited, anchor, leads)


def in_command(command: str, line: int, column: int = 0) -> Iterator[Reference]:
    for found in _FILE_IN_COMMAND.finditer(command.partition(" #")[0].strip()):
        if has_extension(file := found["file"]) and not _names_no_file(file, file):
            form = Form.ARGUMENT if found["runs"] is None else Form.COMMAND
            yield Reference(form, line, column, file, 0, "", False)


def _form(found: re.Match[str]) -> tuple[Form, str]:
    if found["wiki"]:
        return Form.WIKI, found["wiki"].strip()
    if link := found["link"] or found["angled"] or found["defined"] or found["tagged"]:
        link = re.sub(r"\\([][()*_ ])| '[^']*'$", r"\1", link.strip())
        # Cursor writes `mdc:` before a path from the root.
        return Form.LINK, unquote(link.removeprefix("mdc:").partition("?")[0])
    if found["imported"]:
        return Form.IMPORT, found["imported"].replace("\\ ", " ").rstrip(".")
    if found["code"]:
        return Form.CITATION, found["code"].strip()
    return Form.CITATION, (found["bare"] or found["cell"]).rstrip(".")


def _names_no_file(written: str, target: str) -> bool:
    has_scheme = _ELSEWHERE.match(written)
    return bool(has_scheme or _HOST.match(target) or _PATTERN.search(target))
