"""The SQLite engine: a synced file for the log, and an unsynced one for session records."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import Damaged, NewerFormat, StoreUnavailable
from .database import LAST_POSITION, SEARCH_INDEX, Row, Table, Values, in_batches

FORMAT = 1
LOG_FILE = "log.db"
SESSIONS_FILE = "sessions.db"
LOCK_WAIT_SECONDS = 30

_SCRIPTS = {"main": "sqlite_log.sql", "side": "sqlite_sessions.sql"}
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_UNAVAILABLE = {
    sqlite3.SQLITE_BUSY: "stays locked. Stop the program that holds it, and try again",
    sqlite3.SQLITE_FULL: "is on a full disk. Free some space, and try again",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check the disk, and try again",
    sqlite3.SQLITE_READONLY: "is read-only here. Use trueup's MCP tools",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check who owns it",
}


class SQLite:
    def __init__(self, folder: Path | None, lock_wait: float = LOCK_WAIT_SECONDS) -> None:
        """With no folder, the store is in memory."""
        self._folder, self._lock_wait = folder, lock_wait
        self._lock = threading.RLock()
        self.read_only = folder is not None and not is_writable(folder)
        self._log_file = folder and str(folder / LOG_FILE)
        self._connect()

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[None]:
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            if self._identity() != self._opened:
                self._connect()
            try:
                if writing:
                    self.query("BEGIN IMMEDIATE")
                else:
                    # Take the sessions' write lock first: a snapshot cannot wait for it later.
                    self.query("BEGIN")
                    self.query("DELETE FROM side.notes WHERE 0")
                yield
                self.query("COMMIT")
                if writing and self._identity() != self._opened:
                    raise StoreUnavailable("The store was rebuilt during this write. Try again.")
            finally:
                self._connection.rollback()

    def take_turn(self, touch: str, values: Values) -> bool:
        """Every transaction here already waits for the one before."""
        return False

    def tidy(self, job: Callable[[], None]) -> None:
        job()

    def query(self, sql: str, values: Values = ()) -> list[Row]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def run_many(self, sql: str, rows: Iterable[Values]) -> None:
        try:
            for batch in in_batches(sql, list(rows)):
                self._connection.executemany(*batch)
        except sqlite3.Error as error:
            raise self._explained(error) from error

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
        index = SEARCH_INDEX[table]
        rows = self.query(
            f"SELECT r.pos FROM {index} s CROSS JOIN {table} r WHERE {index} MATCH ?"
            f" AND s.rowid <= ? AND r.pos = s.rowid AND {where} ORDER BY s.rowid DESC LIMIT ?",
            (" ".join(f'"{term}"' for term in terms) + "*" * prefix, up_to, *values, limit),
        )
        return [pos for (pos,) in rows]

    def strip_text(self, positions: Sequence[int]) -> None:
        self.run_many(
            "UPDATE events SET event = json_remove(event, '$.body') WHERE pos = ?",
            [(pos,) for pos in positions],
        )

    def scrub(self) -> None:
        with self._lock:
            # The index keeps deleted terms until it is rebuilt, and free pages keep their bytes.
            for index in SEARCH_INDEX.values():
                self.query(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")
            for schema in ("main", "side"):
                self.query(f"VACUUM {schema}")
                if self.query(f"PRAGMA {schema}.wal_checkpoint(TRUNCATE)")[0][0]:
                    raise StoreUnavailable(
                        f"Another program is reading the store in {self._folder}, so old pages"
                        " still hold erased text. Stop it, and run the command again."
                    )

    def reset(self) -> None:
        for index in SEARCH_INDEX.values():
            self.query(f"DROP TABLE {index}")
        for schema, script in _SCRIPTS.items():
            tables = self.query(f"SELECT name FROM {schema}.sqlite_master WHERE type = 'table'")
            for (table,) in tables:
                self.query(f"DROP TABLE {schema}.{table}")
            for statement in _statements(script):
                self.query(statement)

    def faults(self) -> list[str]:
        return [fault for (fault,) in self.query("PRAGMA main.integrity_check") if fault != "ok"]

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> None:
        found = self._identity()
        try:
            self._connection = self._open_log()
            self._attach_sessions()
        except sqlite3.Error as error:
            raise self._explained(error) from error
        self._opened = found or self._identity()

    def _identity(self) -> int | None:
        """A rebuild puts a new file in the place of a damaged one that a server may hold open."""
        try:
            return os.stat(self._log_file).st_ino if self._log_file else None
        except FileNotFoundError:
            return None

    def _open_log(self) -> sqlite3.Connection:
        uri = "file::memory:"
        if self._folder:
            log = self._folder / LOG_FILE
            # The log is made first. SQLite would take an empty one for new.
            if (self._folder / SESSIONS_FILE).exists() and not (
                log.exists() and log.stat().st_size
            ):
                raise Damaged(f"{log} is empty or gone")
            uri = log.as_uri()
            if self.read_only:
                # With no write-ahead file there is nothing to share, and none could be made.
                has_wal = (self._folder / f"{LOG_FILE}-wal").exists()
                uri += "?mode=ro" if has_wal else "?immutable=1"
        connection = sqlite3.connect(
            uri, self._lock_wait, uri=True, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous = FULL")
        # 16 MB, or a large import writes each page of an index many times.
        connection.execute("PRAGMA cache_size = -16000")
        self._prepare(connection, "main")
        return connection

    def _attach_sessions(self) -> None:
        file = self._folder / SESSIONS_FILE if self._folder and not self.read_only else None
        try:
            self._connection.execute("ATTACH ? AS side", (str(file or ":memory:"),))
        except sqlite3.DatabaseError as error:
            if not file or error.sqlite_errorcode not in _DAMAGED:
                raise
            # It is never synced, so a power cut can break it. That costs each session a brief.
            for broken in file.parent.glob(f"{file.name}*"):
                broken.unlink()
            self._connection.execute("ATTACH ? AS side", (str(file),))
        self._connection.execute("PRAGMA side.synchronous = OFF")
        self._prepare(self._connection, "side")

    def _prepare(self, connection: sqlite3.Connection, schema: str) -> None:
        (version,) = connection.execute(f"PRAGMA {schema}.user_version").fetchone()
        if version > FORMAT:
            raise NewerFormat(
                f"The store in {self._folder} has format {version}, and this trueup reads up to"
                f" {FORMAT}. Upgrade trueup. Nothing was changed."
            )
        if version:
            return
        _enter_wal_mode(connection, schema)
        with connection:
            # Its own text, as a statement that was cached before an ATTACH locks one file only.
            connection.execute(f"BEGIN IMMEDIATE -- {schema}")
            # Another process may have made the tables first.
            if not connection.execute(f"PRAGMA {schema}.user_version").fetchone()[0]:
                for statement in _statements(_SCRIPTS[schema]):
                    connection.execute(statement)
                connection.execute(f"PRAGMA {schema}.user_version = {FORMAT}")

    def _explained(self, error: sqlite3.Error) -> Exception:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGED:
            return Damaged(f"{error}, in {self._folder}")
        if code in _UNAVAILABLE:
            return StoreUnavailable(
                f"The store in {self._folder} {_UNAVAILABLE[code]}. Nothing was stored."
            )
        return error


def _statements(script: str) -> list[str]:
    """One by one, because `executescript` would end the transaction."""
    return Path(__file__).with_name(script).read_text("utf-8").split(";\n")


def _enter_wal_mode(connection: sqlite3.Connection, schema: str) -> None:
    """SQLite does not wait for a lock here, and many processes may meet a new store at once."""
    for attempts_left in reversed(range(100)):
        try:
            connection.execute(f"PRAGMA {schema}.journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not attempts_left:
                raise
            time.sleep(0.05)


def is_writable(folder: Path) -> bool:
    """Tried rather than asked, since a sandbox does not show in a folder's mode."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(folder / "writable", os.O_WRONLY | os.O_CREAT, 0o600))
    except OSError:
        return False
    return True
