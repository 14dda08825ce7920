"""A project's own schema: its name, its lock and its numbered migrations."""

import re
from functools import cache
from hashlib import sha256
from pathlib import Path

from psycopg.sql import SQL, Identifier

from .postgres_server import Connection

MIGRATIONS = Path(__file__).with_name("migrations")


class Schema:
    def __init__(self, project: str, migrations: Path = MIGRATIONS) -> None:
        """A name has at most 63 bytes, so a digest tells projects apart."""
        digest = sha256(project.encode(errors="replace")).hexdigest()
        words = "_".join(re.findall("[a-z0-9]+", project.lower()))
        self.project = project
        self.name = f"trueup_{words[-36:]}_{digest[:16]}"
        # Held by whoever appends to the log or changes the schema.
        self.lock = f"pg_advisory_xact_lock({int(digest[:15], 16)})"
        self._scripts = _scripts(migrations)
        self.latest = max(self._scripts)

    def projects(self, connection: Connection) -> list[str]:
        """A schema that was made beforehand has no comment to tell its project's name."""
        rows = connection.execute(
            "SELECT nspname, obj_description(oid, 'pg_namespace') FROM pg_namespace"
            " WHERE starts_with(nspname, 'trueup_') AND has_schema_privilege(oid, 'USAGE')"
        )
        return sorted(self.project if name == self.name else said or name for name, said in rows)

    def migrate(self, connection: Connection) -> None:
        """All that are due, or none. Whoever comes second finds nothing left to do."""
        with connection.transaction():
            connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
            connection.execute(f"SET LOCAL synchronous_commit = on; SELECT {self.lock}")
            # IF NOT EXISTS would need the right to create schemas, even for one made beforehand.
            found = connection.execute("SELECT FROM pg_namespace WHERE nspname = $1", [self.name])
            if not found.rowcount:
                create = SQL("CREATE SCHEMA {0}; COMMENT ON SCHEMA {0} IS {1}")
                connection.execute(create.format(Identifier(self.name), self.project))
            connection.execute(
                f"CREATE TABLE IF NOT EXISTS {self.name}.migrations"
                " (number integer PRIMARY KEY, at timestamptz NOT NULL DEFAULT now())"
            )
            done = {number for (number,) in connection.execute("SELECT number FROM migrations")}
            for number in sorted(self._scripts.keys() - done):
                connection.execute(self._scripts[number].read_text("utf-8"))
                connection.execute("INSERT INTO migrations VALUES ($1)", [number])


@cache
def _scripts(folder: Path) -> dict[int, Path]:
    return {int(file.name.partition("_")[0]): file for file in folder.glob("*.sql")}
