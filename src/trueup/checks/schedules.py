"""What is to be run by the calendar, and when it last was. Every brief asks, so this is light."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Literal, NamedTuple

from ..config import Config, Manual
from ..kernel.heads import Head
from ..memory.reader import Reader

Name = Literal["daily", "freshness", "weekly", "monthly"]
DAYS: dict[Name, int] = {"daily": 1, "freshness": 3, "weekly": 7, "monthly": 30}
TITLES: dict[Name, str] = {
    "daily": "daily scan",
    "freshness": "freshness check",
    "weekly": "weekly reconciliation",
    "monthly": "monthly audit",
}
_RAN, _FIRST_ASKED = "schedules", "first asked"


class Schedule(NamedTuple):
    name: Name
    last_run: date | None
    due: bool
    overdue: bool


def schedules(reader: Reader) -> list[Schedule]:
    """One that has never run is due, and overdue a period after this store was first asked."""
    ran, today = _days_noted(reader), reader.now.date()
    return [
        Schedule(
            name,
            ran.get(name),
            due=name not in ran or (today - ran[name]).days >= days,
            overdue=(today - ran.get(name, ran[_FIRST_ASKED])).days > days,
        )
        for name, days in DAYS.items()
    ]


def note_run(reader: Reader, names: Sequence[Name]) -> None:
    reader.store.notes.put(_RAN, dict.fromkeys(names, str(reader.now.date())))


def sign_off_address(name: str) -> str:
    return f"work/controls/{name}"


def last_sign_off(reader: Reader, name: str) -> Head | None:
    states = reader.states([sign_off_address(name)]).values()
    return next((head for s in states for head in s.live[::-1] if head.event.done), None)


def is_overdue(reader: Reader, manual: Manual) -> bool:
    if not manual.every_days or not reader.access.allows("read", sign_off_address(manual.name)):
        return False
    signed = last_sign_off(reader, manual.name)
    return not signed or (reader.now.date() - signed.event.at.date()).days > manual.every_days


def reminders(reader: Reader, config: Config) -> Iterator[str]:
    overdue = (each.name for each in schedules(reader) if each.overdue)
    if late := [TITLES[n] for n in overdue if 0 < config.habits.check_every_days <= DAYS[n]]:
        yield f"Overdue: {', '.join(late)}. Run trueup check --due."
    if late := [manual.name for manual in config.controls if is_overdue(reader, manual)]:
        yield f"Overdue for sign-off (trueup controls sign): {', '.join(late)}."


def _days_noted(reader: Reader) -> dict[str, date]:
    noted = reader.store.notes.all(_RAN)
    if _FIRST_ASKED not in noted:
        noted[_FIRST_ASKED] = str(reader.now.date())
        reader.store.notes.put(_RAN, noted)
    return {name: date.fromisoformat(day) for name, day in noted.items()}
