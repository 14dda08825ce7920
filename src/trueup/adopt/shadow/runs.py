"""The counts of past shadow runs, from which a trend shows. They hold no text."""

from datetime import datetime

import msgspec

from ...memory.ledger import Ledger
from ...store import Store
from .comparison import LAG, Difference, Why

KEPT = 100
_RUNS = "shadow-runs"


class Run(msgspec.Struct, frozen=True):
    path: str
    at: datetime
    rows: int
    matched: int
    coverage: float
    # Every difference, then those in which the log is ahead, then those with no explanation.
    drift: int
    lag: int
    unexplained: int


def record(ledger: Ledger, path: str, rows: int, found: list[Difference]) -> list[Run]:
    """Returns the file's runs, this one last."""
    reasons = [difference.explanation for difference in found]
    matched = rows - reasons.count(Why.NEVER_ENTERED)
    coverage, lag = matched / rows if rows else 1.0, sum(reason in LAG for reason in reasons)
    counts = len(found), lag, reasons.count(Why.UNEXPLAINED)
    run, notes = Run(path, ledger.now, rows, matched, coverage, *counts), ledger.store.notes
    runs = [*_decoded(notes.get(_RUNS, path) or "[]"), run][-KEPT:]
    notes.put(_RUNS, {path: msgspec.json.encode(runs).decode()})
    return runs


def recorded(store: Store) -> dict[str, list[Run]]:
    """By path, the oldest first."""
    return {path: _decoded(runs) for path, runs in sorted(store.notes.all(_RUNS).items())}


def _decoded(text: str) -> list[Run]:
    return msgspec.json.decode(text, type=list[Run])
