from datetime import timedelta

import pytest
from support import Repo

from trueup.checks.registry import CONTROLS
from trueup.checks.symptoms import EVERYDAY_WORDS, find
from trueup.config import Config

DRILL = """
[[controls]]
name = "rollback-drill"
group = "delivery-self-check"
why = "A migration must be reversible."
owner = "platform"
evidence = "the log of a rollback"
"""
SIGN = "controls", "sign", "rollback-drill", "--evidence", "README.md"


def test_the_map_has_nine_lights_that_open_to_every_control(shop):
    shop.write("STATUS.md", "See [the setup](gone.md).\n")
    groups = shop.ok("controls")["groups"]
    assert len(groups) == 9
    assert [lamp["group"] for lamp in groups if lamp["light"] != "clear"] == ["change-conduction"]
    assert {row["name"] for lamp in groups for row in lamp["controls"]} == set(CONTROLS)
    assert all(f" {name} " in shop.cli("controls", "--flat").out for name in ("verify", "frozen"))
    assert "STATUS.md:1" in shop.cli("controls", "Change", "conduction").out


def test_a_catch_is_remembered_after_its_cause_is_gone(shop, clock):
    shop.cli("remember", "pricing", "Pro is $20")
    clock.shift(timedelta(days=90))
    shop.ok("brief")
    assert "needs-source (rule, last caught 2030-03-10)" in shop.cli("controls", "write").out


@pytest.mark.parametrize("control", CONTROLS.values(), ids=lambda control: control.name)
def test_a_controls_own_symptom_leads_to_it(control):
    assert find(Config(), control.symptom)[0] is control


def test_everyday_words_lead_to_their_control():
    for name, words in EVERYDAY_WORDS.items():
        assert find(Config(), words)[0].name == name


def test_a_symptom_with_no_match_gets_the_nine_questions(shop):
    result = shop.cli("controls", "find", "zebra")
    assert (result.code, result.out.count("?")) == (1, 10)


def test_a_conditional_control_is_missed_until_it_is_signed_off_in_any_clone(shop, tmp_path):
    shop.configure(DRILL + 'when_files = ["migrations/"]')
    assert shop.findings("missed-run") == []
    shop.write("migrations/1.sql", "CREATE TABLE plans ();\n")
    assert shop.findings("missed-run")
    assert shop.cli(*SIGN[:-1], " ").code == 2
    shop.ok(*SIGN)
    shop.commit()
    shop.git("clone", "-q", "-c", "core.autocrlf=true", ".", tmp_path / "clone")
    assert Repo(tmp_path / "clone").ok("check", "--strict", "--schedule", "weekly")
    shop.write("migrations/1.sql", "DROP TABLE plans;\n")
    assert shop.ok("controls", "rollback-drill")["controls"][0]["light"] == "note"


def test_a_write_in_a_watched_domain_is_a_trigger(shop):
    shop.configure(DRILL + 'when_entries = ["facts/finance"]')
    shop.put("finance/pricing", "Pro is $20")
    shop.ok(*SIGN)
    shop.put("port", "8000")
    assert shop.findings("missed-run") == []
    shop.put("finance/pricing", "Pro is $25")
    assert shop.findings("missed-run")


def test_an_overdue_manual_control_shows_in_the_brief(shop):
    shop.configure(DRILL + "every_days = 30")
    assert "Overdue for sign-off" in shop.cli("brief").out
    shop.ok(*SIGN)
    assert "Overdue" not in shop.cli("brief").out


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (DRILL, "needs every_days"),
        (DRILL.replace("rollback-drill", "verify") + "every_days = 1", "two controls"),
        (DRILL.replace("rollback-drill", "My drill") + "every_days = 1", "needs a name like"),
        (DRILL.replace("delivery-self-check", "misc") + "every_days = 1", "controls[0].group"),
    ],
)
def test_a_faulty_manual_control_is_named(shop, config, cause):
    shop.configure(config)
    result = shop.cli("controls")
    assert (result.code, cause in result.text) == (2, True)


def try_out(shop, clock, *, samples=5, seconds=30, closeouts=3, uses=3):
    shop.ok("controls", "trial", "--start")
    for _ in range(samples):
        symptom = shop.ok("controls", "trial", "--sample")["sample"]
        clock.shift(timedelta(seconds=seconds))
        assert shop.ok("controls", "trial", "--sample")["sample"] == symptom
        shop.ok("controls", "trial", "--answer", find(Config(), symptom)[0].group)
    for number in range(closeouts):
        clock.shift(timedelta(days=1))
        if number < uses:
            shop.ok("controls", "closeout")
        with shop.open() as memory:
            memory.closeout({"plan_vs_outcome": "As planned"}, context=memory.brief().context)


def verdict(shop):
    return shop.ok("controls", "trial")["trial"]["verdict"], shop.ok("controls")["flat"]


def test_a_trial_passes_only_after_its_two_weeks(shop, clock):
    try_out(shop, clock)
    assert verdict(shop) == ("running", False)
    clock.shift(timedelta(days=11))
    assert verdict(shop) == ("passed", False)


@pytest.mark.parametrize("short", [{"samples": 4}, {"seconds": 31}, {"closeouts": 2}, {"uses": 2}])
def test_a_trial_that_falls_short_makes_the_flat_map_the_default(shop, clock, short):
    try_out(shop, clock, **short)
    clock.shift(timedelta(days=14))
    assert verdict(shop) == ("failed", True)
    assert "unseen-ref" in shop.cli("controls").out
    assert "unseen-ref" not in shop.cli("controls", "--grouped").out


def test_only_a_brief_that_is_missed_during_the_trial_fails_it(shop, clock):
    with shop.open("claude") as memory:
        memory.remember("work/refunds", "Add refunds")
        clock.shift(timedelta(days=1))
        shop.ok("controls", "trial", "--start")
        assert shop.findings("missed-brief")
        assert verdict(shop) == ("running", False)
        memory.remember("work/returns", "Add returns")
    assert verdict(shop) == ("failed", True)


def test_a_missed_run_fails_the_trial(shop, clock):
    try_out(shop, clock)
    shop.configure(DRILL + 'when_files = ["README.md"]')
    shop.ok("check")
    assert verdict(shop) == ("failed", True)


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        ("docs/drill.md", "which does not exist"),
        ("4f2a91c", "which does not exist"),
        ("done", "needs its evidence: the log of a rollback"),
    ],
)
def test_a_sign_off_needs_the_evidence_that_a_closeout_would(shop, evidence, cause):
    shop.configure(DRILL + "every_days = 30")
    result = shop.cli(*SIGN[:-1], evidence)
    assert (result.code, cause in result.err) == (2, True)
    assert "has not been signed off yet" in shop.findings("sign-off-overdue")[0]["message"]


def test_a_mistyped_name_is_met_with_those_that_would_do(shop):
    shop.configure(DRILL + "every_days = 30")
    assert "Did you mean rollback-drill?" in shop.cli("controls", "rollback-dril").err
    assert "intake, admission" in shop.cli("controls", "trial", "--answer", "zebra").err


def test_a_check_asks_for_no_sign_off_under_a_name_that_is_taken(shop):
    shop.configure(DRILL.replace("rollback-drill", "secret") + "every_days = 30")
    result = shop.cli("check")
    assert (result.code, "Rename yours" in result.err) == (2, True)
