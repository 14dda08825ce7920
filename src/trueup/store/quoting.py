"""Session records that quote a text, which an erasure must reach too."""

from collections.abc import Collection

from .database import Database


def forget_quotes(database: Database, texts: Collection[str]) -> None:
    """Scratch notes are deleted. A session with one in its task expires."""

    def quoting(sql: str) -> list[tuple[str, ...]]:
        rows = database.query(sql)
        return [row[1:] for row in rows if any(text.encode() in bytes(row[0]) for text in texts)]

    notes = quoting("SELECT head, session, address FROM scratch")
    database.run_many("DELETE FROM scratch WHERE session = ? AND address = ?", notes)
    sessions = quoting("SELECT record, id FROM sessions")
    for table in ("sights", "scratch", "contexts"):
        database.run_many(f"DELETE FROM {table} WHERE session = ?", sessions)
    database.run_many("DELETE FROM sessions WHERE id = ?", sessions)
