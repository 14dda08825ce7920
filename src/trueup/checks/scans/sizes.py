"""Entry files against the walls of the clients that load them."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...adopt.names import CJK
from ...client_facts import (
    CLAUDE_MEMORY_BYTES,
    CLAUDE_MEMORY_LINES,
    CLIENTS,
    entry_groups,
    entry_limit,
)
from ..controls import FileControl, Group, Hit, Level
from ..roles import ENTRY_NAMES, Role
from ..wording import listed
from ..workspace import Workspace

BUDGET_BYTES = 32 * 1024
BUDGET_TOKENS = 8000
BUDGET_LINES = 500
NEAR = 0.8
_AUTO_MEMORY_INDEX = re.compile(r"/\.claude/(?:agent-memory[^/]*/[^/]+|projects/.+)/MEMORY\.md$")
_WIDE = re.compile(f"[{CJK}\u3000-\u303f\uff00-\uffef]")
_SHORTEN = "Move detail to files that are read on demand."


def estimated_tokens(text: str) -> int:
    """One for a Chinese, Japanese or Korean character, and one for four bytes of the rest."""
    rest = _WIDE.sub("", text)
    return len(text) - len(rest) + len(rest.encode()) // 4


class Load(NamedTuple):
    """Files that reach the model together, in order."""

    client: str
    paths: list[str]
    wall: int | None


def _loads(workspace: Workspace) -> Iterator[Load]:
    codex = CLIENTS["codex"]
    names = [name for group in entry_groups(codex, workspace.root) for name in group]
    nested = [
        path
        for path, role in workspace.roles.items()
        if role is Role.ENTRY and posixpath.basename(path) in (*ENTRY_NAMES, *names)
    ]
    counted: set[str] = set()
    if codex in workspace.clients or not workspace.clients:
        wall = entry_limit(codex, workspace.root)
        for path in (path for path in nested if posixpath.basename(path) in names):
            chain = list(_one_per_folder(workspace, path, names))
            counted.update(chain)
            yield Load(codex.title, chain, wall)
        nested = [path for path in nested if posixpath.basename(path) not in names]
    for client, paths in workspace.clients.items():
        if paths and client is not codex and not counted.issuperset(paths):
            yield Load(client.title, paths, entry_limit(client, workspace.root))
    counted.update(path for paths in workspace.clients.values() for path in paths)
    yield from (Load("An agent", [path], None) for path in nested if path not in counted)


def _one_per_folder(workspace: Workspace, path: str, names: list[str]) -> Iterator[str]:
    for folder in reversed(workspace.tree.folders_above(path)):
        paths = (posixpath.join(folder, name) for name in names)
        yield from [path for path in paths if (workspace.root / path).is_file()][:1]


def _measured(workspace: Workspace, load: Load) -> Hit | None:
    paths = list(dict.fromkeys(map(workspace.real_path, load.paths)))
    paths = [path for path in paths if (workspace.root / path).is_file()]
    paths = [path for path in paths if not workspace.tree.is_outside(path)]
    sizes = {path: (workspace.root / path).stat().st_size for path in paths}
    total = sum(sizes.values())
    if not total:
        return None
    largest = max(paths, key=sizes.__getitem__)
    documents = filter(None, map(workspace.document, paths))
    texts = {document.path: document.text for document in documents}
    tokens = sum(map(estimated_tokens, texts.values())) if len(texts) == len(paths) else total // 4
    lines = texts.get(largest, "").count("\n")
    size = f"{total:,} bytes (about {round(tokens, -2):,} tokens)"
    if sizes[largest] < total:
        size += f" from {listed(paths, 3)}"
    if load.wall is not None and total > load.wall:
        path, line = _cut(workspace, sizes, load.wall)
        problem = f"{load.client} reads {load.wall:,} of {size} and drops all from this line on."
        return Hit(Level.ERROR, path, line, problem, _SHORTEN)
    budget = load.wall or BUDGET_BYTES
    limit = f"{load.client}'s wall" if load.wall else "the budget for entry files"
    loads = f"{load.client} loads {size} at the start"
    if total > NEAR * budget:
        level, side = (Level.ERROR, "past") if total > budget else (Level.NOTE, "near")
        return Hit(level, largest, 1, f"{loads}, {side} {limit} ({budget:,}).", _SHORTEN)
    if budget > BUDGET_BYTES:
        return None  # the project has raised the wall on purpose
    if tokens > NEAR * BUDGET_TOKENS:
        side = "past" if tokens > BUDGET_TOKENS else "near"
        problem = f"{loads}, {side} the budget of {BUDGET_TOKENS:,} tokens."
        return Hit(Level.NOTE, largest, 1, problem, _SHORTEN)
    if lines > NEAR * BUDGET_LINES:
        side = "past" if lines > BUDGET_LINES else "near"
        problem = f"This entry file has {lines:,} lines, {side} the budget of {BUDGET_LINES}."
        return Hit(Level.NOTE, largest, 1, problem, _SHORTEN)
    return None


def _cut(workspace: Workspace, sizes: dict[str, int], room: int) -> tuple[str, int]:
    """The file and the line at which `room` bytes run out."""
    for path, size in sizes.items():
        if size > room:
            with (workspace.root / path).open("rb") as file:
                return path, file.read(max(room, 0)).count(b"\n") + 1
        room -= size
    raise ValueError("the files fit")


def _memory_indexes(workspace: Workspace) -> Iterator[Hit]:
    for document in workspace.pages(Role.LONG_TERM):
        file = workspace.root / document.path
        if not _AUTO_MEMORY_INDEX.search(file.as_posix()):
            continue
        size, lines = file.stat().st_size, document.text.rstrip().count("\n") + 1
        problem = (
            f"Claude Code loads the first {CLAUDE_MEMORY_LINES} lines or {CLAUDE_MEMORY_BYTES:,}"
            f" bytes of this file, which has {lines:,} lines and {size:,} bytes."
        )
        advice = "Move detail into notes beside it, and keep one line for each."
        if size > CLAUDE_MEMORY_BYTES or lines > CLAUDE_MEMORY_LINES:
            line = CLAUDE_MEMORY_LINES + 1
            if size > CLAUDE_MEMORY_BYTES:
                line = min(line, _cut(workspace, {document.path: size}, CLAUDE_MEMORY_BYTES)[1])
            yield Hit(Level.ERROR, document.path, line, problem, advice)
        elif size > NEAR * CLAUDE_MEMORY_BYTES or lines > NEAR * CLAUDE_MEMORY_LINES:
            yield Hit(Level.NOTE, document.path, 1, problem, advice)


def _oversized(workspace: Workspace) -> Iterator[Hit]:
    hits = filter(None, (_measured(workspace, load) for load in _loads(workspace)))
    worst: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: hit.level):
        worst.setdefault(hit.path, hit)
    yield from worst.values()
    yield from _memory_indexes(workspace)


_HALF = "Keep functions short. " * 800
ENTRY_SIZE = FileControl(
    name="entry-size",
    group=Group.INTAKE,
    symptom="The agent ignores the rules at the end of a long AGENTS.md.",
    why="Rules past a client's wall never reach the model, and long files crowd out the task.",
    owner="the entry file's maintainer",
    evidence="bytes, lines and estimated tokens, summed as each client sums them",
    flags={"AGENTS.md": _HALF, "api/AGENTS.md": _HALF},
    passes={"web/AGENTS.md": _HALF, "api/AGENTS.md": _HALF},
    scan=_oversized,
)
