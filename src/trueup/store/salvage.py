"""Reading what is still sound in a damaged SQLite log."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..kernel import events
from ..kernel.address import POLICY
from ..kernel.events import Event


class Salvage(NamedTuple):
    sound: list[tuple[Event, str]]
    # The ids of the rows among those that hold no sound event.
    spoiled: list[str]
    # The log was read to its end.
    complete: bool


def salvage(file: Path) -> Salvage:
    """Up to a gap that may hide a decision: without it, a private domain would pass for public."""
    sound, spoiled, chain, complete = [], [], "", False
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database,
    ):
        database.text_factory = lambda content: content.decode(errors="replace")
        # Lets SQLite read a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        rows = database.execute("SELECT id, lane, chain, namespace, event FROM events ORDER BY pos")
        for event_id, lane, link, namespace, text in rows:
            event = _sound(text, event_id)
            if link != events.link(chain, event_id, lane) or (not event and namespace == POLICY):
                break
            if event:
                sound.append((event, lane))
            else:
                spoiled.append(event_id)
            chain = link
        complete = database.execute("SELECT chain FROM tip").fetchall() == [(chain,)]
    return Salvage(sound, spoiled, complete)


def _sound(text: str, event_id: str) -> Event | None:
    with suppress(msgspec.DecodeError, TypeError):
        if events.is_intact(event := events.decode(text)) and event.id == event_id:
            return event
    return None
