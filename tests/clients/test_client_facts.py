import pytest

from trueup.client_facts import CLIENTS, clients_in_use, entry_files, entry_limit


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ([], []),
        (["CLAUDE.md"], ["claude"]),
        (["AGENTS.md"], ["codex"]),
        (["AGENTS.md", "CLAUDE.md", "GEMINI.md"], ["claude", "codex", "gemini"]),
        (["AGENTS.md", ".cursor/mcp.json"], ["cursor"]),
        ([".github/workflows/ci.yml", "opencode.jsonc"], ["opencode"]),
        ([".github/copilot-instructions.md"], ["copilot"]),
    ],
)
def test_a_client_is_in_use_when_its_files_are_there(tmp_path, files, names):
    lay_out(tmp_path, dict.fromkeys(files, ""))
    assert [client.name for client in clients_in_use(tmp_path)] == names


@pytest.mark.parametrize(
    ("client", "files", "loaded"),
    [
        ("claude", {"AGENTS.md": "", "MEMORY.md": ""}, ["AGENTS.md"]),
        ("claude", {"AGENTS.md": "", "CLAUDE.md": "See AGENTS.md"}, ["CLAUDE.md"]),
        ("claude", {"AGENTS.md": "", "CLAUDE.local.md": ""}, ["CLAUDE.local.md"]),
        (
            "claude",
            {"CLAUDE.md": "@docs/a.md", "docs/a.md": "@b.md @../CLAUDE.md", "docs/b.md": ""},
            ["CLAUDE.md", "docs/a.md", "docs/b.md"],
        ),
        (
            "claude",
            {"CLAUDE.md": "`x @a.md `\n```\n@a.md\n```\nme@a.md", "a.md": ""},
            ["CLAUDE.md"],
        ),
        (
            "claude",
            {".claude/rules/all.md": "", ".claude/rules/api.md": "---\npaths: api/**\n---\n"},
            [".claude/rules/all.md"],
        ),
        ("codex", {"AGENTS.md": "@a.md", "a.md": "", "CLAUDE.md": ""}, ["AGENTS.md"]),
        ("codex", {"AGENTS.md": "", "AGENTS.override.md": ""}, ["AGENTS.override.md"]),
        ("gemini", {"AGENTS.md": ""}, []),
        (
            "gemini",
            {
                "AGENTS.md": "",
                "GEMINI.md": "",
                ".gemini/settings.json": '// ours\n{"context": {"fileName": ["AGENTS.md"]}}',
            },
            ["AGENTS.md"],
        ),
        ("gemini", {"GEMINI.md": "", ".gemini/settings.json": "{"}, ["GEMINI.md"]),
        (
            "cursor",
            {".cursor/rules/a.mdc": "---\nalwaysApply: true\n---\n", ".cursor/rules/b.mdc": ""},
            [".cursor/rules/a.mdc"],
        ),
        ("copilot", {"CLAUDE.md": "", "AGENTS.md": ""}, ["AGENTS.md", "CLAUDE.md"]),
        (
            "opencode",
            {"CLAUDE.md": "", "docs/a.md": "", "opencode.json": '{"instructions": ["docs/*.md"]}'},
            ["CLAUDE.md", "docs/a.md"],
        ),
    ],
)
def test_only_the_files_that_a_client_loads_are_listed(tmp_path, client, files, loaded):
    assert entry_files(CLIENTS[client], lay_out(tmp_path, files)) == loaded


def test_an_import_from_outside_the_project_is_not_followed(tmp_path):
    lay_out(tmp_path, {"above.md": "", "project/CLAUDE.md": "@../above.md"})
    assert entry_files(CLIENTS["claude"], tmp_path / "project") == ["CLAUDE.md"]


def test_a_project_can_move_the_size_wall_of_codex(tmp_path):
    assert entry_limit(CLIENTS["codex"], tmp_path) == 32_768
    lay_out(tmp_path, {".codex/config.toml": "project_doc_max_bytes = 65536"})
    assert entry_limit(CLIENTS["codex"], tmp_path) == 65_536
