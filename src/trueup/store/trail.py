"""Questions about the log's history. Each takes a lens, and answers only with what is in it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from ..kernel.scopes import Reach
from .database import Database, Values, marks, query_each, within
from .log import Filter, Logged, logged
from .point import Point

_IS_VERSION = "IN ('write', 'retire', 'erase')"
_REF = (
    "r.address, r.seq, EXISTS (SELECT 1 FROM events t WHERE t.address = r.address"
    f" AND t.seq = r.seq AND t.pos <> r.pos AND t.kind {_IS_VERSION})"
)
_ANY = Filter()


class Lens(NamedTuple):
    """The events that a caller may see."""

    reach: Reach
    # None takes in every agent's output.
    output_lane: str | None
    up_to: Point | None = None


class Link(NamedTuple):
    id: str
    seq: int
    basis: str


class Trail:
    def __init__(self, database: Database, lens: Lens) -> None:
        self._db, self._lens = database, lens

    def latest(self, only: Filter, limit: int) -> list[Logged]:
        where, values = self._where(only)
        return self._select(f"{where} ORDER BY r.seq DESC, r.pos DESC LIMIT ?", (*values, limit))

    def versions(self, address: str, limit: int) -> tuple[list[Logged], int]:
        """The newest, and how many there are."""
        where, values = self._where(Filter(address))
        where += f" AND r.kind {_IS_VERSION}"
        ((total,),) = self._db.query(f"SELECT count(*) FROM events r WHERE {where}", values)
        return self._select(f"{where} ORDER BY r.seq DESC LIMIT ?", (*values, limit)), total

    def numbered(self, address: str, seq: int) -> list[Logged]:
        where, values = self._where(Filter(address))
        return self._select(f"{where} AND r.seq = ? ORDER BY r.id", (*values, seq))

    def remarks(self, address: str) -> list[Logged]:
        """The events that are about the entry's versions."""
        where, values = self._where(Filter(address))
        return self._select(f"{where} AND r.kind NOT {_IS_VERSION} ORDER BY r.seq", values)

    def by_id(self, ids: Sequence[str]) -> dict[str, Logged]:
        where, values = self._where(_ANY)
        sql = f"SELECT r.pos, r.event, r.lane FROM events r WHERE {where} AND r.id IN ({{}})"
        rows = (logged(*row) for row in query_each(self._db, sql, values, ids))
        return {row.event.id: row for row in rows}

    def refs(self, ids: Sequence[str]) -> dict[str, str]:
        where, values = self._where(_ANY)
        sql = f"SELECT r.id, {_REF} FROM events r WHERE {where} AND r.id IN ({{}})"
        return {
            version: f"{address}@{seq}" + (f".{version[:6]}" if twin else "")
            for version, address, seq, twin in query_each(self._db, sql, values, ids)
        }

    def citing(self, ids: Sequence[str]) -> list[Link]:
        where, values = self._where(_ANY)
        sql = (
            "SELECT r.id, r.seq, l.basis FROM links l CROSS JOIN events r"
            f" WHERE r.pos = l.pos AND {where} AND l.basis IN ({{}})"
        )
        return [Link(*row) for row in query_each(self._db, sql, values, ids)]

    def seqs(self, only: Filter) -> list[int]:
        where, values = self._where(only)
        sql = f"SELECT DISTINCT r.seq FROM events r WHERE {where} ORDER BY r.seq"
        return [seq for (seq,) in self._db.query(sql, values)]

    def touched(self, only: Filter, below: int, limit: int) -> list[tuple[int, str]]:
        """The seq and address of the latest events below a seq, the last seq in full."""
        where, values = self._where(only)
        sql = f"SELECT r.seq, r.address FROM events r WHERE {where}"
        # The first bound on seq is the one that SQLite searches by.
        page = sql.replace("WHERE", "WHERE r.seq < ? AND", 1) + " ORDER BY r.seq DESC LIMIT ?"
        rows = self._db.query(page, (below, *values, limit))
        rows += self._db.query(f"{sql} AND r.seq = ?", (*values, rows[-1][0])) if rows else ()
        return [(seq, address) for seq, address in rows]

    def ends(self) -> list[int]:
        """The seq of the first event and of the last."""
        where, values = self._where(_ANY)
        sql = f"SELECT r.seq FROM events r WHERE {where} ORDER BY r.seq {{}} LIMIT 1"
        return [
            seq for way in ("ASC", "DESC") for (seq,) in self._db.query(sql.format(way), values)
        ]

    def by_agent(self, only: Filter) -> dict[str, tuple[int, datetime]]:
        """How many events each agent made, and when it made the last."""
        where, values = self._where(only)
        sql = f"SELECT r.agent, count(*), max(r.at + 0) FROM events r WHERE {where} GROUP BY 1"
        rows = self._db.query(sql, values)
        return {agent: (n, datetime.fromtimestamp(at, UTC)) for agent, n, at in rows}

    def delegations(self) -> list[tuple[str, str]]:
        """Each delegate that wrote, with its parent. These outlast the session records."""
        sql = "SELECT DISTINCT session, delegated_by FROM events WHERE delegated_by <> ''"
        return [(child, parent) for child, parent in self._db.query(sql)]

    def _where(self, only: Filter) -> tuple[str, Values]:
        reach, output_lane, up_to = self._lens
        where, seen = within(reach, output_lane or "")
        if output_lane is None:
            where = f"({where} OR r.namespace || '' = 'output')"
        values = list(seen)
        for column in ("address", "namespace", "domain", "agent"):
            if (value := getattr(only, column)) is not None:
                where += f" AND r.{column} = ?"
                values.append(value)
        if only.sessions:
            where += f" AND r.session IN ({marks(only.sessions)})"
            values += only.sessions
        for sign, point in ((">", only.after), ("<=", only.up_to), ("<=", up_to)):
            if point:
                # Going by the index of times would lose the order of the answer.
                where += f" AND {'r.seq' if point.clock == 'seq' else 'r.at + 0'} {sign} ?"
                values.append(point.reading)
        return where, values

    def _select(self, where: str, values: Values) -> list[Logged]:
        sql = f"SELECT r.pos, r.event, r.lane FROM events r WHERE {where}"
        return [logged(*row) for row in self._db.query(sql, values)]
