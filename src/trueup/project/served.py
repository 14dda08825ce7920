"""A project as a server opens it: for whoever holds a token, and perhaps with no files at all."""

import logging
from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

from msgspec.structs import replace

from ..checkout import Checkout
from ..config import Config
from ..kernel.context import Caller
from ..kernel.policy import Policy
from ..kernel.reply import Reply
from ..kernel.tokens import hash_of, token_address
from ..memory.closeout import closeout
from ..views.pages import View
from . import Project
from .closeout import account_for, receipt
from .workspace import Workspace

_LOCK_WAIT_SECONDS = 10


class Holder(NamedTuple):
    """Whom a token stood for when it was presented. Each transaction checks it again."""

    name: str
    person: bool = False
    # The token's hash. Empty for the person who started the server.
    token: str = ""
    scopes: frozenset[str] = frozenset()


class Served(Workspace):
    def __init__(self, checkout: Checkout, *, has_files: bool) -> None:
        """Without files, the checkout is an empty folder that stands in for one."""
        super().__init__(checkout, "server", lock_wait=_LOCK_WAIT_SECONDS)
        self._has_files = has_files
        self._holder: Holder | None = None
        self._opened = self
        if not has_files:
            self.memory.sources = None

    def policy(self) -> Policy:
        with self._lock, self.memory.reading() as ledger:
            return ledger.policy

    def holder_of(self, secret: str) -> Holder:
        hashed = hash_of(secret)
        with self._lock, self.memory.reading() as ledger:
            token = ledger.policy.token(hashed, ledger.now)
        return Holder(token.name, token.person, hashed, token.scopes)

    def held_by(self, holder: Holder) -> "Served":
        """The same open store, lock and files, acting for the holder."""
        held = copy(self)
        held._holder, held.agent, held.person = holder, holder.name, holder.person
        return held

    def caller(self) -> Caller:
        caller = super().caller()
        if not (self._holder and self._holder.token):
            return caller
        hashed = self._holder.token
        return replace(caller, checkout=token_address(hashed), token=hashed)

    def views_under(self, policy: Policy) -> list[View]:
        return super().views_under(policy) if self._has_files else []

    def close(self) -> None:
        """The store stays open for the next holder."""
        if self._holder is None:
            super().close()

    def _configured(self) -> tuple[str, Config, list[View]]:
        """Read once for every holder."""
        return self._opened._configured() if self._holder else super()._configured()

    def _settle(self, caller: Caller, refresh: bool) -> list[str]:
        if not (self._has_files or self.memory.erased):
            self.memory.appended.clear()
            return []
        # The files are the server's, whoever called, and so is anything there is to say of them.
        own = replace(caller, checkout=str(self.checkout.root))
        notes = super()._settle(own, refresh and self._has_files)
        if notes and not self.person:
            logging.getLogger(__name__).warning("The server's files need a look: run trueup sync.")
        return notes if self.person else []


class ServedProject(Project):
    """For an agent, whose files are on another machine."""

    def closeout(self, account: Mapping[str, object], *, context: str) -> Reply:
        return self.close_out(account, {}, context)

    def close_out(self, given: object, missing: Mapping[str, str], context: str) -> Reply:
        """Only the agent's own machine can tell which of the files that it cites are `missing`."""
        account = account_for(self.workspace, given)
        with self.workspace.call() as (caller, notes):
            closed = closeout(self.workspace.memory, caller, account, missing, context)
        return receipt(closed, "", notes)
