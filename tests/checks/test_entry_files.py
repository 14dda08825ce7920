import pytest
from support import Repo

from trueup.checks.scans.sizes import estimated_tokens


def text(size):
    """`size` bytes, in lines of 128."""
    return ("word " * 25 + "ab\n") * (size // 128) + "a" * (size % 128)


@pytest.mark.parametrize(
    ("size", "expected"),
    [(20_000, []), (32_768, ["note AGENTS.md:1"]), (32_769, ["error AGENTS.md:257"])],
)
def test_the_wall_is_exact_and_the_error_stands_where_the_cut_falls(repo, size, expected):
    assert repo.write({"AGENTS.md": text(size)}).found("entry-size") == expected


def test_the_wall_counts_bytes_not_characters(repo):
    repo.write({"AGENTS.md": "规则" * 5500})
    assert repo.found("entry-size") == ["error AGENTS.md:1"]


def test_a_cjk_character_is_estimated_as_a_token():
    assert estimated_tokens("规则。" * 100) == 300
    assert estimated_tokens("rule" * 100) == 100


def test_cjk_nears_the_token_budget_before_the_byte_budget(repo):
    assert "8,000 tokens" in repo.write({"CLAUDE.md": "规则" * 3500}).message("entry-size")


def test_many_short_lines_are_a_note(repo):
    assert "600 lines" in repo.write({"CLAUDE.md": "- a\n" * 600}).message("entry-size")


def test_codex_sums_from_the_top_of_the_repository_even_in_a_subfolder(repo):
    repo.write({"AGENTS.md": text(25_600), "api/AGENTS.md": text(12_800)})
    assert repo.found("entry-size") == ["error api/AGENTS.md:57"]
    assert repo.found("entry-size", folder="api") == ["error AGENTS.md:57"]


def test_an_override_replaces_the_file_beside_it(repo):
    repo.write({"AGENTS.md": text(40_000), "AGENTS.override.md": "Short."})
    assert repo.found("entry-size") == []


def test_a_raised_wall_is_respected(repo):
    repo.write({"AGENTS.md": text(40_000), ".codex/config.toml": "project_doc_max_bytes = 99000"})
    assert repo.found("entry-size") == []


def test_imports_count_towards_the_file_that_makes_them(repo):
    repo.write({"CLAUDE.md": "@docs/a.md\n" + text(15_000), "docs/a.md": text(20_000)})
    assert repo.found("entry-size") == ["error docs/a.md:1"]


def test_a_memory_index_past_200_lines_is_cut(repo):
    repo.write({".claude/agent-memory/scout/MEMORY.md": "- a\n" * 201})
    assert repo.found("entry-size") == ["error .claude/agent-memory/scout/MEMORY.md:201"]


def test_a_linked_entry_file_is_reported_once_under_its_real_name(repo):
    repo.write({"AGENTS.md": "[a](gone.md)\n" + text(40_000)})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert repo.found() == ["dead-link error AGENTS.md:1", "entry-size error AGENTS.md:257"]


@pytest.mark.parametrize("target", ["gone.md", "CLAUDE.md"])
def test_an_entry_file_that_links_to_nothing_is_an_error(repo, target):
    (repo.root / "CLAUDE.md").symlink_to(target)
    assert repo.found() == ["entry-not-loaded error CLAUDE.md:1"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"CLAUDE.md": "Use uv.", ".codex/config.toml": ""}, ["error CLAUDE.md:1"]),
        ({"AGENTS.md": "Use uv.", ".gemini/settings.json": "{}"}, ["error AGENTS.md:1"]),
        ({"AGENTS.md": "Use uv.", ".gemini/styleguide.md": ""}, ["note AGENTS.md:1"]),
        ({"AGENTS.md": "Use uv.", "CLAUDE.local.md": "Be brief."}, ["note AGENTS.md:1"]),
        ({"AGENTS.md": "Use uv.", "CLAUDE.md": "AGENTS.md"}, ["note CLAUDE.md:1"]),
        ({"claude.md": "Use uv."}, ["note claude.md:1"]),
        ({"AGENTS.md": "Use uv.", ".claude/settings.json": "{}"}, []),
        ({"AGENTS.md": "Use uv.", "CLAUDE.md": "Use uv."}, []),
        ({"AGENTS.md": "Read CLAUDE.md.", "CLAUDE.md": "Use uv."}, []),
        ({"AGENTS.md": "A", ".gemini/settings.json": '{"context":{"fileName":"AGENTS.md"}}'}, []),
        ({"CLAUDE.md": "Use uv.", ".cursorrules": "Use uv."}, []),
    ],
)
def test_a_client_in_use_must_load_the_rules(repo, files, expected):
    assert repo.write(files).found("entry-not-loaded") == expected


def test_the_protocol_block_does_not_hide_that_a_client_misses_the_rules(tmp_path, isolated):
    project = Repo.new(tmp_path / "shop", init=False)
    project.write("AGENTS.md", "Use pnpm.\n")
    project.ok("init", "--client", "codex", "--client", "gemini")
    (finding,) = project.ok("check")["findings"]
    assert finding["message"].startswith("Gemini CLI loads GEMINI.md and not this file.")
    project.write("GEMINI.md", "@AGENTS.md\n" + project.read("GEMINI.md"))
    assert project.ok("check")["findings"] == []


def test_a_file_that_codex_falls_back_on_meets_its_wall(repo):
    settings = 'project_doc_fallback_filenames = ["TEAM.md"]\n'
    repo.write({".codex/config.toml": settings, "TEAM.md": "Keep it short.\n" * 3000})
    assert repo.message("entry-size").startswith("Codex reads 32,768 of")


def test_a_file_that_an_override_hides_from_codex_still_counts_for_claude(repo):
    files = {"AGENTS.md": "Keep it short.\n" * 3000, "AGENTS.override.md": "Be brief."}
    repo.write({**files, ".claude/settings.json": "{}"})
    assert repo.message("entry-size").startswith("Claude Code loads 45,000 bytes")
