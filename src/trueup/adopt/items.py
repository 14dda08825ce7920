"""What a reader makes of a file, before anything is written to the log."""

import datetime
from typing import Self

import msgspec

OURS = "written by trueup"
# Reasons for a skip that are only counted: such lines never held any memory.
NO_MEMORY = frozenset(
    {
        OURS,
        "a label with no value",
        "a legend or template",
        "a link's target",
        "a table's title",
        "dates the file, not an entry",
        "describes the file",
        "front matter",
        "points to a note that is imported",
        "says there is nothing",
        "template text",
    }
)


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
    heading: str = ""  # what its text opens with, taken from the headings above it
    prose: bool = False  # a paragraph or a code block that states a fact, and so is no row

    @property
    def address(self) -> str:
        return f"{self.namespace}/{self.domain}/{self.key}"

    @property
    def own_text(self) -> str:
        if not self.heading:
            return self.text
        return self.text.removeprefix(f"{self.heading}:").lstrip()

    @property
    def as_planned(self) -> str:
        """Its text until its date has come."""
        day = str(self.dated or "")
        return self.text if day in self.text else f"{self.text} (for {day})"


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
