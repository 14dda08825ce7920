import re

import pytest
from support import CORPUS, needs_corpus, refused

from trueup.kernel.secrets import find_secret


@pytest.fixture
def people(repo):
    with repo.as_person() as owner:
        owner.people.add_word("Risk Free", "block")
        owner.people.add_word("保本", "block")
        owner.people.add_word("beta", "prompt")
        yield owner.people


@pytest.mark.parametrize(
    "text",
    [
        "It is RISK  FREE",
        "ｒｉｓｋ ｆｒｅｅ!",
        "这是保本产品",
        "risk–free",
        "risk **free**",
        "> risk\n> free",
    ],
)
def test_a_blocked_word_refuses_the_write(repo, people, text):
    with refused("blocked-word"):
        repo.put("a", text)


def test_a_word_within_another_is_no_match(repo, people):
    assert repo.put("a", "Brisk freedom, and the alphabetagamma").status == "current"
    assert people.queue() == []


def test_a_prompt_word_passes_with_a_note_for_review(repo, memory, people):
    reply = memory.remember("a", "The beta opens in May", source="s")
    assert reply.entries[0].status == "current"
    assert "'beta'" in reply.notes[0]
    assert [item.kind for item in people.queue()] == ["noted"]
    assert repo.terminal("review", typed="y\n").code == 0
    assert people.queue() == []


def test_a_reply_promises_a_review_exactly_when_there_will_be_one(repo, memory, people):
    old = repo.put("a", "Plain words")
    replies = [
        memory.remember("a", retire=True, why="Only the beta had it", replace=old.ref),
        memory.remember("output/draft", "The beta opens in May"),
        memory.remember("scratch/note", "The beta opens in May"),
    ]
    assert all("'beta'" in reply.notes[0] for reply in replies)
    promised = [reply.entries[0].ref for reply in replies if "is noted" in reply.notes[0]]
    assert [item.subject for item in people.queue()] == promised == [replies[0].entries[0].ref]
    assert repo.terminal("review", typed="y\n").code == 0
    assert people.queue() == []


def test_an_entry_that_a_new_word_would_block_can_still_be_retired(repo, people):
    repo.put("magic", "It works by magic")
    people.add_word("magic", "block")
    assert repo.put("magic", None, retire=True).status == "retired"


def test_adding_a_word_requires_choosing_its_tier(repo):
    result = repo.terminal("words", "add", "synergy", typed="y\n")
    assert result.code == 2
    assert "--tier" in result.out


def test_scan_applies_the_same_list_to_any_file(repo, people):
    repo.write("post.md", "\ufeffOur beta is\r\nentirely risk\r\nfree.\r\n")
    repo.write("mild.md", "Our beta\n")
    result = repo.cli("words", "scan", "post.md", "--json")
    assert result.code == 1
    assert [(f["line"], f["word"]) for f in result.json["findings"]] == [
        (1, "beta"),
        (2, "risk free"),
    ]
    assert repo.cli("words", "scan", "mild.md").code == 0
    people.retire_word("risk free")
    assert repo.cli("words", "scan", "post.md").code == 0
    assert [word["word"] for word in repo.ok("words", "list")["words"]] == ["beta", "保本"]


def test_a_dry_run_replays_history_and_changes_nothing(repo, people):
    old = repo.put("a", "Full of synergy")
    repo.put("a", "Plain words")
    with refused("blocked-word"):
        repo.put("b", "It is risk free")
    before = repo.ok("log")

    adding = repo.ok("words", "add", "synergy", "--tier", "block", "--dry-run")
    retiring = repo.ok("words", "retire", "risk free", "--dry-run")

    assert [entry["ref"] for entry in adding["entries"]] == [old.ref]
    assert retiring["refused"] == 1
    assert repo.ok("log") == before


@pytest.mark.parametrize("field", ["why", "owner", "successor", "based_on", "until"])
def test_a_secret_is_refused_in_every_field_and_reaches_no_file(repo, memory, field):
    key = "AKIA" + "Q3ZT7XW2MB5KD9RN"
    with refused("secret") as refusal:
        memory.remember("work/a", "text", **{field: key})
    with refused("secret"):
        memory.delegate(f"use {key}", context=memory.brief().context)
    assert key not in str(refusal.value)
    assert repo.files_holding(key) == []


@needs_corpus
def test_nothing_in_real_memory_files_is_taken_for_a_secret():
    files = [file for file in CORPUS.rglob("*") if file.is_file()]
    texts = [file.read_bytes().decode(errors="replace") for file in files]
    pieces = [
        piece for text in texts for piece in (*text.splitlines(), *re.split(r"\n\s*\n", text))
    ]
    assert len(pieces) > 5_000
    assert [piece for piece in pieces if find_secret(piece)] == []
