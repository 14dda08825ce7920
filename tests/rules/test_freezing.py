from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from support import refused

from trueup.memory import ledger

SECOND = timedelta(seconds=1)


def status(memory, address):
    return memory.recall(address).entries[0].status


@pytest.fixture
def old_decision(repo):
    """Frozen by the real clock, so that other processes agree."""
    with time_machine.travel(datetime.now(UTC) - timedelta(days=20)):
        return repo.put(
            "decisions/project/queue", "Use Redis as the broker", source="docs/adr-7.md"
        )


@pytest.mark.parametrize(("namespace", "days"), [("decisions", 14), ("sensors", 5), ("output", 30)])
def test_an_entry_freezes_at_its_namespaces_window(repo, memory, clock, namespace, days):
    address = repo.put(f"{namespace}/x", "The text").address
    clock.shift(timedelta(days=days) - SECOND)
    assert status(memory, address) == "current"
    clock.shift(SECOND)
    (stub,) = memory.recall(address).entries
    assert (stub.status, stub.text, stub.source) == ("frozen", None, None)


def test_stubs_do_not_crowd_a_brief(repo, memory, clock):
    for number in range(15):
        repo.put(f"decisions/broker-{number}", f"Broker {number}")
    repo.put("queue", "The broker is Redis, and has been since the first release of the shop")
    clock.shift(timedelta(days=15))
    assert [e.status for e in memory.brief("broker").entries] == ["current", "frozen", "frozen"]


@pytest.mark.parametrize("address", ["facts/project/x", "work/project/x"])
def test_facts_and_work_never_freeze(repo, memory, clock, address):
    repo.put(address, "The text")
    clock.shift(timedelta(days=3_650))
    assert memory.recall(address).entries[0].text == "The text"


def test_frozen_text_shows_in_no_tool_or_view(repo, old_decision):
    commands = [
        ["recall", "decisions/queue"],
        ["recall", "broker"],
        ["recall", "--in", "decisions"],
        ["recall", "decisions/queue", "--at", old_decision.seq],
        ["recall", "broker", "--at", old_decision.date],
        ["brief", "choose a broker"],
        ["log"],
    ]
    shown = [repo.cli(*command, *form).out for command in commands for form in ([], ["--json"])]
    for text in (*shown, repo.read("LOG.md")):
        assert old_decision.ref in text
        assert "Redis" not in text
        assert "adr-7" not in text
    assert "Redis" not in repo.cli("words", "add", "redis", "--tier", "block", "--dry-run").out
    assert "Redis" in repo.terminal("recall", "decisions/queue").out


def test_no_config_key_or_variable_moves_a_window(repo, old_decision):
    names = ("FREEZE_DAYS", "FREEZES_AFTER", "DECISIONS_FREEZE_DAYS", "NOW", "PERSON")
    variables = {f"TRUEUP_{name}": "999" for name in names}
    repo.write(".trueup/config.toml", "[constitution]\nfreezes_after = 999\n")
    assert "FROZEN" in repo.process("recall", "decisions/queue", env=variables).out
    assert "constitution" in repo.cli("sync").err


def test_the_log_records_a_change_of_the_constitution(repo, memory, monkeypatch):
    repo.put("a", "alpha")
    monkeypatch.setattr(ledger, "_FINGERPRINT", "another build")
    repo.put("b", "beta")
    repo.put("c", "gamma")
    recorded = [record.text for record in memory.log() if "constitution" in record.address]
    assert len(recorded) == 2
    assert recorded[0] == "another build"


def test_the_same_text_again_does_not_thaw(repo, memory, old_decision):
    address, text = old_decision.address, old_decision.text
    assert repo.put(address, text, source="a new source").status == "frozen"
    assert repo.put(address, f"  {text.upper()}.").status == "frozen"
    assert repo.put(address, None, until="2999-01-01").status == "frozen"
    assert repo.put("decisions/another-key", text).status == "frozen"
    repo.put("decisions/another-key", None, retire=True)
    repo.put(address, None, retire=True)
    assert repo.put(address, text).status == "frozen"


def test_seeing_the_stub_is_enough_to_replace_it_but_not_to_rest_on_it(repo, memory, old_decision):
    context = memory.recall(old_decision.address).context
    with refused("frozen"):
        memory.remember("x", "y", source="s", based_on=old_decision.ref, context=context)
    memory.remember(old_decision.address, "Use PostgreSQL as the broker", context=context)
    assert status(memory, old_decision.address) == "current"


def test_the_page_warns_three_days_ahead(repo, clock):
    repo.put("decisions/queue", "Use Redis")
    clock.shift(timedelta(days=11) - SECOND)
    assert "Redis" not in repo.cli("brief").out
    clock.shift(SECOND)
    assert "[FREEZES 2030-03-24]: Use Redis" in repo.cli("brief").out
    assert "About to freeze" in repo.read("NOW.md")


def test_records_of_drift_freeze_without_crowding_the_page(repo, clock):
    repo.put("decisions/queue", "Use Redis")
    for number in range(60):
        repo.put(f"decisions/drift/{number}", f"Planned step {number}; done")
    clock.shift(timedelta(days=12))
    brief = repo.cli("brief").out
    assert ("Use Redis" in brief, "Planned step" in brief, "left out" in brief) == (
        True,
        False,
        False,
    )


def test_a_person_reactivates_for_another_window_and_readers_are_told(repo, memory, old_decision):
    context = memory.recall(old_decision.address).context
    assert repo.terminal("reactivate", old_decision.ref, typed="y still holds\n").code == 0

    with refused("unseen-ref") as refusal:
        memory.remember("x", "y", source="s", based_on=old_decision.ref, context=context)
    reply = refusal.value.reply
    assert reply.changed[0].text == old_decision.text
    memory.remember("x", "y", source="s", based_on=old_decision.ref, context=reply.context)
    assert memory.log(old_decision.address)[0].why == "still holds"
    with time_machine.travel(datetime.now(UTC) + timedelta(days=14, minutes=1)):
        assert status(memory, old_decision.address) == "frozen"


def test_a_person_reactivates_a_batch(repo, old_decision):
    with time_machine.travel(datetime.now(UTC) - timedelta(days=20)):
        repo.put("decisions/project/cache", "No cache")
        repo.put("decisions/other/mail", "No mail")
    result = repo.terminal("reactivate", "--in", "decisions/project", typed="y\n")
    assert "Reactivated 2 entries" in result.out
    assert set(repo.texts("--in", "decisions")) == {"No cache", old_decision.text, None}


def test_a_person_keeps_a_frozen_decision_as_a_fact(repo, old_decision):
    assert repo.terminal("reactivate", old_decision.ref, "--as-fact", typed="y\n").code == 0
    (fact,) = repo.ok("recall", "facts/project/queue")["entries"]
    assert (fact["text"], fact["source"]) == (old_decision.text, "docs/adr-7.md")
