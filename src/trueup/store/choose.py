"""Whether a project is kept in a team's PostgreSQL database, and under which name."""

import os
import re
from typing import TYPE_CHECKING

from ..errors import BadInput
from ..git import Repository

if TYPE_CHECKING:
    from .postgres import Postgres

URL = "TRUEUP_DATABASE_URL"
PROJECT = "TRUEUP_PROJECT"

_REMOTES = (
    re.compile(r"\w[\w+]*://(?:.*@)?(?P<host>[^/:]+)(?::\d*)?/(?P<path>.+)"),
    re.compile(r"(?:[^/]*@)?(?P<host>[^/:]{2,}):(?!//)(?P<path>.+)"),
)


def url_given() -> str:
    return os.environ.get(URL, "").strip()


def team_database(repository: Repository | None, prefix: str, wait: float) -> "Postgres | None":
    """The one that the environment names, if any. `prefix` is the project's path in git."""
    return _engine()(url_given(), project_name(repository, prefix), wait) if url_given() else None


def project_name(repository: Repository | None, prefix: str) -> str:
    return os.environ.get(PROJECT, "").strip() or _default_name(repository, prefix)


def require_project(project: str) -> None:
    """A mistyped name would start an empty project, whose backup would replace a good one."""
    if project not in (known := _engine()(url_given(), project).projects()):
        raise BadInput(
            f"That database has no project named {project}. It has {', '.join(known) or 'none'}."
            f" Check {PROJECT}, or start the project with trueup grant or trueup restore."
        )


def _engine() -> "type[Postgres]":
    try:
        from .postgres import Postgres  # psycopg is an extra, and slow to import.
    except ImportError as error:
        raise BadInput(
            f"{URL} is set, and PostgreSQL's driver is missing. Install trueup[postgres]."
        ) from error
    return Postgres


def _default_name(repository: Repository | None, prefix: str) -> str:
    """Where the repository is hosted: clones share that, and namesakes and copies do not."""
    asked = "config", "--default=", "--get", "remote.origin.url"
    origin = repository.text(*asked).strip().lower() if repository else ""
    for form in _REMOTES:
        if found := form.fullmatch(origin):
            name = f"{found['host']}/{found['path'].strip('/').removesuffix('.git')}"
            return f"{name}:{prefix.rstrip('/')}" if prefix else name
    raise BadInput(
        f"{URL} is set, and there is no hosted git remote named origin to take a project's name"
        f" from. Set {PROJECT} to a name that no other project in that database has."
    )
