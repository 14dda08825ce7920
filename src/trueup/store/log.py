"""The append-only log: events in their order of arrival, each chained to the one before."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from ..errors import Damaged
from ..kernel import events
from ..kernel.address import POLICY, namespace_of
from ..kernel.events import Event
from .database import Database, Values, query_each
from .point import Point

_ROWS_PER_PAGE = 2_000


class Tip(NamedTuple):
    """Where the log stands."""

    pos: int
    seq: int
    chain: str
    # The position of the latest change of policy.
    policy_pos: int
    # The secret behind context hashes.
    key: str


class Logged(NamedTuple):
    pos: int
    event: Event
    lane: str


class Filter(msgspec.Struct, frozen=True):
    address: str | None = None
    namespace: str | None = None
    domain: str | None = None
    agent: str | None = None
    sessions: tuple[str, ...] = ()
    after: Point | None = None
    up_to: Point | None = None


class Log:
    def __init__(self, database: Database) -> None:
        self._db = database

    def tip(self) -> Tip:
        return Tip(*self._db.query("SELECT pos, seq, chain, policy_pos, key FROM tip")[0])

    def append(self, tip: Tip, arrivals: Sequence[tuple[Event, str]]) -> Tip:
        pos, seq, chain, policy_pos, key = tip
        rows, links = [], []
        for event, lane in arrivals:
            pos, seq, chain = pos + 1, max(seq, event.seq), events.link(chain, event.id, lane)
            policy_pos = pos if namespace_of(event.address) == POLICY else policy_pos
            rows.append((pos, *columns(event), lane, chain, events.encode(event).decode()))
            links += [(basis, pos, basis) for basis in dict.fromkeys(event.based_on)]
        self._db.run_many("INSERT INTO events VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)", rows)
        if links:
            sql = "INSERT INTO links VALUES (?,?, (SELECT address FROM events WHERE id = ?))"
            self._db.run_many(sql, links)
        self._db.query(
            "UPDATE tip SET pos = ?, seq = ?, chain = ?, policy_pos = ?",
            (pos, seq, chain, policy_pos),
        )
        return Tip(pos, seq, chain, policy_pos, key)

    def histories(self, addresses: Sequence[str]) -> dict[str, list[Logged]]:
        found = defaultdict(list)
        for row in self._each("r.address", addresses):
            found[row.event.address].append(row)
        return found

    def by_id(self, ids: Sequence[str]) -> dict[str, Logged]:
        return {row.event.id: row for row in self._each("r.id", ids)}

    def known(self, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
        """The address and lane of arrival of each of these events that the log has."""
        sql = "SELECT id, address, lane FROM events WHERE id IN ({})"
        return {row[0]: row[1:] for row in query_each(self._db, sql, (), ids)}

    def versions(self, address: str, seq: int) -> list[Event]:
        return [row.event for row in self._select("r.address = ? AND r.seq = ?", (address, seq))]

    def under(self, place: str) -> list[Logged]:
        """The events of every entry in a `namespace/domain`. The character after `/` is `0`."""
        return self._select("r.address > ? AND r.address < ?", (f"{place}/", f"{place}0"))

    def erasures(self) -> list[Logged]:
        return self._select("r.kind = 'erase'", ())

    def resting_on(self, address: str) -> dict[str, str]:
        """The id and address of each event that is based on any version of the entry."""
        # With a join and an OR, PostgreSQL starts from the events and walks them all.
        sql = (
            "SELECT (SELECT id FROM events WHERE pos = l.pos),"
            " (SELECT address FROM events WHERE pos = l.pos)"
            " FROM (SELECT pos FROM links WHERE address = ? UNION ALL SELECT pos FROM links u"
            " WHERE address IS NULL AND (SELECT address FROM events WHERE id = u.basis) = ?) l"
        )
        return dict(self._db.query(sql, (address, address)))

    def last_position(self, point: Point) -> int:
        sql = f"SELECT max(pos + 0) FROM events WHERE {point.clock} <= ?"
        return int(self._db.query(sql, (point.reading,))[0][0] or 0)

    def time_of(self, seq: int) -> int:
        """When the log reached that seq, in seconds."""
        rows = self._db.query(
            "SELECT at FROM events WHERE seq <= ? ORDER BY seq DESC LIMIT 1", (seq,)
        )
        return int(rows[0][0]) if rows else 0

    def changed_since(self, pos: int) -> list[str]:
        """Addresses, the latest first."""
        rows = self._db.query("SELECT address FROM events WHERE pos > ? ORDER BY pos DESC", (pos,))
        return list(dict.fromkeys(address for (address,) in rows))

    def between(self, start: datetime, end: datetime, limit: int) -> list[Logged]:
        """Agents' writes in that time, in the order of their ids, which is as good as random."""
        return self._select(
            "r.at >= ? AND r.at < ? AND r.kind = 'write' AND r.session <> ''"
            " AND r.namespace <> 'output' ORDER BY r.id LIMIT ?",
            (int(start.timestamp()), int(end.timestamp()), limit),
        )

    def after(self, pos: int = 0) -> Iterator[Logged]:
        while page := self._select("r.pos > ? ORDER BY r.pos LIMIT ?", (pos, _ROWS_PER_PAGE)):
            yield from page
            pos = page[-1].pos

    def raw(self) -> Iterator[tuple[int, Values, str, str, str]]:
        """Every row undecoded: position, indexed columns, lane, chain and event."""
        pos = -1
        sql = "SELECT * FROM events WHERE pos > ? ORDER BY pos LIMIT ?"
        while page := self._db.query(sql, (pos, _ROWS_PER_PAGE)):
            yield from ((row[0], row[1:-3], row[-3], row[-2], row[-1]) for row in page)
            pos = page[-1][0]

    def strip_text(self, positions: Sequence[int]) -> None:
        self._db.strip_text(positions)

    def _each(self, column: str, among: Sequence[str]) -> Iterator[Logged]:
        sql = f"SELECT r.pos, r.event, r.lane FROM events r WHERE {column} IN ({{}})"
        return (logged(*row) for row in query_each(self._db, sql, (), among))

    def _select(self, where: str, values: Values) -> list[Logged]:
        sql = f"SELECT r.pos, r.event, r.lane FROM events r WHERE {where}"
        return [logged(*row) for row in self._db.query(sql, values)]


def columns(event: Event) -> Values:
    """What is copied out of an event for lookups."""
    namespace, domain, _ = event.address.split("/", 2)
    at = int(event.at.timestamp())
    who = event.session, event.delegated_by, event.agent
    return event.id, event.seq, event.kind, event.address, namespace, domain, at, *who


def logged(pos: int, event: str, lane: str) -> Logged:
    return Logged(pos, stored_event(event), lane)


def stored_event(text: str) -> Event:
    try:
        return events.decode(text)
    except msgspec.DecodeError:
        raise Damaged("a row of the log is not an event") from None
