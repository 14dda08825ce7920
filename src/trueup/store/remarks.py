"""Looking up what has been said about entries."""

from ..kernel.events import Event
from .database import Database
from .log import stored_event


def contradictions(database: Database) -> list[Event]:
    """Every one that was recorded or resolved. They are few."""
    sql = "SELECT event FROM events WHERE kind IN ('contradict', 'reconcile')"
    return [stored_event(event) for (event,) in database.query(sql)]


def waivers(database: Database, address: str) -> list[Event]:
    sql = "SELECT event FROM events WHERE address = ? AND kind = 'waive'"
    return [stored_event(event) for (event,) in database.query(sql, (address,))]
