"""Housekeeping that can be worked out again if it is lost, kept beside the session records."""

from collections.abc import Mapping, Sequence

from .database import Database, query_each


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
        self._db.run_many(
            "INSERT INTO notes VALUES (?,?,?)"
            " ON CONFLICT (topic, key) DO UPDATE SET value = excluded.value",
            [(topic, key, value) for key, value in values.items()],
        )

    def forget(self, topic: str, keys: Sequence[str]) -> None:
        self._db.run_many(
            "DELETE FROM notes WHERE topic = ? AND key = ?", [(topic, key) for key in keys]
        )
