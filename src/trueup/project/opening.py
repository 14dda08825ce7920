"""Opening a checkout's memory, wherever that is kept."""

from pathlib import Path

from ..checkout import Checkout
from ..store.choose import url_given
from . import Project
from .link import link_of
from .workspace import Workspace

# These need the store and none of a checkout's files. The first two may start a project.
_STARTING = ("grant", "restore")
_OF_THE_STORE = (
    *_STARTING,
    *("review", "reactivate", "words", "undo", "erase", "sync"),
    *("backup", "verify", "recall", "log", "why", "impact"),
)


def open_for(command: str | None, folder: Path, agent: str, *, person: bool) -> Project:
    """A team's database can be looked after from outside any checkout."""
    if command in _OF_THE_STORE and url_given() and not Checkout.around(folder):
        from .detached import Detached

        return Project(Detached(agent, person=person, may_start=command in _STARTING))
    return open_in(Checkout.find(folder), agent, person=person)


def open_in(checkout: Checkout, agent: str, *, person: bool = False) -> Project:
    """On a server, the caller is whoever the token names."""
    if link := link_of(checkout):
        from .connection import Connection  # Most projects have no server.
        from .remote import Away, RemoteProject

        return RemoteProject(Away(checkout, Connection(link)))
    return Project(Workspace(checkout, agent, person=person))
