"""A project as the holder of a token gets it: the log, and nothing of the server's machine."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import NamedTuple

from .. import config
from ..checkout import Checkout
from ..errors import BadInput
from ..git import Repository
from ..kernel.address import parse_ref
from ..kernel.constitution import SHARED
from ..kernel.context import Caller
from ..kernel.heads import MAINLINE
from ..kernel.people import Arrival
from ..kernel.policy import Policy
from ..kernel.refusal import Refusal
from ..kernel.reply import Reply
from ..kernel.tokens import Token, hash_of, token_address
from ..memory import Memory
from ..memory.closeout import closeout
from ..memory.reader import Reader
from ..store import Store
from ..store.database import Database
from ..views.block import Document, Unclosed
from ..views.pages import View, views_of
from ..views.promoted import with_promoted
from ..views.rows import ROW
from ..views.writer import Update, ViewWriter, reader_for_views
from . import Project
from .closeout import account_for, receipt
from .workspace import Workspace


class Holder(NamedTuple):
    """Whom a token stood for when it was presented. Each transaction checks it again."""

    token: Token
    # Empty for the person who started the server.
    hashed: str


class Served(Workspace):
    """Its root is no folder, so no path that a caller names can lead to a file."""

    has_files = False

    def __init__(
        self,
        database: Database,
        on_written: Callable[[list[Arrival]], None],
        branches_of: Repository | None = None,
    ) -> None:
        self.checkout = Checkout(Path(os.devnull))
        self.checkout.repository = branches_of
        self.memory, self.writer = Memory(Store(database)), ViewWriter(self.checkout)
        self.agent, self.person, self.journal, self.untracked = "", False, None, False
        self._lock, self._on_written, self._hashed = threading.RLock(), on_written, ""

    def holder_of(self, secret: str) -> Holder:
        hashed = hash_of(secret)
        with self._lock, self.memory.reading() as ledger:
            return Holder(ledger.policy.token(hashed, ledger.now), hashed)

    def held_by(self, holder: Holder) -> "ServedProject":
        """The same open store, acting for the holder."""
        held = copy(self)
        held.agent, held.person = holder.token.name, holder.token.person
        held._hashed = holder.hashed
        return ServedProject(held)

    def policy(self) -> Policy:
        with self._lock, self.memory.reading() as ledger:
            return ledger.policy

    def caller(self) -> Caller:
        bound_to = token_address(self._hashed)
        return Caller(self.agent, bound_to, person=self.person, token=self._hashed)

    @contextmanager
    def call(self, *, refresh: bool = True) -> Iterator[tuple[Caller, list[str]]]:
        with self._lock:
            try:
                yield self.caller(), []
            finally:
                written, self.memory.appended = self.memory.appended, []
                if written:
                    self._on_written(written)

    def views_under(self, policy: Policy) -> list[View]:
        return []

    def close(self) -> None:
        """The store stays open for the next holder."""

    def _configured(self) -> tuple[str, config.Config, list[View]]:
        return "", config.Config(), []


class ServedProject(Project):
    """Whatever depends on files is judged by what the caller's own machine says of them."""

    def closeout(
        self, account: Mapping[str, object], *, context: str, missing: Mapping[str, str] = {}
    ) -> Reply:
        parsed = account_for(self.workspace, account)
        with self.workspace.call() as (caller, notes):
            return receipt(closeout(self._memory, caller, parsed, missing, context), "", notes)

    def page(self, settings: str, path: str, before: bytes) -> Update:
        """What a checkout with that config is to do to its page."""
        loaded = config.parse(settings)
        with self.workspace.call() as (caller, _), self._memory.looking(caller) as own:
            if lacking := [f"read:{n}" for n in SHARED if not own.access.holds(f"read:{n}")]:
                raise Refusal(
                    "out-of-scope",
                    f"The pages need {', '.join(lacking)}, which this token lacks. Use brief.",
                )
            views = with_promoted(tuple(views_of(loaded)), loaded.views, own.ledger.policy)
            if not (view := next((view for view in views if view.path == path), None)):
                raise BadInput("The config has no such page. Run trueup sync again.")
            reader = reader_for_views(own.ledger, MAINLINE)
            cleared = _without_unreachable(reader, before)
            update = self.workspace.writer.plan_from(reader, view, cleared)
        after = update.after or cleared
        return update._replace(before=b"", after=after if after != before else b"")


def _without_unreachable(reader: Reader, content: bytes) -> bytes:
    """To be told whether such a row is the log's or typed would confirm a guess at its text."""

    def is_in_reach(line: str) -> bool:
        with suppress(BadInput):
            if row := ROW.fullmatch(line.strip()):
                return reader.access.allows("read", parse_ref(row[1]).address)
        hashes, _, title = line.strip().replace("\\", "").partition(" ")
        return hashes != "##" or title.partition(" (")[0] not in reader.access.private

    with suppress(Unclosed):
        if (page := Document.parse(content)) and not all(map(is_in_reach, page.block)):
            return page._replace(block=list(filter(is_in_reach, page.block))).content()
    return content
