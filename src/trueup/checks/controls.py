"""What a control is, and what it reports."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

import msgspec

from .workspace import Workspace


class Group(StrEnum):
    """The moment at which a control acts."""

    INTAKE = "intake"
    ADMISSION = "admission"
    WRITE = "write"
    CHANGE_CONDUCTION = "change-conduction"
    CLOSEOUT = "closeout"
    PERIODIC = "periodic-checks"
    HUMAN_REVIEW = "human-review"
    DELIVERY = "delivery-self-check"
    FEEDBACK = "feedback"


class Level(StrEnum):
    ERROR = "error"  # wrong on the evidence in hand
    NOTE = "note"  # worth a look, and could be meant


class Finding(msgspec.Struct, frozen=True):
    """`path` is POSIX and relative to the root. A finding about a whole file is on line 1."""

    control: str
    group: Group
    level: Level
    path: str
    line: int
    message: str


class Hit(NamedTuple):
    """A finding as a scan gives it, before it is put under its control's name."""

    level: Level
    path: str
    line: int
    problem: str
    next_step: str


@dataclass(frozen=True, kw_only=True)
class Control:
    name: str
    group: Group
    why: str
    trigger: str
    owner: str
    evidence: str


EXAMPLE_DAY = date(2025, 6, 1)


@dataclass(frozen=True, kw_only=True)
class FileControl(Control):
    """`flags` and `passes` are the files of a small repository, checked on `EXAMPLE_DAY`."""

    trigger: str = "every `trueup check`"
    flags: Mapping[str, str]
    passes: Mapping[str, str]
    scan: Callable[[Workspace], Iterable[Hit]]
    notes_per_file: int = 3
