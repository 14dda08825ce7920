"""What a control is, and what it reports."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

import msgspec

from ..config import Group as Group
from . import schedules
from .scene import Scene
from .workspace import Workspace

QUESTIONS = {
    Group.INTAKE: "Did the session read the facts, the current state and the domain's record?",
    Group.ADMISSION: "Should this exist, and has it an owner or a task?",
    Group.WRITE: "Did it come through the one writer, well-formed, with evidence, in its place?",
    Group.CHANGE_CONDUCTION: "Did the change reach all that depends on it?",
    Group.CLOSEOUT: "Is unfinished work accounted for?",
    Group.PERIODIC: "What has gone stale, idle or missing with time?",
    Group.HUMAN_REVIEW: "Did a person decide what only a person may?",
    Group.DELIVERY: "Has each claim evidence, and each surprise a class?",
    Group.FEEDBACK: "Is the failure registered, and does each control still earn its place?",
}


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
    # The failure as someone who has just met it would put it.
    symptom: str = ""
    trigger: str
    owner: str
    evidence: str


EXAMPLE_DAY = date(2025, 6, 1)
EVERY_CHECK = "every `trueup check`"


@dataclass(frozen=True, kw_only=True)
class FileControl(Control):
    """`flags` and `passes` are the files of a small repository, checked on `EXAMPLE_DAY`."""

    trigger: str = EVERY_CHECK
    schedule: schedules.Name = "daily"
    flags: Mapping[str, str]
    passes: Mapping[str, str]
    scan: Callable[[Workspace], Iterable[Hit]]
    # Its notes on one file are all alike, so the first stands for the rest.
    one_note_per_file: bool = False


@dataclass(frozen=True, kw_only=True)
class Scripted(Control):
    """Its examples are steps in a new project, one to a line: `given`, then `flags` or `passes`.

    A step is a shell command, `wait N days` or `approve REF`. `person:` or a client's name says
    who takes it, `meanwhile:` puts it off until a person is asked a question, and `$C` is the
    context that the last read or delegation gave.
    """

    given: str = ""
    flags: str
    passes: str


@dataclass(frozen=True, kw_only=True)
class LogControl(Scripted):
    trigger: str = EVERY_CHECK
    schedule: schedules.Name
    # Its findings are runs that a trigger called for, and that were not made.
    conditional: bool = False
    scan: Callable[[Scene], Iterable[Hit]]
    # What it can do where the log is on a server, or gone.
    without_log: Callable[[Workspace], Iterable[Hit]] = lambda _: ()


@dataclass(frozen=True, kw_only=True)
class Rule(Scripted):
    """The kernel applies it. It refuses with a `code`, asks for a `decision`, or just `shows`."""

    trigger: str = "every write"
    owner: str = "the kernel"
    evidence: str = "the refusal, which names the cause"
    code: str = ""
    decision: str = ""
    shows: str = ""
