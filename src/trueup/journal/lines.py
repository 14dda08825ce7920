"""The journal's format: one event per line."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable

import msgspec

from ..errors import NewerFormat
from ..kernel import events
from ..kernel.events import FORMAT, Event
from ..memory.intake import Line

SUFFIX = ".jsonl"
_NOT_UTF8 = "It is not UTF-8 text. Save the file as UTF-8."


class _Versioned(msgspec.Struct):
    v: int


def render(some: Iterable[Event]) -> bytes:
    return b"".join(events.encode(event) + b"\n" for event in some)


def parse(path: str, content: bytes) -> list[Line]:
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return [Line(f"{path}:1", None, _NOT_UTF8)]
    numbered = list(enumerate(content.removeprefix(BOM_UTF8).splitlines(), 1))
    if numbered and numbered[0][1].strip() == b"{":
        return [Line(f"{path}:1", None, "It was reformatted: each event must be on one line.")]
    return [parse_line(f"{path}:{number}", line) for number, line in numbered if line.strip()]


def parse_line(where: str, line: bytes) -> Line:
    try:
        event = events.decode(line)
        if event.v == FORMAT:
            return Line(where, event)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        pass
    try:
        version = msgspec.json.decode(line.decode(errors="replace"), type=_Versioned).v
    except (msgspec.DecodeError, RecursionError):
        return Line(where, None, "It is cut short, or is not an event.")
    if version > FORMAT:
        raise NewerFormat(
            f"{where} has journal format {version}, and this trueup reads up to {FORMAT}."
            " Upgrade trueup. Nothing was changed."
        )
    if line.decode(errors="ignore").encode() != line:
        return Line(where, None, _NOT_UTF8)
    return Line(where, None, "It was altered: its fields are not those of an event.")
