"""Where a reference may lead, and which references lead nowhere."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from .documents import Document
from .references import Reference
from .tree import Tree

Mention = tuple[Document, Reference]
_IN_EVERY_FOLDER = re.compile(r"(?:README|AGENTS|CLAUDE|GEMINI|index|__init__|mod|route|page)\.")


def readings(tree: Tree, document: Document, reference: Reference) -> list[str]:
    """People write a path from the file's folder, from the root or from a package between."""
    paths = (
        posixpath.normpath(posixpath.join(folder, reference.path.lstrip("/")))
        for folder in tree.folders_above(document.path)
    )
    return list(dict.fromkeys(paths))


def found_at(tree: Tree, document: Document, reference: Reference) -> str | None:
    return next(filter(tree.exists, readings(tree, document, reference)), None)


def last_seen(tree: Tree, document: Document, reference: Reference) -> str | None:
    """The last commit that had the file, if git saw it go."""
    return next(filter(None, map(tree.once_tracked.get, readings(tree, document, reference))), None)


def missing(tree: Tree, mentions: Iterable[Mention]) -> Iterator[Mention]:
    """Those that lead nowhere on any reading, though they stay where git tracks files."""
    absent = []
    for document, reference in mentions:
        paths = readings(tree, document, reference)
        if tree.is_outside(paths[0]) or any(map(tree.exists, paths)):
            continue
        if reference.seems_made_up and not last_seen(tree, document, reference):
            continue
        if not any(map(tree.is_opaque, paths)):
            absent.append((document, reference, _likely(tree, document, reference)))
    ignored = tree.ignored({path for _, _, paths in absent for path in paths})
    for document, reference, paths in absent:
        if ignored.isdisjoint(paths):
            yield document, reference


def _likely(tree: Tree, document: Document, reference: Reference) -> list[str]:
    """Read from inside an ignored folder, any path at all would pass for an ignored one."""
    paths = [path for path in readings(tree, document, reference) if not tree.is_outside(path)]
    anchored = [
        path
        for start in _first_folders(tree, document, reference)
        for path in paths
        if path.startswith(f"{start}/")
    ]
    return anchored or (paths[-1:] if document.path in tree.private else paths)


def _first_folders(tree: Tree, document: Document, reference: Reference) -> list[str]:
    steps = reference.path.lstrip("/").split("/")
    first = steps[: steps.count("..") + 1]
    if first == steps:
        return []
    folders = readings(tree, document, reference._replace(target="/".join(first)))
    return [folder for folder in folders if os.path.isdir(tree.root / folder)]


def is_anchored(tree: Tree, document: Document, reference: Reference) -> bool:
    """Whether a path starts in a folder of this project, as a package or a branch does not."""
    return bool(_first_folders(tree, document, reference))


def next_step(tree: Tree, reference: Reference, otherwise: str) -> str:
    """Name the file's likely new place, if one namesake is closer than all the others."""

    def likeness(other: str) -> int:
        steps = zip(other.split("/")[::-1], reference.path.split("/")[::-1], strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], steps)))

    others = sorted(tree.namesakes(reference.path), key=likeness, reverse=True)
    if _IN_EVERY_FOLDER.match(posixpath.basename(reference.path)):
        others = [other for other in others if likeness(other) > 1]
    if len(others) == 1 or (others and likeness(others[0]) > likeness(others[1])):
        return f"Did you mean {others[0]}?"
    return otherwise
