"""An open checkout: its memory, kept in step with git before a call and with its files after."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from ..checkout import CONFIG, Checkout
from ..config import Config, load
from ..errors import BadInput, StoreUnavailable
from ..files import signature
from ..journal import Journal, default_branch
from ..kernel.context import Caller
from ..kernel.heads import MAINLINE
from ..kernel.policy import Policy
from ..memory import Memory
from ..memory.ledger import Ledger
from ..memory.reader import Reader
from ..sources import Sources
from ..store import Store
from ..store.choose import team_database
from ..store.sqlite import LOCK_WAIT_SECONDS, LOG_FILE, SQLite, is_writable
from ..views.pages import View, views_of
from ..views.writer import ViewWriter
from .link import require_own_store

HELD_AT = "TRUEUP_AT"
_REFRESHED, _WITHDRAWN = "refreshed", "withdrawn"
_HELD_NAMED = 5


class Workspace:
    # False for the holder of a token, who gets the log and nothing of the server's machine.
    has_files = True

    def __init__(
        self,
        checkout: Checkout,
        agent: str,
        *,
        person: bool = False,
        lock_wait: float = LOCK_WAIT_SECONDS,
    ) -> None:
        checkout.bring_store_into_git()
        self.checkout, self.agent, self.person = checkout, agent, person
        folder = checkout.store_folder
        # A fresh clone inside a sandbox has nowhere to keep a store, and reads its journal anew.
        homeless = not (folder / LOG_FILE).exists() and not is_writable(folder)
        team = team_database(checkout.repository, checkout.prefix, lock_wait)
        if not team:
            require_own_store(checkout)
        self._in_team = team is not None
        database = team or SQLite(None if homeless else folder, lock_wait)
        self.memory = Memory(Store(database), Sources(checkout))
        self.memory.held_at = os.environ.get(HELD_AT) or None
        self.untracked = checkout.settings().untracked
        self.journal = None if team or self.untracked else Journal(checkout, self.memory)
        self.writer = ViewWriter(checkout)
        self._lock = threading.RLock()
        # The stamp that the files were last brought up to, which saves a read from asking.
        self._settled = ""
        self._config: tuple[str, Config, list[View]] | None = None
        if homeless:
            self.caller()
            self.memory.store.database.read_only = not team
        elif not checkout.repository and not (folder / ".gitignore").exists():
            # In case the folder becomes a repository.
            (folder / ".gitignore").write_text("*\n")

    @property
    def config(self) -> Config:
        return self._configured()[1]

    @property
    def views(self) -> list[View]:
        with self.memory.reading() as ledger:
            return self.views_under(ledger.policy)

    def views_under(self, policy: Policy) -> list[View]:
        _, config, views = self._configured()
        if not policy.promoted:
            return views
        from ..views.promoted import with_promoted  # Most projects have none.

        return with_promoted(tuple(views), config.views, policy)

    def enforce_kill_rules(self, reader: Reader, views: list[View]) -> list[str]:
        """Roll back the promoted ones among these views whose kill rule has fired."""
        if not reader.ledger.policy.promoted:
            return []
        from ..adopt.shadow.kill_rules import enforce

        return enforce(self.checkout, reader, views)

    def caller(self) -> Caller:
        repository = self.checkout.repository
        if self.journal:
            branch, lane = self.journal.catch_up()
        else:
            branch, lane = repository.branch() if repository else "", MAINLINE
        return Caller(self.agent, str(self.checkout.root), branch, lane, self.person)

    def is_on_default_branch(self, caller: Caller) -> bool:
        """Where tracked files follow the log. A team's database has no lanes to tell it by."""
        if self._in_team:
            return caller.branch == self._default_branch
        return caller.lane == MAINLINE

    @contextmanager
    def call(self, *, refresh: bool = True) -> Iterator[tuple[Caller, list[str]]]:
        """The caller, and a list that afterwards holds what there is to say about the files."""
        with self._lock:
            caller, notes = self.caller(), list[str]()
            try:
                yield caller, notes
            finally:
                if not self.memory.read_only:
                    notes += self._settle(caller, refresh)

    def close(self) -> None:
        self.memory.store.database.close()

    def _settle(self, caller: Caller, refresh: bool) -> list[str]:
        """What is in the store stays there, so a failure here is a note and not an error."""
        notes = self._report_intake()
        written, self.memory.appended = self.memory.appended, []
        latest = self.memory.latest
        changed = written or self.memory.erased
        if latest and not changed and self._stamp(latest.tip.chain, caller.lane) == self._settled:
            return notes
        try:
            with self.memory.reading() as ledger:
                ledger.store.notes.use_checkout(caller.checkout, ledger.now.date())
                if self.journal and written:
                    self.journal.folder.write(ledger, written, caller.lane)
                if self.journal and ledger.policy.private:
                    self._withdraw_private(self.journal, ledger)
                key, stamp = caller.checkout, self._stamp(ledger.tip.chain, caller.lane)
                if refresh and (written or ledger.store.notes.get(_REFRESHED, key) != stamp):
                    if ledger.store.wait_for_files(key):
                        ledger.look_again()
                    reader = self.writer.warm_reader(ledger, caller.lane)
                    views = self.views_under(ledger.policy)
                    if not written or not self.is_on_default_branch(caller) or self.untracked:
                        ignored = self.writer.ignored(reader, views)
                        views = [view for view in views if view.path in ignored]
                    updates = self.writer.redraw(reader, views)
                    notes += (update.notice for update in updates if update.notice and written)
                    notes += self.enforce_kill_rules(reader, views) if written else ()
                    ledger.store.notes.put(_REFRESHED, {key: stamp})
            self._settled = stamp if refresh else ""
        except (OSError, BadInput, StoreUnavailable) as error:
            if written:
                notes.append(f"Stored, but the files are behind until trueup sync: {error}")
        if self.memory.erased:
            from .erasure import scrub  # Seldom needed.

            scrub(self)
        return notes

    def _withdraw_private(self, journal: Journal, ledger: Ledger) -> None:
        """A domain may have been made private from another checkout."""
        key, private = str(self.checkout.root), " ".join(sorted(ledger.policy.private))
        if ledger.store.notes.get(_WITHDRAWN, key) != private:
            journal.withdraw(ledger)
            ledger.store.notes.put(_WITHDRAWN, {key: private})

    @cached_property
    def _default_branch(self) -> str:
        repository = self.checkout.repository
        return default_branch.recorded(self.checkout, repository)[0] if repository else ""

    def _stamp(self, chain: str, lane: str) -> str:
        """Views change with the clock too, so a stamp lasts a minute at most."""
        files = (signature(f"{self.checkout.root}/{path}") for path in (CONFIG, ".gitignore"))
        return " ".join((chain, lane, *files, str(time.time() // 60)))

    def _report_intake(self) -> list[str]:
        if not self.journal:
            return []
        held, self.journal.held = self.journal.held, []
        more = [f"{len(held) - _HELD_NAMED:,} more journal lines are held: trueup sync lists them."]
        named = [*map(str, held[:_HELD_NAMED]), *(more if held[_HELD_NAMED:] else ())]
        return named + self.journal.report_removed()

    def _configured(self) -> tuple[str, Config, list[View]]:
        mark = signature(f"{self.checkout.root}/{CONFIG}")
        if self._config is None or self._config[0] != mark:
            loaded = load(self.checkout.root)
            self._config = mark, loaded, views_of(loaded)
        return self._config
