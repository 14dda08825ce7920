"""The parts of a file that are not its prose: front matter and generated views."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath

from ...errors import BadInput
from ..items import OURS, Skipped

_FIELD = re.compile(r"\s*([\w-]+)(?::| =)(?:\s+(.*)|$)")
_BEGIN, _END = "<!-- trueup:begin", "<!-- trueup:end"


def read_front_matter(lines: list[str]) -> tuple[dict[str, str], int]:
    """The front matter's fields, nested ones flattened, and how many lines it takes."""
    rules = [n for n, line in enumerate(lines) if line.rstrip() in ("---", "+++")]
    if len(rules) < 2 or rules[0] or not _FIELD.fullmatch(lines[1]):
        return {}, 0
    fields: dict[str, list[str]] = {}
    for line in lines[1 : rules[1]]:
        if found := _FIELD.fullmatch(line):
            value = fields[found[1].lower()] = [(found[2] or "").lstrip(">|-")]
        else:
            value.append(line.strip())
    return {name: " ".join(value).strip(" \"'") for name, value in fields.items()}, rules[1] + 1


def without_views(lines: list[str], path: PurePosixPath) -> list[str]:
    """Blank what trueup generated, which is in the log already."""
    kept, opened = list(lines), 0
    for number, marker in _markers(lines):
        if marker.startswith(_BEGIN):
            if opened:
                break
            opened = number
        elif marker.startswith(_END) and opened:
            kept[opened - 1 : number] = [""] * (number - opened + 1)
            opened = 0
    if opened:
        raise BadInput(
            f"{path}:{opened} begins a generated view that has no `{_END}` line, so its rows"
            " cannot be told from yours. Put that line back, or delete the view."
        )
    return kept


def without_our_blocks(lines: list[str]) -> tuple[list[str], list[Skipped]]:
    """Blank the protocol and the project map that trueup keeps in a user's file."""
    kept, blocks = list(lines), []
    for (first, opening), (last, closing) in pairwise(_markers(lines)):
        if closing == opening.replace("<!-- ", "<!-- /"):
            kept[first - 1 : last] = [""] * (last - first + 1)
            blocks.append(Skipped(first, last, OURS))
    return kept, blocks


def _markers(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Ours, with their line numbers. One in a code fence is only an example."""
    fence, in_view = "", False
    for number, line in enumerate(map(str.strip, lines), 1):
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif line.startswith(("<!-- trueup:", "<!-- /trueup:")):
            in_view = line.startswith(_BEGIN)
            yield number, line
        elif not in_view and line.startswith(("```", "~~~")):
            later = (lines[n] for n in range(number, len(lines)))
            fence = line[:3] if any(other.lstrip().startswith(line[:3]) for other in later) else ""
