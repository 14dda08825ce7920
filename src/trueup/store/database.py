"""What a store needs from a database engine."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any, Literal, Protocol

from ..kernel.scopes import Reach

Row = tuple[Any, ...]
Values = Sequence[object]
Table = Literal["heads", "former"]

SEARCH_INDEX: dict[Table, str] = {"heads": "search", "former": "former_search"}
LAST_POSITION = 2**62

_VALUES_PER_QUERY = 500
_PLAIN_INSERT = re.compile(r"(INSERT INTO (?!.*ON CONFLICT).*? VALUES )(\(.*\))")
# Few sizes, so that few statements need preparing.
_ROWS_PER_INSERT = (64, 16, 4, 1)


class Database(Protocol):
    """Statements use `?` for their values. A transaction inside another is part of it."""

    read_only: bool

    def transaction(self, *, writing: bool) -> AbstractContextManager[None]: ...

    def take_turn(self, touch: str, values: Values) -> bool:
        """Wait for any other transaction that has run `touch`, a statement that rewrites a row.

        True if this one now sees a later moment, so that what it read before may be out of date.
        """

    def tidy(self, job: Callable[[], None]) -> None:
        """Change rows that sessions share. In a reading, that may be put off until it ends."""

    def query(self, sql: str, values: Values = ()) -> list[Row]: ...

    def run_many(self, sql: str, rows: Iterable[Values]) -> None: ...

    def matching(
        self,
        terms: Sequence[str],
        where: str,
        values: Values,
        limit: int,
        *,
        prefix: bool = False,
        table: Table = "heads",
        up_to: int = LAST_POSITION,
    ) -> list[int]:
        """The newest rows, `up_to` a position, with all the terms. The last may be a `prefix`."""

    def strip_text(self, positions: Sequence[int]) -> None:
        """Take the body out of these events: the one change that the log allows."""

    def scrub(self) -> None:
        """Leave no trace of deleted text in the engine's files. Called outside a transaction."""

    def reset(self) -> None:
        """Start again with no events and no sessions, to restore a backup."""

    def faults(self) -> list[str]:
        """What the engine's own integrity check finds."""

    def close(self) -> None: ...


def marks(values: Values) -> str:
    return ",".join("?" * len(values))


def in_batches(sql: str, rows: Sequence[Values]) -> Iterator[tuple[str, Sequence[Values]]]:
    """A plain insert takes many rows at once, since a search index does its work by statement."""
    if len(rows) < 2 or not (insert := _PLAIN_INSERT.fullmatch(sql)):
        yield sql, rows
        return
    for size in _ROWS_PER_INSERT:
        if end := len(rows) - len(rows) % size:
            batches = [[*chain.from_iterable(rows[at : at + size])] for at in range(0, end, size)]
            yield insert[1] + ",".join([insert[2]] * size), batches
            rows = rows[end:]


def query_each(database: Database, sql: str, first: Values, among: Values) -> Iterator[Row]:
    """Run a query whose `{}` stands for any number of values, which come after the `first`."""
    for start in range(0, len(among), _VALUES_PER_QUERY):
        some = among[start : start + _VALUES_PER_QUERY]
        yield from database.query(sql.format(marks(some)), (*first, *some))


def within(reach: Reach, output_lane: str) -> tuple[str, Values]:
    """A condition on the rows `r` that may be read. It is shaped so that no index serves it."""
    whole = f"r.namespace || '' IN ({marks(reach.namespaces) or 'NULL'})"
    if reach.private:
        whole += f" AND r.domain NOT IN ({marks(reach.private)})"
    if reach.named:
        whole += f" OR r.namespace || '/' || r.domain IN ({marks(reach.named)})"
    values = (*reach.namespaces, *reach.private, *reach.named, output_lane)
    return f"({whole}) AND (r.namespace <> 'output' OR r.lane = ?)", values
