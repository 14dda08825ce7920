"""What one file of a memory folder says about the others. Readings are mapped by path."""

import posixpath
import re
from datetime import date

from msgspec.structs import replace

from ..items import Found, Reading, Skipped

_INDEX_ROW = re.compile(r"(?:[^\[\n]*: )?\[[^\]\n]+\]\(([^()\s]+\.md)\)(?: ?[—–:-] .*)?")


def close_finished(readings: dict[str, Reading]) -> dict[str, Reading]:
    """Mark a task done where a file of its folder has since finished the same id.

    A plan in one file often outlives its task.
    """
    finished: dict[tuple[str, str], date] = {}
    for path, reading in readings.items():
        for entry in reading.found:
            if entry.finishes:
                task = posixpath.dirname(path), entry.finishes
                finished[task] = max(finished.get(task, date.min), entry.dated or date.min)

    def settled(entries: list[Found], folder: str) -> list[Found]:
        return [
            replace(entry, done=True)
            if entry.namespace == "work"
            and (day := finished.get((folder, entry.key.partition("_")[0])))
            and day >= (entry.dated or date.min)
            else entry
            for entry in entries
        ]

    return {
        path: replace(reading, found=settled(reading.found, posixpath.dirname(path)))
        for path, reading in readings.items()
    }


def skip_index_rows(readings: dict[str, Reading]) -> dict[str, Reading]:
    """An auto-memory folder's MEMORY.md lists its notes. A note that is read needs no pointer."""
    notes = {path for path, reading in readings.items() if reading.is_note}
    return {
        path: _without_pointers(reading, posixpath.dirname(path), notes)
        if posixpath.basename(path).lower() == "memory.md"
        else reading
        for path, reading in readings.items()
    }


def _without_pointers(index: Reading, folder: str, notes: set[str]) -> Reading:
    found, skipped = [], list(index.skipped)
    for entry in index.found:
        row = _INDEX_ROW.fullmatch(entry.text)
        if row and posixpath.normpath(posixpath.join(folder, row[1])) in notes:
            skipped.append(Skipped(entry.line, entry.end_line, "points to a note that is imported"))
        else:
            found.append(entry)
    return replace(index, found=found, skipped=sorted(skipped, key=lambda skip: skip.line))
