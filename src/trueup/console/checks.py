"""The page of status lights. Its scans read the whole log, so it shows the last result at once."""

import threading
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from starlette.responses import Response

from ..checks.controls import QUESTIONS
from ..checks.map import ControlMap
from ..checks.schedules import TITLES
from ..project.browsing import Browsing
from .visit import Visit

# Opening the page starts a new run once the last is this many times as old as it was long.
_REST = 10


class _Run(NamedTuple):
    map: ControlMap
    at: datetime
    took: timedelta
    erasures: int


class Checks:
    def __init__(self) -> None:
        self._last: _Run | None = None
        self._turn = threading.Lock()

    def page(self, visit: Visit) -> Response:
        if not visit.has_files:
            command = "trueup controls"
            return visit.page("no_files", section="checks", title="Checks", command=command)
        last = self._last
        # A finding may quote text that has been erased since.
        if last and last.erasures != Browsing(visit.project.workspace).erasures():
            last = None
        due = not last or datetime.now(UTC) - last.at > _REST * last.took
        return visit.page("checks", last=last, due=due, questions=QUESTIONS, schedules=TITLES)

    def run(self, visit: Visit) -> Response:
        """Whoever asks while a run is under way gets that run's result."""
        if visit.has_files:
            known = self._last
            with self._turn:
                if self._last is known:
                    self._last = _scan(visit)
        return visit.done(None, "checks")


def _scan(visit: Visit) -> _Run:
    began = datetime.now(UTC)
    with visit.apart() as project:
        erasures = Browsing(project.workspace).erasures()
        found = project.checking.control_map()
    ended = datetime.now(UTC)
    return _Run(found, ended, ended - began, erasures)
