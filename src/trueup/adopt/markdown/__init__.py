"""Read a handwritten Markdown memory file as entries. Pure: text in, a `Reading` out."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from ..items import Found, Reading, Skipped
from .blocks import read_blocks, read_front_matter
from .dates import DATE, split_stamp
from .drafts import Draft, Setting, drafts, whole_file, whole_note
from .naming import domain_of, keys, spaced_name
from .outline import outline
from .placing import places
from .siblings import close_finished
from .vocabulary import Topic, topic_of, topic_of_file
from .wording import parts

__all__ = ["close_finished", "read_markdown"]


def read_markdown(text: str, path: str) -> Reading:
    """`path` is POSIX and relative to the project root. It gives the domain and the file's role."""
    lines = re.split(r"\r\n?|\n", text)
    if not lines[-1]:
        lines.pop()
    read = list(_drafts(lines, PurePosixPath(path)))
    skipped = [item for item in read if isinstance(item, Skipped)]
    found = list(_entries([item for item in read if isinstance(item, Draft)], domain_of(path)))
    spans: list[Found | Skipped] = [*found, *skipped]
    covered = {line for span in spans for line in range(span.line, span.end_line + 1)}
    return Reading(found, skipped, len(lines) - len(covered))


def _drafts(lines: list[str], file: PurePosixPath) -> Iterator[Draft | Skipped]:
    front, start = read_front_matter(lines)
    root = outline(list(read_blocks(lines, start)))
    named_day = DATE.match(file.stem[:10])
    when = split_stamp(front.get("date") or (named_day[0] if named_day else root.text))[0]
    role = (
        topic_of_file(spaced_name(file.stem))
        or topic_of(root.text)
        or topic_of_file(spaced_name(file.parent.name))
        or (Topic.HISTORY if DATE.fullmatch(file.stem) else None)
    )
    setting = Setting(role, when)
    if "name" in front and ("description" in front or "type" in front):
        if front.get("type") != "project" or role not in (Topic.OPEN, Topic.STATUS):
            setting = replace(setting, role=None)
        root.line, root.end_line = 1, max(start, root.end_line)
        yield whole_note(root, setting, front["name"], front.get("description", ""))
    elif record := whole_file(root, setting):
        yield record
    else:
        yield from drafts(root, setting)


def _entries(read: list[Draft], domain: str) -> Iterator[Found]:
    placed = list(places(read))
    worded = [parts(draft, place) for draft, place in zip(read, placed, strict=True)]
    named = keys(read, placed, [split[0].text for split in worded])
    for draft, place, split, key in zip(read, placed, worded, named, strict=True):
        day = draft.when.day if draft.when else None
        for number, (text, line, end_line) in enumerate(split, 1):
            # No other key holds an underscore, so a part's key is always free.
            part_key = key if number == 1 else f"{key[:54]}_{number}"
            yield Found(place.namespace, domain, part_key, text, line, end_line, day, place.done)
