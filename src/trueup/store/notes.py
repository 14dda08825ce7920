"""Housekeeping that can be worked out again if it is lost, kept beside the session records.

A change made in a reading may not show until that reading has ended.
"""

from collections.abc import Mapping, Sequence
from datetime import date

from .database import Database, Values, query_each

# The topic that has, for each refusal code, the last day on which it was given.
REFUSED = "refused"
_USED = "used"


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

    def use_checkout(self, root: str, today: date) -> None:
        if self.get(_USED, root) != str(today):
            self.put(_USED, {root: str(today)})

    def forget_checkouts(self, unused_since: date) -> None:
        """A note on a checkout has its root as the key, or after a space in the topic."""
        roots = sorted(root for root, day in self.all(_USED).items() if day < str(unused_since))
        topics = self._db.query("SELECT DISTINCT topic FROM notes") if roots else []
        own = [(topic,) for (topic,) in sorted(topics) if topic.partition(" ")[2] in roots]
        self._change("DELETE FROM notes WHERE topic = ?", own)
        self._change("DELETE FROM notes WHERE key = ?", [(root,) for root in roots])

    def _change(self, sql: str, rows: Sequence[Values]) -> None:
        """The rows come sorted, so that two changes at once cannot wait for each other."""
        if rows:
            self._db.tidy(lambda: self._db.run_many(sql, rows))
