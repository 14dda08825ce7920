"""`trueup shadow diff`: how rows are matched, and how each difference is explained."""

import os
from pathlib import Path

import pytest

import trueup

NOTES = """# Notes

Orders and mail are what matters.

## Stack
- **Cache**: off
- Orders are in PostgreSQL

## Next steps
- [ ] Wire the search
- [ ] Export the bills
"""


@pytest.fixture
def notes(repo):
    repo.write("notes.md", NOTES)
    repo.ok("import", "notes.md")
    return repo


def diff(repo, path="notes.md"):
    return repo.cli("shadow", "diff", path, "--json").json


def reasons(repo):
    return {found["line"]: found["explanation"] for found in diff(repo)["differences"]}


def written_long_ago(repo, text):
    repo.write("notes.md", text)
    os.utime(repo.root / "notes.md", (0, 1e9))


def test_of_144_rows_the_15_that_never_entered_the_log_are_explained(repo, memory):
    rows = [f"Service {number} listens on port {8000 + number}" for number in range(144)]
    missing = range(3, 144, 10)
    writes = [
        trueup.Write(f"ports/entry{n}", row, "a.md")
        for n, row in enumerate(rows)
        if n not in missing
    ]
    memory.remember_all(writes[:100])
    memory.remember_all(writes[100:])
    repo.write("notes.md", "".join(f"- {row}\n" for row in rows))

    result, found = repo.cli("shadow", "diff", "notes.md"), diff(repo)

    assert "129 of 144 rows matched (89.6%)" in result.out
    assert "Never entered the log (15):" in result.out
    assert (found["rows"], found["matched"], found["coverage"]) == (144, 129, 129 / 144)
    assert (found["lag"], found["unexplained"], result.code) == (0, 0, 0)
    assert reasons(repo) == {number + 1: "never entered the log" for number in missing}
    assert repo.ok("import", "notes.md")["added"] == 15
    assert diff(repo)["promotable"]


def test_straight_after_an_import_there_is_no_drift(notes):
    assert "notes.md: 4 of 4 rows matched (100%). No drift." in (
        notes.cli("shadow", "diff", "notes.md").out
    )


def test_the_file_is_never_changed_and_the_shadow_view_is_apart(notes):
    notes.commit()
    saved = (notes.root / "notes.md").stat().st_mtime_ns

    view = Path(diff(notes)["shadow_view"])

    assert "`work/notes/wire-search@" in view.read_text()
    assert (notes.root / "notes.md").stat().st_mtime_ns == saved
    assert notes.git("status", "--porcelain") == ""


def test_a_row_that_the_log_has_moved_on_from_is_lag(notes):
    notes.put("facts/notes/stack.cache", "The cache is on")
    notes.put("facts/notes/orders-are-in-postgresql", None, retire=True)
    notes.put("work/notes/wire-search", None, done=True)

    assert reasons(notes) == {6: "replaced since", 7: "closed since", 10: "closed since"}
    assert (diff(notes)["lag"], diff(notes)["coverage"], diff(notes)["promotable"]) == (3, 1, True)


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        ("**Cache**: off", "**Cache**: on", 6),
        ("[ ] Wire", "[x] Wire", 10),
        ("- Orders are in PostgreSQL\n", "", None),
    ],
)
def test_a_change_by_hand_that_the_log_lacks_is_unexplained(notes, before, after, line):
    notes.write("notes.md", NOTES.replace(before, after))

    assert reasons(notes) == {line: "unexplained"}
    assert notes.cli("shadow", "diff", "notes.md").code == 1


def test_a_row_that_both_sides_changed_is_no_lag(notes):
    notes.write("notes.md", NOTES.replace("**Cache**: off", "**Cache**: only for guests"))
    notes.put("facts/notes/stack.cache", "The cache is on")

    assert reasons(notes) == {6: "unexplained"}


def test_a_task_that_both_sides_finished_agrees_under_its_new_heading(notes):
    notes.put("work/notes/wire-search", None, done=True)
    notes.write(
        "notes.md", NOTES.replace("- [ ] Wire the search\n", "") + "## Shipped\n- Wire the search\n"
    )

    assert reasons(notes) == {}


@pytest.mark.parametrize(
    ("address", "row", "by"),
    [
        ("shop/price", "Pro is $20 a month `facts/shop/price@1`", "ref"),
        ("shop/price", "**Price**: Pro is $20 a month", "slug"),
        ("work/shop/pay-12", "[ ] PAY-12 Pro is $20 a month", "task id"),
        ("shop/price", "PRO is $20  a month.", "text"),
    ],
)
def test_a_row_is_matched_by_ref_slug_task_id_or_text(repo, address, row, by):
    written_long_ago(repo, f"- {row}\n")
    repo.put(address, "Pro is $20 a month")
    latest = repo.put(address, "Pro is $25 a month")

    [found] = diff(repo)["differences"]

    assert (found["matched_by"], found["ref"]) == (by, latest.ref)
    assert found["explanation"] == "replaced since"


@pytest.mark.parametrize(
    "row",
    [
        "Pro is $21 a month",
        "Pro is not $20 a month",
        "Pro is $20 a month for schools",
        "Pro is $20",
    ],
)
def test_a_row_that_is_only_like_an_entry_never_entered_the_log(repo, row):
    repo.put("shop/price", "Pro is $20 a month")
    repo.write("notes.md", f"- {row}\n")

    assert reasons(repo) == {1: "never entered the log"}


def test_one_entry_does_not_cover_two_tasks(repo):
    repo.put("work/shop/restart", "Restart the queue")
    repo.write("notes.md", "## Web\n- [ ] Restart the queue\n## Mail\n- [ ] Restart the queue\n")

    assert (diff(repo)["rows"], diff(repo)["matched"]) == (2, 1)


def test_a_shared_key_alone_is_too_weak_for_lag(repo):
    written_long_ago(repo, "- **Status**: the shop is in beta\n")
    repo.put("ci/status", "The build is green")

    assert reasons(repo) == {1: "unexplained"}


def test_a_task_written_down_after_the_log_closed_its_id_is_no_lag(repo):
    repo.put("work/shop/pay-12", "Refunds", done=True)
    repo.write("notes.md", "- [ ] PAY-12 came back for gift cards\n")

    assert reasons(repo) == {1: "unexplained"}


def test_a_fact_is_not_lost_to_a_frozen_decision_with_its_words(repo, clock):
    repo.put("decisions/shop/database", "Orders are in PostgreSQL")
    repo.write("notes.md", "- Orders are in PostgreSQL\n")
    clock.shift(15 * 86_400)

    assert reasons(repo) == {1: "is in the log as a frozen decision only"}
    assert repo.ok("import", "notes.md")["added"] == 1
    assert reasons(repo) == {}


def test_a_row_that_awaits_review_says_so(repo):
    repo.write("notes.md", "- Bills go to jo.doe@mailbox.org\n")
    assert repo.ok("import", "notes.md")["proposed"] == 1

    assert reasons(repo) == {1: "awaits review"}
    assert not diff(repo)["promotable"]


def test_rows_that_cannot_be_parsed_are_listed(repo):
    repo.write("memory.jsonl", '{"name": "Shop", "observations": ["sells tea"]}\n{"name": "Ca')
    repo.ok("import", "memory.jsonl")

    shown = repo.cli("shadow", "diff", "memory.jsonl").out

    assert "Not read as rows, and kept (1):\n  memory.jsonl:2: cut short, or not JSON" in shown


def test_runs_are_recorded_so_the_trend_shows(repo):
    repo.write("notes.md", NOTES)
    diff(repo)
    repo.put("shop/database", "Orders are in PostgreSQL")
    diff(repo)
    repo.ok("import", "notes.md")

    assert "Coverage by run: 0.0% → 25.0% → 100%" in repo.cli("shadow", "diff", "notes.md").out


@pytest.mark.parametrize(("path", "cause"), [("gone.md", "no file"), (".", "is a folder")])
def test_a_path_that_is_no_file_is_named(repo, path, cause):
    result = repo.cli("shadow", "diff", path)

    assert (result.code, cause in result.err) == (2, True)


def test_a_file_with_no_rows_is_not_said_to_match(repo):
    repo.write("notes.md", "# Notes\n\nOrders and mail are what matters.\n")

    said = repo.cli("shadow", "diff", "notes.md").out

    assert "has no rows to compare" in said
    assert "100%" not in said
