"""An index and its folder, compared both ways."""

import posixpath
import re
from collections.abc import Iterator

from ..controls import FileControl, Group, Hit, Level
from ..documents import Document
from ..references import Form, has_extension
from ..resolving import is_anchored, missing, next_step, readings
from ..roles import ENTRY_NAMES, MARKDOWN
from ..workspace import Workspace

_NEEDS_NO_ROW = re.compile(
    r"(?:readme|index|licen[cs]e|changelog|contributing|security|code_of_conduct)\b|[._]", re.I
)


def _dead_rows(workspace: Workspace) -> Iterator[Hit]:
    tree = workspace.tree
    rows = (
        (index, row)
        for index in workspace.pages()
        if index.is_index
        for row in index.pointers
        if not row.target.startswith("/")
    )
    for index, row in missing(tree, rows):
        if row.form is Form.CITATION and _is_listed_under_its_folder(workspace, index, row.path):
            continue
        # `Config.load` and `Node.js` are shaped like files too.
        is_file = row.path.endswith(MARKDOWN) or row.target.endswith("/")
        certain = row.form is Form.LINK or is_file or is_anchored(tree, index, row)
        if certain or _has_a_used_extension(workspace, row.path):
            problem = f"The index lists {row.target}, which does not exist."
            advice = next_step(tree, row, "Restore it or remove the row.")
            yield Hit(Level.ERROR, index.path, row.line, problem, advice)


def _has_a_used_extension(workspace: Workspace, path: str) -> bool:
    extension = posixpath.splitext(path)[1]
    is_a_product = extension == ".js" and path[0].isupper()
    return not is_a_product and any(other.endswith(extension) for other in workspace.tree.files)


def _is_listed_under_its_folder(workspace: Workspace, index: Document, path: str) -> bool:
    """Whether the index names the folder elsewhere, as in a heading above the row."""
    places = (other for other in workspace.tree.namesakes(path) if other.endswith(f"/{path}"))
    headings = "\n".join(line for line in index.prose if not line.startswith(("- ", "| ")))
    return any(
        posixpath.basename(other.removesuffix(f"/{path}")).lower() in headings.lower()
        for other in places
    )


DEAD_INDEX_ROW = FileControl(
    name="dead-index-row",
    group=Group.CHANGE_CONDUCTION,
    why="An agent trusts the index, and looks no further when a row leads nowhere.",
    owner="whoever moved the file",
    evidence="the row, and the list of files",
    flags={"memory/MEMORY.md": "- [Tone](tone.md): how to reply\n"},
    passes={"memory/MEMORY.md": "- [Tone](tone.md): how to reply\n", "memory/tone.md": "Plain.\n"},
    scan=_dead_rows,
)


def _unlisted(workspace: Workspace) -> Iterator[Hit]:
    for index in workspace.pages():
        if not index.is_index:
            continue
        folder = posixpath.dirname(index.path)
        listed = {path for row in index.references for path in readings(workspace.tree, index, row)}
        for members in _kinds_in(workspace, folder, index.path):
            absent = [path for path in members if not _is_named(path, index, listed)]
            # An index that leaves out most of a kind is a selection.
            is_complete = folder in workspace.memory_folders or 2 * len(absent) <= len(members)
            for path in absent if is_complete else ():
                yield _not_in(index, path, workspace)


def _kinds_in(workspace: Workspace, folder: str, index: str) -> Iterator[list[str]]:
    """A folder's documents, and its folders."""
    tree = workspace.tree
    names = set(tree.children.get(folder, ()))
    names.update(
        posixpath.basename(path) for path in workspace.roles if posixpath.dirname(path) == folder
    )
    paths = [
        posixpath.join(folder, name)
        for name in sorted(names - ENTRY_NAMES)
        if not _NEEDS_NO_ROW.match(name)
    ]
    yield [path for path in paths if path.endswith(MARKDOWN) and path != index]
    if folder not in workspace.memory_folders:
        yield [f"{path}/" for path in paths if path in tree.children]


def _is_named(path: str, index: Document, listed: set[str]) -> bool:
    if path.rstrip("/") in listed or (
        path.endswith("/") and any(other.startswith(path) for other in listed)
    ):
        return True
    name = posixpath.basename(path.rstrip("/"))
    if has_extension(name) and f"[[{name.rpartition('.')[0]}" in index.text:
        return True
    end = r"(?:/|\W*\|)" if path.endswith("/") else ""
    return bool(re.search(rf"(?<![\w/-]){re.escape(name)}{end}", index.text))


def _not_in(index: Document, path: str, workspace: Workspace) -> Hit:
    note = workspace.document(path) if path in workspace.roles else None
    is_note = note and note.text.startswith("---") and "\ndescription:" in note.text
    if is_note and index.path.endswith("MEMORY.md"):
        problem = f"{path} has no row here, and the index is how an agent finds a note."
        return Hit(Level.ERROR, index.path, 1, problem, "Add a row or delete the note.")
    return Hit(Level.NOTE, index.path, 1, f"{path} has no row in this index.", "Add one.")


_NOTE = "---\nname: tone\ndescription: How to reply\n---\nPlainly.\n"
NOT_IN_INDEX = FileControl(
    name="not-in-index",
    group=Group.CHANGE_CONDUCTION,
    why="What the index leaves out is not read, and gets written a second time.",
    owner="whoever added the file",
    evidence="the index, and the files beside it",
    flags={"memory/MEMORY.md": "- [A](a.md)\n", "memory/a.md": "", "memory/tone.md": _NOTE},
    passes={"memory/MEMORY.md": "- [Tone](tone.md)\n", "memory/tone.md": _NOTE},
    scan=_unlisted,
)
