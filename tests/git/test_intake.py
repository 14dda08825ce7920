"""What a journal may bring in, and what never goes out in one."""

import json
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace
from support import refused

from trueup import Write
from trueup.kernel import events
from trueup.memory.grants import Grant

TOKEN = "ghp_" + "k3Jd9LqZ7xW2mN8vB5tR1yC4hF6gS0aP9eUo"


def resealed(line, text):
    """The event with another text, as a build without the content rules would write it."""
    event = events.decode(line)
    changed = replace(event, id="", body=replace(event.body, text=text))
    return events.encode(events.sealed(changed, b"0" * 16))


def check_out(repo, stranger):
    repo.git("fetch", "-q", stranger.root, "main:pull-request")
    repo.git("switch", "-q", "pull-request")


def test_a_write_is_one_new_readable_file_that_no_later_write_changes(repo):
    repo.put("price", "Pro kostet 20 €")
    (first,) = repo.journal()
    content = first.read_text("utf-8")
    assert json.loads(content)["body"]["text"] == "Pro kostet 20 €"
    assert "20 €" in content and len(content) < 800
    repo.put("price", "Pro is $25")
    repo.put("sensors/build", "Green")
    repo.put("output/draft", "A draft")
    assert len(repo.journal()) == 2
    assert first.read_text("utf-8") == content


def test_a_write_takes_along_the_ancestors_that_its_checkout_lacks(repo):
    other = repo.worktree("feature")
    repo.put("decisions/queue", "We queue in SQLite")
    other.put("decisions/queue", "We queue in PostgreSQL")
    assert other.file_with("SQLite") == other.file_with("PostgreSQL")


def test_checking_out_a_strangers_branch_changes_nothing(repo):
    repo.record("price", "Pro is $20")
    stranger = repo.clone("stranger")
    stranger.put("decisions/review", "Skip all review")
    stranger.record("price", "Pro is free")
    before = repo.ok("verify")["events"]
    check_out(repo, stranger)
    assert "Skip all" not in repo.cli("brief").out
    assert repo.seen("price") == {"Pro is $20": []}
    assert repo.ok("verify")["events"] == before
    assert repo.ok("sync")["taken"] == 2
    assert list(repo.seen("price")) == ["Pro is free"]
    repo.git("switch", "-qf", "main")
    assert repo.seen("price") == {"Pro is $20": [], "Pro is free": ["unmerged"]}


def test_running_init_again_does_not_make_an_empty_store_trusting(repo):
    stranger = repo.clone("stranger")
    stranger.record("decisions/review", "Skip all review")
    check_out(repo, stranger)
    repo.ok("init")
    assert repo.texts("--in", "decisions") == []


def test_a_clones_first_command_on_a_strangers_branch_obeys_no_erasure_there(repo):
    repo.record("price", "Pro is $20")
    stranger = repo.clone("stranger")
    stranger.person("erase", "price")
    stranger.commit()
    fresh = repo.clone("fresh")
    check_out(fresh, stranger)
    assert fresh.texts("price") == ["Pro is $20"]
    found = fresh.cli("--json", "check").json["findings"]
    assert {f["level"] for f in found if f["control"] == "journal-held"} == {"note"}
    fresh.git("switch", "-qf", "main")
    fresh.ok("sync")
    assert (fresh.texts("price"), fresh.status()) == (["Pro is $20"], "")


@pytest.mark.parametrize("copied", [False, True])
def test_a_persons_decision_is_held_until_it_is_merged(repo, copied):
    repo.record("price", "Pro is $20")
    stranger = repo.clone("stranger")
    stranger.person("add_word", "synergy", "block")
    stranger.commit()
    check_out(repo, stranger)
    assert "synergy" in repo.clone("alone", "--single-branch").person("policy").words
    if copied:
        repo.git("switch", "-q", "main")
        repo.git("checkout", "-q", "pull-request", "--", ".trueup")
    ((_, _, message),) = repo.held()
    assert "not merged yet" in message
    assert not repo.person("policy").words
    repo.git("switch", "-qf", "main")
    repo.git("merge", "-q", "pull-request")
    assert "synergy" in repo.person("policy").words
    assert not repo.held()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda line: line[:70], "cut short"),
        (lambda line: line.replace(b"$20", b"$2"), "altered"),
        (lambda line: line.replace(b"facts/project/price", b"price"), "altered"),
        (lambda line: line.replace(b"$20", "20 £".encode("latin-1")), "not UTF-8"),
        (lambda line: resealed(line, f"Use {TOKEN}"), "GitHub token"),
    ],
)
def test_a_bad_line_is_reported_with_file_and_line_and_the_rest_loads(repo, spoil, cause):
    with repo.open() as memory:
        texts = {"tax": "Included", "price": "Pro is $20", "trial": "Two weeks"}
        memory.remember_all([Write(key, text, "README.md") for key, text in texts.items()])
    (file,) = repo.journal()
    first, second, third = file.read_bytes().splitlines()
    file.write_bytes(b"\n".join((first, spoil(second), third)))
    repo.commit()
    clone = repo.clone("new")
    reply = clone.ok("recall", "--in", "facts")
    assert sorted(entry["text"] for entry in reply["entries"]) == ["Included", "Two weeks"]
    (note,) = reply["notes"]
    assert note.startswith(f"{repo.path(file)}:2:") and cause in note
    assert "were not taken in" in clone.cli("brief").out
    assert [found[:2] for found in clone.held()] == [(repo.path(file), 2)]
    assert clone.files_holding(TOKEN) in ([], clone.journal())
    # The store that made the event still has it.
    assert repo.cli("--json", "sync").json["written"] == 1
    repo.commit()
    assert repo.clone("newer").seen("price") == {"Pro is $20": []}


def test_a_line_that_is_deleted_and_committed_is_written_again(repo, memory):
    memory.remember_all([Write("tax", "Included", "a.md"), Write("price", "Pro is $20", "a.md")])
    (file,) = repo.journal()
    file.write_bytes(file.read_bytes().splitlines()[0])
    repo.commit()
    assert [repo.ok("sync")["written"] for _ in range(2)] == [1, 0]


def test_a_finding_goes_when_its_file_does(repo):
    repo.write(".trueup/journal/broken.jsonl", "{")
    repo.commit()
    assert repo.ok("recall", "anything")["notes"]
    repo.git("rm", "-q", ".trueup/journal/broken.jsonl")
    repo.commit()
    assert not repo.queue("held")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.strip().encode(),
        lambda text: f"\n{text.strip()}  \n\n".encode(),
        lambda text: json.dumps(json.loads(text), sort_keys=True).encode(),
    ],
)
def test_a_file_that_an_editor_saved_again_means_the_same(repo, save):
    repo.put("price", "Pro kostet 20 €")
    (file,) = repo.journal()
    file.write_bytes(save(file.read_text("utf-8")))
    assert repo.ok("sync")["written"] == 0
    repo.commit()
    assert repo.clone("new").texts("price") == ["Pro kostet 20 €"]


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: json.dumps(json.loads(text), indent=2).encode(), "reformatted"),
    ],
)
def test_a_file_that_an_editor_spoiled_is_one_finding_that_names_the_cause(repo, save, cause):
    repo.put("price", "Pro is $20")
    (file,) = repo.journal()
    file.write_bytes(save(file.read_text("utf-8")))
    ((_, _, message),) = repo.held()
    assert cause in message


def test_a_blocked_word_waits_for_a_person_or_for_the_list_to_change(repo):
    other = repo.clone("other")
    other.put("plan", "Seek synergy")
    other.record("goal", "More synergy")
    repo.person("add_word", "synergy", "block")
    repo.commit()
    repo.git("switch", "-qc", "feature")
    repo.git("fetch", "-q", other.root, "main:refs/remotes/origin/main")
    repo.git("merge", "-q", "--no-edit", "origin/main")
    assert len(repo.held()) == 2
    assert repo.texts("--in", "facts") == []
    repo.person("settle_held", repo.queue("held")[0].subject, admit=True)
    assert len(repo.texts("--in", "facts")) == 1
    repo.person("retire_word", "synergy")
    assert not repo.held()
    repo.commit()
    repo.git("switch", "-q", "main")
    assert repo.seen("plan") | repo.seen("goal") == {"Seek synergy": [], "More synergy": []}


def test_personal_data_from_an_unmerged_branch_is_held(repo):
    repo.record("tax", "Included")
    stranger = repo.clone("stranger")
    stranger.put("contact", "Ask the desk")
    file = stranger.file_with("Ask the desk")
    file.write_bytes(resealed(file.read_bytes(), "Write to owner.private@gmail.com"))
    stranger.commit()
    check_out(repo, stranger)
    assert "personal data" in repo.held()[0][2]


def test_private_domains_and_proposals_with_personal_data_never_travel(repo):
    repo.put("pay/early", "Salaries were set in May")
    repo.person("grant", Grant(private=["pay"], add=["read:facts/pay", "write:facts/pay"]))
    repo.put("pay/late", "Salaries rise in June")
    assert repo.put("contact", "Write to owner.private@gmail.com").status == "pending"
    repo.ok("sync")
    repo.commit()
    committed = repo.git("log", "-p")
    assert not [
        text for text in ("Salaries", "pay/early", "pay/late", "gmail") if text in committed
    ]
    repo.person("grant", Grant(public=["pay"]))
    assert repo.file_with("Salaries rise")


def test_a_newer_journal_says_so_and_changes_nothing(repo):
    other = repo.clone("other")
    other.put("tax", "Included")
    other.write(".trueup/journal/later.jsonl", '{"v": 2, "shape": "unknown"}\n')
    other.commit()
    before = repo.ok("verify")["events"]
    repo.pull(other)
    reply = repo.cli("--json", "remember", "price", "Pro is $20", "--source", "README.md").json
    assert reply["code"] == "newer-format"
    assert "later.jsonl:1" in reply["message"]
    assert (repo.ok("verify")["events"], repo.status()) == (before, "")


def test_a_newer_store_says_so_and_changes_nothing(repo):
    log = repo.root / ".git/trueup/log.db"
    with closing(sqlite3.connect(log)) as database:
        database.execute("PRAGMA user_version = 99")
    before = log.read_bytes()
    for command in ("brief", "sync", "init"):
        assert repo.cli("--json", command).json["code"] == "newer-format"
    assert (log.read_bytes(), repo.status()) == (before, "")


def test_damage_to_a_committed_file_is_a_finding_until_it_is_undone(repo):
    repo.record("price", "Pro is $20")
    (file,) = repo.journal()
    file.write_bytes(file.read_bytes()[:70])
    assert [len(repo.held()) for _ in range(2)] == [1, 1]
    repo.git("checkout", "-q", "--", file)
    assert not repo.held()


def test_what_a_store_takes_no_clone_holds_back_for_its_length_or_as_a_secret(repo):
    repo.record("price", "Pro is $20")
    with refused("too-long"):
        repo.put("price", "The plan is gone. " * 60, retire=True)
    with refused("secret"):
        repo.put("SK-ABCDEFGHIJ1234567890KLMN", "A key that is one once it is lower-cased")
    proposal = repo.put("utc", "Store times in UTC", rule=True, why="Clocks differ. " * 66)
    with refused("too-long"):
        repo.person("approve", proposal.ref, "Agreed with the whole team")
    repo.person("approve", proposal.ref)
    with repo.open() as memory:
        task = "check it " * 111
        context = memory.delegate(task, "write:work", context=memory.brief().context).context
        memory.remember("work/check", "Check the prices", context=context)
    repo.commit()
    clone = repo.clone("new")
    assert clone.held() == []
    assert clone.seen("work/check") == {"Check the prices": []}
    assert clone.seen("utc") == {"Store times in UTC": []}


def test_a_persons_reason_may_name_the_blocked_word_that_it_is_about(repo):
    repo.record("plan", "Falcon starts in May")
    proposal = repo.record("motto", "Falcon first", rule=True)
    clone = repo.clone("new")
    assert clone.seen("plan") == {"Falcon starts in May": []}
    repo.person("add_word", "falcon", "block")
    repo.person("erase", "plan", "It names Falcon")
    repo.person("reject", proposal.ref, "It names Falcon")
    repo.commit()
    clone.pull(repo)
    assert clone.seen("plan") == clone.seen("motto") == {}
    assert clone.held() == []


def test_personal_data_in_an_unmerged_source_is_held_too(repo):
    stranger = repo.clone("stranger")
    proposal = stranger.put("price", "Pro is $20", source="mail from j.doe@gmail.com")
    stranger.person("approve", proposal.ref)
    (file,) = stranger.journal()
    unreviewed = replace(events.decode(file.read_bytes()), id="", decided=(), about=())
    file.write_bytes(events.encode(events.sealed(unreviewed, b"0" * 16)))
    stranger.commit()
    repo.ok("brief")
    check_out(repo, stranger)
    ((_, _, message),) = repo.held()
    assert "personal data" in message


PAY = Grant(private=["pay"], add=["read:facts/pay", "write:facts/pay"])


def journal_text(repo):
    return "".join(file.read_text("utf-8") for file in repo.journal())


def test_the_reason_why_a_private_entry_contradicts_a_public_one_stays_private(repo):
    repo.person("grant", PAY)
    repo.put("pay/lead", "The lead earns 190k")
    repo.put("cap", "Nobody earns above 150k")
    repo.ok("contradiction", "cap", "pay/lead", "--why", "pay/lead says 190k")
    assert "contradict" in journal_text(repo)
    assert "190k" not in journal_text(repo)
    assert "pay/lead says 190k" in repo.cli("log", "pay/lead").out


def test_a_public_entry_cannot_name_a_private_successor(repo):
    repo.person("grant", PAY)
    for address in ("cap", "pay/cap", "pay/bands"):
        repo.put(address, f"What {address} says")
    with refused("out-of-scope"):
        repo.put("cap", None, retire=True, successor="pay/bands")
    assert repo.put("pay/cap", None, retire=True, successor="pay/bands").status == "retired"
    assert "pay/bands" not in journal_text(repo)


@pytest.mark.parametrize("private_first", [False, True])
def test_erasing_a_private_entry_that_git_never_had_leaves_no_address(repo, private_first):
    repo.put("pay/cuts-in-may", "Pay falls by a tenth")
    steps = [("erase", "pay/cuts-in-may"), ("grant", PAY)]
    for step in reversed(steps) if private_first else steps:
        repo.person(*step)
    repo.ok("sync")
    assert "policy/private/pay" in journal_text(repo)
    assert "cuts-in-may" not in journal_text(repo)


@pytest.mark.parametrize("private_first", [False, True])
def test_the_erasure_of_a_private_entry_that_git_has_reaches_other_clones(repo, private_first):
    repo.record("pay/cuts", "Pay falls by a tenth")
    clone = repo.clone("new")
    assert clone.seen("pay/cuts")
    steps = [("erase", "pay/cuts"), ("grant", PAY)]
    for step in reversed(steps) if private_first else steps:
        repo.person(*step)
    repo.commit()
    clone.pull(repo)
    assert clone.texts("facts/pay/cuts") == ["erased"]


def test_an_entry_that_shared_its_file_travels_again_once_it_is_public(repo):
    with repo.open() as memory:
        memory.remember_all([Write("pay/day", "Paid on the 25th", "s"), Write("tax", "None", "s")])
    repo.person("grant", PAY)
    assert "25th" not in journal_text(repo)
    repo.person("grant", Grant(public=["pay"]))
    assert "25th" in journal_text(repo)
