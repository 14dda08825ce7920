"""What each agent client reads, runs and cuts short: the one table of client facts.

Hooks import this before every edit, so at import time it needs nothing beyond `os`.
Paths are relative to the project root, with forward slashes.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Root = str | os.PathLike[str]

SERVER = "trueup"
TOOLS = ("brief", "recall", "remember", "closeout", "delegate", "why")
# What `init` adds to an entry file stands between these.
PROTOCOL_START, PROTOCOL_END = f"<!-- {SERVER}:protocol -->", f"<!-- /{SERVER}:protocol -->"

# Claude Code loads no more than this of its own memory index.
CLAUDE_MEMORY_LINES, CLAUDE_MEMORY_BYTES = 200, 25_000


class Client:
    """One row of the table. A limit of None means that no wall is known."""

    name: str
    title: str
    # Files and folders that show the client is in use; a shared file like AGENTS.md does not.
    signs: tuple[str, ...]
    # Variables that the client sets in the shells it starts.
    shell_markers: tuple[str, ...] = ()

    # Entry files, in groups: the first group of which a file exists is the one loaded.
    entry_groups: tuple[tuple[str, ...], ...]
    # Rule files that are loaded beside the entry files, unless their front matter narrows them.
    rule_files: tuple[str, ...] = ()
    # The entry file to create when the client loads none.
    new_entry_file: str = "AGENTS.md"
    # How deep `@path` imports are followed.
    import_depth: int = 0
    # Bytes over all entry files; the rest is dropped without a word.
    entry_limit: int | None = None
    # Characters that reach the model whole.
    hook_context_limit: int | None = None

    mcp_file: str
    hooks_file: str | None = None
    # The client's name for each of our events that it has a use for.
    events: tuple[tuple[str, str], ...] = ()
    # Our events at which a hook can add text to the conversation.
    injects_at: tuple[str, ...] = ()
    edit_tools: tuple[str, ...] = ()
    # Only where a hook can tell a sub-agent, whose use of the command it then checks.
    shell_tools: tuple[str, ...] = ()
    # What stands before a tool's own name when the tool is ours.
    mcp_prefixes: tuple[str, ...] = ()
    trust_step: str

    def takes_whole(self, text: str) -> bool:
        """Whether the text would reach the model uncut, from a hook."""
        limit = self.hook_context_limit
        if self.name == "claude":  # it counts as JavaScript does: two bytes each, after a mark
            return limit is None or len(text.encode("utf-16", "replace")) - 2 <= 2 * limit
        return limit is None or len(text.encode(errors="replace")) <= limit


class _Claude(Client):
    name = "claude"
    title = "Claude Code"
    signs = ("CLAUDE.md", "CLAUDE.local.md", ".claude")
    shell_markers = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "AI_AGENT")
    entry_groups = (("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md",))
    rule_files = (".claude/rules/**/*.md",)
    new_entry_file = "CLAUDE.md"
    import_depth = 4
    hook_context_limit = 10_000
    mcp_file = ".mcp.json"
    hooks_file = ".claude/settings.json"
    events = (
        ("session-start", "SessionStart"),
        ("prompt", "UserPromptSubmit"),
        ("before-tool", "PreToolUse"),
        ("subagent-start", "SubagentStart"),
        ("stop", "Stop"),
    )
    injects_at = ("session-start", "prompt", "before-tool", "subagent-start")
    edit_tools = ("Write", "Edit", "MultiEdit", "NotebookEdit")
    shell_tools = ("Bash", "PowerShell")
    mcp_prefixes = (f"mcp__{SERVER}__",)
    trust_step = "Start it in the project root, trust the folder and approve the trueup server."


class _Codex(Client):
    name = "codex"
    title = "Codex"
    signs = (".codex", "AGENTS.override.md")
    shell_markers = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")
    entry_groups = (("AGENTS.override.md",), ("AGENTS.md",))
    entry_limit = 32_768
    hook_context_limit = 10_000
    mcp_file = ".codex/config.toml"
    hooks_file = ".codex/hooks.json"
    events = _Claude.events
    injects_at = _Claude.injects_at
    edit_tools = ("apply_patch",)
    shell_tools = ("Bash",)
    mcp_prefixes = _Claude.mcp_prefixes
    trust_step = "Trust the project, then approve the hooks in /hooks; until then they are skipped."


class _Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    signs = ("GEMINI.md", ".gemini")
    shell_markers = ("GEMINI_CLI",)
    entry_groups = (("GEMINI.md",),)
    new_entry_file = "GEMINI.md"
    import_depth = 5
    mcp_file = ".gemini/settings.json"
    hooks_file = ".gemini/settings.json"
    events = (
        ("session-start", "SessionStart"),
        ("prompt", "BeforeAgent"),
        ("before-tool", "BeforeTool"),
        ("stop", "AfterAgent"),
    )
    # It puts session-start text in the user's prompt, and there takes a ref's `@12` for a file to
    # attach. So the brief comes with the first prompt instead.
    injects_at = ("prompt",)
    edit_tools = ("write_file", "replace")
    mcp_prefixes = (f"mcp_{SERVER}_",)
    trust_step = "Start it in the project root and trust the folder."


class _Cursor(Client):
    name = "cursor"
    title = "Cursor"
    signs = (".cursor", ".cursorrules")
    shell_markers = ("CURSOR_AGENT",)
    entry_groups = (("AGENTS.md",),)
    rule_files = (".cursor/rules/**/*.mdc",)
    mcp_file = ".cursor/mcp.json"
    hooks_file = ".cursor/hooks.json"
    events = (("session-start", "sessionStart"), ("before-tool", "preToolUse"), ("stop", "stop"))
    injects_at = ("session-start",)
    edit_tools = ("Write", "Delete")
    mcp_prefixes = ("MCP:",)  # it does not name the server
    trust_step = "Trust the workspace and switch on the trueup server in the MCP settings."


class _Copilot(Client):
    name = "copilot"
    title = "Copilot"
    signs = (
        ".github/copilot-instructions.md",
        ".github/instructions",
        ".github/hooks",
        ".vscode/mcp.json",
    )
    entry_groups = ((".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),)
    import_depth = 4
    hook_context_limit = 10_000
    mcp_file = ".mcp.json"
    hooks_file = f".github/hooks/{SERVER}.json"
    events = (
        ("session-start", "sessionStart"),
        ("before-tool", "preToolUse"),
        ("subagent-start", "subagentStart"),
        ("stop", "agentStop"),
    )
    injects_at = ("session-start", "subagent-start")
    edit_tools = (
        *("create", "edit", "str_replace_editor", "apply_patch"),  # the CLI
        *("create_file", "replace_string_in_file", "multi_replace_string_in_file"),  # VS Code
        "insert_edit_into_file",
    )
    mcp_prefixes = (f"{SERVER}-", f"mcp_{SERVER}_")
    trust_step = "Trust the folder and allow the trueup server when asked."


class _OpenCode(Client):
    name = "opencode"
    title = "OpenCode"
    signs = ("opencode.json", "opencode.jsonc", ".opencode")
    entry_groups = (("AGENTS.md",), ("CLAUDE.md",))
    mcp_file = "opencode.json"
    trust_step = "Restart it. It runs no hook commands, so it follows the entry file alone."


CLIENTS: dict[str, Client] = {
    row.name: row() for row in (_Claude, _Codex, _Gemini, _Cursor, _Copilot, _OpenCode)
}

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_CODE = r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`|<!--.*?-->"


def clients_in_use(root: Root) -> list[Client]:
    """The clients that have left their files in this tree.

    An AGENTS.md is taken for Codex's unless another client, Claude Code aside, accounts for it.
    """
    found = [
        client
        for client in CLIENTS.values()
        if any(os.path.exists(os.path.join(root, sign)) for sign in client.signs)
    ]
    if os.path.isfile(os.path.join(root, "AGENTS.md")) and not any(
        "AGENTS.md" in entry_candidates(client, root) for client in found if client.name != "claude"
    ):
        found.append(CLIENTS["codex"])
    return [client for client in CLIENTS.values() if client in found]


def entry_files(client: Client, root: Root) -> list[str]:
    """Every file that the client loads by itself when it starts in the root, imports included."""
    loaded = [path for path in entry_candidates(client, root) if _is_file(root, path)]
    loaded += [
        path for path in _matches(root, client.rule_files) if _always_applies(client, root, path)
    ]
    if client.name == "opencode":
        loaded += _matches(root, _strings(_settings(client, root).get("instructions")))
    level = loaded = list(dict.fromkeys(loaded))
    for _ in range(client.import_depth):
        imported = (target for path in level for target in _imports(root, path))
        level = [path for path in dict.fromkeys(imported) if path not in loaded]
        loaded = loaded + level
    return loaded


def entry_candidates(client: Client, root: Root) -> tuple[str, ...]:
    """The entry files that the client looks for in this tree, whether or not they exist yet."""
    if client.name == "gemini":
        context = _settings(client, root).get("context")
        if isinstance(context, dict) and (names := _strings(context.get("fileName"))):
            return names
    for group in entry_groups(client, root):
        if any(_is_file(root, path) for path in group):
            return group
    return next(group for group in client.entry_groups if client.new_entry_file in group)


def entry_groups(client: Client, root: Root) -> tuple[tuple[str, ...], ...]:
    """With the names that this project has given Codex to fall back on."""
    settings = _settings(client, root) if client.name == "codex" else {}
    fallbacks = _strings(settings.get("project_doc_fallback_filenames"))
    return *client.entry_groups, *((name,) for name in fallbacks)


def entry_limit(client: Client, root: Root) -> int | None:
    """The bytes of entry files that reach the model, as this project has set the client up."""
    if client.name == "codex":
        limit = _settings(client, root).get("project_doc_max_bytes")
        if isinstance(limit, int):
            return limit
    return client.entry_limit


def mcp_file(client: Client, root: Root) -> str:
    if client.name == "opencode" and _is_file(root, "opencode.jsonc"):
        return "opencode.jsonc"
    return client.mcp_file


def plain_json(text: str) -> str:
    """Settings with comments and trailing commas blanked out. Every offset stays the same."""
    import re

    def blank(match: re.Match[str]) -> str:
        return match[0] if match[0][0] == '"' else re.sub(r"[^\r\n]", " ", match[0])

    text = re.sub(rf"{_STRING}|//[^\r\n]*|/\*[\s\S]*?\*/", blank, text)
    return re.sub(rf"{_STRING}|,(?=\s*[}}\]])", blank, text)


def _settings(client: Client, root: Root) -> dict[str, Any]:
    """The client's project settings; none if they do not parse."""
    import json
    import tomllib

    path = mcp_file(client, root)
    text = _text(root, path)
    try:
        settings = tomllib.loads(text) if path.endswith(".toml") else json.loads(plain_json(text))
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _strings(value: object) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    return tuple(path for item in values if isinstance(item, str) and (path := _inside(item)))


def _inside(path: str) -> str | None:
    """The path in its plain form, if it stays within the project."""
    plain = os.path.normpath(path).replace(os.sep, "/")
    return None if os.path.isabs(plain) or plain.split("/")[0] in (".", "..", "~") else plain


def _matches(root: Root, patterns: tuple[str, ...]) -> list[str]:
    import glob

    return [
        path.replace(os.sep, "/")
        for pattern in patterns
        for path in sorted(glob.glob(pattern, root_dir=root, recursive=True))
        if _is_file(root, path)
    ]


def _always_applies(client: Client, root: Root, path: str) -> bool:
    import re

    front_matter = re.match(r"(?s)---\n(.*?)\n---", _text(root, path))
    fields = front_matter[1] if front_matter else ""
    if client.name == "cursor":
        return bool(re.search(r"(?m)^alwaysApply:\s*true\b", fields))
    return not re.search(r"(?m)^paths:", fields)


def _imports(root: Root, path: str) -> Iterator[str]:
    import re

    prose = re.sub(_CODE, " ", _text(root, path))
    for name in re.findall(r"(?<!\S)@(\S+)", prose):
        target = _inside(os.path.join(os.path.dirname(path), name))
        if target and _is_file(root, target):
            yield target


def _is_file(root: Root, path: str) -> bool:
    return os.path.isfile(os.path.join(root, path))


def _text(root: Root, path: str) -> str:
    try:
        with open(os.path.join(root, path), encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
