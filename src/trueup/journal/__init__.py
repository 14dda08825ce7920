"""The journal: how events travel with the code, and come back in from git."""

from typing import NamedTuple

from ..checkout import JOURNAL, Checkout
from ..memory import Memory
from ..memory.intake import Held, Watch
from ..memory.ledger import Ledger
from . import missing, redaction
from .committed import Committed
from .folder import Folder
from .incoming import Incoming


class Mended(NamedTuple):
    taken: int
    written: int


class Journal:
    def __init__(self, checkout: Checkout, memory: Memory) -> None:
        self._memory = memory
        self._committed = Committed(checkout, memory.store)
        self.folder = Folder(checkout, memory.store)
        self.watch: Watch = iter
        # Lines that were held back, and have not been reported yet.
        self.held: list[Held] = []
        self._incoming = Incoming(checkout, memory, self.folder, self._committed)

    def catch_up(self) -> tuple[str, str]:
        """Take in what the default branch has gained. Returns the branch here, and its lane."""
        look = self._incoming.catch_up(self.watch, self.held)
        return look.branch, look.lane

    def report_removed(self) -> list[str]:
        """Said once: whoever reverts a commit expects what it recorded to go too."""
        names, self._incoming.removed = self._incoming.removed, []
        if not names:
            return []
        more = f" and {len(names) - 1:,} more" if names[1:] else ""
        return [
            f"The default branch has lost {JOURNAL}/{names[0]}{more}, as after a revert or a"
            " force-push. What was recorded there stays in memory, and trueup sync writes it"
            " again. Retire what no longer holds."
        ]

    def look_again(self) -> None:
        """After the default branch was set anew, or the store replaced."""
        self._incoming.look_again()

    def mend(self) -> Mended:
        """Take in this checkout's files, and write again whatever has gone missing from them."""
        branch, lane = self.catch_up()
        taken, changes = self._incoming.take_everything(self.watch, self.held)
        with self._memory.reading() as ledger:
            self._committed.doubt(self.folder.ids_in(changes.deleted))
            rows = self._committed.lacks(ledger, self.folder, disregarding=changes.deleted)
            return Mended(taken, missing.write(ledger, self.folder, rows, branch, lane))

    def write_missing(self) -> int:
        """Only that, for a caller who must not take in another branch's files."""
        branch, lane = self.catch_up()
        with self._memory.reading() as ledger:
            rows = self._committed.lacks(ledger, self.folder)
            return missing.write(ledger, self.folder, rows, branch, lane)

    def strip_erased(self, ledger: Ledger, *, unread_too: bool = False) -> None:
        """Take erased text out of this checkout's files."""
        redaction.strip_erased(ledger, self.folder, unread_too=unread_too)

    def withdraw(self, ledger: Ledger, *, dropped: frozenset[str] = frozenset()) -> int:
        """Remove uncommitted lines that must not travel. Returns how many git tracks already."""
        return redaction.withdraw(ledger, self.folder, self._committed, dropped)
