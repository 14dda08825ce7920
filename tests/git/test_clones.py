"""Clones that exchange journals, and repositories of every shape."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace
from support import COMMAND

from trueup.journal.lines import render
from trueup.kernel import events


def both_change(repo):
    repo.record("price", "Pro is $20")
    one, two = repo.clone("one"), repo.clone("two")
    one.record("price", "Pro is $25")
    two.record("price", "Pro is $30")
    return one, two


@pytest.mark.parametrize("order", [1, -1])
def test_two_clones_dispute_a_fact_and_one_write_settles_it_everywhere(repo, order):
    clones = both_change(repo)
    for clone in clones[::order]:
        repo.pull(clone)
    assert repo.seen("price") == {"Pro is $25": ["disputed"], "Pro is $30": ["disputed"]}
    brief = repo.cli("brief")
    assert brief.code == 0
    assert "$25" in brief.out and "$30" in brief.out
    repo.record("price", "Pro is $28")
    for clone in (*clones, repo):
        clone.pull(repo)
        assert clone.seen("price") == {"Pro is $28": []}
        assert clone.ok("sync", "--check")["ok"]


def test_a_page_that_two_clones_rewrote_merges_and_the_next_refresh_puts_it_right(repo):
    one, two = both_change(repo)
    two.record("billing/tax", "Prices include tax")
    before = one.clone("before")
    one.pull(two)
    two.pull(before)
    for clone in (one, two):
        clone.ok("sync")
    page = one.read("MEMORY.md")
    assert page == two.read("MEMORY.md")
    assert page.count("Pro is $25") == page.count("Prices include tax") == 1
    assert "Not in the log" not in page


def test_an_untouched_old_clone_never_undoes_a_newer_change(repo):
    repo.record("price", "Pro is $20")
    old = repo.clone("old")
    repo.record("price", "Pro is $25")
    old.ok("sync")
    old.record("tax", "Prices include tax")
    repo.pull(old)
    old.pull(repo)
    assert repo.seen("price") == old.seen("price") == {"Pro is $25": []}


def test_many_processes_can_meet_a_fresh_clone_at_once(repo):
    for number in range(5):
        repo.put(f"fact-{number}", f"Fact number {number}")
    repo.commit()
    clone = repo.clone("new")
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: clone.process("--json", "recall", "number"), range(6)))
    assert [len(result.json["entries"]) for result in results] == [5] * 6
    assert clone.ok("verify")["events"] == repo.ok("verify")["events"]


def test_a_force_push_and_gc_lose_nothing(repo):
    mine = repo.clone("mine")
    repo.record("price", "Pro is $20")
    mine.git("fetch", "-q")
    assert mine.texts("price") == ["Pro is $20"]
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.record("tax", "Prices include tax")
    mine.git("fetch", "-qf")
    mine.git("reflog", "expire", "--expire=now", "--all")
    mine.git("gc", "-q", "--prune=now")
    assert sorted(mine.texts("--in", "facts")) == ["Prices include tax", "Pro is $20"]
    assert mine.ok("sync")["written"] == 1


def test_a_ref_that_moves_and_is_packed_is_noticed(repo):
    mine = repo.clone("mine")
    with mine.open() as memory:
        for price in ("Pro is $20", "Pro is $25"):
            repo.record("price", price)
            mine.git("fetch", "-q")
            mine.git("pack-refs", "--all")
            assert [entry.text for entry in memory.recall("price").entries] == [price]


def test_a_shallow_clone_has_the_whole_memory(repo):
    repo.record("price", "Pro is $20")
    repo.record("price", "Pro is $25")
    with repo.clone("shallow", "--depth=1").open() as memory:
        assert len(memory.log("price")) == 2


def test_a_clone_of_one_other_branch_does_not_take_it_for_the_default(repo):
    repo.record("tax", "Prices include tax")
    repo.git("branch", "feature")
    clone = repo.clone("one-branch", "--depth=1", "--branch=feature")
    assert clone.texts("tax") == ["Prices include tax"]
    clone.put("price", "Pro is $25")
    assert "MEMORY.md" not in clone.status()
    clone.commit()
    clone.git("fetch", "-q", "origin", "main:main")
    clone.git("switch", "-q", "main")
    assert clone.seen("tax") == {"Prices include tax": []}
    assert clone.seen("price") == {"Pro is $25": ["unmerged"]}


def test_a_partial_clone_is_never_made_to_fetch(repo):
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone("partial", "--filter=blob:none")
    repo.record("price", "Pro is $20")
    clone.git("fetch", "-q")
    away = repo.root.rename(repo.root.with_name("away"))
    assert clone.texts("--in", "facts") == []
    away.rename(repo.root)
    clone.git("merge", "-q", "origin/main")
    assert clone.texts("price") == ["Pro is $20"]


def test_autocrlf_changes_nothing(repo):
    repo.record("price", "Pro is $20\nPer seat")
    clone = repo.clone("crlf", "-c", "core.autocrlf=true")
    assert b"\r\n" in clone.journal()[0].read_bytes()
    report = clone.ok("sync")
    assert (report["taken"], report["written"], clone.status()) == (0, 0, "")
    assert clone.texts("price") == ["Pro is $20\nPer seat"]


def test_a_repository_with_no_commit_and_no_remote_works(at):
    repo = at("empty")
    repo.git("init", "-qb", "main")
    repo.ok("init")
    repo.put("price", "Pro is $20")
    assert "Pro is $20" in repo.read("MEMORY.md")
    repo.commit()
    assert repo.clone("new").seen("price") == {"Pro is $20": []}


def test_the_default_branch_may_have_any_name(at):
    repo = type(at("odd")).new(at("odd").root, "release/stable")
    repo.record("price", "Pro is $20")
    repo.git("switch", "-qc", "main")
    repo.record("price", "Pro is $25")
    repo.git("switch", "-q", "release/stable")
    assert repo.seen("price") == {"Pro is $20": [], "Pro is $25": ["unmerged"]}
    assert repo.clone("new").seen("price") == {"Pro is $20": []}


def test_a_renamed_default_branch_is_still_the_default(repo):
    mine = repo.clone("mine")
    mine.ok("brief")
    for clone in (repo, mine):
        clone.git("branch", "-m", "stable")
    repo.record("price", "Pro is $20")
    mine.git("fetch", "-q")
    assert mine.seen("price") == {"Pro is $20": []}
    mine.put("tax", "Prices include tax")
    assert "Prices include tax" in mine.read("MEMORY.md")


def test_the_remote_may_have_any_name(repo):
    mine = repo.clone("mine", "--origin=upstream")
    mine.ok("brief")
    repo.record("price", "Pro is $20")
    mine.git("fetch", "-q")
    assert mine.seen("price") == {"Pro is $20": []}


def test_a_submodule_has_a_memory_of_its_own(repo, at):
    library = type(repo).new(at("library").root)
    library.record("owner", "The library is ours")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor")
    repo.record("price", "Pro is $20")
    inner = at("shop/vendor")
    inner.git("switch", "-q", "--detach")
    inner.put("version", "It is at 2.0")
    assert sorted(inner.texts("--in", "facts")) == ["It is at 2.0", "The library is ours"]
    assert repo.texts("--in", "facts") == ["Pro is $20"]


def test_projects_in_one_repository_keep_apart_and_travel(at):
    top = type(at("mono")).new(at("mono").root, init=False)
    for name in ("web app", "api"):
        at(f"mono/apps/{name}").ok("init")
        at(f"mono/apps/{name}").record("owner", f"The {name} team")
    top.clone("new")
    for name in ("web app", "api"):
        assert at(f"new/apps/{name}/src").texts("--in", "facts") == [f"The {name} team"]


def test_a_folder_works_without_git_and_keeps_its_memory_when_git_comes(at):
    folder = at("plain")
    folder.ok("init")
    folder.put("price", "Pro is $20")
    folder.put("sensors/build", "Green")
    folder.git("init", "-qb", "main")
    folder.commit()
    assert folder.texts("sensors/build") == ["Green"]
    folder.git("clean", "-fdxq")
    assert folder.texts("sensors/build") == ["Green"]
    assert "local" not in folder.git("ls-files")
    assert folder.clone("new").seen("price") == {"Pro is $20": []}


def test_a_project_can_be_moved(repo, at):
    repo.put("price", "Pro is $20")
    moved = at("moved")
    repo.root.rename(moved.root)
    moved.put("price", "Pro is $25")
    assert (moved.ok("sync")["written"], len(moved.journal())) == (0, 2)
    assert moved.texts("price") == ["Pro is $25"]


def test_a_bare_repository_serves_its_worktrees(repo, at):
    repo.record("price", "Pro is $20")
    bare = repo.clone("shop.git", "--bare")
    feature, main = bare.worktree("feature"), at("main")
    bare.git("worktree", "add", "-q", main.root, "main")
    feature.record("price", "Pro is $25")
    assert main.seen("price") == {"Pro is $20": [], "Pro is $25": ["unmerged"]}
    main.git("merge", "-q", "feature")
    assert main.seen("price") == {"Pro is $25": []}


def test_a_sparse_checkout_without_the_journal_is_told_what_to_add(repo):
    repo.record("price", "Pro is $20")
    clone = repo.clone("sparse", "--sparse")
    for command in ("brief", "init", "remember tax Included --source README.md"):
        result = clone.cli(*command.split())
        assert result.code == 2 and "git sparse-checkout add '.trueup'" in result.err
    clone.git("sparse-checkout", "add", ".trueup")
    clone.record("tax", "Included")
    assert sorted(clone.clone("new").texts("--in", "facts")) == ["Included", "Pro is $20"]


@pytest.mark.parametrize("name", ["master", "stable"])
def test_a_default_branch_that_is_renamed_on_the_remote_is_followed(repo, name):
    mine = repo.clone("mine")
    mine.ok("brief")
    repo.git("branch", "-m", name)
    repo.record("price", "Pro is $20")
    mine.git("fetch", "-q", "--prune")
    mine.git("switch", "-q", name)
    if name == "stable":
        mine.ok("brief")
        mine.git("remote", "set-head", "origin", "--auto")
    assert mine.seen("price") == {"Pro is $20": []}
    mine.put("tax", "Prices include tax")
    assert "Prices include tax" in mine.read("MEMORY.md")


def test_a_long_first_intake_shows_progress_on_a_terminal_only(repo):
    repo.put("price", "Pro is $20")
    first = events.decode(repo.journal()[0].read_bytes())
    more = (
        replace(first, seq=n, address=f"decisions/project/d{n}", id="") for n in range(2, 10_100)
    )
    repo.write(".trueup/journal/more.jsonl", render(events.sealed(e, b"0") for e in more).decode())
    repo.commit()
    assert "Reading the journal" in repo.clone("seen").terminal("recall", "price").out
    assert repo.clone("piped").process("recall", "price").err == ""


def test_untracked_mode_leaves_nothing_to_commit(at):
    repo = type(at("theirs")).new(at("theirs").root, init=False)
    repo.ok("init", "--untracked")
    repo.git("switch", "-qc", "feature")
    repo.put("price", "Pro is $20")
    repo.ok("sync")
    assert (repo.status(), repo.journal()) == ("", [])
    assert "Pro is $20" in repo.read("MEMORY.md")
    other = repo.worktree("other")
    repo.git("clean", "-fdxq")
    assert repo.seen("price") == other.seen("price") == {"Pro is $20": []}
    assert not other.status()


def test_untracked_mode_leaves_a_tracked_page_and_client_files_alone(at):
    repo = type(at("theirs")).new(at("theirs").root, init=False)
    for name in ("MEMORY.md", "CLAUDE.md", "AGENTS.md", ".gitignore"):
        repo.write(name, "# The team's own\n")
    repo.write(".claude/settings.json", "{}\n")
    repo.commit()
    repo.ok("init", "--untracked")
    repo.put("price", "Pro is $20")
    repo.ok("init")
    repo.ok("sync")
    assert (repo.status(), repo.texts("price")) == ("", ["Pro is $20"])


def test_no_hook_driver_or_git_setting_is_installed(at):
    repo = type(at("bare")).new(at("bare").root, init=False)
    before = repo.read(".git/config"), sorted(os.listdir(repo.root / ".git/hooks"))
    repo.ok("init")
    repo.record("price", "Pro is $20")
    assert before == (repo.read(".git/config"), sorted(os.listdir(repo.root / ".git/hooks")))
    assert "journal/" in repo.read(".trueup/.ignore")


@pytest.fixture
def git_calls(tmp_path, monkeypatch):
    """Each run of git from now on, as what its input is connected to."""
    spy, calls = tmp_path / "bin/git", tmp_path / "calls"
    spy.parent.mkdir()
    spy.write_text(
        "#!/bin/sh\n"
        "[ /proc/$$/fd/0 -ef /proc/$PPID/fd/0 ] && input=inherited || input=own\n"
        f"echo $input >>{calls}\n"
        f'exec {shutil.which("git")} "$@"\n'
    )
    spy.chmod(0o755)

    def start():
        calls.write_text("")
        monkeypatch.setenv("PATH", f"{spy.parent}:{os.environ['PATH']}")
        return lambda: calls.read_text().split()

    return start


def test_git_is_not_run_while_nothing_has_moved(repo, git_calls):
    repo.record("price", "Pro is $20")
    repo.ok("brief")
    calls = git_calls()
    repo.ok("recall", "price")
    repo.put("tax", "Prices include tax")
    assert calls() == []


def test_the_number_of_git_calls_does_not_grow_with_the_files(repo, git_calls):
    repo.record("price", "Pro is $20")
    small = repo.clone("small")
    for number in range(20):
        repo.put(f"fact-{number}", f"Fact number {number}")
    repo.commit()
    large, calls = repo.clone("large"), git_calls()
    small.ok("recall", "price")
    few = len(calls())
    large.ok("recall", "price")
    assert 0 < few == len(calls()) - few


@pytest.mark.skipif(not os.path.exists("/proc/self/fd"), reason="needs /proc")
def test_git_never_inherits_the_input_of_the_mcp_server(repo, git_calls):
    repo.record("price", "Pro is $20")
    clone, calls = repo.clone("new"), git_calls()
    with clone.mcp(stdio=True) as tool:
        assert "Pro is $20" in tool("brief", task="price").text
    assert set(calls()) == {"own"}


def sandboxed(repo, *arguments):
    """The command's reply, with git's folder mounted read-only."""
    script = 'mount --bind .git .git && mount -o remount,bind,ro .git && exec "$@"'
    inside = ["unshare", "-rm", "sh", "-c", script, "sh"]
    options = {"cwd": repo.root, "capture_output": True, "text": True}
    if not shutil.which("unshare") or subprocess.run([*inside, "true"], **options).returncode:
        pytest.skip("a read-only mount cannot be made here")
    done = subprocess.run([*inside, *COMMAND, "--json", *arguments], **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("store", ["closed", "open", "absent"])
def test_a_read_only_store_reads_without_a_context_and_refuses_a_write(repo, memory, store):
    repo.record("price", "Pro is $20")
    if store != "open":
        memory.close()
    repo = repo.clone("new") if store == "absent" else repo
    reply = sandboxed(repo, "recall", "price")
    assert ([e["text"] for e in reply["entries"]], reply.get("context")) == (["Pro is $20"], None)
    assert sandboxed(repo, "brief")["ok"]
    refusal = sandboxed(repo, "remember", "tax", "Included", "--source", "README.md")
    assert refusal["code"] == "read-only"
    assert "MCP" in refusal["message"]


def test_a_repositorys_own_rules_for_jsonl_files_do_not_reach_the_journal(at):
    repo = type(at("models")).new(at("models").root, init=False)
    repo.write(".gitignore", "*.jsonl\njournal/\n")
    repo.write(".gitattributes", "*.jsonl filter=large -diff\n")
    repo.git("config", "filter.large.clean", "cksum")
    repo.ok("init")
    repo.record("price", "Pro is $20")
    assert repo.clone("new").texts("price") == ["Pro is $20"]


def test_a_task_that_two_clones_give_to_different_owners_is_disputed(repo):
    repo.record("work/checkout", "Mend the checkout")
    other = repo.clone("other")
    repo.record("work/checkout", None, owner="billing")
    other.record("work/checkout", None, owner="frontend")
    repo.pull(other)
    entries = repo.ok("recall", "work/project/checkout")["entries"]
    assert {e["owner"]: e["flags"] for e in entries} == {
        "billing": ["disputed"],
        "frontend": ["disputed"],
    }
