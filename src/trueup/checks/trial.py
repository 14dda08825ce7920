"""A two-week test of the nine groups, from recorded use. If it fails, the map is shown flat."""

import random
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal

import msgspec

from ..errors import BadInput
from ..kernel.constitution import DRIFT
from ..memory.reader import Reader
from .controls import Control, Group
from .registry import CONTROLS, LOG_CONTROLS
from .scene import Scene

LASTS = timedelta(days=14)
SAMPLES, SECONDS, OCCASIONS = 5, 30, 3
# The map counts as used in a closeout or a review that follows within this time.
_SITTING = timedelta(hours=1)
_TOPIC = "trial"


class Sample(msgspec.Struct):
    control: str
    asked: datetime
    answer: Group | None = None
    seconds: int = 0

    @property
    def traced(self) -> bool:
        control = CONTROLS.get(self.control)
        return bool(control and self.answer == control.group and self.seconds <= SECONDS)


class _Record(msgspec.Struct):
    started: datetime
    # The position of the log up to which occasions are counted.
    pos: int
    samples: list[Sample] = []
    # When the map was last opened, in each hour.
    used: dict[str, datetime] = {}
    missed: set[str] = set()
    occasions: int = 0


class Trial(msgspec.Struct, frozen=True):
    verdict: Literal["running", "passed", "failed"]
    ends: datetime
    answered: int
    traced: int
    missed: list[str]
    occasions: int


def start(reader: Reader) -> None:
    if reader.store.database.read_only:
        raise BadInput("The store is read-only here. Run the trial outside the sandbox.")
    _keep(reader, _Record(reader.now, reader.ledger.tip.pos))


def status(reader: Reader) -> Trial | None:
    if not (record := _record(reader)):
        return None
    _count_occasions(reader, record)
    answered = [sample for sample in record.samples if sample.answer]
    traced, ends = sum(sample.traced for sample in answered), record.started + LASTS
    verdict: Literal["running", "passed", "failed"] = "running"
    if record.missed or traced < len(answered):
        verdict = "failed"
    elif reader.now >= ends:
        verdict = "passed" if traced == SAMPLES and record.occasions >= OCCASIONS else "failed"
    return Trial(verdict, ends, len(answered), traced, sorted(record.missed), record.occasions)


def ask(reader: Reader) -> Control:
    """The next sample, from a group that has not come up. Asking again resets no clock."""
    record = _running(reader)
    if not record.samples or record.samples[-1].answer:
        if len(record.samples) == SAMPLES:
            raise BadInput(f"All {SAMPLES} samples are answered. See trueup controls trial.")
        had = {CONTROLS[sample.control].group for sample in record.samples}
        control = random.choice([c for c in CONTROLS.values() if c.group not in had])
        record.samples.append(Sample(control.name, reader.now))
        _keep(reader, record)
    return CONTROLS[record.samples[-1].control]


def answer(reader: Reader, group: Group) -> Sample:
    record = _running(reader)
    if not record.samples or (sample := record.samples[-1]).answer:
        raise BadInput("No sample waits for an answer. Get one with --sample.")
    sample.answer, sample.seconds = group, int((reader.now - sample.asked).total_seconds())
    _keep(reader, record)
    return sample


def note_use(reader: Reader) -> None:
    if record := _unfinished(reader):
        _count_occasions(reader, record)
        record.used[f"{reader.now:%j %H}"] = reader.now
        _keep(reader, record)


def note_missed(scene: Scene) -> None:
    if record := _unfinished(scene.reader):
        during = replace(scene, since=record.started)
        record.missed |= {c.name for c in LOG_CONTROLS if c.conditional and any(c.scan(during))}
        _keep(scene.reader, record)


def _count_occasions(reader: Reader, record: _Record) -> None:
    """Closeouts and people's decisions since the last count. One use of the map counts once."""
    for _, event, _ in reader.store.log.after(record.pos):
        if event.at < record.started + LASTS and (
            event.decided or event.address.startswith(f"{DRIFT}/")
        ):
            before = {hour for hour, at in record.used.items() if at <= event.at <= at + _SITTING}
            record.used = {hour: at for hour, at in record.used.items() if hour not in before}
            record.occasions += bool(before)
    record.pos = reader.ledger.tip.pos
    _keep(reader, record)


def _running(reader: Reader) -> _Record:
    if not (record := _unfinished(reader)):
        raise BadInput("No trial is running. Begin one with trueup controls trial --start.")
    return record


def _unfinished(reader: Reader) -> _Record | None:
    record = _record(reader)
    return record if record and reader.now < record.started + LASTS else None


def _record(reader: Reader) -> _Record | None:
    noted = reader.store.notes.get(_TOPIC)
    return msgspec.json.decode(noted, type=_Record) if noted else None


def _keep(reader: Reader, record: _Record) -> None:
    reader.store.notes.put(_TOPIC, {"": msgspec.json.encode(record).decode()})
