"""The one project that a server serves, as each token's holder may use it."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from hmac import compare_digest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypeVar

import anyio
import anyio.to_thread

from ..checkout import Checkout
from ..errors import BadInput
from ..kernel.tokens import BadToken, hash_of
from ..project import Project
from ..project.served import Holder, Served, ServedProject
from ..store.choose import URL

T = TypeVar("T")

# SQLite takes one transaction at a time. More threads than this only queue for PostgreSQL's lock.
_POSTGRES_THREADS = 4


class Projects:
    """Each call borrows an open workspace, on a thread, so that no request waits in the loop."""

    def __init__(self, folder: Path) -> None:
        self._stack = ExitStack()
        self._starter: tuple[str, Holder] | None = None
        on_postgres = bool(os.environ.get(URL, "").strip())
        checkout = Checkout.around(folder) if on_postgres else Checkout.find(folder)
        self.has_checkout = checkout is not None
        root = checkout.root if checkout else Path(self._stack.enter_context(TemporaryDirectory()))

        def opened() -> Served:
            workspace = Served(Checkout(root), has_files=self.has_checkout)
            self._stack.callback(workspace.close)
            return workspace

        self._idle = [opened() for _ in range(_POSTGRES_THREADS if on_postgres else 1)]
        self._threads = anyio.CapacityLimiter(len(self._idle))
        self._console = opened()

    def check(self) -> None:
        """Raises if the store cannot be read."""
        self._console.policy()

    def admit_starter(self, secret: str, name: str) -> None:
        """Let the person who started this server into its console, for as long as it runs."""
        if hash_of(secret) in self._console.policy().tokens:
            raise BadInput("That is a granted token. Put a new random text in the file.")
        self._starter = hash_of(secret), Holder(name, person=True)

    def for_person(self, secret: str) -> Project | None:
        if self._starter and compare_digest(hash_of(secret), self._starter[0]):
            return Project(self._console.held_by(self._starter[1]))
        try:
            holder = self._console.holder_of(secret)
        except BadToken:
            return None
        return Project(self._console.held_by(holder)) if holder.person else None

    async def holder_of(self, secret: str) -> Holder:
        return await self._borrowing(lambda workspace: workspace.holder_of(secret))

    async def run(self, holder: Holder, job: Callable[[ServedProject], T]) -> T:
        return await self._borrowing(lambda some: job(ServedProject(some.held_by(holder))))

    async def _borrowing(self, job: Callable[[Served], T]) -> T:
        def run() -> T:
            workspace = self._idle.pop()
            try:
                return job(workspace)
            finally:
                self._idle.append(workspace)

        return await anyio.to_thread.run_sync(run, limiter=self._threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
