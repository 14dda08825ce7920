"""Where the log and the session records are kept. The queries are plain, portable SQL."""

from contextlib import AbstractContextManager

from .database import Database
from .former import FormerIndex
from .heads import HeadIndex
from .log import Log
from .notes import Notes
from .sessions import Sessions


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.log = Log(database)
        self.heads = HeadIndex(database)
        self.former = FormerIndex(database)
        self.sessions = Sessions(database)
        self.notes = Notes(database)

    def reading(self) -> AbstractContextManager[None]:
        """One consistent look at the log. Session records may be written, and are not synced."""
        return self.database.transaction(writing=False)

    def writing(self) -> AbstractContextManager[None]:
        """The only writer until it ends, when what it appended is on disk."""
        return self.database.transaction(writing=True)

    def wait_for_session(self, context_digest: str) -> bool:
        """Calls of one session go one by one. True if the log must be looked at again."""
        return self.database.take_turn(
            "UPDATE sessions SET at = at"
            " WHERE id = (SELECT session FROM contexts WHERE digest = ?)",
            (context_digest,),
        )

    def wait_for_files(self, checkout: str) -> bool:
        """So do the rewrites of a checkout's pages, lest an older one land last."""
        return self.database.take_turn(
            "INSERT INTO notes VALUES ('rewriting', ?, '')"
            " ON CONFLICT (topic, key) DO UPDATE SET value = ''",
            (checkout,),
        )
