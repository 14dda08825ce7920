"""An index and its folder, compared both ways."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from ...adopt.markdown.framing import read_front_matter
from ...checkout import INDEX
from ...errors import BadInput
from ...views.project_map import START, missing_from_index, to_map, update_index
from ..controls import FileControl, Group, Hit, Level
from ..documents import Document
from ..references import Form
from ..resolving import is_anchored, missing, next_step
from ..roles import ENTRY_NAMES, MARKDOWN, Role
from ..workspace import Workspace

_NEEDS_NO_ROW = re.compile(
    r"(?:readme|index|licen[cs]e|changelog|contributing|security|code_of_conduct)\b|[._]", re.I
)
# `Config.load` and `Node.js` are shaped like files too.
_PLAINLY_A_FILE = re.compile(
    r".*(?:/|\.(?:mdc?|txt|jsonl?|ya?ml|toml|csv|sql|sh|py|[jt]sx|ts|go|rs|rb|java|kt|cs|html|pdf))"
    r"|[a-z].*\.js"
)


def _rows_by_sync(workspace: Workspace, index: Document) -> int:
    """How long `sync` lets the index get; 0 for one that it does not keep."""
    is_the_map = index.path == INDEX and START in map(str.rstrip, index.lines)
    return workspace.config.habits.index_rows if is_the_map else 0


def _dead_rows(workspace: Workspace) -> Iterator[Hit]:
    tree = workspace.tree
    indexes = [page for page in workspace.pages() if page.is_index]
    maps = [index for index in indexes if _rows_by_sync(workspace, index)]
    for index in maps:
        yield from _dead_rows_of_the_map(workspace, index)
    rows = (
        (index, row)
        for index in indexes
        if index not in maps
        for row in index.pointers
        if not row.target.startswith("/")
    )
    for index, row in missing(tree, rows):
        if row.form is Form.CITATION and _is_listed_under_its_folder(workspace, index, row.path):
            continue
        is_file = row.form is Form.LINK or _PLAINLY_A_FILE.fullmatch(row.target)
        if is_file or is_anchored(tree, index, row):
            advice = next_step(tree, row, "Restore it or remove the row.")
            yield Hit(Level.ERROR, index.path, row.line, _lists(row.target), advice)


def _lists(path: str) -> str:
    return f"The index lists {path}, which does not exist."


def _dead_rows_of_the_map(workspace: Workspace, index: Document) -> Iterator[Hit]:
    tree = workspace.tree
    try:
        update = update_index(
            index.text, tree.files, {}, lambda path: "" if tree.exists(path) else None
        )
    except BadInput as error:
        yield Hit(Level.ERROR, index.path, 1, "The rows cannot be read.", str(error))
        return
    gone = [path.rstrip("/") for path in (*update.dropped, *update.renamed)]
    for path in set(gone) - tree.ignored(gone):
        row = re.search(rf"(?m)^\|?[^|\n]*(?<![\w/.-]){re.escape(path)}/?(?![\w/.-])", index.text)
        line = index.text.count("\n", 0, row.start()) + 1 if row else 1
        yield Hit(Level.ERROR, index.path, line, _lists(path), "Run `trueup sync`.")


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
    symptom="The index points to a note that was deleted.",
    why="An agent trusts the index, and looks no further when a row leads nowhere.",
    owner="whoever moved the file",
    evidence="the row, and the list of files",
    flags={"memory/MEMORY.md": "- [Tone](tone.md): how to reply\n"},
    passes={"memory/MEMORY.md": "- [Tone](tone.md): how to reply\n", "memory/tone.md": "Plain.\n"},
    scan=_dead_rows,
)


def _unlisted(workspace: Workspace) -> Iterator[Hit]:
    for index in workspace.pages():
        if index.role is Role.INDEX:
            # Broken markers are reported with the dead rows.
            with suppress(BadInput):
                yield from _unlisted_files(workspace, index)
        elif index.is_index:
            yield from _unlisted_notes(workspace, index)


def _wants_a_row(path: str) -> bool:
    name = posixpath.basename(path.rstrip("/"))
    return name not in ENTRY_NAMES and not _NEEDS_NO_ROW.match(name)


def _unlisted_files(workspace: Workspace, index: Document) -> Iterator[Hit]:
    folder = index.path.removesuffix(posixpath.basename(index.path))
    mapped = to_map(workspace.tree.files, workspace.config, in_git=workspace.tree.in_git)
    files = [path.removeprefix(folder) for path in mapped if path.startswith(folder)]
    rows = _rows_by_sync(workspace, index)
    absent, advice = missing_from_index(index.text, files, rows), "Run `trueup sync`."
    if not rows:
        absent, advice = list(filter(_wants_a_row, absent)), "Add one."
        if all(row.path.endswith(MARKDOWN) for row in index.pointers):
            absent = [path for path in absent if path.endswith(MARKDOWN)]
        # An index that leaves out more than it lists is a selection.
        if len(absent) > len(index.pointers):
            return
    for path in absent:
        yield Hit(Level.NOTE, index.path, 1, f"{folder}{path} has no row in this index.", advice)


def _unlisted_notes(workspace: Workspace, index: Document) -> Iterator[Hit]:
    folder = posixpath.dirname(index.path)
    if (
        folder not in workspace.memory_folders
        and posixpath.dirname(folder) not in workspace.memory_folders
    ):
        return
    for path in workspace.roles:
        parent, name = posixpath.split(path)
        if parent != folder or path == index.path or not name.endswith(MARKDOWN):
            continue
        mention = rf"(?<![\w-]){re.escape(name)}|\[\[{re.escape(name.rpartition('.')[0])}[]|#]"
        if not _wants_a_row(name) or re.search(mention, unquote(index.text)):
            continue
        note = workspace.document(path)
        if note and "description" in read_front_matter(note.lines)[0]:
            problem = f"{path} has no row here, and the index is how an agent finds a note."
            yield Hit(Level.ERROR, index.path, 1, problem, "Add a row or delete the note.")
        else:
            yield Hit(Level.NOTE, index.path, 1, f"{path} has no row in this index.", "Add one.")


_NOTE = "---\nname: tone\ndescription: How to reply\n---\nPlainly.\n"
NOT_IN_INDEX = FileControl(
    name="not-in-index",
    group=Group.CHANGE_CONDUCTION,
    symptom="A new note was never found, because the index omits it.",
    why="What the index leaves out is not read, and gets written a second time.",
    owner="whoever added the file",
    evidence="the index, and the files beside it",
    flags={"memory/MEMORY.md": "- [A](a.md)\n", "memory/a.md": "", "memory/tone.md": _NOTE},
    passes={"memory/MEMORY.md": "- [Tone](tone.md)\n", "memory/tone.md": _NOTE},
    scan=_unlisted,
)
