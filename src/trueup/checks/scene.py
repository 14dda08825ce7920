"""All that a scan of the log may look at, each part read once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from ..checkout import FOLDER, Checkout
from ..config import Config
from ..kernel.heads import Head, State
from ..kernel.shelves import Shelf
from ..memory import review
from ..memory.reader import ALL, Reader
from ..views.rows import ROW
from ..views.writer import Update
from .mentions import Prose
from .workspace import Workspace

LOOKS_BACK = timedelta(days=7)


@dataclass
class Scene:
    checkout: Checkout
    config: Config
    reader: Reader
    files: Workspace
    # What each view holds and should hold, and those whose lag is a finding here.
    views: Sequence[Update]
    behind: Sequence[str]
    journaled: bool
    # How far back a missed run is looked for.
    since: datetime

    @cached_property
    def facts(self) -> list[State]:
        return self.reader.shelf(Shelf("facts"), ALL).states

    @cached_property
    def prose(self) -> Prose:
        return Prose(self.files)

    @cached_property
    def waiting(self) -> dict[str, list[review.Item]]:
        """The review queue, by kind."""
        repository, kinds = self.checkout.repository, defaultdict(list)
        for item in review.queue(self.reader, repository.branches() if repository else ()):
            kinds[str(item.kind)].append(item)
        return kinds

    def place(self, head: Head) -> tuple[str, int]:
        """Where to point for an entry: its row in a view, or else our own folder."""
        return self._rows.get(head.ref, (FOLDER, 1))

    @cached_property
    def _rows(self) -> dict[str, tuple[str, int]]:
        documents = filter(None, (self.files.document(view.path) for view in self.views))
        return {
            row[1]: (document.path, number)
            for document in documents
            for number, line in enumerate(document.lines, 1)
            if (row := ROW.match(line))
        }
