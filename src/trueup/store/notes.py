"""Housekeeping that can be worked out again if it is lost, kept beside the session records.

A change made in a reading may not show until that reading has ended.
"""

from collections.abc import Mapping, Sequence

from .database import Database, Values, query_each

# The topic that has, for each refusal code, the last day on which it was given.
REFUSED = "refused"


class Notes:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, topic: str, key: str = "") -> str | None:
        rows = self._db.query("SELECT value FROM notes WHERE topic = ? AND key = ?", (topic, key))
        return str(rows[0][0]) if rows else None

    def some(self, topic: str, keys: Sequence[str]) -> dict[str, str]:
        sql = "SELECT key, value FROM notes WHERE topic = ? AND key IN ({})"
        return dict(query_each(self._db, sql, (topic,), keys))

    def all(self, topic: str) -> dict[str, str]:
        return dict(self._db.query("SELECT key, value FROM notes WHERE topic = ?", (topic,)))

    def put(self, topic: str, values: Mapping[str, str]) -> None:
        self._change(
            "INSERT INTO notes VALUES (?,?,?)"
            " ON CONFLICT (topic, key) DO UPDATE SET value = excluded.value",
            [(topic, key, value) for key, value in sorted(values.items())],
        )

    def forget(self, topic: str, keys: Sequence[str]) -> None:
        self._change(
            "DELETE FROM notes WHERE topic = ? AND key = ?", [(topic, key) for key in sorted(keys)]
        )

    def _change(self, sql: str, rows: Sequence[Values]) -> None:
        """The rows come sorted, so that two changes at once cannot wait for each other."""
        if rows:
            self._db.tidy(lambda: self._db.run_many(sql, rows))
