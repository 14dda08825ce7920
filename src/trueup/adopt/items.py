"""What a reader makes of a file, before anything is written to the log."""

import datetime

import msgspec


class Found(msgspec.Struct, frozen=True):
    """One entry to be. Lines count from 1 and include both ends."""

    namespace: str
    domain: str
    key: str
    text: str
    line: int
    end_line: int
    dated: datetime.date | None
    done: bool


class Skipped(msgspec.Struct, frozen=True):
    line: int
    end_line: int
    reason: str


class Reading(msgspec.Struct, frozen=True):
    """Every line of the file is in an entry, skipped with a reason, or structure."""

    found: list[Found]
    skipped: list[Skipped]
    structure_lines: int
