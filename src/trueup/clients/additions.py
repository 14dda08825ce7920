"""What each client's JSON settings gain, and how to tell it from what was there."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..client_facts import SERVER, Client, mcp_file
from .json_settings import JsonSettings, Keys

_HOOK_SECONDS = 10


@dataclass(frozen=True)
class Addition:
    """A member of an object, or an item of a list, in a JSON file."""

    keys: tuple[str, ...]
    value: Any
    to_list: bool = False
    # For a hook: the words by which it is known, however a person has wrapped it.
    call: str = ""

    def is_in(self, settings: JsonSettings) -> bool:
        """Whether it is there, in our form or in one that a person has made of it."""
        found = settings.get(self.keys)
        if self.call:
            return any(self.call in command for _, command in self._commands(settings))
        if self.to_list:
            return isinstance(found, list) and self.value in found
        return found is not None

    def locate(self, settings: JsonSettings) -> Keys | None:
        """Where it is, if it is still ours to take out."""
        found = settings.get(self.keys)
        if self.call:
            ours = _never_failing(self.call)
            return next((at for at, command in self._commands(settings) if command == ours), None)
        if self.to_list:
            return (*self.keys, found.index(self.value)) if self.is_in(settings) else None
        return self.keys if found == self.value else None

    def _commands(self, settings: JsonSettings) -> Iterator[tuple[Keys, str]]:
        """Each handler of the event. One that is alone in its group stands for the group."""
        for index, group in _objects(settings.get(self.keys)):
            yield (*self.keys, index), str(group.get("command"))
            for inner, handler in _objects(group.get("hooks")):
                place = (index,) if len(group["hooks"]) == 1 else (index, "hooks", inner)
                yield (*self.keys, *place), str(handler.get("command"))


def json_additions(client: Client, root: Path) -> Iterator[tuple[str, Addition]]:
    """Each addition with its file."""
    server: dict[str, Any] = {"command": SERVER, "args": ["mcp"]}
    servers_file = mcp_file(client, root)
    match client.name:
        case "claude" | "copilot":  # they share the file
            yield servers_file, Addition(("mcpServers", SERVER), server | {"alwaysLoad": True})
        case "gemini":  # without trust, a headless run hides the tools
            yield servers_file, Addition(("mcpServers", SERVER), server | {"trust": True})
        case "cursor":
            yield servers_file, Addition(("mcpServers", SERVER), {"type": "stdio"} | server)
        case "opencode":
            local = {"type": "local", "command": [SERVER, "mcp"]}
            yield servers_file, Addition(("mcp", SERVER), local)
    if client.hooks_file is None:
        return
    if client.name == "claude":
        allowed = Addition(("permissions", "allow"), f"mcp__{SERVER}", to_list=True)
        yield client.hooks_file, allowed
    for event, their_event in client.events:
        call = f"{SERVER} hook {client.name} {event}"
        hook = _hook(client, event, _never_failing(call))
        yield client.hooks_file, Addition(("hooks", their_event), hook, to_list=True, call=call)


def fitted(addition: Addition, settings: JsonSettings) -> Addition:
    """The addition for this file's layout: OpenCode 2 keeps its servers one level down."""
    servers = settings.get(("mcp", "servers"))
    if addition.keys == ("mcp", SERVER) and isinstance(servers, dict) and "type" not in servers:
        return Addition(("mcp", "servers", SERVER), addition.value)
    return addition


def bare_settings(path: str) -> dict[str, int]:
    """What a settings file holds before anything is added to it."""
    return {"version": 1} if path.startswith((".cursor/hooks", ".github/hooks")) else {}


def _never_failing(call: str) -> str:
    # Where trueup is missing, the shell's own failure would block Gemini's and Copilot's tools.
    # This spelling means the same to POSIX shells and to PowerShell.
    return f"{call}; exit 0"


def _hook(client: Client, event: str, command: str) -> dict[str, Any]:
    tools = [*client.edit_tools, *(f"{prefix}.*" for prefix in client.mcp_prefixes)]
    tools += client.shell_tools
    matcher = {"matcher": f"^({'|'.join(tools)})$"} if event == "before-tool" else {}
    if client.name == "cursor":
        return matcher | {"command": command, "timeout": _HOOK_SECONDS}
    handler = {"type": "command", "command": command}
    if client.name == "copilot":
        return matcher | handler | {"timeoutSec": _HOOK_SECONDS}
    timeout = _HOOK_SECONDS * 1000 if client.name == "gemini" else _HOOK_SECONDS
    return matcher | {"hooks": [handler | {"timeout": timeout}]}


def _objects(value: object) -> list[tuple[int, dict[str, Any]]]:
    items = value if isinstance(value, list) else []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]
