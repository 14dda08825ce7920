"""Versions that are no longer heads, each with when it ended. The log can always rebuild this."""

from collections.abc import Mapping, Sequence

from ..kernel.heads import Ended, Head
from .database import Database, Values, query_each
from .heads import HEAD, HEAD_COLUMNS, head_columns, head_of

# What can differ between two rows for one version.
_CHANGEABLE = "lane, since, wording, hidden_on, twin, alone, ended_seq, ended_at"


class FormerIndex:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, versions: Sequence[Ended]) -> None:
        rows = [
            (*v.head.event.address.split("/", 2)[:2], *_ending(v), *head_columns(v.head))
            for v in versions
        ]
        if rows:
            self._db.run_many(
                "INSERT INTO former (namespace, domain, alone, ended_seq, ended_at,"
                f" {HEAD_COLUMNS}, pos) VALUES ({'?,' * (len(rows[0]) - 1)}"
                " (SELECT pos FROM events WHERE id = ?))",
                rows,
            )

    def put(self, replayed: Mapping[str, Sequence[Ended]]) -> None:
        """Make these all the former versions of each address."""
        wrong, missing = self.differences(replayed)
        if wrong:
            self._db.run_many("DELETE FROM former WHERE pos = ?", [(pos,) for pos in wrong])
        self.add(missing)

    def differences(self, replayed: Mapping[str, Sequence[Ended]]) -> tuple[list[int], list[Ended]]:
        """The positions of the rows that should not be here, and the versions that lack a row."""
        wanted = {_identity(version): version for some in replayed.values() for version in some}
        sql = (
            f"SELECT r.pos, (SELECT id FROM events e WHERE e.pos = r.pos), {_CHANGEABLE}"
            " FROM former r WHERE r.address IN ({})"
        )
        rows = query_each(self._db, sql, (), list(replayed))
        wrong = [row[0] for row in rows if not wanted.pop(row[1:], None)]
        return wrong, list(wanted.values())

    def at(self, positions: Sequence[int]) -> list[Head]:
        """As each was when it ended."""
        sql = f"SELECT {HEAD} FROM former r CROSS JOIN events e WHERE e.pos = r.pos AND r.pos"
        return [head_of(*row) for row in query_each(self._db, sql + " IN ({})", (), positions)]


def _ending(version: Ended) -> Values:
    return version.alone, version.seq, int(version.at.timestamp())


def _identity(version: Ended) -> Values:
    head = version.head
    since, hidden_on = int(head.since.timestamp()), " ".join(head.hidden_on)
    return head.event.id, head.lane, since, head.wording, hidden_on, head.twin, *_ending(version)
