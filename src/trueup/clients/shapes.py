"""Each client's hook input as one record, and our three answers in each client's shape.

This runs before every edit, so it imports nothing heavier than `json`, and it never raises on
what a client sends: a field that is missing or of the wrong type is empty.
"""

from __future__ import annotations

import json
import os

from ..client_facts import CLIENTS, SERVER, TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Edit:
    """One change to a file, by its absolute path.

    `old` is the text to be replaced by `new`. It is None when `new` is to be the whole file, and
    both are None when the file is to go. An empty `old` means that the place is not known.
    """

    __slots__ = ("new", "old", "path")

    def __init__(self, path: str, old: str | None, new: str | None) -> None:
        self.path, self.old, self.new = path, old, new


class HookCall:
    """What a client said to `trueup hook CLIENT EVENT`."""

    def __init__(self, client: str, event: str, stdin: bytes | str) -> None:
        fields = _object(stdin)
        self.event = event
        # The client that is really calling, which decides the shape of the answer.
        self.client = _caller(client, fields)
        self.session_id = _text(fields, "conversation_id", "session_id", "sessionId")
        self.subagent_id = _text(fields, "agent_id", "agentId")
        roots = fields.get("workspace_roots")
        first_root = roots[0] if isinstance(roots, list) and roots else None
        self.cwd = _text({"root": first_root} | fields, "cwd", "root")
        self.source = _text(fields, "source")
        self.prompt = _text(fields, "prompt")
        if self.prompt.startswith("<hook_context>"):  # headless Gemini adds other hooks' text
            self.prompt = self.prompt.partition("</hook_context>")[2].lstrip()
        self.stop_hook_active = fields.get("stop_hook_active") is True or bool(
            fields.get("loop_count")
        )
        self.tool = _text(fields, "tool_name", "toolName")

        given = fields.get("tool_input", fields.get("toolArgs"))
        arguments = _object(given) or ({"input": given} if isinstance(given, str) else {})
        rows = [CLIENTS[name] for name in (self.client, client) if name in CLIENTS]
        is_edit = any(self.tool in row.edit_tools for row in rows)
        is_shell = any(self.tool in row.shell_tools for row in rows)
        ours = {p + tool for row in rows for p in row.mcp_prefixes for tool in TOOLS}
        self.edits = _edits(self.tool, arguments, self.cwd) if is_edit else []
        # For each call of trueup, by a tool or in a shell, the context that it passes, if any.
        self.contexts = [_text(arguments, "context")] if self.tool in ours else []
        if is_shell and SERVER in (command := _text(arguments, "command")):
            from .shell import contexts_in

            self.contexts = contexts_in(command)

    @property
    def can_inject(self) -> bool:
        """Whether injected text reaches the model. If not, it must not be counted as shown."""
        return self.client in CLIENTS and self.event in CLIENTS[self.client].injects_at

    def inject(self, text: str) -> str:
        """What to print to add the text to the conversation; empty where that cannot be done."""
        if not text or not self.can_inject:
            return ""
        if self.client == "cursor":
            return json.dumps({"additional_context": text})
        return self._specific({"additionalContext": text})

    def deny(self, reason: str) -> str:
        """What to print to stop the tool call and tell the model why."""
        if self.client == "gemini":
            return json.dumps({"decision": "deny", "reason": reason})
        if self.client == "cursor":
            return json.dumps({"permission": "deny", "agent_message": reason})
        return self._specific({"permissionDecision": "deny", "permissionDecisionReason": reason})

    def keep_working(self, reason: str) -> str:
        """What to print to send a stopping agent back."""
        if self.client == "cursor":
            return json.dumps({"followup_message": reason})
        answer = {"decision": "block", "reason": reason}
        return self._specific(answer) if self.client == "copilot" else json.dumps(answer)

    def _specific(self, answer: dict[str, str]) -> str:
        # Copilot's CLI reads the flat form and VS Code the nested one, under Claude's names.
        # Codex must get no extra key: it would then let a denied edit through.
        names = dict(CLIENTS["gemini" if self.client == "gemini" else "claude"].events)
        nested = {"hookSpecificOutput": {"hookEventName": names.get(self.event, "")} | answer}
        return json.dumps(answer | nested if self.client == "copilot" else nested)


def _caller(client: str, fields: dict[str, Any]) -> str:
    """Cursor and Copilot also run Claude's hooks, beside their own."""
    if client != "claude":
        return client
    if "cursor_version" in fields:
        return "cursor"
    # Copilot stamps every input with the time. Claude Code does not, and names its own
    # transcript, which keeps it Claude should a later release add a stamp.
    is_claude = "/.claude/" in _text(fields, "transcript_path").replace("\\", "/")
    return "copilot" if "timestamp" in fields and not is_claude else client


def _object(value: object) -> dict[str, Any]:
    if isinstance(value, str | bytes):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def _first(fields: dict[str, Any], *names: str) -> str | None:
    return next((fields[name] for name in names if isinstance(fields.get(name), str)), None)


def _text(fields: dict[str, Any], *names: str) -> str:
    return next(filter(None, (_first(fields, name) for name in names)), "")


def _edits(tool: str, arguments: dict[str, Any], cwd: str) -> list[Edit]:
    patch = _text(arguments, "command", "input", "patch")
    if "*** Begin Patch" in patch:
        edits = _patch_edits(patch)
    else:
        steps = arguments.get("edits", arguments.get("replacements"))
        listed = steps if isinstance(steps, list) else [{}]
        edits = [_edit(tool, arguments | _object(step)) for step in listed]
    return [
        Edit(os.path.normpath(os.path.join(cwd, edit.path)), edit.old, edit.new)
        for edit in edits
        if edit.path and "\0" not in edit.path
    ]


def _edit(tool: str, arguments: dict[str, Any]) -> Edit:
    path = _text(arguments, "file_path", "filePath", "path", "notebook_path")
    if tool == "Delete":
        return Edit(path, None, None)
    if (whole := _first(arguments, "content", "contents", "file_text")) is not None:
        return Edit(path, None, whole)
    return Edit(
        path,
        _text(arguments, "old_string", "oldString", "old_str"),
        _text(arguments, "new_string", "newString", "new_str", "new_source", "code"),
    )


def _patch_edits(patch: str) -> list[Edit]:
    """One edit per hunk of an `apply_patch` text; `old` and `new` include its context lines."""
    edits: list[Edit] = []
    for section in ("\n" + patch.replace("\r\n", "\n")).split("\n*** ")[1:]:
        header, _, body = section.partition("\n")
        action, _, path = header.partition(": ")
        path = path.strip()
        if action == "Add File":
            edits.append(Edit(path, None, _side(body, "+") + "\n"))
        elif action == "Delete File":
            edits.append(Edit(path, None, None))
        elif action in ("Update File", "Move to"):
            if action == "Move to" and edits:
                edits[-1] = Edit(edits[-1].path, None, None)
            first, *later = ("\n" + body).split("\n@@")
            hunks = [hunk.partition("\n")[2] for hunk in (first, *later)]
            edits += [
                Edit(path, _side(hunk, "-"), _side(hunk, "+"))
                for hunk in list(filter(None, hunks)) or [""]
            ]
    return edits


def _side(hunk: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunk.split("\n") if line[:1] in ("", " ", sign))
