"""The pages of a checkout whose memory is on a server, which plans each one from its bytes."""

from typing import cast

from ..checkout import CONFIG
from ..files import read_text
from ..memory.reader import Reader
from ..views.pages import View
from ..views.writer import Update, ViewWriter
from . import index, wire
from .remote import Away
from .sync import Finding, Report

# The server has the log.
_NO_READER = cast(Reader, None)


class _Writer(ViewWriter):
    def __init__(self, workspace: Away) -> None:
        super().__init__(workspace.checkout)
        file = workspace.checkout.root / CONFIG
        self._server, self._settings = workspace.server, read_text(file) if file.exists() else ""

    def plan_from(self, reader: Reader, view: View, before: bytes) -> Update:
        planned = self._server.call(wire.Page(self._settings, view.path, before), Update)
        return planned._replace(path=view.path, before=before)


def redraw(workspace: Away, *, tracked_too: bool) -> list[Update]:
    views, checkout = workspace.views, workspace.checkout
    if views and checkout.repository and not tracked_too:
        asked = "-C", str(checkout.root), "check-ignore", "--", *(view.path for view in views)
        ignored = checkout.repository.text(*asked, allow=[1, 128]).splitlines()
        views = [view for view in views if view.path in ignored]
    writer = _Writer(workspace)
    return [writer.refresh(_NO_READER, view) for view in views]


def sync(workspace: Away) -> Report:
    updates = redraw(workspace, tracked_too=True)
    mapped = index.keep_up(workspace.checkout, workspace.config, write=True)
    return Report(
        views=[update.path for update in updates if update.after],
        findings=[Finding("view", u.path, None, u.problem) for u in updates if u.problem],
        stale=[],
        notes=[*(u.notice for u in updates if u.moved and not u.problem), *mapped],
    )
