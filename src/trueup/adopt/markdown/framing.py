"""The parts of a file that are not its prose: front matter and generated views."""

import re
from pathlib import PurePosixPath

from ...errors import BadInput

_FIELD = re.compile(r"\s*([\w-]+):(?:\s+(.*)|$)")
_BEGIN, _END = "<!-- trueup:begin", "<!-- trueup:end"


def read_front_matter(lines: list[str]) -> tuple[dict[str, str], int]:
    """The front matter's fields, nested ones flattened, and how many lines it takes."""
    rules = [n for n, line in enumerate(lines) if line.rstrip() == "---"]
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
    kept = []
    opened = 0
    for number, line in enumerate(lines, 1):
        if line.startswith(_BEGIN):
            if opened:
                break
            opened = number
        kept.append("" if opened else line)
        if line.startswith(_END):
            opened = 0
    if opened:
        raise BadInput(
            f"{path}:{opened} begins a generated view that has no `{_END}` line, so its rows"
            " cannot be told from yours. Put that line back, or delete the view."
        )
    return kept
