"""Entry files that a client in use does not load."""

import os
import re
from collections.abc import Iterator

from ...client_facts import PROTOCOL_END, PROTOCOL_START, Client
from ..controls import FileControl, Group, Hit, Level
from ..roles import ENTRY_NAMES, Role
from ..workspace import Workspace

_SHARED = "AGENTS.md"
_PROTOCOL = re.compile(f"^{PROTOCOL_START}.*?^{PROTOCOL_END}", re.M | re.S)
# Seen to load nothing but their own file. The others may read more than they document.
_KNOWN_EXACTLY = ("codex", "gemini")


def _text(workspace: Workspace, path: str) -> str:
    """Without the protocol block, which would make any two short entry files look alike."""
    document = workspace.document(path)
    return _PROTOCOL.sub("", document.text).strip() if document else ""


def _unloaded(workspace: Workspace) -> Iterator[Hit]:
    for path, role in workspace.roles.items():
        file = workspace.root / path
        if role is Role.ENTRY and file.is_symlink() and not os.path.exists(file):
            problem = f"This is a link to {file.readlink()}, which does not exist."
            yield Hit(Level.ERROR, path, 1, problem, "Point it at the entry file.")
    spelling = {name.lower(): name for name in ENTRY_NAMES}
    names = workspace.tree.children.get("", set())
    for name in names - ENTRY_NAMES:
        if (right := spelling.get(name.lower())) and right not in names:
            problem = f"Clients look for {right}, and miss this file where case matters (Linux)."
            yield Hit(Level.NOTE, name, 1, problem, "Rename it.")
    written = [
        name for name in sorted(ENTRY_NAMES) if name in workspace.roles and _text(workspace, name)
    ]
    for client, loaded in workspace.clients.items():
        if loaded:
            yield from _shadowed(workspace, client, loaded, written)
        elif written and not _has_own_rules(workspace, client):
            settings = (client.mcp_file, client.hooks_file or client.mcp_file)
            certain = client.name in _KNOWN_EXACTLY and any(map(workspace.tree.exists, settings))
            problem = f"{client.title} is set up here, and loads neither this nor any entry file."
            advice = f"Add {client.new_entry_file}, as a symbolic link to this file."
            yield Hit(Level.ERROR if certain else Level.NOTE, written[0], 1, problem, advice)


def _has_own_rules(workspace: Workspace, client: Client) -> bool:
    """Rules that load on demand."""
    return any(
        role is Role.ENTRY and path.startswith(client.signs)
        for path, role in workspace.roles.items()
    )


def _shadowed(
    workspace: Workspace, client: Client, loaded: list[str], written: list[str]
) -> Iterator[Hit]:
    """Files that differ on purpose, or that point at one another, are left alone."""
    if _SHARED not in written or _SHARED in loaded:
        return
    shared = _text(workspace, _SHARED)
    own = "\n".join(_text(workspace, path) for path in loaded)
    first = loaded[0]
    advice = f"Add the line @{'../' * first.count('/')}{_SHARED} to {first}."
    if not client.import_depth:
        advice = f"Move what it needs into {first}."
    if own.strip() == _SHARED:
        problem = f"This holds only the name {_SHARED}, as a symbolic link saved as text does."
        yield Hit(Level.NOTE, first, 1, problem, advice)
    elif _SHARED not in own and first not in shared and not _mostly_in(shared, own):
        problem = f"{client.title} loads {first} and not this file."
        yield Hit(Level.NOTE, _SHARED, 1, problem, advice)


def _mostly_in(text: str, other: str) -> bool:
    lines = set(text.split("\n")) - {""}
    return len(lines.intersection(other.split("\n"))) >= 0.8 * len(lines)


ENTRY_NOT_LOADED = FileControl(
    name="entry-not-loaded",
    group=Group.INTAKE,
    symptom="One client ignores AGENTS.md or CLAUDE.md altogether.",
    why="Rules in a file that the client does not load bind nobody.",
    owner="the entry file's maintainer",
    evidence="the clients' files in the project, and what each client loads",
    flags={"AGENTS.md": "Use pnpm.\n", "CLAUDE.md": "Be brief.\n"},
    passes={"AGENTS.md": "Use pnpm.\n", "CLAUDE.md": "@AGENTS.md\n\nBe brief.\n"},
    scan=_unloaded,
)
