"""Where the log and the session records are kept. The queries are plain, portable SQL."""

from contextlib import AbstractContextManager

from .database import Database
from .heads import HeadIndex
from .log import Log
from .notes import Notes
from .sessions import Sessions


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.log = Log(database)
        self.heads = HeadIndex(database)
        self.sessions = Sessions(database)
        self.notes = Notes(database)

    def reading(self) -> AbstractContextManager[None]:
        """One consistent look at the log. Session records may be written, and are not synced."""
        return self.database.transaction(writing=False)

    def writing(self) -> AbstractContextManager[None]:
        """The only writer until it ends, when what it appended is on disk."""
        return self.database.transaction(writing=True)
