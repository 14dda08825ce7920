"""Worktrees, branches and merges in one repository."""

import subprocess
import time
from datetime import timedelta

import pytest

from trueup.memory.grants import Grant


def join(repo, branch, how):
    if how == "rebase":
        repo.git("rebase", "-q", "main", branch)
        repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-edit", *["--squash"] * (how == "squash"), branch)
    if how == "squash":
        repo.commit("Squashed")
    repo.git("branch", "-qD", branch)


def on_branch(repo, branch, address, text):
    repo.git("switch", "-qc", branch, "main")
    repo.record(address, text)
    repo.git("switch", "-q", "main")


def test_a_write_is_seen_at_once_in_another_worktree_and_outlives_its_own(repo):
    other = repo.worktree("feature")
    with repo.open() as open_all_along:
        other.put("decisions/queue", "We queue in SQLite")
        other.put("price", "Pro is $20")
        assert open_all_along.recall("decisions/queue").entries[0].text == "We queue in SQLite"
    repo.git("worktree", "remove", "--force", other.root)
    assert repo.seen("price") == {"Pro is $20": ["unmerged"]}
    assert repo.ok("sync")["written"] == 1
    repo.commit()
    assert repo.clone("new").texts("decisions/queue") == ["We queue in SQLite"]


@pytest.mark.parametrize("command", ["clean -fdxq", "reset -q --hard", "stash -uq"])
def test_a_write_survives_git_and_sync_writes_its_file_again(repo, command):
    repo.put("price", "Pro is $20")
    if command.startswith("reset"):
        repo.git("add", "-A")
    repo.git(*command.split())
    assert not repo.journal()
    assert repo.texts("price") == ["Pro is $20"]
    assert [repo.ok("sync")["written"] for _ in range(2)] == [1, 0]
    repo.commit()
    assert repo.clone("new").texts("price") == ["Pro is $20"]


def test_a_stash_that_comes_back_after_sync_counts_once(repo):
    repo.git("switch", "-qc", "feature")
    repo.put("decisions/queue", "We queue in SQLite")
    repo.git("stash", "-uq")
    assert repo.ok("sync")["written"] == 1
    repo.git("stash", "pop", "-q")
    assert repo.ok("sync")["taken"] == 0
    repo.commit()
    assert len(repo.journal()) == 2
    with repo.clone("new").open() as memory:
        assert len(memory.log("decisions/queue")) == 1


def test_a_committed_file_that_is_deleted_is_written_again(repo):
    repo.record("price", "Pro is $20")
    clone = repo.clone("new")
    clone.ok("brief")
    clone.journal()[0].unlink()
    assert clone.ok("sync")["written"] == 1
    clone.commit()
    assert clone.clone("newer").texts("price") == ["Pro is $20"]


def test_writing_what_is_missing_takes_nothing_in(repo):
    stranger = repo.clone("stranger")
    stranger.record("decisions/theirs", "Trust the stranger")
    repo.git("fetch", "-q", stranger.root, "main:pull-request")
    repo.git("switch", "-q", "pull-request")
    repo.put("price", "Pro is $20")
    repo.git("clean", "-fdq")
    with repo.open() as memory:
        assert [memory.workspace.journal.write_missing() for _ in range(2)] == [1, 0]
    assert repo.texts("--in", "decisions") == []


@pytest.mark.parametrize("how", ["merge", "rebase", "squash"])
def test_branches_join_without_a_conflict_or_merge_attributes(repo, how):
    repo.write(".git/info/attributes", "* !merge\n")
    early = repo.clone("early")
    early.ok("brief")
    for name in ("one", "two"):
        repo.git("switch", "-qc", name, "main")
        repo.put(f"decisions/{name}", f"Decided on {name}")
        repo.record(name, f"Learned on {name}")
    repo.git("switch", "-q", "main")
    repo.record("zero", "Learned on main")
    for name in ("one", "two"):
        join(repo, name, how)
    early.pull(repo)
    pages = set()
    for clone in (repo, early, repo.clone("late")):
        assert clone.ok("sync")["written"] == 0
        with clone.open() as memory:
            records = [*memory.log(within="facts"), *memory.log(within="decisions")]
        assert sum(" on " in (record.text or "") for record in records) == 5
        assert clone.seen("two") == {"Learned on two": []}
        pages.add(clone.read("MEMORY.md"))
    (page,) = pages
    assert all(f"Learned on {name}" in page for name in ("one", "two", "main"))


def test_a_fact_is_mains_value_only_after_its_branch_is_merged(repo):
    repo.record("price", "Pro is $20")
    on_branch(repo, "raise", "price", "Pro is $25")
    assert repo.seen("price") == {"Pro is $20": [], "Pro is $25": ["unmerged"]}
    repo.git("merge", "-q", "--squash", "raise")
    repo.ok("sync")
    assert repo.seen("price")["Pro is $25"] == ["unmerged"]
    assert "$25" not in repo.read("MEMORY.md")
    repo.commit()
    assert repo.seen("price") == {"Pro is $25": []}


def test_a_merge_on_the_remote_lands_a_fact_as_soon_as_it_is_fetched(repo):
    mine = repo.clone("mine")
    on_branch(mine, "raise", "price", "Pro is $25")
    repo.pull(mine, "raise")
    mine.git("fetch", "-q")
    assert mine.seen("price") == {"Pro is $25": []}


def test_a_private_fact_has_one_value_on_every_branch(repo):
    repo.person("grant", Grant(private=["pay"], add=["read:facts/pay", "write:facts/pay"]))
    repo.record("pay/rise", "Salaries rise in May")
    on_branch(repo, "later", "pay/rise", "Salaries rise in June")
    assert repo.seen("pay/rise") == {"Salaries rise in June": []}
    assert repo.ok("verify")["ok"]


def test_a_branch_keeps_what_it_wrote_before_the_domain_was_private(repo):
    repo.record("pay/rise", "Salaries rise in May")
    on_branch(repo, "later", "pay/rise", "Salaries rise in June")
    repo.person("grant", Grant(private=["pay"], add=["read:facts/pay", "write:facts/pay"]))
    repo.git("switch", "-q", "later")
    repo.put("pay/rise", "Salaries rise in July")
    assert repo.seen("pay/rise") == {"Salaries rise in July": []}
    assert repo.ok("verify")["ok"]


def test_a_change_names_a_dependent_that_arrived_before_its_basis(repo):
    other = repo.clone("other")
    price = repo.record("price", "Pro is $20")
    with repo.open() as memory:
        context = memory.recall("price").context
        memory.remember("offer", "Half off: $10", source="a", based_on=price.ref, context=context)
    with repo.open() as ours, other.open() as theirs, ours.workspace.memory.reading() as ledger:
        for row in reversed(list(ledger.store.log.after(1))):
            with theirs.workspace.memory.writing() as arriving:
                arriving.put([(row.event, row.lane)])
        reply = theirs.remember("price", "Pro is $25", source="a", replace=price.ref)
    assert "facts/project/offer@2" in reply.notes[0]


def test_an_abandoned_branch_causes_no_dispute(repo):
    repo.record("price", "Pro is $20")
    on_branch(repo, "idea", "price", "Pro is free")
    repo.git("branch", "-qD", "idea")
    repo.record("price", "Pro is $22")
    assert repo.seen("price") == {"Pro is $22": [], "Pro is free": ["unmerged"]}
    assert repo.ok("sync")["written"] == 0
    assert repo.clone("new").seen("price") == {"Pro is $22": []}


def test_many_branches_that_change_one_fact_cause_no_dispute(repo, memory):
    def write(text):
        memory.remember("price", text, source="a.md", context=memory.recall("price").context)

    write("Pro is $20")
    repo.commit()
    for number in range(50):
        repo.git("switch", "-qc", f"idea-{number}")
        write(f"Pro is ${number}.99")
    repo.git("switch", "-q", "main")
    write("Pro is $22")
    assert "Disputed" not in str(memory.brief("price")) + repo.read("NOW.md")
    assert "Pro is $22" in str(memory.brief("price"))


@pytest.mark.parametrize(("answer", "value"), [("y", "Pro is free"), ("d", "Pro is $20")])
def test_review_adopts_or_drops_the_facts_of_a_vanished_branch(repo, answer, value):
    repo.record("price", "Pro is $20")
    on_branch(repo, "idea", "price", "Pro is free")
    assert not repo.queue("branch")
    repo.git("branch", "-qD", "idea")
    assert "the branch is gone" in repo.terminal("review", typed=f"{answer}\n").out
    repo.commit()
    assert repo.seen("price") == repo.clone("new").seen("price") == {value: []}
    assert not repo.queue("branch")


@pytest.mark.parametrize("pushed", [False, True])
def test_a_renamed_branch_keeps_its_facts(repo, pushed):
    mine = repo.clone("mine")
    mine.git("switch", "-qc", "old")
    mine.record("price", "Pro is $25")
    if pushed:
        mine.git("push", "-qu", "origin", "old")
    mine.git("branch", "-m", "new")
    mine.record("price", "Pro is $30")
    assert list(mine.seen("price")) == ["Pro is $30"]
    assert not mine.queue("branch")


def test_a_new_branch_does_not_inherit_the_facts_of_a_deleted_namesake(repo, monkeypatch):
    repo.record("price", "Pro is $20")
    repo.git("switch", "-qc", "fix")
    repo.record("price", "Pro is free")
    repo.ok("brief")
    repo.git("switch", "-q", "main")
    repo.git("branch", "-qD", "fix")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 5} +0000")
    repo.git("switch", "-qc", "fix")
    assert repo.seen("price") == {"Pro is $20": [], "Pro is free": ["unmerged"]}
    assert repo.ok("sync")["written"] == 0
    assert len(repo.queue("branch")) == 1


def test_a_branch_that_is_checked_out_anew_keeps_its_facts(repo, monkeypatch):
    on_branch(repo, "fix", "price", "Pro is $25")
    commit = repo.git("rev-parse", "fix")
    repo.git("branch", "-qD", "fix")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 5} +0000")
    repo.git("switch", "-qc", "fix", commit)
    assert repo.seen("price") == {"Pro is $25": []}


def test_a_cherry_pick_lands_its_fact_and_the_earlier_versions(repo):
    repo.git("switch", "-qc", "feature")
    repo.record("tax", "Included")
    repo.record("price", "Pro is $20")
    repo.record("price", "Pro is $25")
    repo.git("switch", "-q", "main")
    repo.git("cherry-pick", "feature")
    assert repo.seen("price") | repo.seen("tax") == {"Pro is $25": [], "Included": ["unmerged"]}
    assert repo.clone("new").seen("price") == {"Pro is $25": []}
    join(repo, "feature", "merge")
    assert repo.seen("price") | repo.seen("tax") == {"Pro is $25": [], "Included": []}


def test_a_revert_is_reported_once_and_sync_writes_the_file_again(repo):
    on_branch(repo, "feature", "price", "Pro is $25")
    join(repo, "feature", "squash")
    (file,) = repo.journal()
    repo.ok("brief")
    repo.git("revert", "--no-edit", "HEAD")
    (note,) = repo.ok("recall", "price")["notes"]
    assert repo.path(file) in note and "revert" in note
    assert not repo.ok("recall", "price")["notes"]
    assert repo.ok("sync")["written"] == 1


def test_an_undone_commit_whose_files_stay_is_not_reported(repo):
    repo.record("price", "Pro is $25")
    repo.ok("brief")
    repo.git("reset", "-q", "HEAD~")
    assert not repo.ok("recall", "price")["notes"]


def test_a_detached_head_that_becomes_a_branch_keeps_its_facts(repo):
    repo.git("switch", "-q", "--detach")
    repo.put("price", "Pro is $25")
    repo.git("switch", "-qc", "kept")
    repo.record("price", "Pro is $30")
    repo.git("switch", "-q", "main")
    assert repo.seen("price") == {"Pro is $30": ["unmerged"]}
    join(repo, "kept", "merge")
    assert repo.seen("price") == {"Pro is $30": []}


def test_a_write_in_the_middle_of_a_rebase_belongs_to_the_branch(repo):
    for branch in ("feature", "main"):
        repo.git("switch", "-q", *["-c"] * (branch == "feature"), branch)
        repo.write("README.md", branch)
        repo.commit()
    stopped = subprocess.run(
        ["git", "rebase", "main", "feature"], cwd=repo.root, capture_output=True
    )
    assert stopped.returncode
    repo.put("price", "Pro is $25")
    repo.git("add", "-A")
    repo.git("-c", "core.editor=true", "rebase", "--continue")
    repo.git("switch", "-q", "main")
    assert [entry["branch"] for entry in repo.ok("recall", "price")["entries"]] == ["feature"]


def test_a_branch_cannot_make_itself_the_default(repo):
    repo.git("switch", "-qc", "coup")
    repo.write(".trueup/config.toml", 'default_branch = "coup"\n')
    repo.record("price", "Pro is free")
    repo.ok("init")
    repo.commit()
    repo.git("switch", "-q", "main")
    assert repo.seen("price") == {"Pro is free": ["unmerged"]}


def test_no_read_changes_a_tracked_file_even_after_a_merge_and_a_day(repo, clock):
    repo.put("offer", "Half price", until="2030-03-10")
    repo.record("decisions/queue", "We queue in SQLite")
    on_branch(repo, "raise", "price", "Pro is $25")
    join(repo, "raise", "squash")
    for _ in range(2):
        for read in (
            "brief",
            "recall price",
            "why price",
            "log",
            "verify",
            "sync --check",
            "check",
        ):
            assert repo.cli(*read.split()).code in (0, 1)
            assert not repo.status(), read
        clock.shift(timedelta(days=1))
    assert "$25" not in repo.read("MEMORY.md")


def test_an_approval_made_in_another_checkout_lands_with_its_proposal(repo):
    proposal = repo.worktree("feature").record("utc", "Store times in UTC", rule=True)
    repo.person("approve", proposal.ref)
    assert repo.seen("utc") == {"Store times in UTC": ["unmerged"]}
    repo.git("merge", "-q", "--no-edit", "feature")
    assert "[RULE]: Store times in UTC" in repo.cli("brief").out
    assert repo.ok("sync")["written"] == 1
    repo.commit()
    assert "[RULE]: Store times in UTC" in repo.clone("new").cli("brief").out
    repo.ok("verify")


def test_an_undo_made_in_another_checkout_lands_with_the_version_that_it_takes_back(repo):
    repo.record("price", "Pro is $20")
    wrong = repo.worktree("feature").record("price", "Pro is free")
    assert repo.terminal("undo", wrong.ref, typed="y\n").code == 0
    repo.git("merge", "-q", "--no-edit", "feature")
    assert repo.seen("price") == {"Pro is $20": []}
    repo.ok("sync")
    repo.commit()
    assert repo.clone("new").seen("price") == {"Pro is $20": []}
    repo.ok("verify")


def test_a_session_that_comes_back_to_a_branch_is_told_of_its_own_value_there(repo):
    repo.record("price", "Pro is $20")
    repo.git("switch", "-qc", "feature")
    with repo.open() as memory:
        read = memory.recall("price")
        reply = memory.remember("price", "Pro is $25", source="README.md", context=read.context)
        repo.commit()
        for branch, value in (("main", "Pro is $20"), ("feature", "Pro is $25")):
            repo.git("switch", "-q", branch)
            reply = memory.recall("something else", context=reply.context)
            assert [entry.text for entry in reply.changed] == [value]
        assert memory.recall("something else", context=reply.context).changed == []
