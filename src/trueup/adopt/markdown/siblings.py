"""What one file of a memory bank says about the tasks in another."""

from datetime import date
from pathlib import PurePosixPath

from msgspec.structs import replace

from ..items import Found, Reading
from .phrases import leading_id


def close_finished(readings: dict[str, Reading]) -> dict[str, Reading]:
    """Mark a task done where another file of its folder has since finished the same id.

    `readings` maps each path to its reading. A plan in one file often outlives its task.
    """
    finished: dict[tuple[PurePosixPath, str], date] = {}
    for path, reading in readings.items():
        for entry in reading.found:
            if entry.done and leading_id(entry.key) == entry.key:
                task = PurePosixPath(path).parent, entry.key
                finished[task] = max(finished.get(task, date.min), entry.dated or date.min)

    def settled(entry: Found, folder: PurePosixPath) -> Found:
        day = finished.get((folder, entry.key))
        if entry.namespace == "work" and day and day >= (entry.dated or date.min):
            return replace(entry, done=True)
        return entry

    return {
        path: replace(
            reading, found=[settled(entry, PurePosixPath(path).parent) for entry in reading.found]
        )
        for path, reading in readings.items()
    }
