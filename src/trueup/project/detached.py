"""A team's database opened from outside any checkout, as on the machine that serves it."""

import os
from pathlib import Path

from ..checkout import Checkout
from ..kernel.context import digest
from ..kernel.policy import Policy
from ..store.choose import project_name, require_project, url_given
from ..views.pages import View
from .workspace import Workspace


class Detached(Workspace):
    """It has no pages. Its folder lists its backups, so that an erasure can reach them."""

    has_files = False

    def __init__(self, agent: str, *, person: bool, may_start: bool) -> None:
        project = project_name(None, "")
        if not may_start:
            require_project(project)
        # Without the login and the options, which may change while the database stays.
        database = url_given().rpartition("@")[2].partition("?")[0]
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
        folder = Path(state, "trueup", digest(f"{database} {project}")[:16]).resolve()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        checkout = Checkout(folder)
        # A home folder may itself be a repository.
        checkout.repository, checkout.prefix, checkout.store_folder = None, "", folder
        super().__init__(checkout, agent, person=person)

    def views_under(self, policy: Policy) -> list[View]:
        return []
