"""A checkout whose memory is on a server. It has the agents' verbs, and no store or journal."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, NoReturn

import msgspec

from ..checkout import Checkout
from ..kernel.context import Caller
from ..kernel.reply import Reply
from ..kernel.writes import Write
from ..memory.recall import Flag
from ..views.pages import View
from . import Project, _point, _several, wire
from .connection import call
from .link import Link, NeedsStore
from .workspace import Workspace

if TYPE_CHECKING:
    from ..memory.history import Record
    from .lineage import Lineage


class Away(Workspace):
    """The files alone. Whatever reaches for the store is told where that is."""

    def __init__(self, checkout: Checkout, link: Link) -> None:
        self.checkout, self.link = checkout, link
        self.agent, self.person, self.journal = "", False, None
        self._config, self._in_team = None, True

    def _elsewhere(self) -> NoReturn:
        raise NeedsStore(self.link.url)

    memory = writer = _lock = property(_elsewhere)  # type: ignore[assignment]

    @property
    def views(self) -> list[View]:
        return self._configured()[2]

    def caller(self) -> Caller:
        repository = self.checkout.repository
        return Caller(
            self.agent, str(self.checkout.root), repository.branch() if repository else ""
        )

    def close(self) -> None:
        """Each call has a connection of its own."""


class RemoteProject(Project):
    def __init__(self, checkout: Checkout, link: Link) -> None:
        self.workspace, self._link = Away(checkout, link), link

    _memory = property(lambda self: self.workspace.memory)  # type: ignore[assignment]

    @property
    def lineage(self) -> "Lineage":
        from .remote_lineage import RemoteLineage

        return RemoteLineage(self.workspace, self._link)

    def brief(
        self, task: str = "", *, context: str | None = None, at: int | date | str | None = None
    ) -> Reply:
        return call(self._link, wire.Brief(task, _point(at), context), Reply)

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
        ask = wire.Recall(query, within, flag, limit, _point(at), room, context)
        return call(self._link, ask, Reply)

    def remember_all(self, writes: Sequence[Write], *, context: str | None = None) -> Reply:
        return call(self._link, wire.Remember([*self._aimed(writes)], context), Reply)

    def delegate(self, task: str, scopes: str | Iterable[str] = (), *, context: str) -> Reply:
        return call(self._link, wire.Delegate(task, _several(scopes), context), Reply)

    def contradiction(
        self,
        address: str,
        other: str,
        why: str,
        *,
        resolve: bool = False,
        context: str | None = None,
    ) -> Reply:
        return call(self._link, wire.Contradiction(address, other, why, resolve, context), Reply)

    def closeout(self, account: Mapping[str, object], *, context: str) -> Reply:
        from .closeout import Receipt, account_for, cited_in_vain, tidy_up

        workspace, notes = self.workspace, list[str]()
        parsed = account_for(workspace, account)
        missing = cited_in_vain(workspace.checkout, parsed)
        ask = wire.Closeout(msgspec.to_builtins(parsed), missing, context)
        receipt = call(self._link, ask, Receipt)
        loose = tidy_up(workspace, workspace.caller(), notes)
        if last := " ".join(filter(None, (loose, *notes))):
            receipt.notes.append(last)
        return receipt

    def log(
        self, address: str | None = None, *, within: str | None = None, limit: int = 20
    ) -> "list[Record]":
        from .lineage import Only

        return self.lineage.log(Only(address=address, within=within), limit=limit)
