"""A throwaway PostgreSQL cluster on loopback, for tests and benchmarks.

Each process that asks gets its own, so workers of pytest-xdist can restart theirs freely.
"""

import atexit
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

# Read on import, since tests run without trueup's variables.
REQUIRED = os.environ.get("TRUEUP_REQUIRE_POSTGRES") == "1"


def find_programs():
    """The folder of initdb and pg_ctl, which Debian keeps off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    return Path(initdb).resolve().parent if initdb else None


@cache
def shared_cluster():
    """This process's cluster, which stops when the process ends. Skips if there can be none."""
    if not find_programs():
        (pytest.fail if REQUIRED else pytest.skip)("PostgreSQL is not installed: no initdb found")
    cluster = Cluster()
    atexit.register(cluster.remove)
    return cluster


class Cluster:
    """`url` is an ordinary role's, which owns the database. `admin_url` is the superuser's."""

    def __init__(self):
        import psycopg

        self._programs = find_programs()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="trueup-postgres-"))
        self.data, self.password = self.folder / "data", secrets.token_hex(8)
        (self.folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self.folder, self._user)
            shutil.chown(self.folder / "password", self._user)
        login = "--username=admin", "--pwfile=password", "--auth=scram-sha-256"
        self._run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\n")
            settings.write("unix_socket_directories = ''\n")
        self.start()
        self.url, self.admin_url = self.url_for("trueup"), self.url_for("admin")
        with psycopg.connect(self.url_for("admin", "postgres"), autocommit=True) as admin:
            admin.execute(f"CREATE ROLE trueup LOGIN PASSWORD '{self.password}'")
            # A locale that sorts unlike bytes, as most real databases have.
            admin.execute(
                "CREATE DATABASE memory OWNER trueup TEMPLATE template0"
                " LOCALE_PROVIDER icu ICU_LOCALE 'en-US'"
            )

    def url_for(self, role, database="memory"):
        return f"postgresql://{role}:{self.password}@127.0.0.1:{self.port}/{database}"

    def environment(self, project=None):
        """The variables that put a project here: a new one, unless it is named."""
        return {"TRUEUP_DATABASE_URL": self.url, "TRUEUP_PROJECT": project or secrets.token_hex(6)}

    def admin(self, sql):
        import psycopg

        with psycopg.connect(self.admin_url, autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self, *, crash=False):
        """With `crash`, no checkpoint is written and the next start recovers from the WAL."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={'immediate' if crash else 'fast'}")

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    def files_holding(self, text):
        """The files of tables, indexes and catalogues that have these bytes."""
        self.admin("CHECKPOINT")
        ((database,),) = self.admin("SELECT oid FROM pg_database WHERE datname = 'memory'")
        files = (self.data / "base" / str(database)).glob("[0-9]*")
        return [file for file in files if text.encode() in file.read_bytes()]

    def remove(self):
        if (self.data / "postmaster.pid").exists():
            self.stop(crash=True)
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._programs / program, "--pgdata", self.data, *arguments],
            cwd=self.folder,
            user=self._user,
            env={"PATH": os.defpath},
            capture_output=True,
            text=True,
        )
        log = self.folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text()[-2000:] if log.exists() else "")
