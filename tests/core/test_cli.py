import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import Repo, needs_corpus

from trueup.cli.app import COMMANDS

NAMES = [name for some in COMMANDS.values() for name in some]


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help_with_an_example_and_takes_json(repo, name):
    result = repo.cli(name, "--help")
    assert result.code == 0
    assert "Example" in result.out
    assert "--json" in result.out


def test_a_reply_in_json_has_the_contracts_fields(repo):
    reply = repo.ok("remember", "finance/pricing", "Pro is $20", "--source", "docs/pricing.md")
    assert reply["ok"] is True
    assert reply["changed"] == []
    assert (
        reply["entries"][0].items()
        >= {
            "address": "facts/finance/pricing",
            "ref": "facts/finance/pricing@1",
            "seq": 1,
            "text": "Pro is $20",
            "source": "docs/pricing.md",
            "status": "current",
            "flags": [],
        }.items()
    )


def test_replacing_without_a_context_gives_the_value_and_a_context_to_retry_with(repo):
    repo.put("price", "20")
    write = "remember", "price", "25", "--source", "s"
    refusal = repo.cli(*write, "--json")
    assert (refusal.code, refusal.json["ok"], refusal.json["code"]) == (3, False, "unseen-version")
    assert refusal.json["entries"][0]["text"] == "20"
    repo.ok(*write, "--context", refusal.json["context"])


@pytest.mark.parametrize(("typed", "value"), [("y\n", "25"), ("\n", "20")])
def test_a_person_is_shown_the_value_and_asked(repo, typed, value):
    repo.put("price", "20")
    result = repo.terminal("remember", "price", "25", "--source", "s", typed=typed)
    assert "facts/project/price@1: 20" in result.out
    assert "[y/N]" in result.out
    assert repo.texts("price") == [value]


@pytest.mark.parametrize(
    "arguments",
    [
        ["nonsense"],
        ["remember"],
        ["remember", "a", "--pinn", "--source", "s"],
        ["remember", "a", "two", "words", "--source", "s"],
        ["remember", "a b", "text"],
        ["remember", "work/a", "text", "--pin"],
        ["remember", "nothing", "--retire"],
        ["remember", "a", "\udcff", "--source", "s"],
        ["recall", "x", "--limt", "5"],
        ["recall", "--limit", "0"],
        ["recall", "--in", "a/b/c"],
        ["recall", "--at", "yesterday"],
        ["import", "missing.md"],
    ],
)
def test_bad_usage_or_input_exits_2_with_a_message_in_either_form(repo, arguments):
    plain, as_json = repo.cli(*arguments), repo.cli(*arguments, "--json")
    assert plain.code == as_json.code == 2
    assert plain.err
    assert as_json.json["ok"] is False
    assert as_json.json["message"]


def test_a_slip_of_the_hand_is_named(repo):
    assert "Did you mean 'remember'" in repo.cli("remeber", "a").err
    assert "apart from the text" in repo.cli("remember", "Docs are built with Sphinx").err


def test_text_may_start_with_a_dash_or_come_from_standard_input(repo):
    repo.ok("remember", "a", "- a bullet", "--source", "s")
    repo.ok("remember", "--source", "s", "b", "--", "--force")
    assert repo.process("remember", "c", "-", "--source", "s", stdin="one\r\ntwo\r\n").code == 0
    assert repo.texts() == ["one\ntwo", "--force", "- a bullet"]
    assert repo.texts("--force") == ["--force"]


def test_outside_a_project_the_next_step_is_named(tmp_path):
    result = Repo(tmp_path).cli("brief")
    assert result.code == 2
    assert "trueup init" in result.err


def test_commands_work_from_a_subfolder(repo):
    repo.put("a", "alpha")
    (repo.root / "src/deep").mkdir(parents=True)
    assert Repo(repo.root / "src/deep").texts("a") == ["alpha"]


def test_init_again_changes_nothing_and_a_dry_run_writes_nothing(tmp_path):
    repo = Repo.new(tmp_path, init=False)
    assert repo.ok("init", "--dry-run")["files"]
    assert repo.git("status", "--porcelain", "--ignored") == ""
    repo.ok("init")
    repo.commit()
    repo.ok("init")
    assert repo.git("status", "--porcelain") == ""


def test_colour_is_for_a_terminal_only(repo):
    repo.put("a", "alpha")
    assert "\x1b[" in repo.terminal("recall", "a", env={"NO_COLOR": ""}).out
    assert "\x1b[" not in repo.terminal("recall", "a").out
    assert "\x1b[" not in repo.process("recall", "a").out


def test_output_is_utf8_whatever_the_locale(repo):
    repo.put("a", "価格\nは")
    assert "価格 ⏎ は" in repo.process("recall", "a", env={"PYTHONIOENCODING": "ascii"}).out


def test_everyday_commands_load_no_heavy_library(repo):
    script = (
        "import sys; from trueup.cli.app import run\n"
        "for a in ['brief'], ['remember', 'a', 'b', '--source', 's'], ['recall', 'a']: run(a)\n"
        "print({'mcp', 'pydantic', 'markdown_it', 'psycopg', 'starlette'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=repo.root, capture_output=True)
    assert done.stdout.endswith(b"set()\n")


def test_the_demo_runs():
    demo = Path(__file__).parents[2] / "examples/demo.sh"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["sh", demo], env=os.environ | {"PATH": path}, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"refused (stale-context)" in done.stdout


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE events SET event = replace(event, 'beta', 'BETA')",
        "UPDATE events SET event = json_remove(event, '$.body') WHERE seq = 2",
        "DELETE FROM events WHERE seq = 2",
        "DELETE FROM events WHERE seq = 3",
        "UPDATE events SET pos = 9 WHERE seq = 1",
        "UPDATE events SET lane = 'elsewhere' WHERE seq = 2",
    ],
)
def test_the_database_refuses_a_change_and_verify_finds_one_that_was_forced(repo, damage):
    for key in ("alpha", "beta", "gamma"):
        repo.put(key[0], key)
    with closing(sqlite3.connect(repo.root / ".git/trueup/log.db", isolation_level=None)) as db:
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            db.execute(damage)
        assert repo.cli("verify").code == 0
        triggers = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'events'"
        for (name,) in db.execute(triggers).fetchall():
            db.execute(f"DROP TRIGGER {name}")
        db.execute(damage)
    result = repo.cli("verify", "--json")
    assert result.code == 1
    assert result.json["faults"]


@needs_corpus
@pytest.mark.parametrize(
    ("project", "in_brief", "query", "found"),
    [
        ("BioInfo__nova-brief", ["Stage 2"], "what did we do about async reading?", "async"),
        ("Hidano-Dev__UniversalCamerawork", ["P2-3", "UNITY-001"], "シリアライズ", "シリアライ"),
    ],
)
def test_a_real_memory_bank_gives_a_useful_brief_and_recall(
    tmp_path, project, in_brief, query, found
):
    repo = Repo.from_corpus(project, tmp_path / "project")
    repo.ok("init")
    repo.ok("import", "memory-bank")
    with repo.mcp(stdio=True) as call:
        brief = call("brief")
        recalled = call("recall", query=query, context=brief.context)
    for text in (brief.text, repo.cli("brief").out):
        assert len(text) < 9_000
        assert all(words in text.partition("# Work in flight")[2] for words in in_brief)
    first = repo.ok("recall", query)["entries"][0]
    assert found in first["text"].lower()
    assert first["source"].startswith("memory-bank/")
    assert recalled.text.startswith(first["ref"])


def test_the_shell_completes_commands_and_options(repo):
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return repo.process(env={"_TRUEUP_COMPLETE": "bash_complete", **words}).out.split()

    assert "plain,remember" in completions("trueup re")
    assert completions("trueup remember --bas") == ["plain,--based-on"]
    assert "complete -o nosort" in repo.process(env={"_TRUEUP_COMPLETE": "bash_source"}).out
