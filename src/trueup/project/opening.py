"""Opening a checkout's memory, wherever that is kept."""

from ..checkout import Checkout
from . import Project
from .link import link_of
from .workspace import Workspace


def open_in(checkout: Checkout, agent: str, *, person: bool = False) -> Project:
    """On a server, the caller is whoever the token names."""
    if link := link_of(checkout):
        from .connection import Connection  # Most projects have no server.
        from .remote import Away, RemoteProject

        return RemoteProject(Away(checkout, Connection(link)))
    return Project(Workspace(checkout, agent, person=person))
