"""Setting the clients up, and taking that out again, as plans of file changes."""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from pathlib import Path

from ..client_facts import (
    CLIENTS,
    SERVER,
    Client,
    clients_in_use,
    entry_candidates,
    entry_files,
    entry_groups,
    entry_limit,
)
from ..config import Habits
from ..errors import BadInput
from . import codex_config, protocol_block
from .additions import Addition, bare_settings, fitted, json_additions
from .changes import Change, Plan
from .draft import Draft, File
from .json_settings import JsonSettings
from .rituals import DEFAULT_WORDS, Words
from .text_blocks import append_block, prepend_block, remove_block, with_line_ends

_CLAUDE_RULE = f".claude/rules/{SERVER}.md"
_CLAUDE_SHARED, _CLAUDE_OWN = ".claude/settings.json", ".claude/settings.local.json"


def choose_clients(root: Path, names: Sequence[str] = ()) -> list[Client]:
    """Those named; else those in use here; else those on this machine; else Claude and Codex."""
    for name in names:
        if name.lower() not in CLIENTS:
            raise BadInput(f"There is no client {name!r}. Choose from {', '.join(CLIENTS)}.")
    return (
        [CLIENTS[name] for name in dict.fromkeys(map(str.lower, names))]
        or clients_in_use(root)
        or clients_on_this_machine()
        or [CLIENTS["claude"], CLIENTS["codex"]]
    )


def clients_on_this_machine() -> list[Client]:
    return [client for name, client in CLIENTS.items() if shutil.which(name)]


def plan_install(
    root: Path,
    clients: Sequence[Client],
    words: Words = DEFAULT_WORDS,
    habits: Habits = protocol_block.USUAL_HABITS,
    tracked: Collection[str] | None = None,
    also_filled: Iterable[str] = (),
) -> Plan:
    """With `tracked`, nothing is to be committed, and those files stay as they are.

    `also_filled` are the files that the rest of `init` writes to.
    """
    draft = Draft(root, tracked or ())
    draft.note_blank(also_filled)
    for path, additions in _additions_by_file(clients, root).items():
        own = tracked is not None and path == _CLAUDE_SHARED
        draft.edit(_CLAUDE_OWN if own else path, partial(_add_settings, additions))
    if CLIENTS["codex"] in clients:
        draft.edit(CLIENTS["codex"].mcp_file, lambda file: codex_config.with_server(file.text))
    _place_protocol(draft, clients, protocol_block.render(words, habits))
    plan = draft.as_install()
    plan.trust_steps = {client.title: client.trust_step for client in clients}
    return plan


def plan_uninstall(root: Path, others: Iterable[tuple[str, bytes, bytes | None]] = ()) -> Plan:
    """Take out what any install put in, on this machine or another. The memory stays.

    `others` are the changes that undo the rest of `init`, as path, before and after.
    """
    draft = Draft(root)
    by_file = _additions_by_file(CLIENTS.values(), root)
    for path, additions in (by_file | {_CLAUDE_OWN: by_file[_CLAUDE_SHARED]}).items():
        draft.edit(path, partial(_remove_settings, additions), only_if_holding=SERVER)
    draft.edit(CLIENTS["codex"].mcp_file, _remove_codex_server, only_if_holding=SERVER)
    for path in _possible_entry_files(root):
        draft.edit(path, _remove_protocol, only_if_holding=f"{SERVER}:protocol")
    return draft.as_uninstall(
        Change(path, before, after or draft.blank(path)) for path, before, after in others
    )


def _additions_by_file(clients: Iterable[Client], root: Path) -> dict[str, list[Addition]]:
    by_file: dict[str, list[Addition]] = {}
    for client in clients:
        for path, addition in json_additions(client, root):
            by_file.setdefault(path, []).append(addition)
    return by_file


def _add_settings(additions: list[Addition], file: File) -> str:
    text = file.text
    if not text.strip() or _is_bare(JsonSettings(text), file.path):
        file.remember_as_blank()
        text = with_line_ends(json.dumps(bare_settings(file.path), indent=2) + "\n", text)
    settings, original = JsonSettings(text), JsonSettings(text)
    for addition in (fitted(addition, original) for addition in additions):
        if addition.is_in(settings):
            continue
        for depth in range(len(addition.keys) + 1):
            keys = addition.keys[:depth]
            if original.get(keys) in ({}, []) and (keys or original.has_comments):
                source = original.source(keys)
                if not source[1:-1].strip():
                    file.empties[".".join(keys)] = source
        settings.add(addition.keys, addition.value, to_list=addition.to_list)
    return settings.text


def _remove_settings(additions: list[Addition], file: File) -> str:
    settings = JsonSettings(file.text)
    for addition in [fitted(addition, settings) for addition in reversed(additions)]:
        while place := addition.locate(settings):
            settings.remove(place)
            _remove_emptied(settings, addition.keys, file.empties)
        if addition.is_in(settings):
            file.note_changed(".".join(addition.keys))
    if settings.text != file.text and _is_bare(settings, file.path):
        return ""
    return settings.text


def _remove_emptied(settings: JsonSettings, keys: tuple[str, ...], found: dict[str, str]) -> None:
    for depth in range(len(keys), -1, -1):
        holder = keys[:depth]
        if settings.get(holder) is None or settings.source(holder) not in ("{}", "[]"):
            continue
        if (source := found.get(".".join(holder))) is not None:
            settings.set_source(holder, source)
            return
        if holder:
            settings.remove(holder)


def _is_bare(settings: JsonSettings, path: str) -> bool:
    return not settings.has_comments and settings.value in ({}, bare_settings(path))


def _remove_codex_server(file: File) -> str:
    text = codex_config.without_server(file.text)
    if codex_config.server(text) is not None:
        file.note_changed(f"mcp_servers.{SERVER}")
    return text


def _place_protocol(draft: Draft, clients: Sequence[Client], block: str) -> None:
    root = draft.root
    holders = {
        draft.real(path)
        for path in _possible_entry_files(root)
        if draft.edit(path, partial(_renew_protocol, block), only_if_holding=f"{SERVER}:protocol")
        and draft.holds(path, protocol_block.find)
    }
    # Clients that follow imports come last, as they may reach a block placed for another.
    for client in sorted(clients, key=lambda c: (c.import_depth > 0, c.name == "copilot")):
        target = _entry_file_for(client, root)
        if client.name == "claude" and _real_name(root, target) in draft.off_limits:
            target = _CLAUDE_RULE
        reached = [*entry_files(client, root), *entry_candidates(client, root), target]
        if holders.isdisjoint(draft.real(path) for path in reached):
            limit = entry_limit(client, root)
            if draft.edit(target, partial(_add_protocol, block, client, limit)):
                holders.add(draft.real(target))
    if (
        CLIENTS["opencode"] in clients
        and entry_files(CLIENTS["opencode"], root)[:1] == ["CLAUDE.md"]
        and (root / "CLAUDE.md").stat().st_size
        and root / "AGENTS.md" in holders
    ):
        draft.notes.append(
            "OpenCode reads the new AGENTS.md in place of CLAUDE.md. To have it read both, add "
            '"instructions": ["CLAUDE.md"] to its settings.'
        )


def _real_name(root: Path, path: str) -> str:
    return Path(os.path.relpath(os.path.realpath(root / path), root)).as_posix()


def _entry_file_for(client: Client, root: Path) -> str:
    shared = [path for path in entry_candidates(client, root) if path != "CLAUDE.local.md"]
    for path in shared:
        if (root / path).is_file():
            return path
    # A new CLAUDE.md would hide AGENTS.md from teammates who have no CLAUDE.local.md.
    if client.name == "claude" and (root / "AGENTS.md").exists():
        return _CLAUDE_RULE
    return client.new_entry_file if client.new_entry_file in shared else shared[0]


def _possible_entry_files(root: Path) -> list[str]:
    paths = [_CLAUDE_RULE]
    for client in CLIENTS.values():
        paths += [path for group in entry_groups(client, root) for path in group]
        paths += entry_files(client, root)
    return list(dict.fromkeys(paths))


def _add_protocol(block: str, client: Client, limit: int | None, file: File) -> str:
    if protocol_block.find(file.text):
        return file.text
    extended = append_block(file.text, block)
    if limit is None or len(extended.encode()) <= limit:
        return extended
    file.notes.append(
        f"{client.title} reads only the first {limit:,} bytes of {file.path}, so the block goes "
        "at the top. Shorten the file to have all of it read."
    )
    return prepend_block(file.text, block)


def _renew_protocol(block: str, file: File) -> str:
    span = protocol_block.find(file.text)
    if span is None:
        return file.text
    start, end = span
    if file.text[start:end].split() == block.split():
        return file.text
    file.needs_consent |= not protocol_block.is_untouched(file.text[start:end])
    return file.text[:start] + with_line_ends(block, file.text) + file.text[end:]


def _remove_protocol(file: File) -> str:
    span = protocol_block.find(file.text)
    if span is None:
        return file.text
    file.needs_consent |= not protocol_block.is_untouched(file.text[span[0] : span[1]])
    return remove_block(file.text, *span)
