"""A checkout whose memory is on a server. It has the agents' verbs, and no store or journal."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING, NoReturn

import msgspec

from ..checkout import Checkout
from ..errors import TrueupError
from ..kernel.context import Caller
from ..kernel.reply import Reply
from ..kernel.writes import Write
from ..memory.recall import Flag
from ..views.pages import View
from . import Project, _point, _several, wire
from .connection import Connection
from .link import NeedsStore
from .workspace import Workspace

if TYPE_CHECKING:
    from .lineage import Lineage
    from .sync import Report


class Away(Workspace):
    """The files alone. Whatever reaches for the store is told where that is."""

    def __init__(self, checkout: Checkout, server: Connection) -> None:
        self.checkout, self.server = checkout, server
        self.agent, self.person, self.journal = "", False, None
        self.untracked = checkout.settings().untracked
        self._config, self._in_team = None, True

    def _elsewhere(self) -> NoReturn:
        raise NeedsStore(self.server.url)

    memory = writer = _lock = property(_elsewhere)

    @property
    def views(self) -> list[View]:
        return self._configured()[2]

    def caller(self) -> Caller:
        repository = self.checkout.repository
        branch = repository.branch() if repository else ""
        return Caller(self.agent, str(self.checkout.root), branch)

    def keep_pages_up(self, *, after_writing: bool) -> None:
        """As in any checkout, only a write on the default branch changes a tracked page."""
        from .remote_pages import redraw

        tracked_too = after_writing and self.is_on_default_branch(self.caller())
        with suppress(TrueupError, OSError):  # sync says what is wrong.
            redraw(self, tracked_too=tracked_too and not self.untracked)

    def close(self) -> None:
        self.server.close()


class RemoteProject(Project):
    workspace: Away

    def __init__(self, workspace: Away) -> None:
        self.workspace, self._call = workspace, workspace.server.call

    _memory = property(lambda self: self.workspace.memory)

    @property
    def lineage(self) -> "Lineage":
        from .remote_lineage import RemoteLineage

        return RemoteLineage(self.workspace, self.workspace.server)

    def brief(
        self, task: str = "", *, context: str | None = None, at: int | date | str | None = None
    ) -> Reply:
        return self._call(wire.Brief(task, _point(at), context), Reply)

    def recall(
        self,
        query: str = "",
        *,
        within: str | None = None,
        flag: Flag | None = None,
        limit: int | None = None,
        at: int | date | str | None = None,
        context: str | None = None,
        room: int | None = None,
    ) -> Reply:
        return self._call(wire.Recall(query, within, flag, limit, _point(at), room, context), Reply)

    def remember_all(self, writes: Sequence[Write], *, context: str | None = None) -> Reply:
        return self._call(wire.Remember([*self._aimed(writes)], context), Reply)

    def delegate(self, task: str, scopes: str | Iterable[str] = (), *, context: str) -> Reply:
        return self._call(wire.Delegate(task, _several(scopes), context), Reply)

    def contradiction(
        self,
        address: str,
        other: str,
        why: str,
        *,
        resolve: bool = False,
        context: str | None = None,
    ) -> Reply:
        return self._call(wire.Contradiction(address, other, why, resolve, context), Reply)

    def closeout(self, account: Mapping[str, object], *, context: str) -> Reply:
        from .closeout import Receipt, account_for, cited_in_vain, tidy_up

        workspace, notes = self.workspace, list[str]()
        parsed = account_for(workspace, account)
        missing = cited_in_vain(workspace.checkout, parsed)
        receipt = self._call(wire.Closeout(msgspec.to_builtins(parsed), context, missing), Receipt)
        workspace.keep_pages_up(after_writing=True)
        loose = tidy_up(workspace, workspace.caller(), notes)
        if last := " ".join(filter(None, (loose, *notes))):
            receipt.notes.append(last)
        return receipt

    def sync(self, *, check: bool = False) -> "Report":
        from .remote_pages import sync

        if check:
            raise NeedsStore(self.workspace.server.url)
        return sync(self.workspace)
