"""The counts of past shadow runs, from which a trend shows. They hold no text."""

from datetime import datetime

import msgspec

from ...store import Store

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


def record(store: Store, run: Run) -> list[Run]:
    """Returns the file's runs, this one last."""
    runs = [*_decoded(store.notes.get(_RUNS, run.path) or "[]"), run][-KEPT:]
    store.notes.put(_RUNS, {run.path: msgspec.json.encode(runs).decode()})
    return runs


def recorded(store: Store) -> dict[str, list[Run]]:
    """By path, the oldest first."""
    return {path: _decoded(runs) for path, runs in sorted(store.notes.all(_RUNS).items())}


def _decoded(text: str) -> list[Run]:
    return msgspec.json.decode(text, type=list[Run])
