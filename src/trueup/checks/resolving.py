"""Where a reference may lead, and which references lead nowhere."""

import posixpath
from collections.abc import Iterable, Iterator
from itertools import takewhile

from .documents import Document
from .references import Reference
from .tree import Tree

Mention = tuple[Document, Reference]


def readings(tree: Tree, document: Document, reference: Reference) -> list[str]:
    """People write a path from the file's folder, from the root or from a package between."""
    paths = (
        posixpath.normpath(posixpath.join(folder, reference.path.lstrip("/")))
        for folder in tree.folders_above(document.path)
    )
    return list(dict.fromkeys(paths))


def missing(tree: Tree, mentions: Iterable[Mention]) -> Iterator[Mention]:
    """Those that lead nowhere on any reading, though they stay where git tracks files."""
    absent = []
    for document, reference in mentions:
        paths = readings(tree, document, reference)
        if tree.is_outside(paths[0]) or any(map(tree.exists, paths)):
            continue
        inside = [path for path in paths if not tree.is_outside(path)]
        if not any(map(tree.is_opaque, inside)):
            absent.append((document, reference, inside))
    ignored = tree.ignored({path for _, _, paths in absent for path in paths})
    for document, reference, paths in absent:
        if ignored.isdisjoint(paths):
            yield document, reference


def is_anchored(tree: Tree, document: Document, reference: Reference) -> bool:
    """Whether a path starts in a folder of this project, as a package or a branch does not."""
    steps = reference.path.lstrip("/").split("/")
    start = reference._replace(target="/".join(steps[: steps.count("..") + 1]))
    is_path = len(steps) > steps.count("..") + 1
    return is_path and any(
        (tree.root / folder).is_dir() for folder in readings(tree, document, start)
    )


def next_step(tree: Tree, reference: Reference, otherwise: str) -> str:
    """Name the file's likely new place, if one namesake is closer than all the others."""

    def likeness(other: str) -> int:
        steps = zip(other.split("/")[::-1], reference.path.split("/")[::-1], strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], steps)))

    others = sorted(tree.namesakes(reference.path), key=likeness, reverse=True)
    if len(others) == 1 or (others and likeness(others[0]) > likeness(others[1])):
        return f"Did you mean {others[0]}?"
    return otherwise
