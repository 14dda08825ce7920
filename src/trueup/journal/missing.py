"""Writing again what a checkout's journal has lost."""

from collections.abc import Iterable

from ..kernel.heads import MAINLINE
from ..memory.ledger import Ledger
from ..store.log import Logged
from .folder import Folder, belonging


def write(ledger: Ledger, folder: Folder, rows: Iterable[Logged], branch: str, lane: str) -> int:
    """A branch answers for its own events, and the default branch for all of the mainline."""
    rows = list(rows)
    lacking = set(folder.lacking([row.event.id for row in rows]))
    arrivals = [(row.event, row.lane) for row in rows if row.event.id in lacking]
    ours = [
        (event, lane)
        for event, now in belonging(ledger, arrivals, lane)
        if now == lane or (now == MAINLINE and event.branch == branch)
    ]
    return folder.write(ledger, ours, lane)
