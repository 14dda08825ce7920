"""One file as the scans see it: without its generated views, and with its ignore comments."""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ..adopt.items import Found
from ..adopt.markdown import read_markdown
from .references import Form, Reference, has_extension, in_command, references
from .roles import Role

_BLOCKS = MarkdownIt("commonmark").disable(["inline", "reference", "text_join"])
_COMMENT = re.compile(r"`[^`\n]{0,400}`|(<!--(?:(?!<!--).)*?-->)", re.S)
_SHELLS = ("sh", "bash", "zsh", "shell", "console", "powershell")
_IGNORE = re.compile(r"<!--\s*trueup:ignore(?P<file>-file)?(?P<names>\s[^>]*?)?-->")


def _emptied(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


@dataclass(eq=False)
class Document:
    path: str
    role: Role
    text: str  # lines end in "\n", however they were saved
    handwritten: str  # the same lines, with those of generated views left blank

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _code(self) -> list[Token]:
        cues = "```", "~~~", "\n\n    ", "\n\n\t", "<pre"
        if not any(cue in self.handwritten for cue in cues):
            return []
        return [
            token
            for token in _BLOCKS.parse(self.handwritten)
            if token.type in ("fence", "code_block")
            or (token.type == "html_block" and "<pre" in token.content)
        ]

    @cached_property
    def prose(self) -> list[str]:
        """The handwritten lines, with code blocks and comments left blank too."""
        lines = self.handwritten.split("\n")
        for first, end in (token.map for token in self._code if token.map):
            lines[first:end] = [""] * (end - first)
        text = "\n".join(lines)
        if "-->" not in text:
            return lines
        return _COMMENT.sub(lambda span: _emptied(span) if span[1] else span[0], text).split("\n")

    @cached_property
    def references(self) -> list[Reference]:
        commands = (
            reference
            for token in self._code
            if token.map and token.info.strip() in _SHELLS
            for number, line in enumerate(token.content.split("\n"), token.map[0] + 2)
            if not line.lstrip().startswith("#")
            for reference in in_command(line, number)
        )
        return [*references(self.prose), *commands]

    @cached_property
    def pointers(self) -> list[Reference]:
        """The files and folders with which rows begin."""
        return [
            reference
            for reference in self.references
            if reference.leads_row
            and reference.form in (Form.LINK, Form.CITATION)
            and (reference.form is Form.LINK or " " not in reference.target)
            and (has_extension(reference.target) or reference.target.endswith("/"))
        ]

    @cached_property
    def is_index(self) -> bool:
        if self.role is Role.INDEX:
            return True
        if not self.path.endswith("MEMORY.md"):
            return False
        items = sum(line.startswith(("- ", "* ", "| ")) for line in self.prose)
        return 2 * sum(row.path.endswith(".md") for row in self.pointers) > items

    @cached_property
    def entries(self) -> list[Found]:
        """The reader cuts a very long line into several entries; here it is one."""
        found = read_markdown(self.handwritten.split("\n"), PurePosixPath(self.path)).found
        return list({entry.line: entry for entry in found}.values())

    def source_of(self, entry: Found) -> str:
        return "\n".join(self.lines[entry.line - 1 : entry.end_line])

    @cached_property
    def _heading_lines(self) -> list[int]:
        return [number for number, line in enumerate(self.prose, 1) if re.match(r"#+ ", line)]

    def has_anchor(self, anchor: str) -> bool:
        """Sites make anchors in different ways, so only letters and digits are compared."""
        wanted = _letters(re.sub(r"^user-content-|[-_]\d+$", "", anchor))
        return any(wanted in name for name in self._anchors)

    @cached_property
    def _anchors(self) -> list[str]:
        text = re.sub(r"\]\([^)\n]{0,400}\)", "", self.text)
        named = r"(?m)^[ >]*#+ .*|^.*\n(?:==|--)|\b(?:id|name)=.*|\{ ?#.*|\^\w+$|<h\d.*"
        return [_letters(name) for name in re.findall(named, text)]

    def heading_above(self, line: int) -> str:
        place = bisect_right(self._heading_lines, line)
        return self.prose[self._heading_lines[place - 1] - 1] if place else ""

    @cached_property
    def _ignored(self) -> set[tuple[int | None, str | None]]:
        """Pairs of a line and a control. None stands for all."""
        ignored: set[tuple[int | None, str | None]] = set()
        if "trueup:ignore" not in self.text:
            return ignored
        for number, line in enumerate(self.lines, 1):
            for span in _COMMENT.finditer(line):
                if comment := _IGNORE.fullmatch(span[0]):
                    alone = line.strip() == span[0]
                    meant = [None] if comment["file"] else [number, number + alone]
                    names = (comment["names"] or "").partition(":")[0].replace(",", " ").split()
                    ignored.update((where, name) for where in meant for name in names or [None])
        return ignored

    def ignores(self, control: str, line: int) -> bool:
        return any(
            (where, what) in self._ignored for where in (line, None) for what in (control, None)
        )
