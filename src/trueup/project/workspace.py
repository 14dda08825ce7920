"""An open checkout: its memory, kept in step with git before a call and with its files after."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..checkout import CONFIG, Checkout
from ..config import Config, load
from ..errors import BadInput
from ..files import signature
from ..journal import Journal
from ..kernel.context import Caller
from ..kernel.heads import MAINLINE
from ..memory import Memory
from ..sources import Sources
from ..store import Store
from ..store.sqlite import LOG_FILE, SQLite, is_writable
from ..views.pages import View, views_of
from ..views.writer import ViewWriter

_REFRESHED = "refreshed"
_HELD_NAMED = 5


class Workspace:
    def __init__(self, checkout: Checkout, agent: str, *, person: bool = False) -> None:
        checkout.bring_store_into_git()
        self.checkout, self.agent, self.person = checkout, agent, person
        folder = checkout.store_folder
        # A fresh clone inside a sandbox has nowhere to keep a store, and reads its journal anew.
        homeless = not (folder / LOG_FILE).exists() and not is_writable(folder)
        self.memory = Memory(Store(SQLite(None if homeless else folder)), Sources(checkout))
        self.untracked = checkout.settings().untracked
        self.journal = None if self.untracked else Journal(checkout, self.memory)
        self.writer = ViewWriter(checkout)
        self._lock = threading.RLock()
        self._config: tuple[str, Config, list[View]] | None = None
        if homeless:
            self.caller()
            self.memory.store.database.read_only = True
        elif not checkout.repository and not (folder / ".gitignore").exists():
            # In case the folder becomes a repository.
            (folder / ".gitignore").write_text("*\n")

    @property
    def config(self) -> Config:
        return self._configured()[1]

    @property
    def views(self) -> list[View]:
        return self._configured()[2]

    def caller(self) -> Caller:
        repository = self.checkout.repository
        if self.journal:
            branch, lane = self.journal.catch_up()
        else:
            branch, lane = repository.branch() if repository else "", MAINLINE
        return Caller(self.agent, str(self.checkout.root), branch, lane, self.person)

    @contextmanager
    def call(self, *, refresh: bool = True) -> Iterator[tuple[Caller, list[str]]]:
        """The caller, and a list that afterwards holds what there is to say about the files."""
        with self._lock:
            caller, notes = self.caller(), list[str]()
            try:
                yield caller, notes
            finally:
                if not self.memory.store.database.read_only:
                    notes += self._settle(caller, refresh)

    def close(self) -> None:
        self.memory.store.database.close()

    def _settle(self, caller: Caller, refresh: bool) -> list[str]:
        """What is in the store stays there, so a failure here is a note and not an error."""
        notes = self._report_held()
        written, self.memory.appended = self.memory.appended, []
        try:
            with self.memory.reading() as ledger:
                if self.journal and written:
                    self.journal.folder.write(ledger, written, caller.lane)
                key, stamp = caller.checkout, self._stamp(ledger.tip.chain, caller.lane)
                if refresh and (written or ledger.store.notes.get(_REFRESHED, key) != stamp):
                    reader, views = self.writer.warm_reader(ledger, caller.lane), self.views
                    if not written or caller.lane != MAINLINE or self.untracked:
                        ignored = self.writer.ignored(reader, views)
                        views = [view for view in views if view.path in ignored]
                    updates = self.writer.redraw(reader, views)
                    notes += (update.notice for update in updates if update.notice and written)
                    ledger.store.notes.put(_REFRESHED, {key: stamp})
        except (OSError, BadInput) as error:
            if written:
                notes.append(f"Stored, but the files are behind until trueup sync: {error}")
        if self.memory.erased:
            from .erasure import scrub  # Seldom needed.

            scrub(self)
        return notes

    def _stamp(self, chain: str, lane: str) -> str:
        """Views change with the clock too, so a stamp lasts a minute at most."""
        files = (signature(f"{self.checkout.root}/{path}") for path in (CONFIG, ".gitignore"))
        return " ".join((chain, lane, *files, str(time.time() // 60)))

    def _report_held(self) -> list[str]:
        if not (self.journal and self.journal.held):
            return []
        held, self.journal.held = self.journal.held, []
        more = [f"{len(held) - _HELD_NAMED:,} more journal lines are held: trueup sync lists them."]
        return [*map(str, held[:_HELD_NAMED]), *(more if held[_HELD_NAMED:] else ())]

    def _configured(self) -> tuple[str, Config, list[View]]:
        mark = signature(f"{self.checkout.root}/{CONFIG}")
        if self._config is None or self._config[0] != mark:
            loaded = load(self.checkout.root)
            self._config = mark, loaded, views_of(loaded)
        return self._config
