"""What a store needs from a database engine."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from ..kernel.scopes import Reach

Row = tuple[Any, ...]
Values = Sequence[object]

_VALUES_PER_QUERY = 500


class Database(Protocol):
    """Statements use `?` for their values. A transaction inside another is part of it."""

    read_only: bool

    def transaction(self, *, writing: bool) -> AbstractContextManager[None]: ...

    def query(self, sql: str, values: Values = ()) -> list[Row]: ...

    def run_many(self, sql: str, rows: Iterable[Values]) -> None: ...

    def matching(
        self, terms: Sequence[str], where: str, values: Values, limit: int, *, prefix: bool = False
    ) -> list[int]:
        """The newest heads that have all the terms. With `prefix`, the last may be a start."""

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
