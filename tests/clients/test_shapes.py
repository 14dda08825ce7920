import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.client_facts import CLIENTS
from trueup.clients.shapes import HookCall

CURSOR = {"conversation_id": "s", "cursor_version": "3", "workspace_roots": ["/p"], "cwd": ""}
COPILOT = {"sessionId": "s", "timestamp": 1, "cwd": "/p"}
PLAIN = {"session_id": "s", "cwd": "/p"}
PATCH = """\
*** Begin Patch
*** Add File: new.md
+*** Delete File: only text
*** Update File: docs/../a.md
@@ title
 kept
-old
+new
@@
+more
*** End of File
*** Delete File: gone.md
*** Update File: from.md
*** Move to: to.md
*** End Patch"""


def call(client, event="before-tool", **fields):
    return HookCall(client, event, json.dumps(fields).encode())


def edits(hook):
    return [(edit.path, edit.old, edit.new) for edit in hook.edits]


@pytest.mark.parametrize(
    ("client", "base", "tool", "arguments"),
    [
        ("claude", PLAIN, "Edit", {"file_path": "/p/a", "old_string": "x", "new_string": "y"}),
        (
            "claude",
            PLAIN,
            "MultiEdit",
            {"file_path": "a", "edits": [{"old_string": "x", "new_string": "y"}]},
        ),
        ("gemini", PLAIN, "replace", {"file_path": "a", "old_string": "x", "new_string": "y"}),
        ("cursor", CURSOR, "Write", {"file_path": "a", "old_string": "x", "new_string": "y"}),
        (
            "copilot",
            PLAIN,
            "replace_string_in_file",
            {"filePath": "/p/a", "oldString": "x", "newString": "y"},
        ),
    ],
)
def test_every_clients_edit_reads_the_same(client, base, tool, arguments):
    hook = call(client, **base, tool_name=tool, tool_input=arguments)
    assert (hook.session_id, edits(hook)) == ("s", [("/p/a", "x", "y")])


def test_copilots_arguments_may_be_json_in_a_string():
    arguments = json.dumps({"path": "a", "file_text": ""})
    hook = call("copilot", **COPILOT, toolName="create", toolArgs=arguments)
    assert edits(hook) == [("/p/a", None, "")]


def test_a_patch_gives_every_file_it_touches():
    assert edits(
        call("codex", **PLAIN, tool_name="apply_patch", tool_input={"command": PATCH})
    ) == [
        ("/p/new.md", None, "*** Delete File: only text\n"),
        ("/p/a.md", "kept\nold", "kept\nnew"),
        ("/p/a.md", "", "more"),
        ("/p/gone.md", None, None),
        ("/p/from.md", None, None),
        ("/p/to.md", "", ""),
    ]


def test_reading_a_file_is_not_an_edit():
    assert call("claude", tool_name="Read", tool_input={"file_path": "a"}).edits == []
    shell = call("claude", tool_name="Bash", tool_input={"command": "cat a"})
    assert (shell.edits, shell.contexts) == ([], [])


@pytest.mark.parametrize(
    ("client", "tool", "ours"),
    [
        ("claude", "mcp__trueup__remember", True),
        ("gemini", "mcp_trueup_why", True),
        ("cursor", "MCP:closeout", True),
        ("claude", "mcp__other__remember", False),
    ],
)
def test_only_our_own_mcp_tools_are_ours(client, tool, ours):
    hook = call(client, tool_name=tool, tool_input={"context": "c"}, agent_id="a1")
    assert (hook.contexts, hook.subagent_id) == (["c"] * ours, "a1")


@pytest.mark.parametrize(
    ("command", "contexts"),
    [
        ("trueup brief", [""]),
        ("cd web && FOO=1 .venv/bin/trueup --json recall 'a; b' --context=c1|head", ["c1"]),
        ("uv run trueup remember a 'x' \\\n --context c1\npython -m trueup why a@1", ["c1", ""]),
        ("C=$(trueup brief --json)", [""]),
        ('trueup closeout --context c1 <<\'END\'\n{"plan_vs_outcome": "It\'s done"}\nEND', ["c1"]),
        ("cat > notes.sh <<END\ntrueup brief\nEND", []),
        ("git commit -m 'trueup remember works'; echo trueup brief; grep trueup log", []),
        ("trueup check; trueup remember --help; trueup", []),
        (
            "trueup receipts; trueup import notes.md; trueup controls sign a --context c1",
            ["", "", "c1"],
        ),
        ("trueup controls find sign", []),
        ("trueup brief 'open", []),
    ],
)
def test_calls_of_the_command_are_found_in_a_shell_line(command, contexts):
    assert call("claude", tool_name="Bash", tool_input={"command": command}).contexts == contexts


@pytest.mark.parametrize(
    ("fields", "client"),
    [
        (PLAIN, "claude"),
        (PLAIN | {"timestamp": "now", "transcript_path": "/h/.claude/projects/x"}, "claude"),
        (CURSOR, "cursor"),
        (PLAIN | {"timestamp": "now"}, "copilot"),
    ],
)
def test_a_client_that_runs_claudes_hooks_is_told_apart(fields, client):
    hook = call("claude", **fields)
    assert hook.client == client


def test_the_prompt_is_only_what_the_user_typed():
    prompt = "<hook_context>the brief</hook_context>\n\nwrap up"
    assert call("gemini", "prompt", prompt=prompt).prompt == "wrap up"


DENIAL = {"permissionDecision": "deny", "permissionDecisionReason": "no"}
NESTED_DENIAL = {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | DENIAL}


@pytest.mark.parametrize(
    ("client", "answer"),
    [
        ("claude", NESTED_DENIAL),
        ("codex", NESTED_DENIAL),
        ("gemini", {"decision": "deny", "reason": "no"}),
        ("cursor", {"permission": "deny", "agent_message": "no"}),
        ("copilot", DENIAL | NESTED_DENIAL),
    ],
)
def test_a_denial_has_the_clients_documented_shape(client, answer):
    assert json.loads(call(client).deny("no")) == answer


def test_text_is_injected_only_where_it_reaches_the_model():
    assert json.loads(call("gemini", "prompt").inject("x")) == {
        "hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": "x"}
    }
    assert json.loads(call("cursor", "session-start").inject("x")) == {"additional_context": "x"}
    assert json.loads(call("copilot", "session-start").inject("x"))["additionalContext"] == "x"
    assert call("gemini").inject("x") == call("claude").inject("") == ""


def test_text_fits_a_client_by_that_clients_own_measure():
    claude, codex, gemini = (CLIENTS[name] for name in ("claude", "codex", "gemini"))
    assert claude.takes_whole("価" * 10_000) and not claude.takes_whole("a" * 10_001)
    assert codex.takes_whole("a" * 10_000) and not codex.takes_whole("価" * 4_000)
    assert gemini.takes_whole("a" * 50_000)


def test_an_agent_is_sent_back_in_its_clients_shape():
    sent_back = json.loads(call("codex", "stop").keep_working("x"))
    assert sent_back == {"decision": "block", "reason": "x"}
    assert json.loads(call("cursor", "stop").keep_working("x")) == {"followup_message": "x"}
    assert call("codex", "stop", stop_hook_active=True).stop_hook_active
    assert call("cursor", "stop", loop_count=1).stop_hook_active


names = st.sampled_from(
    ["cwd", "workspace_roots", "prompt", "file_path", "edits", "command", "content", "session_id"]
)
junk = st.recursive(
    st.none() | st.integers() | st.text(max_size=3) | st.just("*** Begin Patch\n*** Move to: "),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from([*CLIENTS, "?"]), st.dictionaries(names, junk, max_size=3), junk)
def test_fields_of_the_wrong_type_are_empty(client, fields, arguments):
    hook = call(client, **fields, tool_name="Write", tool_input=arguments)
    assert {type(text) for text in (hook.cwd, hook.prompt, hook.session_id)} == {str}
    assert all(edit.path for edit in hook.edits)


@pytest.mark.parametrize("stdin", [b"", b"\xff\xfe\xfd", b"[1]", b"{", b"[" * 100_000])
def test_input_that_is_not_an_object_is_an_empty_call(stdin):
    hook = HookCall("claude", "before-tool", stdin)
    assert (hook.session_id, hook.edits) == ("", [])


def test_reading_a_hook_call_imports_nothing_but_json():
    script = (
        "import __future__, json, os, sys; known = set(sys.modules); import trueup.clients.shapes;"
        "print([name for name in set(sys.modules) - known if not name.startswith('trueup')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
