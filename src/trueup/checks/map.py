"""The control map: nine status lights, each of which opens to its controls."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from math import log
from typing import Literal

import msgspec

from ..config import Config
from ..kernel.terms import index_terms, query_terms
from . import manual, trial
from .catches import last_caught
from .controls import QUESTIONS, Control, FileControl, Finding, Group, Level, LogControl, Rule
from .registry import controls_of
from .report import Report
from .scene import Scene
from .schedules import Schedule, is_overdue, schedules

Light = Literal["error", "note", "clear", "off"]
_WORST_FIRST: tuple[Light, ...] = ("error", "note", "clear", "off")
_MATCHES = 3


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


def find(config: Config, symptom: str) -> list[Control]:
    """The best matches first. A rare word counts for more, and so does one in a name or symptom."""
    controls = list(controls_of(config).values())
    weights = [
        Counter(index_terms(f"{c.name} {c.symptom} {c.why} {c.evidence} {c.group}"))
        + Counter(index_terms(f"{c.name} {c.symptom or c.why}"))
        + Counter(index_terms(c.name))
        for c in controls
    ]
    rarity = {
        term: log(len(controls) / having)
        for term in query_terms(symptom)
        if (having := sum(term in weight for weight in weights))
    }
    scores = [sum(weight[term] ** 0.5 * rarity[term] for term in rarity) for weight in weights]
    ranked = sorted(zip(scores, controls, strict=True), key=lambda pair: -pair[0])
    return [control for score, control in ranked[:_MATCHES] if score > ranked[0][0] / 2]


def _worst(lights: Iterable[Light]) -> Light:
    return min(lights, key=_WORST_FIRST.index)
