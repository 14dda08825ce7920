"""A row that carries a ref, as one copied from a view or a brief does."""

import re
from typing import NamedTuple

from ..errors import BadInput
from ..kernel.address import Ref, parse_ref
from .items import Found

_REF = re.compile(r"[(\[]?`?((?:facts|decisions|work)/[^\s`@]+@\d+(?:\.[0-9a-f]+)?)`?[)\]]?:?")
_LABELS = re.compile(r"\[?(?:(?:DONE|PINNED|RULE|STALE|DISPUTED|FREEZES [\d-]+)\b[,\]:]* )+")
_DETAILS = re.compile(r" \(\d{4}-\d\d-\d\d(?:, (?:[^()]|\([^()]*\))*)?\)$")
_CODE_OR_ESCAPE = re.compile(r"((?<!\\)`[^`]*`)|\\([^\w\s]|_)|&lt;")


class CopiedRow(NamedTuple):
    ref: Ref
    text: str
    done: bool


def copied_row(found: Found) -> CopiedRow | None:
    """The ref opens or closes the row. One in mid-sentence is only cited."""
    text = found.own_text
    match = _REF.search(text) if "@" in text else None
    if not match or (match.start() and text[match.end() :].strip(" .")):
        return None
    try:
        ref = parse_ref(match[1])
    except BadInput:
        return None
    text = (text[: match.start()] or text[match.end() :]).strip()
    labels = labelled[0] if (labelled := _LABELS.match(text)) else ""
    text = _DETAILS.sub("", text.removeprefix(labels)).replace(" ⏎ ", "\n")
    text = _CODE_OR_ESCAPE.sub(lambda found: found[1] or found[2] or "<", text)
    return CopiedRow(ref, text, "DONE" in labels) if text else None
