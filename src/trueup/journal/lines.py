"""The journal's format: one event per line."""

from collections.abc import Iterable

import msgspec

from ..errors import NewerFormat
from ..kernel import events
from ..kernel.events import FORMAT, Event
from ..memory.intake import Line

SUFFIX = ".jsonl"


class _Versioned(msgspec.Struct):
    v: int


def render(some: Iterable[Event]) -> bytes:
    return b"".join(events.encode(event) + b"\n" for event in some)


def parse(path: str, content: bytes) -> list[Line]:
    numbered = enumerate(content.removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1)
    return [parse_line(f"{path}:{number}", line) for number, line in numbered if line.strip()]


def parse_line(where: str, line: bytes) -> Line:
    try:
        event = events.decode(line)
        if event.v == FORMAT:
            return Line(where, event)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        pass
    try:
        version = msgspec.json.decode(line, type=_Versioned).v
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return Line(where, None, "It is cut short, or is not an event.")
    if version > FORMAT:
        raise NewerFormat(
            f"{where} has journal format {version}, and this trueup reads up to {FORMAT}."
            " Upgrade trueup. Nothing was changed."
        )
    return Line(where, None, "It was altered: its fields are not those of an event.")
