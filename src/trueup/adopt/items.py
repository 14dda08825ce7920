"""What a reader makes of a file, before anything is written to the log."""

import datetime
from typing import Self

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
    finishes: str = ""  # the id of a task that it says outright is finished


class Skipped(msgspec.Struct, frozen=True):
    line: int
    end_line: int
    reason: str


class Reading(msgspec.Struct, frozen=True):
    """Every line of the file is in an entry, skipped with a reason, or structure."""

    found: list[Found]
    skipped: list[Skipped]
    structure_lines: int
    is_note: bool = False  # the file is one note of an auto-memory folder

    @classmethod
    def of(cls, found: list[Found], skipped: list[Skipped], lines: int) -> Self:
        spans: list[Found | Skipped] = [*found, *skipped]
        covered = {line for span in spans for line in range(span.line, span.end_line + 1)}
        return cls(found, skipped, lines - len(covered))
