"""One request from a person who has been let in."""

from dataclasses import dataclass
from typing import Any

from starlette.responses import HTMLResponse, RedirectResponse, Response

from ..errors import BadInput
from ..project import Project
from ..project.inbox import Inbox
from ..project.workspace import Workspace
from .gate import Form, own_page
from .rendering import render, url, with_fields

MAX_ROWS = 1_000


@dataclass(frozen=True)
class Visit:
    project: Project
    # From the query of a page, or the form of an action.
    fields: Form
    # The page's own path and query.
    here: str
    csrf: str

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    @property
    def back(self) -> str:
        """The page that the form was on."""
        return own_page(self["back"])

    @property
    def has_files(self) -> bool:
        """The holder of a granted token gets the log, and nothing of the server's machine."""
        return self.project.workspace.has_files

    def apart(self) -> Project:
        """The checkout opened anew, for a long job that other pages must not wait for."""
        shared = self.project.workspace
        return Project(Workspace(shared.checkout, shared.agent, person=shared.person))

    def limit(self, default: int) -> int:
        given = self["limit"] or str(default)
        if not (given.isdecimal() and len(given) < 10 and 0 < int(given) <= MAX_ROWS):
            raise BadInput(f"A page lists 1 to {MAX_ROWS:,} rows. Search to narrow them down.")
        return int(given)

    def more(self, limit: int) -> str | None:
        """This page with more rows, while it can have more."""
        return with_fields(self.here, limit=min(4 * limit, MAX_ROWS)) if limit < MAX_ROWS else None

    def page(self, template: str, **values: Any) -> Response:
        waiting = Inbox(self.project.workspace).count()
        return HTMLResponse(render(template, visit=self, waiting=waiting, **values))

    def done(self, what: str | None, page: str | None = None) -> Response:
        """Back to a page, which says what was done. A reload then repeats nothing."""
        return RedirectResponse(with_fields(url(page) if page else self.back, done=what), 303)
