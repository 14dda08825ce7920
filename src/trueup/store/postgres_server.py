"""Reaching a PostgreSQL server, and saying what went wrong without giving away the password."""

import os
import re
from math import ceil

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8Dumper

from ..errors import BadInput, StoreUnavailable
from .choose import URL
from .database import Row

Connection = psycopg.Connection[Row]

WAIT_SECONDS = 30

_SETTINGS = {
    # Each write turns it on for itself.
    "synchronous_commit": "off",
    # A writer that hangs or vanishes must not keep the project's lock.
    "idle_in_transaction_session_timeout": "5min",
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    # Each query is written for an index and a join order. A plan made while a table was small
    # must still be right when it is large, with or without statistics.
    "plan_cache_mode": "force_generic_plan",
    "join_collapse_limit": "1",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "enable_material": "off",
    "max_parallel_workers_per_gather": "0",
    "jit": "off",
}
_DEFAULTS = {
    "keepalives_idle": "10",
    "tcp_user_timeout": f"{WAIT_SECONDS}000",
    "fallback_application_name": "trueup",
}
_OLDEST = 14
_ADVICE = {
    errors.LockNotAvailable: "The project stays locked. Stop the program"
    " that holds it (see pg_stat_activity), and try again",
    errors.InsufficientPrivilege: "Use a role that owns the project's schema, or that may create"
    " schemas in the database",
    errors.ReadOnlySqlTransaction: f"Point {URL} at the primary server",
    errors.DiskFull: "Free some space, and try again",
    errors.DeadlockDetected: "Try again",
    errors.SerializationFailure: "Try again",
    psycopg.OperationalError: f"Check the server and {URL}, and try again",
}


class Server:
    def __init__(self, url: str, schema: str, wait: float) -> None:
        self._wait = wait
        self._given, self._path = _parsed(url), f"{schema},pg_temp"
        host, port, name = (self._given.get(part, "") for part in ("host", "port", "dbname"))
        self.name = f"PostgreSQL at {host or 'localhost'}{port and ':'}{port}/{name}"

    def connect(self) -> Connection:
        settings = _SETTINGS | {"search_path": self._path, "lock_timeout": f"{self._wait}s"}
        theirs = self._given.get("options", os.environ.get("PGOPTIONS", ""))
        options = " ".join((theirs, *(f"-c {name}={value}" for name, value in settings.items())))
        ours = {"options": options, "client_encoding": "UTF8"}
        defaults = _DEFAULTS | {"connect_timeout": str(ceil(min(self._wait, 10)))}
        connection = psycopg.connect(
            psycopg.conninfo.make_conninfo("", **(defaults | self._given | ours)),
            autocommit=True,
            cursor_factory=psycopg.RawCursor,
            prepare_threshold=1,
        )
        if lack := self._lack(connection):
            connection.close()
            raise StoreUnavailable(f"{self.name} {lack}.")
        connection.prepared_max = 300
        # Otherwise a statement is prepared anew for each size of number.
        connection.adapters.register_dumper(int, Int8Dumper)
        return connection

    def explained(self, error: psycopg.Error, outcome: str) -> Exception:
        """The server's details are left out, since they can quote an entry."""
        for kind, advice in _ADVICE.items():
            if isinstance(error, kind):
                cause = error.diag.message_primary or str(error).partition("\n")[0]
                cause = " ".join(cause.rpartition("failed: ")[2].split()).rstrip(".")
                return StoreUnavailable(f"{self.name}: {cause}. {advice}. {outcome}".rstrip())
        return error

    def _lack(self, connection: Connection) -> str | None:
        if connection.info.server_version < _OLDEST * 10_000:
            return f"is too old. Use version {_OLDEST} or later"
        if connection.info.parameter_status("server_encoding") != "UTF8":
            return "is not in UTF-8. Create a database with ENCODING 'UTF8', and use that"
        if connection.execute("SHOW search_path").fetchone() != (self._path,):
            return "drops a connection's settings, as poolers do. Connect to the server directly"
        return None


def _parsed(url: str) -> dict[str, str]:
    """The parser's own messages quote the URL, and a stray @ or / puts the password anywhere."""
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        given = None
    if (
        given is None
        or not url.startswith(("postgresql://", "postgres://"))
        or "@" in given.get("host", "") + given.get("dbname", "")
        or not re.fullmatch(r"[\d,]*", given.get("port", ""))
    ):
        raise BadInput(
            f"{URL} is not a PostgreSQL URL. Write it as postgresql://USER:PASSWORD@HOST/DATABASE,"
            " with any @ / ? or % in the password as %40 %2F %3F or %25."
        )
    return given
