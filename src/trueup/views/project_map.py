"""INDEX.md, the project map: a table of `path | what it is`, kept in step with the tree.

Paths are relative to the project root, with forward slashes; a folder's ends in one.
A description is written once, when its row is new or its cell is empty, and is then the user's.
"""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ..checkout import INDEX
from ..config import Config, Habits
from ..errors import BadInput
from .descriptions import SAYS_NOTHING, Peek, Tree, describe, name_of, well_known

START = "<!-- trueup:index -->"
END = "<!-- /trueup:index -->"

_ROW_BUDGET = Habits().index_rows
_MOST_FILES_IN_A_FOLDER = 20
_MOST_FILES_IN_THE_ROOT = 30
_CLOSED_FOLDERS = frozenset(
    (
        *("vendor", "third_party", "node_modules", "dist", "build", "target"),
        *("test", "tests", "__tests__", "fixtures", "testdata", "migrations"),
        *("assets", "static", "public", "images", "img", "icons", "fonts", "locale", "locales"),
    )
)
_HEADER = ("| path | what it is |", "|---|---|")
_INTRODUCTION = (
    "# Project map\n\n"
    "`trueup sync` keeps the paths current. Improve any description or add a row: it stays.\n\n"
)


@dataclass
class MapUpdate:
    text: str
    added: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    # Rows whose path is gone, with their descriptions, for the caller to show.
    dropped: dict[str, str] = field(default_factory=dict)


def to_map(files: Iterable[str], config: Config, *, in_git: bool) -> list[str]:
    """Outside git, the pages that git would ignore are left out too."""
    local = () if in_git else (config.views.now, config.views.log)
    return [path for path in files if path not in local]


def update_index(
    text: str | None,
    files: Iterable[str],
    renames: Mapping[str, str],
    peek: Peek,
    budget: int = _ROW_BUDGET,
) -> MapUpdate:
    """The map for these files. `text` is the present INDEX.md, if any; `renames` are of files."""
    if text is None:
        text = f"{_INTRODUCTION}{START}\n{END}\n"
    parts = _split(text)
    if parts is None:
        return MapUpdate(text)
    before, block, after = parts
    tree = _tree(files)
    header, listed, strays = _read_rows(block)
    update = MapUpdate(text)

    rows: dict[str, str] = {}
    gone: dict[str, str] = {}
    for path, description in listed.items():
        path = f"{path}/" if f"{path}/" in tree else path
        (rows if _exists(path, tree, peek) else gone)[path] = description
    for path, description in gone.items():
        successor = _successor(path, tree, renames, rows)
        if successor is None or successor in rows:
            update.dropped[path] = description
        else:
            update.renamed[path] = successor
            rows[successor] = description
    update.added = _missing(tree, set(rows), budget)
    rows |= dict.fromkeys(update.added, "")

    table = [
        f"| {_as_code(path)} | {rows[path] or describe(path, tree, peek)} |"
        for path in sorted(rows, key=_reading_order)
    ]
    lines = [START, *header, *table, END, *([""] if strays else []), *strays]
    update.text = before + ("\r\n" if "\r\n" in text else "\n").join(lines) + after
    return update


def missing_from_index(text: str, files: Iterable[str], budget: int = _ROW_BUDGET) -> list[str]:
    """The files and folders that deserve a row and have none.

    A handwritten map sets its own depth, so beyond the top level it is held only to folders that
    it mostly lists.
    """
    tree = _tree(files)
    if parts := _split(text):
        rows = _read_rows(parts[1])[1]
        return _missing(tree, {f"{path}/" if f"{path}/" in tree else path for path in rows}, budget)
    words = {word.removeprefix("./").rstrip("./") for word in re.findall(r"[\w./@+-]+", text)}
    words |= {name for word in words for name in word.split("/")}
    named = {""}
    for folder in sorted(tree, key=len):
        if folder in named:
            names = {path: name_of(path) for path in tree[folder]}
            named |= {p for p, name in names.items() if name in (text if " " in name else words)}
    top = {path for path in _shown("", tree) if not path.startswith(".")}
    return sorted((top | _siblings(tree, named)) - named, key=_reading_order)


def is_handwritten(text: str) -> bool:
    return _split(text) is None


def is_as_generated(text: str, files: Iterable[str], peek: Peek) -> bool:
    """Whether every word of the map could be written again from the tree."""
    try:
        before, block, after = _split(text) or (text, "", "")
    except BadInput:
        return False
    tree, (header, rows, strays) = _tree(files), _read_rows(block)
    return (before + after).split() == _INTRODUCTION.split() and not (
        strays
        or header != _HEADER
        or any(words != describe(path, tree, peek) for path, words in rows.items())
    )


def peek_in(root: Path) -> Peek:
    """Looks into a work tree. It never reads through a link, which may lead out of it."""

    def peek(path: str) -> str | None:
        place = root / path
        try:
            if place.is_symlink() or not place.is_file():
                return "" if place.exists() else None
            with place.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(8192)
        except (OSError, ValueError):
            return ""

    return peek


def _split(text: str) -> tuple[str, str, str] | None:
    markers = list(re.finditer(rf"(?m)^({START}|{END})(?=[ \t]*\r?$)", text))
    if not markers:
        return None
    if [marker[0] for marker in markers] != [START, END]:
        raise BadInput(f"{INDEX} needs one {START} followed by one {END}. Fix its markers.")
    start, end = markers
    return text[: start.start()], text[start.end() : end.start()], text[end.end() :]


def _read_rows(block: str) -> tuple[tuple[str, ...], dict[str, str], list[str]]:
    """The header as it is worded, the rows, and whatever else stands between the markers."""
    lines = [line.rstrip() for line in block.split("\n") if line.strip()]
    header: tuple[str, ...] = _HEADER
    if len(lines) > 1 and re.fullmatch(r"[\s|:-]*\|[\s|:-]*", lines[1][:500]):
        header, lines = tuple(lines[:2]), lines[2:]
    rows: dict[str, str] = {}
    strays = []
    for line in lines:
        if re.fullmatch(r"(?i)[\s|:-]*|[\s|]*path\s*\|\s*what it is[\s|]*", line):
            continue
        row = re.fullmatch(r"\s*\|?((?:\\\||[^|])++)\|(.*?)(?:(?<!\\)\|)?", line)
        path = _from_cell(row[1]) if row else ""
        if row and path and rows.setdefault(path, row[2].strip()) == row[2].strip():
            continue
        strays.append(line)
    return header, rows, strays


def _from_cell(cell: str) -> str:
    cell = cell.strip().replace("\\|", "|")
    wrapped = re.fullmatch(r"`` (.*) ``|`(.*)`|\[.*\]\((.*)\)", cell)
    return (next(filter(None, wrapped.groups()), "") if wrapped else cell).removeprefix("./")


def _as_code(path: str) -> str:
    path = path.replace("|", "\\|")
    return f"`` {path} ``" if "`" in path else f"`{path}`"


def _tree(files: Iterable[str]) -> Tree:
    tree: Tree = {"": Counter()}
    for path in set(files) - {INDEX}:
        if path.isprintable():
            _folder(tree, _parent(path))[path] = 1
    for folder in sorted(tree, key=len, reverse=True)[:-1]:
        tree[_parent(folder)][folder] = tree[folder].total()
    return tree


def _folder(tree: Tree, folder: str) -> Counter[str]:
    above = folder
    while above not in tree:
        tree[above] = Counter()
        above = _parent(above)
    return tree[folder]


def _parent(path: str) -> str:
    return path[: path.rfind("/", 0, -1) + 1]


def _reading_order(path: str) -> tuple[list[tuple[bool, str]], str]:
    """Each folder's files, then its folders."""
    *folders, name = path.casefold().split("/")
    return [*((True, folder) for folder in folders), (False, name)], path


def _exists(path: str, tree: Tree, peek: Peek) -> bool:
    # A row that someone added may name an ignored file, or a pattern.
    return (
        path in tree.get(_parent(path), ())
        or peek(path) is not None
        or (
            "*" in path
            and any(fnmatchcase(child, path) for children in tree.values() for child in children)
        )
    )


def _successor(
    path: str, tree: Tree, renames: Mapping[str, str], rows: Mapping[str, str]
) -> str | None:
    """Where the path went: by the renames, or else the one unlisted path of the same name."""
    votes: Counter[str] = Counter()
    for old in [old for old in renames if old.startswith(path)] if path[-1] == "/" else [path]:
        new, visited = old, set()
        while new in renames and new not in visited:
            visited.add(new)
            new = renames[new]
        rest = old.removeprefix(path)
        if new in tree.get(_parent(new), ()) and (not rest or new.endswith(f"/{rest}")):
            votes[new.removesuffix(rest)] += 1
    if votes:
        return min(votes, key=lambda place: (-votes[place], place))
    ending = "/" + path.removeprefix(_parent(path))
    namesakes = [p for children in tree.values() for p in children if f"/{p}".endswith(ending)]
    return namesakes[0] if len(namesakes) == 1 and namesakes[0] not in rows else None


def _missing(tree: Tree, listed: set[str], budget: int) -> list[str]:
    patterns = [path for path in listed if "*" in path]
    outline = _outline(tree, listed, budget)
    wanted = (outline | _siblings(tree, outline)) - listed
    return sorted(
        (path for path in wanted if not any(fnmatchcase(path, glob) for glob in patterns)),
        key=_reading_order,
    )


def _outline(tree: Tree, listed: set[str], budget: int) -> set[str]:
    """The top level, then as much below it as the budget allows: big folders before small.

    Rows already listed use up the budget, so a growing tree does not keep opening new folders.
    """
    rows = set(listed)
    waiting: list[tuple[bool, int, str]] = [(False, 0, "")]
    while waiting:
        only_files, _, folder = heapq.heappop(waiting)
        shown = _shown(folder, tree)
        folders = [_past_lone_folders(path, tree) for path in shown if path in tree]
        files = [path for path in shown if path not in tree]
        opened = files if only_files else folders if folder else folders + files
        if folder and len(rows.union(opened)) > max(budget, len(rows)):
            continue
        rows.update(opened)
        for path in opened:
            if path in tree and not _stays_closed(path):
                size = tree[path].total()
                heapq.heappush(waiting, (False, -size, path))
                heapq.heappush(waiting, (True, -size, path))
    return rows


def _shown(folder: str, tree: Tree) -> list[str]:
    children = [path for path in tree[folder] if not SAYS_NOTHING.fullmatch(name_of(path))]
    files = [path for path in children if path not in tree]
    if len(files) <= (_MOST_FILES_IN_A_FOLDER if folder else _MOST_FILES_IN_THE_ROOT):
        return children
    return [path for path in children if path in tree or (not folder and well_known(path))]


def _past_lone_folders(folder: str, tree: Tree) -> str:
    """`src/main/java/org/shop/` is one row, not five."""
    while len(tree[folder]) == 1 and (only := next(iter(tree[folder]))) in tree:
        if _stays_closed(folder):
            break
        folder = only
    return folder


def _stays_closed(folder: str) -> bool:
    name = name_of(folder).lower()
    return name.startswith(".") or name in _CLOSED_FOLDERS


def _siblings(tree: Tree, listed: set[str]) -> set[str]:
    """Where half of a folder's files, or half of its folders, have a row, the rest need one."""
    reached = set()
    for path in listed:
        while path:
            reached.add(path)
            path = _parent(path)
    wanted: set[str] = set()
    for folder in {_parent(path) for path in reached} & tree.keys():
        children = [path for path in tree[folder] if not SAYS_NOTHING.fullmatch(name_of(path))]
        for are_folders in (True, False):
            kind = [path for path in children if (path in tree) == are_folders]
            unlisted = [path for path in kind if path not in reached]
            if len(unlisted) * 2 <= len(kind):
                wanted.update(_past_lone_folders(p, tree) if p in tree else p for p in unlisted)
    return wanted
