"""Opening a checkout's memory, wherever that is kept."""

from ..checkout import Checkout
from . import Project
from .link import link_of
from .workspace import Workspace


def open_in(checkout: Checkout, agent: str, *, person: bool = False) -> Project:
    """On a server, the caller is whoever the token names."""
    if link := link_of(checkout):
        from .remote import RemoteProject  # Most projects have no server.

        return RemoteProject(checkout, link)
    return Project(Workspace(checkout, agent, person=person))
