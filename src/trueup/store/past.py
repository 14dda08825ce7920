"""The heads as they were at a point: today's that were there by then, and those that ended since.

Nothing is replayed. Each question is put to both tables, and the answers are merged.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from ..kernel.address import domain_of
from ..kernel.events import in_order
from ..kernel.heads import MAINLINE, Head, Heads, Status, lanes_now, seen_from
from ..kernel.scopes import Reach
from ..kernel.shelves import Filed, Mark, Shelf, contested
from .database import Database, Row, Table, Values, query_each, within
from .heads import HEAD, HeadIndex, head_of, on_shelf, with_mark
from .log import Log
from .point import Point


class PastHeads(HeadIndex):
    def __init__(self, database: Database, point: Point, last: int, ago: timedelta) -> None:
        """`last` is the highest position that the point includes, and `ago` how long ago it was."""
        super().__init__(database)
        self._point, self._last, self._ago = point, last, ago
        self._tables: dict[Table, tuple[str, Values]] = {
            "heads": (point.condition, (point.reading,)),
            "former": (f"{point.condition} AND r.ended_{point.clock} > ?", (point.reading,) * 2),
        }
        self._heads: dict[str, dict[int, Head]] = {}
        self._tallies: dict[tuple[str, Status, str], dict[str, int]] = {}

    def of(self, addresses: Sequence[str]) -> dict[str, Heads]:
        self._load(addresses)
        return {
            address: tuple(sorted(heads.values(), key=lambda head: in_order(head.event)))
            for address in addresses
            if (heads := self._heads[address])
        }

    def addresses(self) -> list[str]:
        return list({address for (address,) in self._rows("r.address", "1 = 1", ())})

    def in_namespace(self, namespace: str) -> list[Head]:
        rows = self._rows("r.address, r.pos", "r.namespace = ?", (namespace,))
        return [filed.head for filed in self._filed(rows)]

    def at(self, positions: Sequence[int]) -> dict[int, Filed]:
        rows = list(self._each("r.address, r.pos", "r.pos", positions))
        return {row[1]: filed for row, filed in zip(rows, self._filed(rows), strict=True)}

    def newest(self, shelf: Shelf, lane: str, hidden: Sequence[str], limit: int) -> list[Filed]:
        where, values = on_shelf(self._as_then(shelf), lane, hidden)
        return self._highest(("r.since", "r.seq", "r.address"), where, values, limit)

    def count(self, shelf: Shelf, lane: str, hidden: Sequence[str]) -> int:
        return sum(
            n for (n,) in self._rows("count(*)", *on_shelf(self._as_then(shelf), lane, hidden))
        )

    def tallies(self, namespace: str, status: Status, lane: str) -> dict[str, int]:
        if (question := (namespace, status, lane)) not in self._tallies:
            self._tallies[question] = self._tally(*question)
        return self._tallies[question]

    def marked(self, mark: Mark, reach: Reach, lane: str, today: date, limit: int) -> list[Filed]:
        if mark == "contested":
            return self._contested(reach, lane)[:limit]
        order = ("r.until", "r.seq") if mark == "expired" else ("r.seq",)
        return self._highest(order, *with_mark(mark, reach, lane, today), limit)

    def count_marked(self, mark: Mark, reach: Reach, lane: str, today: date) -> int:
        if mark == "contested":
            return len(self._contested(reach, lane))
        return sum(n for (n,) in self._rows("count(*)", *with_mark(mark, reach, lane, today)))

    def worded(self, wordings: Sequence[str]) -> Iterator[tuple[str, str]]:
        return self._each("r.address, r.wording", "r.wording", wordings)

    def matching(
        self, terms: Sequence[str], reach: Reach, output_lane: str, limit: int, *, prefix: bool
    ) -> list[int]:
        where, values = within(reach, output_lane)
        found = []
        for table, (then, readings) in self._tables.items():
            asked = terms, f"{then} AND {where}", (*readings, *values), limit
            found += self._db.matching(*asked, prefix=prefix, table=table, up_to=self._last)
        return sorted(found, reverse=True)[:limit]

    def terms(self, positions: Sequence[int]) -> Iterator[tuple[int, str, str]]:
        return self._each("r.pos, r.status, r.terms", "r.pos", positions)

    def _as_then(self, shelf: Shelf) -> Shelf:
        """Work was in flight, or just done, by the clock of its day. Freezing goes by today's."""
        if shelf.newer_than and not shelf.not_newer_than:
            return replace(shelf, newer_than=shelf.newer_than - self._ago)
        return shelf

    def _tally(self, namespace: str, status: Status, lane: str) -> dict[str, int]:
        counts: Counter[str] = Counter()
        where = "r.namespace = ? AND r.lane = ? AND r.status = ?"
        for one in {MAINLINE, lane}:
            values = namespace, one, status
            for domain, n in self._rows("r.domain, count(*)", where, values, "GROUP BY r.domain"):
                counts[domain] += n
        # One of several heads may be hidden on this lane, or say the same as another.
        for address, heads in self._in_company("r.namespace || '' = ?", (namespace,)).items():
            counted = sum(h.status == status and h.lane in (MAINLINE, lane) for h in heads)
            shown = sum(h.status == status for h in seen_from(lane, address, heads).distinct)
            counts[domain_of(address)] += shown - counted
        return dict(counts)

    def _contested(self, reach: Reach, lane: str) -> list[Filed]:
        entries = self._in_company(*within(reach, output_lane="")).items()
        heads = [h for entry in entries for h in contested(*entry) if h.lane in (MAINLINE, lane)]
        return [Filed(head, False) for head in sorted(heads, key=lambda head: -head.event.seq)]

    def _in_company(self, where: str, values: Values) -> dict[str, Heads]:
        """Every entry that had several heads: the first of them to end was not alone."""
        return self.of([a for (a,) in self._rows("r.address", f"r.alone = 0 AND {where}", values)])

    def _highest(self, order: Sequence[str], where: str, values: Values, limit: int) -> list[Filed]:
        ending = f"ORDER BY {' DESC, '.join(order)} DESC LIMIT {limit:d}"
        rows = self._rows(f"r.address, r.pos, {', '.join(order)}", where, values, ending)
        return self._filed(sorted(rows, key=lambda row: row[2:], reverse=True)[:limit])

    def _filed(self, rows: Sequence[Row]) -> list[Filed]:
        """For rows that start with an address and a position."""
        self._load([row[0] for row in rows])
        return [Filed(self._heads[a][pos], len(self._heads[a]) == 1) for a, pos, *_ in rows]

    def _load(self, addresses: Sequence[str]) -> None:
        new = list(set(addresses) - self._heads.keys())
        self._heads.update((address, {}) for address in new)
        for table, (then, readings) in self._tables.items():
            sql = (
                f"SELECT r.pos, {HEAD} FROM {table} r CROSS JOIN events e"
                f" WHERE e.pos = r.pos AND {then} AND r.address IN ({{}})"
            )
            for pos, *row in query_each(self._db, sql, readings, new):
                head = head_of(*row)
                self._heads[head.event.address][pos] = self._unhidden(head)

    def _unhidden(self, head: Head) -> Head:
        """Without the branches that only replaced it later."""
        if not head.hidden_on:
            return head
        event = head.event
        history = Log(self._db).histories([event.address])[event.address]
        lanes = lanes_now([(row.event, row.lane) for row in history])
        by_then = (row.event for row in history if self._point.includes(row.event))
        hiding = {lanes[e.id] for e in by_then if event.id in e.parents and not e.awaits}
        return replace(head, hidden_on=tuple(lane for lane in head.hidden_on if lane in hiding))

    def _rows(self, columns: str, where: str, values: Values, ending: str = "") -> list[Row]:
        return [
            row
            for table, (then, readings) in self._tables.items()
            for row in self._db.query(
                f"SELECT {columns} FROM {table} r WHERE {then} AND {where} {ending}",
                (*readings, *values),
            )
        ]

    def _each(self, columns: str, column: str, among: Values) -> Iterator[Row]:
        for table, (then, readings) in self._tables.items():
            sql = f"SELECT {columns} FROM {table} r WHERE {then} AND {column} IN ({{}})"
            yield from query_each(self._db, sql, readings, among)
