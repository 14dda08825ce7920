"""The control map: nine status lights, each of which opens to its controls."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

import msgspec

from ..config import Config
from . import manual, trial
from .catches import last_caught
from .controls import QUESTIONS, Control, FileControl, Finding, Group, Level, LogControl, Rule
from .registry import controls_of
from .report import Report
from .scene import Scene
from .schedules import Schedule, is_overdue, schedules

Light = Literal["error", "note", "clear", "off"]
_WORST_FIRST: tuple[Light, ...] = ("error", "note", "clear", "off")


class Row(msgspec.Struct, frozen=True):
    name: str
    group: Group
    kind: Literal["rule", "scan", "manual"]
    why: str
    trigger: str
    owner: str
    evidence: str
    # Off: it is ignored, or needs a log and there is none.
    light: Light
    findings: list[Finding]
    last_caught: date | None
    never_caught: bool


class Lamp(msgspec.Struct, frozen=True):
    group: Group
    question: str
    light: Light
    controls: list[Row]


class ControlMap(msgspec.Struct, frozen=True):
    groups: list[Lamp]
    schedules: list[Schedule]
    # The grouping has failed its trial.
    flat: bool


def control_map(config: Config, report: Report, scene: Scene | None) -> ControlMap:
    controls = controls_of(config).values()
    caught: dict[str, date | None] = {}
    lapsed = set()
    if scene:
        caught = last_caught(scene.reader, controls)
        for own in config.controls:
            days = (day for day, found in manual.runs(scene.reader, own) if found)
            caught[own.name] = max(days, default=None)
            if is_overdue(scene.reader, own) or manual.was_missed(scene, own):
                lapsed.add(own.name)

    def row(c: Control) -> Row:
        findings = [finding for finding in report.findings if finding.control == c.name]
        lights: list[Light] = ["error" if f.level is Level.ERROR else "note" for f in findings]
        is_on = c.name not in config.check.ignore and (scene or isinstance(c, FileControl))
        lights.append("note" if c.name in lapsed else "clear" if is_on else "off")
        about = c.name, c.group, kind_of(c), c.why, c.trigger, c.owner, c.evidence
        day = caught.get(c.name)
        return Row(*about, _worst(lights), findings, day, c.name in caught and not day)

    rows = {group: [row(c) for c in controls if c.group is group] for group in Group}
    lamps = [Lamp(g, QUESTIONS[g], _worst(r.light for r in rows[g]), rows[g]) for g in Group]
    tried = trial.status(scene.reader) if scene else None
    failed = bool(tried and tried.verdict == "failed")
    return ControlMap(lamps, schedules(scene.reader) if scene else [], failed)


def kind_of(control: Control) -> Literal["rule", "scan", "manual"]:
    if isinstance(control, FileControl | LogControl):
        return "scan"
    return "rule" if isinstance(control, Rule) else "manual"


def _worst(lights: Iterable[Light]) -> Light:
    return min(lights, key=_WORST_FIRST.index)
