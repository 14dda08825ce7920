"""Erasing, and backups."""

import json
import os
import stat
import subprocess

import pytest

from trueup import BadInput, Write
from trueup.memory.grants import Grant

FIRST, SECOND = "The vault is under zanzibarx", "The vault moved to quuxville"
# The search index holds words by their stems.
TRACES = "zanzibarx", "quuxvil"


def traces(repo):
    return [file for word in TRACES for file in repo.files_holding(word)]


def test_erased_text_is_in_no_file_of_the_store_or_checkout(repo, memory):
    repo.write("MEMORY.md", repo.read("MEMORY.md") + "\nMy own note\n")
    repo.put("vault", FIRST)
    repo.write("MEMORY.md", repo.read("MEMORY.md") + "\nAnother note\n")
    repo.put("vault", SECOND, pin=True)
    repo.put("tax", "Included")
    memory.brief("vault")
    repo.ok("backup", "kept.jsonl")
    assert len(traces(repo)) > 4
    result = repo.terminal("erase", "vault", typed="y\n")
    assert "Erased 2 versions" in result.out and "Not erased" not in result.out
    assert traces(repo) == []
    assert repo.ok("verify")["ok"] and repo.ok("sync")["ok"]
    assert "My own note" in repo.read("MEMORY.md")
    repo.commit()
    clone = repo.clone("new")
    assert clone.texts("--in", "facts") == ["Included"]
    assert clone.ok("verify")["ok"] and not clone.held()


def test_erased_text_leaves_session_records_remarks_and_the_past(repo, memory):
    repo.put("tax", "Included")
    repo.put("vault", FIRST)
    memory.contradiction("vault", "tax", "They differ")
    repo.put("vault", SECOND)
    memory.remember("scratch/hint", f"Note: {FIRST}", context=memory.brief().context)
    memory.brief(f"check that {SECOND}")
    bystander = memory.recall("tax").context
    repo.cli("check")
    repo.process("hook", "claude", "SessionStart", stdin='{"session_id": "a", "source": "startup"}')
    assert repo.texts("vault", "--at", "2") == [FIRST]
    repo.person("erase", "vault")
    assert traces(repo) == []
    assert memory.recall("tax", context=bystander).ok
    assert repo.ok("verify")["ok"]


def test_erase_names_an_entry_whose_reason_quotes_the_text(repo, memory):
    repo.put("tax", "Included")
    repo.put("vault", FIRST)
    memory.contradiction("vault", "tax", f"It says: {FIRST}")
    assert repo.person("erase", "vault").entries == ["facts/project/tax"]


@pytest.mark.parametrize("promoted", [False, True])
def test_erased_text_leaves_the_copies_of_a_shadow_run(repo, promoted):
    # An imported entry's key, which stays, is made of its first words.
    text = f"Whoever opens the shop early each morning should know this much: {FIRST}"
    repo.write("NOTES.md", f"# Notes\n\n- {text}\n- Prices include tax everywhere\n")
    repo.commit()
    repo.ok("import", "NOTES.md")
    repo.ok("shadow", "diff", "NOTES.md")
    if promoted:
        assert repo.terminal("shadow", "promote", "NOTES.md", typed="y\n").code == 0
    (entry,) = repo.ok("recall", "zanzibarx")["entries"]
    erased = repo.person("erase", entry["address"])
    assert erased.files == ([] if promoted else ["NOTES.md"])
    assert traces(repo) == [repo.root / path for path in erased.files]


def leave_drafts(repo, process):
    folders = ("", ".trueup/journal/2020-01/", ".git/trueup/views/page/")
    drafts = [f"{folder}.MEMORY.md.{process}.trueup-tmp" for folder in folders]
    for draft in drafts:
        repo.write(draft, FIRST)
    return {repo.root / draft for draft in drafts}


@pytest.mark.parametrize("command", ["sync", "erase"])
def test_the_drafts_of_a_killed_write_are_ignored_and_swept(repo, command):
    repo.record("vault", FIRST)
    ended = subprocess.Popen(["true"])
    ended.wait()
    leave_drafts(repo, ended.pid)
    under_way = leave_drafts(repo, os.getppid())
    status = repo.status()
    repo.ok("sync") if command == "sync" else repo.person("erase", "vault")
    assert set(repo.root.rglob("*.trueup-tmp")) == under_way
    assert not status


def test_erase_reaches_the_backups_of_a_project_that_has_moved(repo, at):
    repo.put("vault", FIRST)
    repo.ok("backup", "kept.jsonl")
    repo.person("restore", repo.root / "kept.jsonl")
    moved = at("moved")
    repo.root.rename(moved.root)
    assert moved.person("erase", "vault").files == []
    assert traces(moved) == []


def test_only_a_person_who_says_yes_erases(repo):
    repo.put("vault", FIRST)
    assert repo.cli("--json", "erase", "vault").json["code"] == "needs-person"
    assert repo.terminal("erase", "vault", typed="\n").code == 1
    assert repo.texts("vault") == [FIRST]


def test_erase_reports_what_history_the_index_and_other_files_still_hold(repo):
    repo.record("vault", FIRST)
    holding = repo.git("rev-parse", "--short", "HEAD")
    repo.record("vault-door", "It is blue")
    other = repo.worktree("feature")
    other.ok("brief")
    repo.put("vault", SECOND)
    staged = repo.path(repo.file_with(SECOND))
    repo.git("add", staged)
    repo.write("notes.txt", f"Remember: {FIRST}")
    repo.put("decisions/move", f"Because: {SECOND}")
    erased = repo.person("erase", "vault")
    assert (erased.commits, erased.staged) == ([holding], [staged])
    assert erased.entries == ["decisions/project/move"]
    copies = {str(other.file_with(FIRST)), str(other.root / "MEMORY.md"), "notes.txt"}
    assert copies <= set(erased.files)


def test_without_git_erase_names_the_files_that_still_hold_the_text(at):
    folder = at("plain")
    folder.ok("init")
    folder.put("vault", FIRST)
    folder.write("notes.txt", FIRST)
    assert folder.person("erase", "vault").files == ["notes.txt"]
    assert traces(folder) == [folder.root / "notes.txt"]


def test_merging_an_older_branch_does_not_bring_erased_text_back(repo):
    repo.record("vault", FIRST)
    old = repo.clone("old")
    old.record("vault", SECOND)
    repo.person("erase", "vault")
    repo.commit()
    repo.pull(old)
    assert repo.seen("vault") == {}
    assert not [file for file in traces(repo) if ".git" in file.parts or file.name == "NOW.md"]
    repo.ok("sync")
    assert traces(repo) == []
    repo.commit()
    old.pull(repo)
    assert old.seen("vault") == {}
    assert traces(old) == []
    assert old.ok("verify")["ok"]


def test_erase_reaches_journal_lines_that_were_never_taken_in(repo):
    repo.record("vault", FIRST)
    other = repo.clone("other")
    other.record("vault", SECOND)
    repo.ok("brief")
    repo.git("switch", "-qc", "feature")
    repo.pull(other)
    repo.person("erase", "vault")
    assert traces(repo) == []


def test_a_held_line_does_not_keep_erased_text_in_the_store(repo):
    other = repo.clone("other")
    other.record("vault", SECOND)
    repo.person("add_word", "quuxville", "block")
    repo.record("vault", FIRST)
    repo.person("erase", "vault")
    repo.commit()
    repo.pull(other)
    repo.ok("brief")
    assert not [file for file in repo.files_holding(SECOND) if ".git" in file.parts]


def test_an_entry_can_be_written_again_after_its_erasure(repo):
    repo.record("vault", FIRST)
    repo.person("erase", "vault")
    repo.record("vault", "Ask the owner")
    assert repo.clone("new").seen("vault") == {"Ask the owner": []}


def test_a_version_whose_parent_is_late_waits_rather_than_pass_for_erased(repo):
    repo.record("vault", FIRST)
    repo.person("erase", "vault")
    repo.record("vault", "Ask the owner")
    repo.record("vault", "Ask the desk")
    late = repo.path(repo.file_with("Ask the owner"))
    repo.git("rm", "-q", late)
    repo.commit()
    clone = repo.clone("new")
    assert len(clone.held()) == 1
    assert clone.file_with("Ask the desk")
    repo.git("revert", "--no-edit", "HEAD")
    clone.git("fetch", "-q")
    assert clone.seen("vault") == {"Ask the desk": []}


def test_a_stripped_line_that_is_committed_before_its_erasure_is_no_lasting_finding(repo):
    repo.record("vault", FIRST)
    repo.person("erase", "vault")
    repo.git("commit", "-qam", "Only the files that git knew")
    clone = repo.clone("new")
    assert "no erasure accounts" in clone.queue("held")[0].summary
    repo.commit()
    clone.pull(repo)
    assert not clone.queue("held")


def test_two_erasures_in_one_file_merge_without_a_stop(repo, memory):
    memory.remember_all([Write("one", FIRST, "README.md"), Write("two", SECOND, "README.md")])
    repo.commit()
    other = repo.clone("other")
    for clone, key in ((repo, "one"), (other, "two")):
        clone.person("erase", key)
        clone.commit()
    repo.pull(other)
    assert repo.ok("sync")["ok"]
    assert traces(repo) == []


def test_an_erasure_spares_a_damaged_store_that_never_had_the_entry(repo):
    repo.record("tax", "Included")
    with (repo.root / ".git/trueup/log.db").open("r+b") as log:
        log.write(b"not a database, not any more")
    assert "rebuilt from the journal" in repo.cli("sync").out
    repo.put("vault", FIRST)
    repo.person("erase", "vault")
    assert list(repo.root.glob(".git/trueup/damaged-*"))
    repo.person("erase", "tax")
    assert not repo.files_holding("Included")


def test_a_backup_restores_the_whole_store_elsewhere(repo, at):
    repo.person("grant", Grant(private=["pay"], add=["read:facts/pay", "write:facts/pay"]))
    repo.put("pay/rise", "Salaries rise in June")
    repo.put("sensors/build", "Green")
    repo.git("switch", "-qc", "feature")
    repo.put("price", "Pro is $25")
    file = repo.root / "my backup [1].jsonl"
    count = repo.ok("backup", file)["events"]
    assert "backup" not in repo.status()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    header, *rows, trailer = map(json.loads, file.read_text().splitlines())
    assert (header, len(rows), trailer["events"]) == ({"trueup_backup": 1}, count, count)
    new = type(repo).new(at("new").root)
    assert new.terminal("restore", file, typed="y\n").code == 0
    assert new.texts("pay/rise") + new.texts("sensors/build") == ["Salaries rise in June", "Green"]
    assert new.seen("price") == {"Pro is $25": ["unmerged"]}
    assert new.ok("verify")["ok"]


def test_restore_replaces_the_store_and_its_pages_and_keeps_a_safety_copy(repo, tmp_path):
    repo.put("price", "Pro is $20")
    repo.ok("backup", tmp_path / "old.jsonl")
    repo.record("tax", "Committed since")
    repo.put("plans/trial", "Written since")
    repo.git("clean", "-fdq")
    repo.write("MEMORY.md", repo.read("MEMORY.md").replace("## plans", "Typed here\n## plans"))
    assert repo.cli("--json", "restore", tmp_path / "old.jsonl").json["code"] == "needs-person"
    before = repo.person("restore", tmp_path / "old.jsonl")
    assert sorted(repo.texts("--in", "facts")) == ["Committed since", "Pro is $20"]
    page = repo.read("MEMORY.md")
    assert "Typed here" in page and "Committed since" in page
    assert "plans" not in page + repo.read("NOW.md") + repo.read("LOG.md")
    repo.person("restore", before)
    assert repo.texts("plans/trial") == ["Written since"]


def test_restore_keeps_what_is_erased_erased_and_what_is_private_private(repo, tmp_path):
    repo.put("vault", FIRST)
    repo.put("pay/rise", "Salaries rise in June")
    repo.ok("backup", tmp_path / "old.jsonl")
    copy = (tmp_path / "old.jsonl").rename(tmp_path / "copy.jsonl")
    assert repo.person("erase", "vault").files == [str(tmp_path / "old.jsonl")]
    repo.put("vault", SECOND)
    repo.person("erase", "vault")
    repo.put("vault", "Ask the owner")
    repo.person("grant", Grant(private=["pay"]))
    repo.person("restore", copy)
    assert traces(repo) == []
    repo.ok("sync")
    assert repo.seen("vault") == {"Ask the owner": []}
    assert not [file for file in repo.files_holding("Salaries") if ".git" not in file.parts]
    assert repo.ok("verify")["ok"]


def test_a_damaged_store_can_be_restored(repo, tmp_path):
    repo.put("sensors/build", "Green")
    repo.ok("backup", tmp_path / "old.jsonl")
    (repo.root / ".git/trueup/log.db").write_bytes(b"not a database" * 100)
    assert repo.terminal("restore", tmp_path / "old.jsonl", typed="y\n").code == 0
    assert repo.texts("sensors/build") == ["Green"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:-30], "cut short"),
        (lambda text: text.replace("$20", "$2"), "altered"),
        (lambda text: "".join(x for x in text.splitlines(True) if "$20" not in x), "missing"),
        (lambda text: text.replace('backup":1', 'backup":2'), "Upgrade"),
        (lambda text: "# Notes\n", "not a trueup backup"),
    ],
)
def test_a_spoiled_backup_is_refused_and_changes_nothing(repo, tmp_path, spoil, cause):
    repo.put("price", "Pro is $20")
    file = tmp_path / "old.jsonl"
    repo.ok("backup", file)
    file.write_text(spoil(file.read_text()))
    repo.put("price", "Pro is $25")
    result = repo.terminal("restore", file, typed="y\n")
    assert result.code == 2 and cause in result.out
    assert repo.texts("price") == ["Pro is $25"]


def test_a_backup_never_overwrites_another_kind_of_file(repo):
    assert repo.cli("backup", "README.md").code == 2
    assert repo.read("README.md") == "# A shop\n"
    assert "no folder" in repo.cli("backup", "nowhere/memory.jsonl").text


def test_a_fault_in_the_config_stops_an_erasure_before_it_starts(repo):
    repo.put("vault", FIRST)
    config = repo.read(".trueup/config.toml")
    repo.write(".trueup/config.toml", "[views")
    with pytest.raises(BadInput, match="config"):
        repo.person("erase", "vault")
    repo.write(".trueup/config.toml", config)
    assert repo.seen("vault") == {FIRST: []}


def test_an_erasure_spares_another_projects_backup_of_the_same_name(repo, tmp_path):
    other, file = type(repo).new(tmp_path / "other"), tmp_path / "memory.jsonl"
    for project, text in ((repo, FIRST), (other, SECOND)):
        project.put("vault", text)
        project.ok("backup", file)
    before = file.read_bytes()
    assert repo.person("erase", "vault").files == [str(file)]
    assert file.read_bytes() == before


def test_git_picks_up_no_backup_in_another_worktree_or_in_the_journal(repo):
    repo.record("vault", FIRST)
    other = repo.worktree("feature")
    repo.ok("backup", other.root / "memory.jsonl")
    assert repo.cli("backup", ".trueup/journal/memory.jsonl").code == 2
    assert other.status() == repo.status() == ""
