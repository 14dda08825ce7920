import secrets
import sqlite3
from contextlib import closing

import postgres
import psycopg
import pytest

from trueup.memory import Memory
from trueup.store import Store
from trueup.store.postgres import Postgres
from trueup.store.sqlite import LOG_FILE, SQLite


class Engine:
    """One project's store, which can be opened many times and reached around the product."""

    def __init__(self):
        self._opened = []

    def open(self):
        self._opened.append(self.database())
        return Memory(Store(self._opened[-1]))

    def close(self):
        for database in self._opened:
            database.close()


class OnSQLite(Engine):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def database(self):
        return SQLite(self.folder)

    def execute(self, sql):
        with closing(sqlite3.connect(self.folder / LOG_FILE, isolation_level=None)) as connection:
            return connection.execute(sql).fetchall()

    def tamper(self, sql):
        """With the log's triggers taken off, and put back afterwards."""
        triggers = self.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
        for name, _ in triggers:
            self.execute(f"DROP TRIGGER {name}")
        for statement in (sql, *(definition for _, definition in triggers)):
            self.execute(statement)

    def files_holding(self, text):
        return [file for file in self.folder.iterdir() if text.encode() in file.read_bytes()]


class OnPostgres(Engine):
    def __init__(self, cluster):
        super().__init__()
        self.cluster, self.project = cluster, secrets.token_hex(6)
        self.schema = self.database().schema.name
        self.files_holding = cluster.files_holding

    def database(self):
        return Postgres(self.cluster.url, self.project)

    def connect(self):
        options = f"-c search_path={self.schema}"
        return psycopg.connect(self.cluster.url, autocommit=True, options=options)

    def execute(self, sql):
        with self.connect() as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def tamper(self, sql):
        switch = "ALTER TABLE events {} TRIGGER events_are_never_changed"
        self.execute(f"{switch.format('DISABLE')}; {sql}; {switch.format('ENABLE ALWAYS')}")

    def close(self):
        super().close()
        self.execute(f"DROP SCHEMA IF EXISTS {self.schema} CASCADE")


@pytest.fixture
def cluster():
    return postgres.shared_cluster()


@pytest.fixture
def on_sqlite(tmp_path):
    with closing(OnSQLite(tmp_path / "store")) as engine:
        yield engine


@pytest.fixture
def on_postgres(cluster):
    with closing(OnPostgres(cluster)) as engine:
        yield engine


@pytest.fixture(params=["sqlite", "postgres"])
def engine(request):
    return request.getfixturevalue(f"on_{request.param}")
