"""`trueup import`, as a user runs it."""

import json
import os
from datetime import UTC, datetime

import pytest

NOW = """# Now

## In flight
- [2026-09-28] Search — half wired
- [2026-09-27] Billing export

## Recently touched
- [2026-09-25] Login

## Stack
- **Cache**: off
- Orders are in PostgreSQL
"""


def imported(repo, text, path="NOW.md"):
    repo.write(path, text)
    return repo.ok("import", path)


def counts(report):
    return {name: report[name] for name in ("added", "updated", "unchanged") if report[name]}


def entry(repo, address):
    [found] = repo.ok("recall", address)["entries"]
    return found


def test_each_item_has_its_namespace_key_date_status_and_source(repo):
    imported(repo, NOW)

    search, login = entry(repo, "work/now/search"), entry(repo, "work/now/login")
    assert (search["text"], search["date"]) == ("Search — half wired", "2026-09-28")
    assert (search["status"], search["source"], login["status"]) == ("current", "NOW.md", "done")
    assert entry(repo, "facts/now/stack.cache")["text"] == "Stack: Cache: off"
    assert repo.read("NOW.md") == NOW


def test_the_report_is_two_lines_when_all_is_well(repo):
    repo.write("notes.md", NOW)

    assert repo.cli("import", "notes.md").out == (
        "Imported notes.md: 5 added.\nBy kind: work in flight 2, facts 2, work done 1.\n"
    )


def test_a_file_that_git_ignores_is_read_only_by_name_and_with_a_warning(repo):
    repo.write(".gitignore", "bank/mine.md\n")
    repo.write("bank/ours.md", "- Uses pnpm\n")
    repo.write("bank/mine.md", "- Likes tabs\n")

    by_folder, by_name = repo.ok("import", "bank"), repo.ok("import", "bank/mine.md")

    assert (by_folder["files"], by_folder["left_out"]) == (["bank/ours.md"], ["bank/mine.md"])
    assert (by_folder["now_shared"], by_name["now_shared"]) == ([], ["bank/mine.md"])


def test_a_dry_run_lists_each_item_and_stores_nothing(repo):
    repo.write("NOW.md", NOW)

    shown = repo.cli("import", "NOW.md", "--dry-run").out

    assert "NOW.md:4: added work/now/search\n" in shown
    assert repo.texts("--in", "work") == []
    assert list((repo.root / ".trueup/journal").glob("*/*")) == []


def test_importing_again_adds_nothing(repo):
    first = imported(repo, NOW)

    assert repo.ok("import", "NOW.md")["items"] == [
        item | {"result": "unchanged"} for item in first["items"]
    ]


@pytest.mark.parametrize(
    ("before", "after", "address", "text"),
    [
        ("**Cache**: off", "**Cache**: on", "facts/now/stack.cache", "Stack: Cache: on"),
        ("half wired", "needs tests", "work/now/search", "Search — needs tests"),
        (
            "- Orders are in",
            "- All orders are in",
            "facts/now/orders-are-in-postgresql",
            "Stack: All orders are in PostgreSQL",
        ),
    ],
)
def test_an_edit_updates_its_entry_instead_of_doubling_it(repo, before, after, address, text):
    imported(repo, NOW)

    assert counts(imported(repo, NOW.replace(before, after))) == {"updated": 1, "unchanged": 4}
    assert entry(repo, address)["text"] == text
    assert repo.ok("shadow", "diff", "NOW.md")["drift"] == 0


def test_a_task_that_moves_to_the_finished_ones_is_closed(repo):
    imported(repo, "## In flight\n- Search\n- Billing\n\n## Done\n- Login\n")

    report = imported(repo, "## In flight\n- Billing\n\n## Done\n- Search\n- Login\n")

    assert counts(report) == {"updated": 1, "unchanged": 2}
    assert entry(repo, "work/now/search")["status"] == "done"


def test_a_deleted_row_is_named_and_stays_in_the_log(repo):
    imported(repo, NOW)

    [gone] = imported(repo, NOW.replace("- **Cache**: off\n", ""))["gone"]

    assert entry(repo, "facts/now/stack.cache")["ref"] == gone


def test_what_an_agent_wrote_since_is_not_replaced(repo):
    imported(repo, NOW)
    repo.put("facts/now/stack.cache", "The cache is on")

    assert "changed in the log since" in repo.cli("import", "NOW.md").out
    assert entry(repo, "facts/now/stack.cache")["text"] == "The cache is on"


def test_a_row_that_an_agent_recorded_under_its_own_key_is_not_doubled_or_revived(repo):
    repo.put("shop/database", "Orders are in PostgreSQL")
    repo.put("shop/mail", "Mail goes out at night")
    repo.put("shop/mail", "Mail goes out at once")

    rows = "## Stack\n- Orders are in PostgreSQL\n- Mail goes out at night\n- Logs go to disk\n"
    report = imported(repo, rows, "notes.md")

    assert [skip["code"] for skip in report["skipped"]] == ["duplicate", "unseen-version"]
    assert repo.texts("--in", "facts/notes") == ["Stack: Logs go to disk"]


def test_a_row_is_not_taken_for_an_entry_that_only_shares_its_key(repo):
    repo.write("notes.md", "- [2020-01-01] **Status**: the shop is in beta\n")
    repo.put("ci/status", "The build is green")

    assert counts(repo.ok("import", "notes.md")) == {"added": 1}


def test_an_undated_line_takes_its_last_change_in_git_or_else_the_files(repo):
    repo.write("notes.md", "- Orders are in PostgreSQL\n")
    repo.git("add", "notes.md")
    repo.git("commit", "-m", "Note", "--date", "2021-05-06T12:00:00Z")
    repo.write("notes.md", "- Orders are in PostgreSQL\n- Mail goes out at night\n")
    os.utime(repo.root / "notes.md", (0, datetime(2022, 7, 8, 12, tzinfo=UTC).timestamp()))

    repo.ok("import", "notes.md")

    dates = [found["date"] for found in repo.ok("recall", "--in", "facts/notes")["entries"]]
    assert dates == ["2022-07-08", "2021-05-06"]


def test_an_ambiguous_date_stays_in_the_text_and_dates_nothing(repo, clock):
    imported(repo, "- 03/04/2021: Orders moved to PostgreSQL\n", "notes.md")

    [found] = repo.ok("recall", "--in", "facts/notes")["entries"]
    assert found["text"].startswith("03/04/2021")
    assert not found["date"].startswith("2021")


def test_the_report_says_how_many_arrive_frozen(repo, clock):
    repo.write("decisions.md", "- 2020-01-02: Use SQLite\n- 2030-03-09: Use one queue\n")

    assert "1 decision arrives frozen" in repo.cli("import", "decisions.md").out
    assert repo.ok("import", "decisions.md")["frozen"] == 1
    assert repo.texts("--in", "decisions") == ["Use one queue", None]


def test_a_row_that_a_rule_refuses_is_named_and_the_rest_is_imported(repo):
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    repo.write("notes.md", f"- Orders are in PostgreSQL\n- The token is {secret}\n")

    result = repo.cli("import", "notes.md")

    assert (result.code, secret in result.text) == (3, False)
    assert "Refused notes.md:2" in result.out
    assert repo.texts("--in", "facts") == ["Orders are in PostgreSQL"]
    assert repo.files_holding(secret) == [repo.root / "notes.md"]


def test_a_file_of_an_unknown_shape_stops_the_import_and_is_named(repo):
    repo.write("bank/a.md", "- Orders are in PostgreSQL\n")
    repo.write("bank/b.jsonl", '{"level": "info"}\n')

    result = repo.cli("import", "bank")

    assert result.code == 2
    assert "bank/b.jsonl" in result.err
    assert "unknown shape" in result.err
    assert repo.texts("--in", "facts") == []


def test_a_closed_issue_in_a_new_export_closes_its_work(repo):
    issue = {"id": "ab-1", "title": "Search", "status": "open"}
    imported(repo, json.dumps(issue), "issues.jsonl")

    report = imported(repo, json.dumps(issue | {"status": "closed"}), "issues.jsonl")

    assert [(item["result"], item["status"]) for item in report["items"]] == [("updated", "done")]


def test_the_protocol_that_init_wrote_is_no_memory(repo):
    repo.write("AGENTS.md", "# Rules\n\n- Keep commits small\n")
    repo.ok("init", "--client", "codex")
    assert "trueup:protocol" in repo.read("AGENTS.md")

    assert repo.cli("import", "AGENTS.md").out.startswith("Imported AGENTS.md: 1 added.\n")


def test_the_project_map_that_init_wrote_is_no_memory(repo):
    report = repo.ok("import", "INDEX.md")

    assert report["items"] == []
    assert {skip["reason"] for skip in report["skipped"]} == {"written by trueup"}
