"""When each row of a file was written."""

from datetime import UTC, datetime, time
from functools import cached_property
from pathlib import Path

from ..checkout import Checkout
from .items import Found


class Ages:
    """Git is asked only if a row has no date of its own."""

    def __init__(self, checkout: Checkout, name: str, file: Path) -> None:
        self._checkout, self._name = checkout, name
        self._saved = datetime.fromtimestamp(int(file.stat().st_mtime), UTC)

    def written(self, row: Found) -> datetime:
        """Its own date, else its last change in git, else when the file was saved."""
        if row.dated:
            return datetime.combine(row.dated, time(), UTC)
        lines = range(row.line, row.end_line + 1)
        return max(self._committed.get(number, self._saved) for number in lines)

    def is_older(self, row: Found, moment: datetime) -> bool:
        """Only if that is certain."""
        latest = datetime.combine(row.dated, time.max, UTC) if row.dated else self.written(row)
        return min(latest, self._saved) < moment

    @cached_property
    def _committed(self) -> dict[int, datetime]:
        if not (repository := self._checkout.repository):
            return {}
        path = self._checkout.prefix + self._name
        times, spans, commit = {}, [], ""
        for record in repository.text("blame", "--incremental", "--", path, allow=[128]).split(
            "\n"
        ):
            key, *values = record.split(" ")
            if len(key) >= 40 and len(values) == 3:
                commit = key
                # An id of zeros stands for what is not committed yet.
                spans += [(commit, int(values[1]), int(values[2]))] if key.strip("0") else []
            elif key == "author-time":
                times[commit] = datetime.fromtimestamp(int(values[0]), UTC)
        return {start + i: times[commit] for commit, start, count in spans for i in range(count)}
