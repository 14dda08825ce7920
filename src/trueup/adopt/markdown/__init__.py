"""Read a handwritten Markdown memory file as entries. Pure: lines in, a `Reading` out."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

import msgspec

from ..items import Found, Reading, Skipped
from ..names import MAX_NAME, clipped, digest, domain_of, spaced_name
from ..parts import part_key
from .blocks import Block, Kind, read_blocks
from .dates import DATE, split_stamp
from .drafts import Draft, Setting, drafts, whole_file, whole_note
from .framing import read_front_matter, without_our_blocks, without_views
from .naming import keys
from .outline import outline
from .phrases import bare, leading_id
from .placing import FACT, finishes, places
from .siblings import close_finished, skip_index_rows
from .vocabulary import Topic, topic_of, topic_of_file
from .wording import context_of, parts

__all__ = ["close_finished", "leading_id", "read_markdown", "skip_index_rows"]


def read_markdown(lines: list[str], path: PurePosixPath) -> Reading:
    """`path` is relative to the project root. It gives the domain and the file's role."""
    # Text pasted from a web page has no-break spaces, after which `##` and `-` mark nothing.
    lines = [line.replace("\xa0", " ") for line in lines]
    front, start = read_front_matter(lines)
    own, ours = without_our_blocks(without_views(lines, path))
    root = outline(list(read_blocks(own, start)))
    setting = _setting(root, front, path)
    if "name" in front and ("description" in front or "type" in front):
        root.line, root.end_line = 1, max(start, root.end_line)
        note = Reading.of(_note(root, setting, front, path), [], len(lines))
        return msgspec.structs.replace(note, is_note=True)
    if "title" in front and ("permalink" in front or "type" in front):
        # A basic-memory note: its lines speak of the title, and its two set headings say nothing.
        setting = replace(setting, role=None, titles=(front["title"],))
        for block in root.children:
            if block.children and bare(block.text) in ("observations", "relations"):
                block.text = ""
    record = whole_file(root, setting, front.get("status", ""))
    read = [record] if record else list(drafts(root, setting))
    skipped = [Skipped(1, start, "front matter")] if start else []
    skipped += [*ours, *(item for item in read if isinstance(item, Skipped))]
    found = _entries([item for item in read if isinstance(item, Draft)], domain_of(path))
    return Reading.of(list(found), skipped, len(lines))


def _setting(root: Block, front: dict[str, str], path: PurePosixPath) -> Setting:
    named_day = DATE.match(path.stem[:10])
    when = split_stamp(front.get("date") or (named_day[0] if named_day else root.text))[0]
    role = (
        topic_of_file(spaced_name(path.stem))
        or topic_of(root.text)
        or topic_of_file(spaced_name(path.parent.name))
        or (Topic.HISTORY if DATE.fullmatch(path.stem) else None)
    )
    return Setting(role, when)


def _note(root: Block, setting: Setting, front: dict[str, str], path: PurePosixPath) -> list[Found]:
    """An auto-memory note is one entry, named by its file, in its folder's domain."""
    if front.get("type") != "project" or setting.role not in (Topic.OPEN, Topic.STATUS):
        setting = replace(setting, role=None)
    draft = whole_note(root, setting, front["name"] or path.stem, front.get("description", ""))
    key = clipped(spaced_name(path.stem).replace(" ", "-"), MAX_NAME) or digest(path.stem)
    entries = _entries([draft], domain_of(path.parent if path.parent.name else path))
    return [
        msgspec.structs.replace(entry, key=part_key(key, number))
        for number, entry in enumerate(entries, 1)
    ]


def _entries(read: list[Draft], domain: str) -> Iterator[Found]:
    placed = list(places(read))
    worded = [parts(draft, place) for draft, place in zip(read, placed, strict=True)]
    named = keys(read, placed, [split[0].text for split in worded])
    for draft, place, split, key in zip(read, placed, worded, named, strict=True):
        day = draft.when.day if draft.when else None
        task = finishes(draft) if place.done else ""
        prose = place is FACT and draft.block.kind in (Kind.PROSE, Kind.CODE)
        about = day, place.done, task, context_of(draft, place), prose
        for number, (text, line, end) in enumerate(split, 1):
            yield Found(place.namespace, domain, part_key(key, number), text, line, end, *about)
