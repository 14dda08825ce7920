"""The one project that a server serves, as each caller may use it."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from datetime import date
from hmac import compare_digest
from pathlib import Path
from typing import Self, TypeVar

import anyio
import anyio.to_thread

from ..checkout import Checkout
from ..errors import BadInput, NewerFormat, StoreUnavailable, TrueupError
from ..git import Repository
from ..kernel.people import Arrival
from ..kernel.policy import Policy
from ..kernel.tokens import BadToken, Token, hash_of
from ..project import Project
from ..project.served import Holder, Served, ServedProject
from ..project.wire import REPEAT
from ..project.workspace import Workspace
from ..store.choose import team_database, url_given
from ..store.sqlite import SQLite

T = TypeVar("T")

_log = logging.getLogger(__name__)

_LOCK_WAIT_SECONDS = 10
# SQLite takes one transaction at a time. More threads than this only queue for PostgreSQL's lock.
_POSTGRES_THREADS = 4


class Fault(TrueupError):
    code = "server-fault"


class Projects:
    """Each call borrows an open store, on a thread, so that no request waits in the loop."""

    def __init__(self, folder: Path, starter: str, starters_secret: str) -> None:
        """With a secret, the person who starts the server has its console while it runs."""
        self._on_postgres = bool(url_given())
        checkout = Checkout.around(folder) if self._on_postgres else Checkout.find(folder)
        repository = checkout.repository if checkout else None
        with ExitStack() as stack:

            def opened(branches_of: Repository | None = None) -> Served:
                prefix = checkout.prefix if checkout else ""
                database = team_database(repository, prefix, _LOCK_WAIT_SECONDS) or SQLite(
                    checkout.store_folder if checkout else None, _LOCK_WAIT_SECONDS
                )
                stack.callback(database.close)
                return Served(database, self._keep_files_up, branches_of)

            # The only one with files. No token from trueup grant leads to it.
            self._home = checkout and stack.enter_context(
                Project(Workspace(checkout, starter, person=True, lock_wait=_LOCK_WAIT_SECONDS))
            )
            # The review queue asks which branches still exist.
            self._console = opened(repository)
            self._idle = [opened() for _ in range(_POSTGRES_THREADS if self._on_postgres else 1)]
            self._threads = anyio.CapacityLimiter(len(self._idle))
            self._starter = Holder(Token("", starter, True, frozenset(), date.max), "")
            self._starters_hash = starters_secret and hash_of(starters_secret)
            if self._starters_hash in self.policy().tokens:
                raise BadInput("That is a granted token. Put a new random text in the file.")
            self._stack = stack.pop_all()

    def policy(self) -> Policy:
        return self._console.policy()

    def for_person(self, secret: str) -> Project | None:
        if compare_digest(hash_of(secret), self._starters_hash):
            return self._home or self._console.held_by(self._starter)
        try:
            holder = self._console.holder_of(secret)
        except BadToken:
            return None
        return self._console.held_by(holder) if holder.token.person else None

    async def check(self) -> None:
        """Raises if the store cannot be read."""
        await self._borrowing(Served.policy)

    async def holder_of(self, secret: str) -> Holder:
        return await self._borrowing(lambda served: served.holder_of(secret))

    async def run(self, holder: Holder, job: Callable[[ServedProject], T]) -> T:
        return await self._borrowing(lambda served: job(served.held_by(holder)))

    async def _borrowing(self, job: Callable[[Served], T]) -> T:
        """What is wrong on this machine, and where, is for its log and not for the caller."""

        def run() -> T:
            served = self._idle.pop()
            try:
                return job(served)
            finally:
                self._idle.append(served)

        try:
            return await anyio.to_thread.run_sync(run, limiter=self._threads)
        except (StoreUnavailable, NewerFormat) as error:
            _log.error("store unavailable", extra={"fields": {"cause": str(error)}})
            raise StoreUnavailable(
                f"The server cannot use its store. Try again shortly. {REPEAT}"
            ) from None
        except TrueupError:
            raise
        except Exception:
            _log.exception("fault")
            raise Fault(f"The server failed, and its log says where. {REPEAT}") from None

    def _keep_files_up(self, written: list[Arrival]) -> None:
        """A store in a checkout goes on with that checkout's journal and pages."""
        if self._on_postgres or not self._home:
            return
        try:
            with self._home.workspace.call() as (_, notes):
                self._home.workspace.memory.appended += written
        except (TrueupError, OSError) as error:
            notes = [str(error)]
        if notes:
            _log.warning("the checkout's files need a look: run trueup sync")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
