import json
import shutil
import subprocess
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.client_facts import CLIENTS, entry_files, plain_json
from trueup.clients.install import choose_clients, plan_install, plan_uninstall
from trueup.clients.protocol_block import START
from trueup.errors import BadInput

ALL = list(CLIENTS.values())
BUSY = {
    "CLAUDE.md": "\ufeff# Rules\r\n\r\nBe kind.",
    "AGENTS.md": "# Agents\n\n\n",
    ".mcp.json": '{"mcpServers":{"db":{"command":"db","env":{"URL":"x://h/*"}}}}',
    ".claude/settings.json": """\
{
\t// lint first
\t"permissions": {"allow": ["Bash(ls)"], "deny": []},
\t"hooks": {
\t\t"Stop": [
\t\t\t{"hooks": [{"type": "command", "command": "lint"}]} // theirs, always
\t\t],
\t\t"PreToolUse": [ ],
\t},
}
""",
    ".codex/config.toml": '#:schema x.json\nmodel = "o" # fast\n[mcp_servers.db]\ncommand = "db"',
    ".codex/hooks.json": '{\r\n    "hooks": {\r\n    }\r\n}',
    ".gemini/settings.json": '/* team */ {\n  "mcpServers": {\n    // none yet\n  }\n}\n',
    ".cursor/hooks.json": '{"version": 1, "hooks": {}}\n',
    "opencode.jsonc": '{\n  "mcp": {"servers": {}}\n}\n',
}
EMPTY = {
    "CLAUDE.md": "",
    "GEMINI.md": "\n",
    ".mcp.json": "{ }",
    ".codex/config.toml": "",
    ".gemini/settings.json": "// soon\n{}\n",
    ".cursor/hooks.json": '{"version":1}',
    ".cursor/mcp.json": "\ufeff",
    ".claude": None,
    ".github/hooks": None,
}


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).mkdir() if text is None else (root / name).write_bytes(text.encode())


def snapshot(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() if path.is_file() else None
        for path in root.rglob("*")
    }


def install(root, *names, **options):
    plan = plan_install(root, [CLIENTS[name] for name in names] or ALL, **options)
    plan.apply()
    return plan


def read(root, name):
    return json.loads(plain_json((root / name).read_text("utf-8-sig")))


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("files", [{}, BUSY, EMPTY], ids=["nothing", "busy", "empty"])
def test_installing_twice_then_uninstalling_in_a_copy_leaves_every_byte(tmp_path, files):
    root, clone = tmp_path / "root", tmp_path / "clone"
    root.mkdir()
    lay_out(root, files)
    before = snapshot(root)

    plan = install(root)
    assert plan.notes == []
    assert not any(change.needs_consent for change in plan.changes)
    assert install(root).changes == []
    shutil.copytree(root, clone)
    plan_uninstall(clone).apply()

    assert snapshot(clone) == before


def test_clients_added_one_at_a_time_are_all_taken_out(tmp_path):
    lay_out(tmp_path, EMPTY)
    before = snapshot(tmp_path)
    for name in CLIENTS:
        install(tmp_path, name)
    plan_uninstall(tmp_path).apply()
    assert snapshot(tmp_path) == before


gaps = st.sampled_from(["", " ", "\n", "\n  ", "\r\n\t", " // a, {b}\n", "/* , ] */", "\n\n"])


@st.composite
def container(draw, brackets, members):
    chosen = [member for member in members if draw(st.booleans())]
    parts = [draw(gaps) + draw(member) + draw(gaps) for member in chosen]
    trailing = "," if parts and draw(st.booleans()) else ""
    return brackets[0] + ",".join(parts) + trailing + draw(gaps) + brackets[1]


def named(name, values):
    return values.map(lambda value: f'"{name}": {value}')


handlers = container("[]", [st.just('{"hooks": [{"command": "echo // \\"]"}]}')] * 2)
claude_settings = container(
    "{}",
    [
        st.just('"model": "é"'),
        named("permissions", container("{}", [named("allow", container("[]", [st.just('"a"')]))])),
        named("hooks", container("{}", [named("Stop", handlers), named("Other", handlers)])),
    ],
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(claude_settings, gaps, st.text("a \r\n", max_size=5))
def test_any_layout_comes_back_byte_for_byte(tmp_path_factory, text, end, entry):
    root = tmp_path_factory.mktemp("layout")
    lay_out(root, {".claude/settings.json": text + end, "CLAUDE.md": entry})
    before = snapshot(root)

    assert install(root, "claude").notes == []
    assert "trueup hook claude stop" in str(read(root, ".claude/settings.json")["hooks"]["Stop"])
    plan_uninstall(root).apply()

    assert snapshot(root) == before


def test_other_tools_settings_stay_beside_ours(tmp_path):
    lay_out(tmp_path, BUSY)
    install(tmp_path)

    claude = read(tmp_path, ".claude/settings.json")
    commands = [group["hooks"][0]["command"] for group in claude["hooks"]["Stop"]]
    assert commands == ["lint", "trueup hook claude stop; exit 0"]
    assert claude["permissions"]["allow"] == ["Bash(ls)", "mcp__trueup"]
    assert list(read(tmp_path, ".mcp.json")["mcpServers"]) == ["db", "trueup"]
    codex = tomllib.loads((tmp_path / ".codex/config.toml").read_text())
    assert list(codex["mcp_servers"]) == ["db", "trueup"]
    assert codex["mcp_optional_startup_grace_ms"] == 5000
    assert read(tmp_path, "opencode.jsonc")["mcp"]["servers"]["trueup"]["type"] == "local"
    for name in ("CLAUDE.md", ".codex/hooks.json"):
        assert b"\n" not in (tmp_path / name).read_bytes().replace(b"\r\n", b"")


def test_what_a_user_adds_after_the_install_survives_the_uninstall(tmp_path):
    install(tmp_path, "claude")
    path = tmp_path / ".claude/settings.json"
    edited = read(tmp_path, ".claude/settings.json")
    edited["hooks"]["Stop"][0]["hooks"].append({"command": "lint"})
    path.write_text(json.dumps(edited, sort_keys=True))
    with (tmp_path / "CLAUDE.md").open("a") as entry:
        entry.write("\nBe kind.\n")

    plan_uninstall(tmp_path).apply()

    assert path.read_text() == '{"hooks": {"Stop": [{"hooks": [{"command": "lint"}]}]}}'
    assert (tmp_path / "CLAUDE.md").read_text() == "Be kind.\n"


def test_an_entry_that_a_person_changed_is_neither_repeated_nor_removed(tmp_path):
    install(tmp_path, "claude", "codex")
    rewrite(tmp_path / ".mcp.json", '"command": "trueup"', '"command": "bin/trueup"')
    rewrite(tmp_path / ".codex/config.toml", '"approve"', '"approve"\ncwd = "app"')
    rewrite(tmp_path / ".codex/hooks.json", "trueup hook codex stop", "uvx trueup hook codex stop")

    assert install(tmp_path, "claude", "codex").changes == []
    plan = plan_uninstall(tmp_path)
    plan.apply()

    left = {name for name, content in snapshot(tmp_path).items() if content}
    assert left == {".mcp.json", ".codex/config.toml", ".codex/hooks.json"}
    assert {note.split(":")[0] for note in plan.notes} == left


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".mcp.json", b'{\n"mcpServers": {', "line 2"),
        (".mcp.json", b"[]", "not a JSON object"),
        (".mcp.json", b'{"mcpServers": null}', "mcpServers"),
        (".claude/settings.json", b'{"hooks": {"Stop": {}}}', "hooks.Stop"),
        (".codex/config.toml", b"model = ", "Invalid value"),
        (".codex/config.toml", b"mcp_servers = {}", "tables"),
        ("CLAUDE.md", "Règles".encode("utf-16"), "UTF-8"),
        ("CLAUDE.md", f"{START}\nMine.\n".encode(), "followed by"),
    ],
)
def test_a_file_that_does_not_parse_is_left_alone_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(content)

    (note,) = install(tmp_path, "claude", "codex").notes

    assert note.startswith(name) and cause in note
    assert (tmp_path / name).read_bytes() == content
    assert (tmp_path / ".codex/hooks.json").exists()


@pytest.mark.parametrize(
    ("files", "names", "holders"),
    [
        ({"AGENTS.md": "x"}, ["claude", "codex", "cursor"], ["AGENTS.md"]),
        ({"AGENTS.md": "x", "CLAUDE.md": "@AGENTS.md"}, ["claude", "codex"], ["AGENTS.md"]),
        ({"AGENTS.md": "x", "CLAUDE.md": "x"}, ["claude"], ["CLAUDE.md"]),
        ({"AGENTS.md": "x", "CLAUDE.local.md": "x"}, ["claude"], [".claude/rules/trueup.md"]),
        ({"AGENTS.md": "x"}, ["gemini"], ["GEMINI.md"]),
        ({}, ["copilot", "claude"], ["CLAUDE.md"]),
        ({}, ["copilot"], ["AGENTS.md"]),
        ({".github/copilot-instructions.md": ""}, ["copilot"], [".github/copilot-instructions.md"]),
    ],
)
def test_the_block_goes_where_the_client_loads_it(tmp_path, files, names, holders):
    lay_out(tmp_path, files)
    install(tmp_path, *names)

    found = [name for name, text in snapshot(tmp_path).items() if START.encode() in (text or b"")]
    assert found == holders
    assert all(holders[0] in entry_files(CLIENTS[name], tmp_path) for name in names)


def test_a_block_that_would_lie_past_the_size_wall_goes_first(tmp_path):
    lay_out(tmp_path, {"AGENTS.md": "A line.\n" * 5000})
    before = snapshot(tmp_path)
    assert "32,768" in install(tmp_path, "codex").notes[0]
    assert (tmp_path / "AGENTS.md").read_text().startswith(START)
    plan_uninstall(tmp_path).apply()
    assert snapshot(tmp_path) == before


def test_a_linked_entry_file_gets_one_block_and_stays_a_link(tmp_path):
    lay_out(tmp_path, {"AGENTS.md": "x\n"})
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    install(tmp_path)
    assert (tmp_path / "CLAUDE.md").is_symlink()
    assert (tmp_path / "AGENTS.md").read_text().count(START) == 1


def test_nothing_is_written_through_a_link_that_leaves_the_project(tmp_path):
    lay_out(tmp_path, {"dotfiles/settings.json": "{}", "project": None})
    (tmp_path / "project/.claude").symlink_to(tmp_path / "dotfiles")
    assert "outside the project" in install(tmp_path / "project", "claude").notes[0]
    assert (tmp_path / "dotfiles/settings.json").read_text() == "{}"


def test_new_ritual_words_renew_the_block_without_a_question(tmp_path):
    install(tmp_path, "claude")
    install(tmp_path, "claude", words={"closeout": ["收尾"]})
    text = (tmp_path / "CLAUDE.md").read_text()
    assert '"收尾"' in text and "wrap up" not in text


@pytest.mark.parametrize("make_plan", [lambda root: plan_install(root, ALL), plan_uninstall])
def test_a_block_edited_by_hand_changes_only_with_a_yes(tmp_path, make_plan):
    lay_out(tmp_path, {"CLAUDE.md": "# Rules\n"})
    install(tmp_path)
    entry = tmp_path / "CLAUDE.md"
    rewrite(entry, "- End with", "- Mine.\n- End with")

    refused = make_plan(tmp_path)
    refused.apply()
    assert "Mine." in entry.read_text() and "CLAUDE.md" in refused.notes[0]

    make_plan(tmp_path).apply(lambda change: "-- Mine." in change.diff())
    assert "Mine." not in entry.read_text()


def test_a_file_that_changed_since_the_plan_is_not_overwritten(tmp_path):
    plan = plan_install(tmp_path, ALL)
    assert snapshot(tmp_path) == {}
    lay_out(tmp_path, {"CLAUDE.md": "Mine."})
    plan.apply()
    assert (tmp_path / "CLAUDE.md").read_text() == "Mine."
    assert "changed meanwhile" in plan.notes[0]


def test_no_hook_fails_where_trueup_is_missing_and_none_names_this_machine(tmp_path):
    plan = install(tmp_path)
    assert all(str(tmp_path).encode() not in change.after for change in plan.changes)
    commands = [
        group.get("hooks", [group])[0]["command"]
        for client in ALL
        if client.hooks_file
        for (group,) in read(tmp_path, client.hooks_file)["hooks"].values()
    ]
    assert len(commands) == sum(len(client.events) for client in ALL)
    for command in commands:
        subprocess.run(command, shell=True, env={"PATH": ""}, capture_output=True, check=True)


def test_an_unknown_client_is_refused_with_the_choices(tmp_path):
    with pytest.raises(BadInput, match="claude, codex"):
        choose_clients(tmp_path, ["cloud"])
