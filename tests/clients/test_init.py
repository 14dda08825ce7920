import json
import os
from datetime import timedelta

import pytest
import time_machine
from support import Repo, needs_corpus

from trueup.client_facts import CLIENTS
from trueup.clients.hooks import answer

EVERY_CLIENT = [word for name in CLIENTS for word in ("--client", name)]
THEIRS = {
    "CLAUDE.md": "\ufeff# Ours\r\n\r\nUse tabs.",
    "AGENTS.md": "# Agents\n",
    ".mcp.json": '{"mcpServers": {"other": {"command": "other"}}}',
    ".claude/settings.json": '{\n\t"hooks": {"Stop": [{"hooks": [{"command": "lint"}]}]}\n}\n',
    ".gemini/settings.json": '{\n  // the team\'s theme\n  "theme": "dark",\n}\n',
    ".codex/config.toml": '# Ours\nmodel = "big" # on purpose\n',
    ".gitignore": "dist",
    ".gitattributes": "*.png binary\r\n\r\n",
}


@pytest.fixture
def shop(tmp_path):
    repo = Repo.new(tmp_path / "shop", init=False)
    for path, text in THEIRS.items():
        repo.write(path, text)
    repo.commit()
    return repo


def files(repo):
    found = (file.relative_to(repo.root) for file in repo.root.rglob("*") if file.is_file())
    theirs = (path for path in found if path.parts[0] not in (".git", ".trueup"))
    return {str(path): repo.read(path) for path in theirs}


def test_installing_twice_and_uninstalling_gives_back_the_same_bytes(shop):
    before = files(shop)
    shop.ok("init", *EVERY_CLIENT)
    once = files(shop)
    assert all(once[path] != text for path, text in THEIRS.items())
    assert shop.ok("init", *EVERY_CLIENT)["files"] == []
    assert files(shop) == once
    shop.ok("uninstall")
    assert files(shop) == before


@pytest.mark.parametrize("options", [(), ("--untracked",)])
def test_files_that_were_empty_come_back_empty(tmp_path, options):
    repo = Repo.new(tmp_path / "shop", init=False)
    for path in (".gitignore", ".gitattributes", "MEMORY.md", "INDEX.md", "CLAUDE.md"):
        repo.write(path, "")
    repo.write("LOG.md", "\r\n")
    repo.commit()
    before = files(repo)
    repo.ok("init", *options)
    assert (repo.git("status", "--porcelain") == "") == bool(options)
    repo.ok("uninstall")
    assert files(repo) == before


@needs_corpus
@pytest.mark.parametrize("name", ["vidarc__recommendarr", "soutone__now-next-methodology"])
def test_a_real_project_comes_back_byte_for_byte(tmp_path, name):
    repo = Repo.from_corpus(name, tmp_path / "real")
    for command in (("init",), ("init", *EVERY_CLIENT), ("uninstall",)):
        repo.ok(*command)
    assert repo.git("status", "--porcelain") == "?? .trueup/"


def test_no_file_is_made_that_another_system_would_take_for_one_of_yours(tmp_path):
    repo = Repo.new(tmp_path / "site", init=False)
    for path in ("index.md", "memory.md", "claude.md"):
        repo.write(path, "Mine")
    notes = repo.ok("init", "--client", "claude")["notes"]
    repo.put("pricing", "Pro is $20")
    repo.ok("sync")
    assert len({path.lower() for path in files(repo)}) == len(files(repo))
    assert [note.split()[0] for note in notes] == ["MEMORY.md", "INDEX.md", "CLAUDE.md"]


def test_what_stands_in_one_clients_way_does_not_stop_the_others(tmp_path):
    repo = Repo.new(tmp_path / "shop", init=False)
    repo.write(".codex", "")
    (repo.root / "CLAUDE.md").symlink_to("CLAUDE.md")
    (repo.root / "LOG.md").mkdir()
    done = repo.ok("init", *EVERY_CLIENT)
    assert "GEMINI.md" in done["files"]
    assert any(".codex is a file, and not a folder" in note for note in done["notes"])
    assert any(note.startswith("CLAUDE.md is left") for note in done["notes"])


def test_init_follows_no_link_out_of_the_project(tmp_path):
    repo, outside = Repo.new(tmp_path / "shop", init=False), tmp_path / "outside"
    outside.mkdir()
    (repo.root / ".gitignore").symlink_to(outside / "list")
    (repo.root / ".trueup").symlink_to(outside)
    assert repo.cli("init").code == 2
    (repo.root / ".trueup").unlink()
    repo.ok("init")
    assert not any(outside.iterdir())


def test_init_says_what_will_not_reach_teammates_and_which_clients_it_left_out(shop, tmp_path):
    shop.write(".gitignore", ".trueup/\n.cursor/\n")
    shop.write(".cursorrules", "")
    shop.write("bin/opencode", "")
    (shop.root / "bin/opencode").chmod(0o755)
    said = shop.process("init", env={"PATH": f"{shop.root}/bin:{os.environ['PATH']}"}).out
    assert "Git ignores .trueup/" in said and "Git ignores .cursor/mcp.json" in said
    assert "--client opencode" in said
    assert shop.cli("init").out.startswith("There is nothing to add")


def test_uninstall_keeps_the_memory_and_whatever_people_wrote(repo):
    repo.put("pricing", "Pro is $20")
    repo.write("INDEX.md", repo.read("INDEX.md").replace("Introduction", "Mine"))
    repo.write("NOW.md", repo.read("NOW.md").replace("<!-- trueup:end", "Typed\n<!-- trueup:end"))
    repo.write(".gitattributes", repo.read(".gitattributes") + "*.png binary\n")
    repo.ok("uninstall")
    left = files(repo)
    assert left.keys() == {
        *("README.md", "MEMORY.md", "INDEX.md", "NOW.md", ".gitignore", ".gitattributes")
    }
    assert left[".gitattributes"] == "*.png binary\n"
    assert repo.texts("pricing") == ["Pro is $20"]


def test_a_damaged_store_does_not_stop_an_uninstall(repo):
    repo.write(".git/trueup/log.db", "nonsense" * 1000)
    assert ".mcp.json" in repo.ok("uninstall")["files"]


def test_a_dry_run_lists_what_the_real_one_writes(shop):
    before, listed = files(shop), shop.ok("init", "--dry-run")["files"]
    assert files(shop) == before
    assert shop.ok("init")["files"] == listed


def test_untracked_leaves_git_status_clean_and_still_sets_claude_up(shop):
    before = files(shop)
    done = shop.ok("init", "--untracked", *EVERY_CLIENT)
    assert shop.git("status", "--porcelain") == ""
    assert "trueup hook claude" in shop.read(".claude/settings.local.json")
    assert "Project memory" in shop.read(".claude/rules/trueup.md")
    assert any(note.startswith(".mcp.json is tracked") for note in done["notes"])
    shop.ok("init")
    shop.ok("uninstall")
    assert (shop.git("status", "--porcelain"), files(shop)) == ("", before)
    assert "settings.local" not in shop.read(".git/info/exclude")


def test_an_edited_protocol_block_changes_only_after_a_yes(repo):
    edited = repo.read("AGENTS.md").replace("End with", "Always end with")
    repo.write("AGENTS.md", edited)
    repo.ok("init")
    assert "-- Always end with" in repo.terminal("init", typed="n\n").out
    assert repo.read("AGENTS.md") == edited
    repo.terminal("init", typed="y\n")
    assert "Always" not in repo.read("AGENTS.md")


def test_a_new_project_has_nothing_for_check_to_find(tmp_path):
    repo = Repo.new(tmp_path / "shop", init=False)
    repo.ok("init", *EVERY_CLIENT)
    assert repo.ok("check", "--strict")["findings"] == []


def test_every_answer_of_the_interview_changes_something(tmp_path):
    repo = Repo.new(tmp_path / "shop", init=False)
    for number in range(40):
        repo.write(f"src/part{number}/a.py", "")
    repo.commit()
    typed = "Gemini CLI\nno\nsmall\nsolo\nlight\ndetailed\nweekly\n收工, call it a day\n\n-\nyes\n"
    assert repo.terminal("init", "--interview", typed=typed).code == 0

    protocol = repo.read("GEMINI.md")
    assert not (repo.root / "CLAUDE.md").exists()
    assert "a document, URL or person" in protocol and "what was ruled out" in protocol
    assert '"收工" or "call it a day"' in protocol and "note this" in protocol
    assert "wrong" not in protocol
    assert "part7" not in repo.read("INDEX.md")
    assert repo.git("status", "--porcelain") == ""
    assert "Overdue" not in repo.cli("brief").out
    with time_machine.travel(timedelta(days=8)):
        assert "Overdue: weekly reconciliation. Run" in repo.cli("brief").out
    proposals = [repo.put(f"price-{plan}", f"The {plan} plan is monthly") for plan in "xy"]
    assert {proposal.status for proposal in proposals} == {"pending"}
    with repo.as_person() as project:
        for proposal in proposals:
            project.people.approve(proposal.ref)
    given = json.dumps({"session_id": "s", "cwd": str(repo.root), "prompt": "monthly plan?"})
    answer("claude", "session-start", given)
    assert answer("claude", "prompt", given).count("is monthly") == 1


def test_an_interview_of_defaults_changes_nothing_and_needs_a_person(repo):
    assert repo.terminal("init", "--interview", typed="\n" * 10).code == 0
    assert repo.git("status", "--porcelain") == ""
    assert repo.process("init", "--interview").code == 2


@pytest.mark.parametrize("how", ["committed", "staged", "on disk"])
def test_sync_follows_a_rename_and_keeps_its_description(repo, how):
    repo.write("cart.py", '"""Carts."""\n')
    repo.ok("sync")
    repo.write("INDEX.md", "\ufeff" + repo.read("INDEX.md").replace("Carts", "Mine"))
    repo.commit()
    (repo.root / "cart.py").rename(repo.root / "basket.py")
    if how == "committed":
        repo.commit()
    elif how == "staged":
        repo.git("add", "-A")
    assert "INDEX.md is behind" in repo.ok("sync", "--check")["notes"][0]
    repo.ok("sync")
    assert "| `basket.py` | Mine |" in repo.read("INDEX.md")
    assert "cart.py" not in repo.read("INDEX.md") and repo.read("INDEX.md")[0] == "\ufeff"


def test_no_new_entry_file_hides_the_one_that_codex_falls_back_on(tmp_path, isolated):
    repo = Repo.new(tmp_path / "fallback", init=False)
    repo.write(".codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]\n')
    repo.write("TEAM.md", "Use pnpm.\n")
    repo.ok("init")
    assert "trueup:protocol" in repo.read("TEAM.md")
    assert not (repo.root / "AGENTS.md").exists()
    repo.ok("uninstall")
    assert repo.read("TEAM.md") == "Use pnpm.\n"
