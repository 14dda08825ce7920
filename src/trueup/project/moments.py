"""A hook's moment in a checkout: how its work tree stands, and what its memory says."""

import os
from collections.abc import Collection

from ..checkout import FOLDER, INDEX, Checkout
from ..kernel.context import digest
from ..memory import moments
from ..memory.conversations import Tree
from ..memory.moments import Moment, Response
from ..views.pages import View
from . import worktree
from .reminders import reminders
from .workspace import Workspace


def respond(workspace: Workspace, moment: Moment) -> Response:
    with workspace.call(refresh=moment.event == "session-start") as (caller, _):
        return moments.respond(workspace.memory, caller, moment, reminders(workspace))


def tree_of(checkout: Checkout, views: list[View]) -> Tree:
    """It changes with any commit or edit, whichever tool made it, except trueup's own."""
    commit, uncommitted, untracked = worktree.status(checkout, views)
    paths = uncommitted + untracked if checkout.repository else _theirs(checkout, views)
    edited = {path: _edited_at(f"{checkout.root}/{path}") for path in sorted(paths)}
    place, state = digest(str(checkout.root)), digest(repr((commit, edited)))
    return Tree(place[:16], state[:16], max(edited.values(), default=0))


def _theirs(checkout: Checkout, views: list[View]) -> Collection[str]:
    files = {path for path in worktree.files(checkout) if not path.startswith(f"{FOLDER}/")}
    return files - {INDEX, *(view.path for view in views)}


def _edited_at(file: str) -> int:
    try:
        return os.lstat(file).st_mtime_ns
    except OSError:
        return 0
