"""The last day on which each control caught something here. Kept beside the log, not in it."""

from collections.abc import Iterable
from datetime import date

from ..memory.reader import Reader
from ..store.notes import REFUSED
from .controls import Control, Rule

_CAUGHT, _DECIDED, _READ_UP_TO = "caught", "decided", "read up to"


def note_caught(reader: Reader, names: Iterable[str]) -> None:
    reader.store.notes.put(_CAUGHT, dict.fromkeys(names, str(reader.now.date())))


def is_counted(control: Control) -> bool:
    """A rule that only shows catches nothing, and a read-only store cannot keep count."""
    return not isinstance(control, Rule) or not (control.shows or control.code == "read-only")


def last_caught(reader: Reader, controls: Iterable[Control]) -> dict[str, date | None]:
    """For each control that is counted."""
    caught, refused = map(reader.store.notes.all, (_CAUGHT, REFUSED))
    decided, days = _decided(reader), {}
    for control in filter(is_counted, controls):
        day = caught.get(control.name)
        if isinstance(control, Rule):
            day = refused.get(control.code) or decided.get(control.decision)
        days[control.name] = date.fromisoformat(day) if day else None
    return days


def _decided(reader: Reader) -> dict[str, str]:
    """The last day on which a write awaited each kind of decision. Nothing awaits an erasure."""
    days = reader.store.notes.all(_DECIDED)
    for _, event, _ in reader.store.log.after(int(days.get(_READ_UP_TO, 0))):
        for kind in {*event.awaits} | {*event.decided} & {"irreversible"}:
            days[kind] = max(days.get(kind, ""), str(event.at.date()))
    reader.store.notes.put(_DECIDED, days | {_READ_UP_TO: str(reader.ledger.tip.pos)})
    return days
