"""The PostgreSQL engine: a schema for each project, one writer at a time, readers at will."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

import psycopg
from psycopg import errors
from psycopg.pq import TransactionStatus

from ..errors import NewerFormat, StoreUnavailable
from .database import LAST_POSITION, SEARCH_INDEX, Row, Table, Values, in_batches
from .postgres_schema import Schema
from .postgres_server import WAIT_SECONDS, Connection, Server
from .postgres_sql import Statement, received, statement

# "plain" has neither a snapshot nor the project's lock.
Mode = Literal["reading", "writing", "plain"]

# How many positions one row of a search index covers.
_BLOCK = 1024
_IDLE_KEPT = 16
_UNSENT_KEPT = 200
_GUARDS = ("events_are_never_changed", "events_are_never_truncated")
_OUTCOMES = {"writing": "Nothing was stored."}
_UNSURE = (
    "The write may have been stored. Repeat it with the same context, and it is stored only once."
)
# Whether anything can still see a row that was gone before the transaction with this id.
_LOOKING_BACK = """
SELECT 1 FROM (
    SELECT backend_xmin FROM pg_stat_activity WHERE datname = current_database() OR datid IS NULL
    UNION ALL SELECT xmin FROM pg_replication_slots
) others (oldest) WHERE age(oldest) > age(?::text::xid)
"""
_FILES = """
SELECT relname, relfilenode FROM pg_class
WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname <> 'migrations'
"""


@dataclass
class _Transaction:
    connection: Connection
    mode: Mode
    # Changes travel with the next query or the commit, which saves a round trip for each.
    unsent: list[Statement] = field(default_factory=list)
    has_changes: bool = False
    put_off: list[Callable[[], None]] = field(default_factory=list)

    def send(self, last: Statement) -> psycopg.Cursor[Row]:
        unsent, self.unsent = self.unsent, []
        if not unsent:
            return self.connection.execute(*last)
        # Only the first failure counts: the rest say that the pipeline was abandoned.
        failure = None
        try:
            with self.connection.pipeline():
                try:
                    cursors = [self.connection.execute(*each) for each in (*unsent, last)]
                except psycopg.Error as error:
                    failure = error
        except psycopg.Error as error:
            failure = failure or error
        if failure:
            raise failure
        return cursors[-1]


class _Thread(threading.local):
    transaction: _Transaction | None = None


class Postgres:
    """Connects when it is first used. Each thread's transaction has a connection to itself."""

    read_only = False

    def __init__(self, url: str, project: str, wait: float = WAIT_SECONDS) -> None:
        """`wait` is how many seconds a lock or a connection may take."""
        self.schema = Schema(project)
        self._server = Server(url, self.schema.name, wait)
        self._idle: list[Connection] = []
        self._thread = _Thread()

    def transaction(self, *, writing: bool) -> AbstractContextManager[None]:
        return self._transaction("writing" if writing else "reading")

    def take_turn(self, touch: str, values: Values) -> bool:
        with self._current() as current:
            moved = False
            while True:
                undo = "ROLLBACK;"
                if current.has_changes and current.mode == "reading":
                    current.send(("SAVEPOINT turn", ()))
                    undo = "ROLLBACK TO turn; COMMIT;"
                try:
                    current.send(statement(touch, values))
                except errors.SerializationFailure:
                    # Another had its turn after this snapshot was taken, so take a new one.
                    self._begin(current.connection, current.mode, after=undo)
                    moved = True
                else:
                    return moved

    def tidy(self, job: Callable[[], None]) -> None:
        current = self._thread.transaction
        if current and current.mode == "reading":
            current.put_off.append(job)
        else:
            job()

    def query(self, sql: str, values: Values = ()) -> list[Row]:
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and "RETURNING" not in sql:
            self.run_many(sql, [values])
            return []
        with self._current() as current:
            cursor = current.send(statement(sql, values))
            return received(cursor.fetchall()) if cursor.rownumber is not None else []

    def run_many(self, sql: str, rows: Iterable[Values]) -> None:
        with self._current() as current:
            current.has_changes = True
            batches = in_batches(sql, list(rows))
            for change in (statement(text, row) for text, some in batches for row in some):
                if len(current.unsent) < _UNSENT_KEPT:
                    current.unsent.append(change)
                else:
                    current.send(change)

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
        *others, last = terms
        index = SEARCH_INDEX[table]
        early = f"FROM {index} WHERE block <= ?"
        blocks, own = f"SELECT block, bits {early} AND term = search_key(?)", [last]
        if prefix:
            blocks = f"SELECT block, bit_or(bits) AS bits {early} AND term >= ? AND term < ?"
            blocks, own = f"{blocks} GROUP BY block", [last, f"{last}\U0010ffff"]
        # Each OFFSET keeps the planner from reordering, so that the walk can stop at the limit.
        blocks += " ORDER BY block DESC OFFSET 0"
        for _ in others:
            blocks = (
                f"SELECT b.block, b.bits & s.bits AS bits FROM ({blocks}) b CROSS JOIN LATERAL"
                f" (SELECT bits FROM {index} WHERE term = search_key(?) AND block = b.block"
                " OFFSET 0) s WHERE bit_count(b.bits & s.bits) > 0"
            )
        # Most bits are clear, so they are first looked at 32 at a time.
        places = (
            f"SELECT block, part, n FROM (SELECT block, bits, part FROM ({blocks}) b,"
            f" generate_series(0, {_BLOCK - 1}, 32) part"
            " WHERE bit_count(substring(bits FROM part + 1 FOR 32)) > 0"
            " ORDER BY block DESC, part DESC OFFSET 0) p, generate_series(part, part + 31) n"
            " WHERE get_bit(bits, n) = 1"
        )
        newest = "ORDER BY block DESC, part DESC, n DESC"
        rows = self.query(
            f"SELECT r.pos FROM ({places} {newest} OFFSET 0) m CROSS JOIN LATERAL (SELECT pos"
            f" FROM {table} r WHERE r.pos = block * {_BLOCK} + n AND {where} OFFSET 0) r"
            f" {newest} LIMIT ?",
            (up_to // _BLOCK, *own, *others, *values, limit),
        )
        return [pos for (pos,) in rows]

    def strip_text(self, positions: Sequence[int]) -> None:
        self.run_many(
            "UPDATE events SET event = without_body(event) WHERE pos = ?",
            [(pos,) for pos in positions],
        )

    def scrub(self) -> None:
        self._outwait_older_snapshots()
        before = self.query(_FILES)
        unfinished = "Then run trueup sync to finish the erasure."
        with self._explaining(unfinished), self._server.connect() as connection:
            for table, _ in before:
                connection.execute(f"VACUUM FULL {table}")
        # VACUUM passes over another role's tables with no error.
        if set(before) & set(self.query(_FILES)):
            raise StoreUnavailable(
                f"{self._server.name} still has erased text in its files, which only the owner of"
                f" the tables in {self.schema.name} can rewrite. Run trueup sync as that role."
            )

    def reset(self) -> None:
        tables = ", ".join(table for table, _ in self.query(_FILES))
        # Every reading starts by locking this table, so none sees a part of each log.
        self.query("LOCK tip")
        self.query("ALTER TABLE events DISABLE TRIGGER events_are_never_truncated")
        self.query(f"TRUNCATE {tables}")
        self.query("ALTER TABLE events ENABLE ALWAYS TRIGGER events_are_never_truncated")
        self.query("INSERT INTO tip DEFAULT VALUES")

    def faults(self) -> list[str]:
        sql = "SELECT tgname FROM pg_trigger WHERE tgrelid = 'events'::regclass AND tgenabled = 'A'"
        working = {name for (name,) in self.query(sql)}
        return [f"the trigger {guard} is off or gone" for guard in _GUARDS if guard not in working]

    def projects(self) -> list[str]:
        """Those that this role can open. Asking starts none."""
        with self._explaining(), self._server.connect() as connection:
            return self.schema.projects(connection)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _current(self) -> Iterator[_Transaction]:
        """The thread's transaction, or one for this statement alone."""
        with self._transaction("plain"):
            current = self._thread.transaction
            assert current
            with self._explaining(_OUTCOMES.get(current.mode, "")):
                yield current

    @contextmanager
    def _transaction(self, mode: Mode) -> Iterator[None]:
        if current := self._thread.transaction:
            if mode == "writing" != current.mode:
                # A snapshot may be behind the log, so the write starts afresh, under the lock.
                with self._explaining():
                    current.send(("COMMIT", ()))
                    self._begin(current.connection, mode)
                current.mode = mode
            yield
            return
        with self._explaining(_OUTCOMES.get(mode, "")):
            current = self._thread.transaction = _Transaction(self._begun(mode), mode)
        try:
            yield
            self._commit(current)
        finally:
            self._thread.transaction = None
            self._release(current.connection)
        for job in current.put_off:
            with self._transaction("plain"):
                job()

    def _commit(self, current: _Transaction) -> None:
        try:
            outcome = current.send(("COMMIT", ())).statusmessage
        except psycopg.Error as error:
            unsure = current.mode == "writing" and current.connection.broken
            told = _UNSURE if unsure else _OUTCOMES.get(current.mode, "")
            raise self._server.explained(error, told) from None
        if outcome != "COMMIT":
            raise StoreUnavailable(f"{self._server.name} undid this call. Try again.")

    def _begun(self, mode: Mode) -> Connection:
        """An idle connection may have died with a restart of the server. Then the next is tried."""
        while True:
            try:
                connection, is_new = self._idle.pop(), False
            except IndexError:
                connection, is_new = self._server.connect(), True
            try:
                self._begin(connection, mode)
            except BaseException:
                died = connection.broken
                connection.close()
                if is_new or not died:
                    raise
            else:
                return connection

    def _begin(self, connection: Connection, mode: Mode, after: str = "") -> None:
        """One round trip, which also notices a schema that is missing, older or newer."""
        start = "BEGIN ISOLATION LEVEL READ COMMITTED"
        if mode == "reading":
            start = "BEGIN ISOLATION LEVEL REPEATABLE READ; LOCK tip IN ACCESS SHARE MODE"
        elif mode == "writing":
            start += f"; SET LOCAL synchronous_commit = on; SELECT {self.schema.lock}"
        start += "; SELECT max(number) FROM migrations"
        try:
            version = _last_value(connection, after + start)
        except errors.UndefinedTable:
            version = 0
        if version < self.schema.latest:
            connection.rollback()
            self.schema.migrate(connection)
            version = _last_value(connection, start)
        if version > self.schema.latest:
            raise NewerFormat(
                f"{self._server.name} has this project in format {version}, and this trueup reads"
                f" up to {self.schema.latest}. Upgrade trueup. Nothing was changed."
            )

    def _release(self, connection: Connection) -> None:
        with suppress(psycopg.Error):
            connection.rollback()
        is_sound = connection.info.transaction_status == TransactionStatus.IDLE
        if is_sound and len(self._idle) < _IDLE_KEPT:
            self._idle.append(connection)
        else:
            connection.close()

    def _outwait_older_snapshots(self) -> None:
        """VACUUM keeps every row that some transaction can still see."""
        ((now,),) = self.query("SELECT pg_current_xact_id()::xid::text")
        deadline = time.monotonic() + WAIT_SECONDS
        while self.query(_LOOKING_BACK, (now,)):
            if time.monotonic() > deadline:
                raise StoreUnavailable(
                    f"A long transaction or a replica of {self._server.name} can still see the"
                    " erased text, so its files still hold it. When that ends, run trueup sync."
                )
            time.sleep(0.05)

    @contextmanager
    def _explaining(self, outcome: str = "") -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            raise self._server.explained(error, outcome) from None


def _last_value(connection: Connection, script: str) -> int:
    cursor = connection.execute(script, prepare=False)
    while cursor.nextset():
        pass
    return int(cursor.fetchall()[0][0])
