"""What becomes an entry, and where it goes."""

from datetime import date

import pytest

from trueup.adopt.reading import read_files
from trueup.errors import BadInput

MARCH_4 = date(2025, 3, 4)


def read(text, path="notes.md"):
    return read_files({path: text})[path]


def texts(text, path="notes.md"):
    return [entry.text for entry in read(text, path).found]


def places(text, path="notes.md"):
    return {e.key: "done" if e.done else e.namespace for e in read(text, path).found}


def test_an_item_carries_its_heading_and_what_is_nested_under_it():
    [entry] = read("# Notes\n\n## Stack\n- **Cache**: off\n  - it hid stale rows\n").found

    assert entry.text == "Stack: Cache: off\n- it hid stale rows"
    assert (entry.namespace, entry.domain, entry.key) == ("facts", "notes", "stack.cache")
    assert (entry.line, entry.end_line) == (4, 5)


def test_bullets_straight_under_a_numbered_line_belong_to_it():
    text = "1) Streaming\n- one page at a time\n- never unpack\n\n2) Covers\n- cached\n"

    assert texts(text) == ["Streaming\n- one page at a time\n- never unpack", "Covers\n- cached"]


def test_a_row_names_its_columns_and_gives_its_date_and_status():
    [entry] = read("| Date | Task | Status |\n|-|-|-|\n| 2025-03-04 | Ship login | Done |\n").found

    assert entry.text == "Task: Ship login; Status: Done"
    assert (entry.key, entry.dated, entry.done) == ("ship-login", MARCH_4, True)


def test_a_dated_line_under_pinned_facts_is_a_fact_on_a_status_page_too():
    page = "## Pinned facts\n- 2026-01-05: Pro is $20\n"

    assert list(places(page, "NOW.md").values()) == ["facts"]


def test_cells_past_the_last_column_are_kept():
    table = "| Name | Command |\n|-|-|\n| count | `ls | wc -l` |\n"

    assert texts(table) == ["Name: count; Command: `ls | wc -l`"]


def test_a_fence_holds_no_headings_or_items():
    assert texts("## Build\n```\n# Todo\n- [ ] fake\n```\n") == [
        "Build:\n```\n# Todo\n- [ ] fake\n```"
    ]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("- [ ] Ship login", "work"),
        ("- [x] Ship login", "done"),
        ("## Next steps\n- Ship login", "work"),
        ("## Next steps\n- Ship login ✅", "done"),
        ("## Next steps\n- ~~Ship login~~", "done"),
        ("## 完了\n- Ship login", "done"),
        ("## 未完了\n- Ship login", "work"),
        ("## Not done\n- Ship login", "work"),
        ("## Done\n- Ship login (Status: Blocked)", "work"),
        ("- Ship login\n  - [x] form\n  - [ ] reset", "work"),
        ("- [x] Ship login\n  - [ ] reset", "work"),
        ("- Ship login\n  - [x] form", "done"),
        ("## HTTP status codes\n- Ship login", "facts"),
        ("## Out of scope\n- ❌ Ship login", "facts"),
        ("## Flicker (resolved)\n- Ship login", "facts"),
    ],
)
def test_boxes_signs_and_headings_tell_work_from_facts(text, place):
    assert places(text) == {"ship-login": place}


def test_a_checklist_in_a_rules_file_is_no_work():
    assert places("## Before a commit\n- [ ] Run tests\n", "CLAUDE.md") == {"run-tests": "facts"}


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("## Decisions\n- 2025-03-04: Use SQLite", "decisions"),
        ("## Decisions\n- Use SQLite (2025-03-04)", "decisions"),
        ("## Decisions\n### 2025-03-04\n- Use SQLite", "decisions"),
        ("- Date: 2025-03-04\n- Decision: Use SQLite\n- Why: no server", "decisions"),
        ("## Decisions\n- Use SQLite", "facts"),
        ("## Decisions (reviewed 2025-03-04)\n- Use SQLite", "facts"),
        ("---\ndate: 2025-03-04\n---\n## Decisions\n- Use SQLite", "facts"),
        ("## Stack\n- 2025-03-04: Use SQLite", "facts"),
    ],
)
def test_only_a_decision_with_a_date_of_its_own_goes_where_it_will_freeze(text, place):
    assert places(text) == {"use-sqlite": place}


def test_an_architecture_decision_record_is_one_entry():
    text = "# Use SQLite\n\nDate: 2025-03-04\n\n## Context\nNo server.\n\n## Decision\nOne file.\n"

    [entry] = read(text, "adr/0001.md").found

    assert (entry.namespace, entry.dated) == ("decisions", MARCH_4)
    assert entry.text == "Use SQLite\nContext:\nNo server.\nDecision:\nOne file."


def test_a_heading_dates_its_section_and_an_items_own_date_wins():
    text = "## 2025-03-04\n- one\n- 2025-03-05: two\n### Later\n- three\n## Other\n- four\n"

    assert [entry.dated for entry in read(text).found] == [MARCH_4, date(2025, 3, 5), MARCH_4, None]


@pytest.mark.parametrize("spelled", ["03/04/2025", "3.4.2025", "13/04/25", "2025-13-45"])
def test_an_ambiguous_date_is_not_guessed_and_stays_in_the_text(spelled):
    [entry] = read(f"## 2024-01-01\n- {spelled}: Moved DNS\n").found

    assert entry.dated is None
    assert spelled in entry.text


@pytest.mark.parametrize(
    "line", ["Renew the domain (due 2025-03-04)", "See out/2025-03-04/log", "Run `x (2025-03-04)`"]
)
def test_a_deadline_or_a_path_does_not_date_an_entry(line):
    [entry] = read(f"- {line}\n").found

    assert (entry.text, entry.dated) == (line, None)


def test_a_later_line_of_a_log_supersedes_an_earlier_one_on_the_same_task():
    text = (
        "## 2025-03-04\n- T-1: export (Status: Blocked)\n- T-2: import (Status: Blocked)\n"
        "## 2025-03-05\n- T-1: export works (Status: Done)\n"
    )

    assert [entry.done for entry in read(text, "PROGRESS.md").found] == [True, False, True]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("YYYY-MM-DD HH:MM:SS - Log of updates made.", "template text"),
        ("*", "template text"),
        ("- None yet", "says there is nothing"),
        ("Last updated: 2025-03-04", "dates the file, not an entry"),
        ("<!-- keep it short -->", "a comment"),
    ],
)
def test_what_is_no_memory_is_skipped_with_a_reason(line, reason):
    reading = read(f"# Notes\n\n{line}\n")

    assert reading.found == []
    assert [(skip.line, skip.reason) for skip in reading.skipped] == [(3, reason)]


def test_a_fact_about_a_date_format_is_no_template():
    assert texts("- YYYY-MM-DD is how logs write dates") == ["YYYY-MM-DD is how logs write dates"]


def test_a_generated_view_is_structure_and_what_was_moved_below_it_is_content():
    reading = read(
        "- Mine\n<!-- trueup:begin memory -->\n## Done\n- Generated\n<!-- trueup:end -->\n"
        "\n## Not in the log\n- Typed by hand\n"
    )

    assert [(e.text, e.line, e.namespace) for e in reading.found] == [
        ("Mine", 1, "facts"),
        ("Typed by hand", 8, "facts"),
    ]
    assert (reading.skipped, reading.structure_lines) == ([], 6)


def test_a_view_with_no_end_marker_is_refused():
    with pytest.raises(BadInput, match=r"notes\.md:2 .*trueup:end"):
        read("- Mine\n<!-- trueup:begin -->\n- Generated\n")


@pytest.mark.parametrize("gap", [" ", "\n  - "])
def test_a_long_item_goes_into_parts_that_lose_no_word(gap):
    words = [f"word{n}" for n in range(1500)]

    found = read("- Glossary: " + gap.join(words)).found

    assert [entry.key for entry in found][:2] == ["glossary", "glossary_2"]
    assert max(len(entry.text) for entry in found) <= 4000
    assert set(words) <= {word for entry in found for word in entry.text.split()}


ROO_PROGRESS = """# Progress

This file tracks the project's progress using a task list format.

## Completed Tasks

*

## Next Steps

*

---

[2025-03-04 10:15:00] - **Login form**

## Completed Tasks
- Form and validation

## Next Steps
- Password reset

[2025-03-05 09:00:00] - **Password reset**

## Completed Tasks
- Reset mail

## Next Steps
- Rate limits
"""


def test_only_the_newest_record_of_a_roo_log_leaves_work_in_flight():
    found = read(ROO_PROGRESS, "memory-bank/progress.md").found

    assert [(entry.key, entry.done) for entry in found] == [
        ("login-form", True),
        ("password-reset", True),
        ("where-things-stand", False),
    ]
    assert found[-1].text == "Next Steps:\n- Rate limits"


def test_a_roo_decision_owns_the_sections_below_its_stamp():
    text = "[2025-03-04 10:15:00] - Use SQLite\n\n## Decision\nOne file.\n\n## Rationale\nSimple.\n"

    [entry] = read(text, "memory-bank/decisionLog.md").found

    assert (entry.namespace, entry.dated, entry.end_line) == ("decisions", MARCH_4, 7)


def test_a_cline_bank_keeps_its_conventions_as_facts():
    text = (
        "# Active Context\n## Current Work Focus\n- Checkout\n## Recent Changes\n- Cart\n"
        "## Next Steps\n- Refunds\n## Active Decisions and Considerations\n- Stripe only\n"
        "## Important Patterns and Preferences\n- Small commits\n"
        "## Learnings and Project Insights\n- Webhooks repeat\n"
    )

    assert places(text, "memory-bank/activeContext.md") == {
        "checkout": "work",
        "cart": "done",
        "refunds": "work",
        "stripe-only": "facts",
        "small-commits": "facts",
        "webhooks-repeat": "facts",
    }


def test_a_wallaby_line_keeps_its_address_when_it_moves_down_the_page():
    [flying] = read("## In flight\n- [2025-03-04] Search — half wired\n", "NOW.md").found
    [landed] = read("## Recently touched\n- [2025-03-09] Search → LOG.md\n", "NOW.md").found

    assert (flying.namespace, flying.key, flying.dated) == ("work", "search", MARCH_4)
    assert (landed.namespace, landed.key) == ("work", "search")
    assert (flying.done, landed.done) == (False, True)


@pytest.mark.parametrize("kind", ["type: feedback", "metadata:\n  type: feedback"])
def test_an_auto_memory_note_is_one_fact_in_its_folders_domain(kind):
    text = (
        f"---\nname: tests\ndescription: Use a real database\n{kind}\n---\n\n**Why:** mocks lie\n"
    )

    [entry] = read(text, ".claude/memory/feedback_todo.md").found

    assert (entry.namespace, entry.domain, entry.key) == ("facts", "claude.memory", "feedback-todo")
    assert entry.text == "Use a real database\nWhy: mocks lie"


def test_each_line_of_a_basic_memory_note_names_its_subject():
    text = (
        "---\ntitle: Search\ntype: note\npermalink: search\ntags:\n- design\n---\n# Search\n\n"
        "## Observations\n- [decision] Rank by BM25 #ranking\n- [tech] Uses FTS5\n\n"
        "## Relations\n- depends_on [[Store]]\n"
    )

    assert [(entry.namespace, entry.key, entry.text) for entry in read(text).found] == [
        ("facts", "rank-by-bm25", "Search: [decision] Rank by BM25 #ranking"),
        ("facts", "uses-fts5", "Search: [tech] Uses FTS5"),
        ("facts", "depends-on-store", "Search: depends_on [[Store]]"),
    ]


@pytest.mark.parametrize("bullet", ["-[ ] ", "*[ ] ", "[ ] ", "・[ ] ", "— [ ] "])
def test_a_loosely_typed_task_is_not_swallowed_by_the_one_above(bullet):
    assert places(f"- [x] Cart\n{bullet}Search\n") == {"cart": "done", "search": "work"}


def test_a_heading_needs_no_space_but_a_tag_is_no_heading():
    assert texts("##Stack\n- Redis\n\n#ops matters.\n") == ["Stack: Redis", "Stack: #ops matters."]


def test_a_heading_that_only_gives_the_status_is_not_repeated():
    assert texts("## In progress\n- Search\n## Known issues\n- Cart\n") == [
        "Search",
        "Known issues: Cart",
    ]


@pytest.mark.parametrize("line", ["**Read the guide before you start.**", "FIXME: retry forever"])
def test_a_statement_above_a_list_is_an_entry_and_not_its_heading(line):
    assert texts(f"{line}\n\n- Redis\n")[1:] == ["Redis"]


@pytest.mark.parametrize("heading", ["Blocked on", "Waiting for", "Someday / Maybe", "Parking lot"])
def test_what_waits_is_work(heading):
    assert places(f"## {heading}\n- Keys\n") == {"keys": "work"}


def test_a_decision_record_keeps_the_status_in_its_front_matter():
    [entry] = read(
        "---\nstatus: superseded\ndate: 2025-03-04\n---\n# Use Kafka\n"
        "## Context and Problem Statement\nWe need a queue.\n## Decision Outcome\nKafka.\n"
    ).found

    assert (entry.namespace, entry.dated) == ("decisions", MARCH_4)
    assert entry.text.startswith("Use Kafka\nStatus: superseded\n")


def test_toml_front_matter_and_link_targets_are_no_entries():
    assert texts('+++\ntitle = "Notes"\n+++\n- Redis\n\n[1.2]: https://example.com\n') == ["Redis"]


def test_a_source_after_the_text_does_not_name_the_entry():
    assert places("- [2025-03-04] Search is wired. Source: a.ts\n") == {"search-is-wired": "facts"}


def test_a_tick_with_a_date_dates_its_task():
    assert read("- [x] Upgrade Node ✅ 2025-03-04\n").found[0].dated == MARCH_4


def test_an_item_about_some_file_is_kept():
    assert len(texts("- This file contains the rotation schedule\n")) == 1


def test_a_marker_in_a_code_fence_is_only_text():
    assert texts("```\n<!-- trueup:begin -->\n```\n") == ["```\n<!-- trueup:begin -->\n```"]


def test_a_table_of_labels_and_values_reads_as_labels():
    table = "# Notes\n## Stack\n| Item | Value |\n|-|-|\n| **Cache** | off |\n"

    assert texts(table) == texts("## Stack\n- **Cache**: off\n") == ["Stack: Cache: off"]
    assert places(table) == {"stack.cache": "facts"}


@pytest.mark.parametrize(
    ("text", "key", "said"),
    [
        ("## Key facts\n- **Cache**: off", "cache", "Cache: off"),
        ("## Decisions\n- 2025-03-04: Use SQLite", "use-sqlite", "Use SQLite"),
        ("## Decisions\n- Use SQLite", "use-sqlite", "Decisions: Use SQLite"),
        ("## 2025-03-04\n### Done\n- [x] Ship login", "ship-login", "Ship login"),
    ],
)
def test_a_heading_that_only_names_the_namespace_or_status_is_not_repeated(text, key, said):
    assert [(entry.key, entry.text) for entry in read(text).found] == [(key, said)]


def test_a_sentence_that_its_list_completes_is_one_entry_under_any_reference_heading():
    text = "## Architecture\nOn start, the worker:\n- opens the queue\n- takes a lock\n"

    assert texts(text) == ["Architecture: On start, the worker:\n- opens the queue\n- takes a lock"]


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("Fix all lint errors before a commit", "fix-all-lint-errors"),
        ("Guides live in the `docs` folder", "guides-live-in-docs-folder"),
        ("Use a hosted checkout, to keep card data away", "use-hosted-checkout"),
        ("No cache because rows went stale", "no-cache"),
        ("Save as", "save-as"),
    ],
)
def test_a_key_does_not_end_in_the_middle_of_a_phrase(line, key):
    assert list(places(f"- {line}")) == [key]


def test_no_break_spaces_read_as_spaces():
    text = "## Next steps\n- [ ] Ship login\n\n## Our stack\n1. Cache: off\n"

    assert read(text.replace(" ", "\xa0")) == read(text)


def test_renumbering_a_section_does_not_change_its_entries():
    assert (
        texts("## 2. Stack\n- Uses pnpm")
        == texts("## 3) Stack\n- Uses pnpm")
        == ["Stack: Uses pnpm"]
    )


@pytest.mark.parametrize("bullet", ["", "- "])
def test_a_record_of_fields_reads_alike_with_bullets_or_none(bullet):
    fields = "Date: 2025-03-04", "Decision: Use SQLite", "Why: no server"

    said = texts("".join(f"{bullet}{field}\n" for field in fields))

    assert said == ["Decision: Use SQLite\nWhy: no server"]


def test_an_entry_is_led_by_its_two_nearest_headings():
    text = "# Notes\n## Shop\n### Stack\n#### Cache\n- It is off"

    assert texts(text) == ["Stack > Cache: It is off"]
