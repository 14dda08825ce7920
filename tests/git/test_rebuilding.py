"""A damaged store, and what sync makes of it."""

import sqlite3
from contextlib import closing

import pytest

from trueup.memory.grants import Grant


def spoil(repo, address, change="substr(event, 1, 40)"):
    """Damage the first event at that address."""
    with closing(sqlite3.connect(repo.root / ".git/trueup/log.db")) as database, database:
        database.execute("DROP TRIGGER IF EXISTS events_lose_text_only_to_erasure")
        first = "SELECT min(pos) FROM events WHERE address LIKE ?"
        database.execute(f"UPDATE events SET event = {change} WHERE pos = ({first})", (address,))


def with_private_pay(repo):
    repo.person("grant", Grant(private=["pay"], add=["read:facts/pay", "write:facts/pay"]))
    repo.put("pay/rise", "Salaries rise in June")


def test_one_bad_row_costs_nothing_that_is_outside_the_journal(repo):
    repo.record("price", "Pro is $20")
    with_private_pay(repo)
    repo.put("sensors/build", "Green")
    repo.worktree("feature").put("tax", "Included")
    spoil(repo, "facts/project/price")
    result = repo.cli("sync")
    assert result.code == 0 and "No event was lost" in result.out
    assert repo.texts("pay/rise") + repo.texts("sensors/build") == [
        "Salaries rise in June",
        "Green",
    ]
    assert repo.seen("price") | repo.seen("tax") == {"Pro is $20": [], "Included": ["unmerged"]}
    assert not [file for file in repo.files_holding("Salaries") if ".git" not in file.parts]
    assert repo.ok("verify")["ok"]


def test_an_event_that_no_journal_has_is_counted_as_lost(repo):
    repo.put("sensors/build", "Green")
    repo.put("sensors/load", "Low")
    spoil(repo, "sensors/project/build", "replace(event, 'Green', 'Red')")
    assert "trueup sync" in repo.cli("verify").out
    assert "1 of its events could not be rebuilt" in repo.cli("sync").out
    assert repo.texts("--in", "sensors") == ["Low"]
    assert "damaged" not in repo.cli("sync").out


def test_a_lost_decision_does_not_publish_a_private_domain(repo):
    repo.record("price", "Pro is $20")
    with_private_pay(repo)
    repo.git("clean", "-fdq")
    spoil(repo, "policy/private/%")
    assert "could not be read after event" in repo.cli("sync").out
    assert not [file for file in repo.files_holding("Salaries") if ".git" not in file.parts]


def test_a_lost_row_does_not_make_later_text_pass_for_erased(repo):
    repo.record("vault", "Under the mat")
    repo.person("erase", "vault")
    repo.record("vault", "Ask the owner")
    repo.record("vault", "Ask the desk")
    spoil(repo, "%", "event")
    with closing(sqlite3.connect(repo.root / ".git/trueup/log.db")) as database, database:
        database.execute("UPDATE events SET event = '' WHERE event LIKE '%Ask the owner%'")
    repo.cli("verify")
    assert "No event was lost" in repo.cli("sync").out
    assert (repo.texts("vault"), repo.status()) == (["Ask the desk"], "")


def test_sync_mends_damage_that_only_another_command_met(repo):
    repo.put("price", "Pro is $20")
    repo.put("price", "Pro is $25")
    repo.commit()
    repo.ok("sync")
    spoil(repo, "facts/project/price")
    assert "trueup sync" in repo.cli("log", "price").err
    assert "No event was lost" in repo.cli("sync").out
    assert "Pro is $20" in repo.cli("log", "price").out


def test_a_server_that_stays_open_writes_to_the_rebuilt_store(repo):
    repo.record("price", "Pro is $20")
    with repo.mcp(stdio=True) as tool:
        tool("brief")
        spoil(repo, "facts/project/price")
        assert "rebuilt" in repo.cli("sync").out
        context = tool("brief").context
        stored = tool(
            "remember", address="sensors/build", text="Green", source="a", context=context
        )
        assert not stored.failed
    assert repo.texts("sensors/build") == ["Green"]
    assert repo.ok("verify")["ok"]


@pytest.mark.parametrize("size", [0, 50])
def test_with_no_journal_sync_says_that_nothing_could_be_rebuilt(at, size):
    repo = type(at("theirs")).new(at("theirs").root, init=False)
    repo.ok("init", "--untracked")
    repo.put("price", "Pro is $20")
    (repo.root / ".git/trueup/log.db").write_bytes(b"x" * size)
    assert "keeps no journal" in repo.cli("sync").out
    assert "Pro is $20" in repo.read("MEMORY.md")
    assert not repo.status()


def test_a_deleted_log_is_rebuilt_from_the_journal(repo):
    repo.record("price", "Pro is $20")
    repo.put("tax", "Prices include tax")
    for file in repo.root.glob(".git/trueup/log.db*"):
        file.unlink()
    assert "rebuilt from the journal" in repo.cli("sync").out
    assert sorted(repo.texts("--in", "facts")) == ["Prices include tax", "Pro is $20"]
