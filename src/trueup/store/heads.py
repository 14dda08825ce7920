"""The current heads of every entry: an index that the log can always rebuild."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import lru_cache

from ..kernel import events
from ..kernel.heads import MAINLINE, Head, Heads, Status
from ..kernel.scopes import Reach
from ..kernel.shelves import Filed, Mark, Shelf, contested, tally, terms_of
from .database import Database, Row, Values, marks, query_each, within
from .log import stored_event

HEAD = "e.event, r.lane, r.since, r.wording, r.hidden_on, r.noted, r.twin"
# What `head_columns` gives, before the event's id.
HEAD_COLUMNS = (
    "address, lane, status, since, seq, wording, hidden_on, noted, twin, standing, branched, until,"
    " at, terms"
)
_FROM = "FROM heads r CROSS JOIN events e WHERE e.pos = r.pos AND"
_NEWEST = "ORDER BY r.since DESC, r.seq DESC, r.address DESC"
_MARKED: Mapping[Mark, str] = {
    "standing": "r.standing = 1",
    "contested": "r.contested = 1 AND r.lane || '' IN ('', ?)",
    "expired": "r.until < ?",
    "pending": "r.status = 'pending'",
    "noted": "r.noted = 1",
    "branched": "r.branched = 1 AND r.lane <> ?",
}


class HeadIndex:
    def __init__(self, database: Database) -> None:
        self._db = database

    def of(self, addresses: Sequence[str]) -> dict[str, Heads]:
        found: defaultdict[str, list[Head]] = defaultdict(list)
        sql = f"SELECT {HEAD} {_FROM} r.address IN ({{}})"
        for row in query_each(self._db, sql, (), addresses):
            head = head_of(*row)
            found[head.event.address].append(head)
        return {
            address: tuple(sorted(heads, key=lambda head: events.in_order(head.event)))
            for address, heads in found.items()
        }

    def put(self, before: Mapping[str, Heads], after: Mapping[str, Heads]) -> None:
        """Replace the heads of each address in `after`. Their events are in the log."""
        counts: Counter[tuple[str, ...]] = Counter()
        rows = []
        for address, heads in after.items():
            place = address.split("/", 2)[:2]
            change = tally(address, heads)
            change.subtract(tally(address, before.get(address, ())))
            counts.update({(*place, *kind): n for kind, n in change.items()})
            alone, sides = len(heads) == 1, contested(address, heads)
            rows += [(*place, alone, head in sides, *head_columns(head)) for head in heads]
        if replaced := [(address,) for address in after if address in before]:
            self._db.run_many("DELETE FROM heads WHERE address = ?", replaced)
        self._db.run_many(
            f"INSERT INTO heads (namespace, domain, alone, contested, {HEAD_COLUMNS}, pos)"
            " VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?, (SELECT pos FROM events WHERE id = ?))",
            rows,
        )
        self._db.run_many(
            "INSERT INTO tallies VALUES (?,?,?,?,?) ON CONFLICT (namespace, status, lane, domain)"
            " DO UPDATE SET n = tallies.n + excluded.n",
            [(*kind, n) for kind, n in counts.items() if n],
        )

    def addresses(self) -> list[str]:
        return [address for (address,) in self._db.query("SELECT DISTINCT address FROM heads")]

    def in_namespace(self, namespace: str) -> list[Head]:
        return [filed.head for filed in self._select("r.namespace = ?", (namespace,))]

    def at(self, positions: Sequence[int]) -> dict[int, Filed]:
        sql = f"SELECT r.pos, {HEAD}, r.alone {_FROM} r.pos IN ({{}})"
        return {row[0]: _filed(row[1:]) for row in query_each(self._db, sql, (), positions)}

    def newest(self, shelf: Shelf, lane: str, hidden: Sequence[str], limit: int) -> list[Filed]:
        """From one lane, leaving out the `hidden` domains."""
        where, values = on_shelf(shelf, lane, hidden)
        return self._select(f"{where} {_NEWEST} LIMIT ?", (*values, limit))

    def count(self, shelf: Shelf, lane: str, hidden: Sequence[str]) -> int:
        where, values = on_shelf(shelf, lane, hidden)
        return int(self._db.query(f"SELECT count(*) FROM heads r WHERE {where}", values)[0][0])

    def tallies(self, namespace: str, status: Status, lane: str) -> dict[str, int]:
        """How many rows each domain has, as seen from the lane."""
        counts: dict[str, int] = {}
        for domain, n in self._db.query(
            "SELECT domain, n FROM tallies WHERE namespace = ? AND status = ? AND lane IN (?, ?)",
            (namespace, status, MAINLINE, lane),
        ):
            counts[domain] = counts.get(domain, 0) + n
        return counts

    def marked(self, mark: Mark, reach: Reach, lane: str, today: date, limit: int) -> list[Filed]:
        where, values = with_mark(mark, reach, lane, today)
        order = "r.until DESC, r.seq DESC" if mark == "expired" else "r.seq DESC"
        return self._select(f"{where} ORDER BY {order} LIMIT ?", (*values, limit))

    def count_marked(self, mark: Mark, reach: Reach, lane: str, today: date) -> int:
        where, values = with_mark(mark, reach, lane, today)
        return int(self._db.query(f"SELECT count(*) FROM heads r WHERE {where}", values)[0][0])

    def worded(self, wordings: Sequence[str]) -> Iterator[tuple[str, str]]:
        """The address and wording of each head that has one of these."""
        sql = "SELECT address, wording FROM heads WHERE wording IN ({})"
        return query_each(self._db, sql, (), wordings)

    def matching(
        self, terms: Sequence[str], reach: Reach, output_lane: str, limit: int, *, prefix: bool
    ) -> list[int]:
        return self._db.matching(terms, *within(reach, output_lane), limit, prefix=prefix)

    def terms(self, positions: Sequence[int]) -> Iterator[tuple[int, str, str]]:
        """The position, status and terms of each head."""
        sql = "SELECT pos, status, terms FROM heads WHERE pos IN ({})"
        return query_each(self._db, sql, (), positions)

    def _select(self, where: str, values: Values) -> list[Filed]:
        rows = self._db.query(f"SELECT {HEAD}, r.alone {_FROM} {where}", values)
        return [_filed(row) for row in rows]


def on_shelf(shelf: Shelf, lane: str, hidden: Sequence[str]) -> tuple[str, Values]:
    where = "r.namespace = ? AND r.lane = ? AND r.status = ?"
    values: list[object] = [shelf.namespace, lane, shelf.status]
    if shelf.domain:
        where += " AND r.domain = ?"
        values.append(shelf.domain)
    if left_out := [*(() if shelf.domain else hidden), *filter(None, [shelf.without])]:
        where += f" AND r.domain NOT IN ({marks(left_out)})"
        values += left_out
    for comparison, moment in ((">", shelf.newer_than), ("<=", shelf.not_newer_than)):
        if moment:
            where += f" AND r.since {comparison} ?"
            values.append(int(moment.timestamp()))
    return where, values


def with_mark(mark: Mark, reach: Reach, lane: str, today: date) -> tuple[str, Values]:
    where, values = within(reach, output_lane="")
    own = {"expired": (str(today),), "branched": (lane,), "contested": (lane,)}.get(mark, ())
    return f"{_MARKED[mark]} AND {where}", (*own, *values)


def head_columns(head: Head) -> Values:
    event = head.event
    branched = head.lane != MAINLINE and event.address.startswith("facts/") and not event.awaits
    return (
        *(event.address, head.lane, head.status, int(head.since.timestamp()), event.seq),
        *(head.wording, " ".join(head.hidden_on), head.noted, head.twin, head.standing, branched),
        str(event.until) if event.until and head.status == "current" else None,
        *(int(event.at.timestamp()), terms_of(head), event.id),
    )


def _filed(row: Row) -> Filed:
    return Filed(head_of(*row[:-1]), bool(row[-1]))


# Every write redraws the pages, and they show mostly the same heads as the last time.
@lru_cache(maxsize=2_048)
def head_of(
    event: str, lane: str, since: int, wording: str, hidden_on: str, noted: int, twin: int
) -> Head:
    moment, hidden = datetime.fromtimestamp(since, UTC), tuple(hidden_on.split())
    return Head(stored_event(event), lane, moment, wording, hidden, bool(noted), bool(twin))
