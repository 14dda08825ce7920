import shlex
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st
from support import COMMAND

import trueup
from trueup.lineage.bisect import narrow
from trueup.memory.grants import Grant
from trueup.project.lineage import Lineage

TRUEUP = shlex.join(COMMAND)


def bisect(repo, script, *options):
    return repo.cli("--json", "bisect", *options, "--", "sh", "-c", script)


def test_one_bad_fact_among_ten_thousand_is_traced_found_and_undone(repo, memory):
    def fill(up_to):
        for start in range(memory.log(limit=1)[0].seq, up_to, 100):
            numbers = range(start, min(start + 100, up_to))
            memory.remember_all(
                [trueup.Write(f"d{n % 9}/k{n}", f"Note {n}", "a.md") for n in numbers]
            )

    def derive(address, text, basis):
        context = memory.recall(basis.address).context
        return memory.remember(
            address, text, source="x", based_on=basis.ref, context=context
        ).entries[0]

    repo.put("finance/price", "Pro is $20 a month")
    fill(3_456)
    bad = repo.put("finance/price", "Pro is $200 a month")
    fill(5_000)
    margin = derive("finance/margin", "The margin is 95%", bad)
    aside = derive("work/pricing-page", "Put the price on the page", bad)
    fill(7_000)
    room = derive("decisions/discount", "There is room for a discount", margin)
    advice = derive("work/campaign", "Offer 80% off", room)
    fill(10_000)
    touched = {entry.ref for entry in (margin, aside, room, advice)}

    basis = repo.ok("why", advice.ref)["basis"]
    assert [(v["record"]["ref"], v["depth"]) for v in basis] == [
        (room.ref, 1),
        (margin.ref, 2),
        (bad.ref, 3),
    ]
    assert {d["record"]["ref"] for d in repo.ok("impact", bad.ref)["derived"]} == touched

    script = f"echo run >> runs; ! {TRUEUP} recall finance/price | grep -qF '$200'"
    assert [event["ref"] for event in bisect(repo, script).json["events"]] == [bad.ref]
    assert len(repo.read("runs").split()) <= 15

    before = [record.id for record in memory.log(limit=20_000)]
    with repo.as_person() as owner:
        assert {d.record.ref for d in Lineage(owner.workspace).undo(bad.ref).dependents} == touched
    assert repo.texts("finance/price") == ["Pro is $20 a month"]
    assert repo.ok("recall", margin.address)["entries"][0]["flags"] == ["basis-changed"]
    assert [record.id for record in memory.log(limit=20_000)][1:] == before
    assert memory.verify() == (len(before) + 1, [])


@given(st.integers(1, 10_000))
def test_ten_thousand_events_never_take_more_than_fifteen_runs(first_bad):
    found = narrow(range(10_001), lambda seq: "bad" if seq >= first_bad else "good")
    assert (found.outcome, found.bad) == ("found", first_bad)
    assert len(found.runs) <= 15


@given(st.integers(1, 30), st.sets(st.integers(1, 29)))
def test_skipped_points_widen_the_answer_only_as_far_as_they_must(first_bad, skipped):
    def verdict(seq):
        return "skip" if seq in skipped else "bad" if seq >= first_bad else "good"

    found = narrow(range(31), verdict)
    assert found.good < first_bad <= found.bad
    assert skipped.issuperset(range(found.good + 1, found.bad))
    assert (found.outcome == "found") == (found.bad - found.good == 1)


@pytest.fixture
def three(repo):
    return [repo.put(f"k{n}", text) for n, text in enumerate(("fine", "wrong", "later"))]


def test_the_command_gets_the_pages_of_each_point(repo, three):
    before = repo.read("MEMORY.md")
    found = bisect(repo, '! grep -q wrong "$TRUEUP_PAGES/MEMORY.md"')
    assert (found.code, found.json["events"][0]["ref"]) == (0, three[1].ref)
    assert repo.read("MEMORY.md") == before


@pytest.mark.parametrize(
    ("script", "code", "outcome"),
    [
        ("true", 1, "never"),
        ("exit 127", 1, "always"),
        ("exit 125", 1, "skipped"),
        ("exit 128", 2, None),
    ],
)
def test_no_event_is_blamed_without_evidence(repo, three, script, code, outcome):
    result = bisect(repo, script)
    assert (result.code, result.json["ok"], result.json.get("outcome")) == (code, False, outcome)


def test_a_missing_program_and_an_empty_range_are_named(repo, three):
    assert "cannot be run" in repo.cli("bisect", "--", "no-such-program").err
    assert "no event after" in repo.cli("bisect", "--good", 3, "--bad", 1, "--", "true").err


def test_memory_held_at_a_point_shows_nothing_later_and_takes_no_write(repo, three, monkeypatch):
    pages = repo.read("MEMORY.md"), repo.read("NOW.md")
    monkeypatch.setenv("TRUEUP_AT", "1")
    asked = ["log"], ["brief"], ["recall", "--at", 3], ["recall"], ["log", "--diff", 0, 3]
    for command in asked:
        said = str(repo.ok(*command))
        assert "k0" in said
        assert "k1" not in said
    assert repo.cli("why", three[1].ref).code == 2
    assert repo.cli("--json", "remember", "work/a", "x").json["code"] == "read-only"
    assert repo.cli("sync").code == 3
    assert (repo.read("MEMORY.md"), repo.read("NOW.md")) == pages


def test_holding_memory_at_a_point_widens_no_scope(repo, memory, three, monkeypatch):
    narrow = memory.delegate("t", ["read:work"], context=memory.brief().context).context
    monkeypatch.setenv("TRUEUP_AT", "2")
    assert repo.texts("k0", "--context", narrow) == []


def test_the_command_sees_no_frozen_or_private_text_even_from_a_person(repo):
    with time_machine.travel(datetime.now(UTC) - timedelta(days=20)):
        repo.put("decisions/queue", "hushed broker")
    repo.put("hr/pay", "hushed salary")
    repo.put("price", "public price")
    with repo.as_person() as owner:
        owner.people.grant(Grant(private=("hr",)))
    script = f'cat "$TRUEUP_PAGES"/*.md; {TRUEUP} recall hushed; {TRUEUP} log'
    shown = repo.terminal("bisect", "--", "sh", "-c", script).out
    assert "public price" in shown
    assert "hushed" not in shown
