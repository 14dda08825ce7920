"""Promotion, life as a view, the kill rules and rollback."""

import json
import os
import signal
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest
from support import Repo, refused

from trueup.views.block import BEGIN, END

NOTES = """# Notes

Orders and mail are what matters.

## Stack

- **Cache**: off
- Orders are in PostgreSQL
- Mail goes out at night

## Next steps

- [ ] Wire the search
- [x] Export the bills

## Why

Tea keeps, so stock is cheap.
"""


def by_a_person(repo, *arguments, code=0):
    result = repo.terminal("shadow", *arguments, typed="y\n")
    assert result.code == code, result.out
    return result.out


def promote(repo, text=NOTES, path="notes.md", **options):
    """Through the API, for tests of what comes after."""
    repo.write(path, text)
    repo.ok("import", path)
    with repo.as_person() as project:
        project.shadow.promote(project.shadow.plan(path), **options)
    return repo.read(path)


def roll_back(repo, path="notes.md"):
    with repo.as_person() as project:
        return project.shadow.rollback(path)


def edit(repo, before, after, path="notes.md"):
    assert before in repo.read(path)
    repo.write(path, repo.read(path).replace(before, after))


def remember(repo, key):
    return repo.cli("remember", f"notes/{key}", f"About {key}", "--source", "README.md").out


@pytest.fixture
def notes(repo):
    repo.write("notes.md", NOTES)
    repo.ok("import", "notes.md")
    return repo


def test_promotion_shows_the_diff_and_sizes_and_installs_the_candidate(notes):
    candidate = Path(notes.ok("shadow", "diff", "notes.md")["shadow_view"]).read_bytes()

    shown = by_a_person(notes, "promote", "notes.md")

    assert "\n-- **Cache**: off\n" in shown
    assert "\n+- `facts/notes/stack.cache@" in shown
    assert "Required rows present: 4 of 4." in shown
    assert f"Bytes: {len(NOTES)} → {len(candidate)} " in shown
    assert f"Lines: 18 → {len(candidate.splitlines())} " in shown
    assert sha256(candidate).hexdigest()[:12] in shown
    assert (notes.root / "notes.md").read_bytes() == candidate
    assert notes.cli("sync", "--check").code == 0


def test_prose_stays_and_finished_items_leave_the_page_for_the_log(repo):
    before, _, rest = promote(repo).partition(BEGIN)
    block, _, after = rest.partition(END)

    assert before == "# Notes\n\nOrders and mail are what matters.\n\n"
    assert after == "\n\n## Why\n\nTea keeps, so stock is cheap.\n"
    assert "Tea keeps" not in block
    assert "Export the bills" not in block
    assert repo.texts("work/notes/export-bills") == ["Export the bills"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("- Uses pnpm <!-- ask why -->\n- Uses make\n", "<!-- ask why -->"),
        ("Prices in euros\n\n| Plan | Price |\n|-|-|\n| Pro | 25 |\n", "Prices in euros"),
        ("---\nowner: shop\n---\n- Uses pnpm\n", "---\nowner: shop\n---\n"),
        ("- Uses [pnpm]\n\n[pnpm]: https://pnpm.io\n", "[pnpm]: https://pnpm.io"),
        (f"- Uses pnpm\n\n## Marks\n\n```\n{BEGIN}\n```\n", f"```\n{BEGIN}\n```"),
    ],
)
def test_what_is_in_no_entry_stays_on_the_page(repo, text, kept):
    promote(repo, text)
    remember(repo, "queue")

    assert kept in repo.read("notes.md")
    assert "About queue" in repo.read("notes.md")


def test_an_entry_file_keeps_its_protocol(repo):
    repo.write("AGENTS.md", "# Rules\n\n## Commits\n\n- Keep them small\n")
    repo.ok("init", "--client", "codex")
    text = repo.read("AGENTS.md")

    assert promote(repo, text, "AGENTS.md").endswith(f"{END}\n\n{text[text.index('<!--') :]}")


def cluttered_page():
    live = [
        f"Service {n} answers on port {8000 + n} and keeps its state in Redis" for n in range(30)
    ]
    tasks = [f"Move report {n} to the new warehouse before the quarter ends" for n in range(10)]
    sections = {
        "Services": live,
        "In flight": [f"[ ] {task}" for task in tasks]
        + [
            f"[x] Rewrite importer {n} so that it streams, with tests for each case"
            for n in range(60)
        ],
        "Done": [
            f"2026-03-{n % 28 + 1:02}: Shipped change {n} to the checkout, reviewed and released"
            for n in range(120)
        ],
        "Migration pointers": [
            f"The notes on area {n} moved to docs/areas/area-{n}.md, where they are kept now"
            for n in range(70)
        ],
        "Old errors": [
            f"Error E{n}: the worker timed out under load, until the pool was made larger"
            for n in range(120)
        ],
    }
    page = "# Now\n\nRead this first.\n"
    for title, rows in sections.items():
        page += f"\n## {title}\n\n" + "".join(f"- {row}\n" for row in rows)
    return page, live + tasks


def test_a_cluttered_30_kb_page_shrinks_by_63_percent_with_every_live_fact(repo):
    page, live = cluttered_page()
    assert 30_000 <= len(page) < 31_000
    repo.write("NOW.md", page)
    repo.ok("import", "NOW.md")

    assert "Required rows present: 40 of 40." in by_a_person(repo, "promote", "NOW.md")

    after = repo.read("NOW.md")
    assert len(after.encode()) <= 0.37 * len(page)
    assert [row for row in live if row not in after] == []
    assert "work done 370" in repo.cli("brief").out


@pytest.mark.parametrize(
    "command",
    [["promote"], ["rollback"], ["dispute"], ["upkeep", "5", "--baseline", "9"]],
    ids=lambda c: c[0],
)
def test_only_a_person_decides(notes, command):
    if command != ["promote"]:
        promote(notes)
    page, arguments = notes.read("notes.md"), ("shadow", command[0], "notes.md", *command[1:])

    without_terminal = notes.cli("--json", *arguments)
    as_agent = notes.terminal(*arguments, typed="y\n", env={"CLAUDECODE": "1"})
    declined = notes.terminal(*arguments, typed="\n")

    assert (without_terminal.code, without_terminal.json["code"]) == (3, "needs-person")
    assert (as_agent.code, declined.code) == (3, 1)
    assert notes.read("notes.md") == page


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("**Cache**: off", "**Cache**: on", "refused (unexplained)"),
        ("at night\n", "at night\n- Logs go to disk\n", "4 of 5 required rows"),
    ],
)
def test_a_file_that_the_log_does_not_hold_is_not_promoted(notes, before, after, said):
    edit(notes, before, after)

    assert said in by_a_person(notes, "promote", "notes.md", code=3)
    assert notes.read("notes.md") == NOTES.replace(before, after)


def test_a_row_of_a_private_domain_is_not_put_in_a_view(repo):
    repo.put("payroll/day", "Wages go out on the 25th")
    assert repo.terminal("grant", "--private", "payroll", typed="y\n").code == 0
    repo.write("notes.md", "- Wages go out on the 25th\n")

    assert "refused (missing-rows)" in by_a_person(repo, "promote", "notes.md", code=3)


@pytest.mark.parametrize("change", [lambda r: edit(r, "cheap", "dear"), lambda r: remember(r, "x")])
def test_promotion_is_refused_if_the_file_or_the_log_changed_meanwhile(notes, change):
    with notes.as_person() as project:
        plan = project.shadow.plan("notes.md")
        change(notes)
        page = notes.read("notes.md")

        with refused("changed-meanwhile"):
            project.shadow.promote(plan)

        assert (notes.read("notes.md"), project.shadow.promoted()) == (page, {})


@pytest.mark.parametrize("moment", ["handwritten-", "notes.md"])
def test_an_editor_that_saves_during_the_promotion_loses_nothing(notes, monkeypatch, moment):
    replace = os.replace

    def and_then_save(source, target):
        replace(source, target)
        if Path(target).name.startswith(moment) and "Saved late" not in notes.read("notes.md"):
            notes.write("notes.md", notes.read("notes.md") + "Saved late.\n")

    with notes.as_person() as project:
        plan = project.shadow.plan("notes.md")
        monkeypatch.setattr(os, "replace", and_then_save)

        with refused("changed-meanwhile"):
            project.shadow.promote(plan)

        assert "Saved late." in notes.read("notes.md")
        assert bool(project.shadow.promoted()) == (BEGIN in notes.read("notes.md"))


KILLED_AT = """
import os, signal, sys
from itertools import count
from support import Repo

steps, replace = count(), os.replace
def step():
    if next(steps) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
os.replace = lambda *paths: (step(), replace(*paths), step())
shadow = Repo(".").as_person().shadow
shadow.promote(shadow.plan("notes.md"))
shadow.rollback("notes.md")
"""


def test_a_kill_before_or_after_any_file_is_replaced_loses_no_line(notes):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    seen = set()
    for step in range(100):
        command = [sys.executable, "-c", KILLED_AT, str(step)]
        code = subprocess.run(command, cwd=notes.root, env=environment).returncode
        notes.ok("sync")
        seen.add(is_view := BEGIN in notes.read("notes.md"))
        if is_view:
            assert roll_back(notes).typed == []
        assert notes.read("notes.md") == NOTES
        if code != -signal.SIGKILL:
            break
    assert (code, seen) == (0, {True, False})


def test_a_promoted_page_follows_the_log(repo):
    promote(repo)

    repo.put("facts/notes/stack.cache", "The cache is on")
    repo.put("work/notes/wire-search", None, done=True)
    repo.put("work/notes/refunds", "Allow refunds")

    page = repo.read("notes.md")
    assert all(text in page for text in ("The cache is on", "Allow refunds", "Tea keeps"))
    assert not any(text in page for text in ("Cache: off", "Wire the search", "Not in the log"))
    assert repo.ok("shadow", "diff", "notes.md")["drift"] == 0


def test_a_row_that_an_agent_keeps_elsewhere_stays_on_the_page(repo):
    repo.put("shop/database", "Orders are in PostgreSQL")
    promote(repo)

    repo.put("shop/database", "Orders are in SQLite")

    assert "Orders are in SQLite" in repo.read("notes.md")


@pytest.mark.parametrize(("path", "namespace"), [("NOW.md", "work"), ("MEMORY.md", "facts")])
def test_a_built_in_page_also_shows_what_it_would_have(repo, clock, path, namespace):
    promote(repo, NOTES, path)
    clock.shift(40 * 86_400)

    repo.put(f"{namespace}/shop/refunds", "Refunds take a week")

    page = repo.read(path)
    assert (page.count("Refunds take a week"), page.count("Wire the search")) == (1, 1)
    assert "left out" not in page


def test_a_line_typed_into_the_view_is_kept_until_it_is_imported(repo):
    promote(repo)
    edit(repo, END, f"- Logs go to disk\n{END}")
    remember(repo, "queue")
    assert "- Logs go to disk" in repo.read("notes.md").partition("## Not in the log")[2]

    assert repo.ok("import", "notes.md")["added"] == 1

    assert repo.read("notes.md").count("Logs go to disk") == 1
    assert "Not in the log" not in repo.read("notes.md")


def test_edited_prose_of_a_view_updates_its_entry_and_is_not_shown_twice(repo):
    promote(repo)
    edit(repo, "Tea keeps, so", "Green tea keeps, so")

    report = repo.ok("import", "notes.md")

    assert (report["added"], report["updated"], report["gone"]) == (0, 1, [])
    assert repo.read("notes.md").count("stock is cheap") == 1


@pytest.mark.parametrize("trigger", [["sync"], ["remember", "x", "Y", "--source", "a.md"]])
def test_two_rows_that_drift_roll_the_view_back(repo, trigger):
    promote(repo)
    edit(repo, "Cache: off", "Cache: on")
    assert "A second one rolls the view back" in remember(repo, "queue")
    assert repo.cli("shadow", "diff", "notes.md", "--json").json["unexplained"] == 1
    remember(repo, "logs")
    edit(repo, "at night", "at noon")

    said = repo.cli(*trigger).out

    assert repo.read("notes.md") == NOTES
    kept = Path(said.partition("is kept in ")[2].splitlines()[0]).read_text()
    assert ("Cache: on" in kept, "at noon" in kept) == (True, True)
    assert "notes.md was rolled back: 2 of its rows drifted" in repo.cli("brief").out


def test_new_lines_and_imported_corrections_are_no_drift(repo):
    promote(repo)
    edit(repo, "Cache: off", "Cache: on")
    edit(repo, "at night", "at noon")
    assert repo.ok("import", "notes.md")["updated"] == 2
    edit(repo, END, f"- Logs go to disk\n- Tea is green\n{END}")

    remember(repo, "queue")

    assert BEGIN in repo.read("notes.md")
    assert repo.texts("notes/stack.cache") == ["Stack: Cache: on"]


def test_one_dispute_rolls_the_view_back_and_the_brief_says_why_until_it_is_settled(repo):
    promote(repo)

    assert "rolled back" in by_a_person(repo, "dispute", "notes.md", "--why", "we go by the page")

    remember(repo, "queue")
    assert repo.read("notes.md") == NOTES
    assert "notes.md was rolled back: a dispute was recorded" in repo.cli("brief").out
    assert "About queue" in by_a_person(repo, "rollback", "notes.md")
    assert "rolled back" not in repo.cli("brief").out


def test_upkeep_above_the_baseline_rolls_the_view_back(notes):
    by_a_person(notes, "promote", "notes.md", "--baseline", "30")
    by_a_person(notes, "upkeep", "notes.md", "30")
    assert BEGIN in notes.read("notes.md")

    by_a_person(notes, "upkeep", "notes.md", "31")

    assert notes.read("notes.md") == NOTES
    assert "takes 31 minutes a week, and took 30 by hand" in notes.cli("brief").out


def test_upkeep_needs_a_baseline(repo):
    promote(repo)

    assert "--baseline" in by_a_person(repo, "upkeep", "notes.md", "10", code=2)


def test_on_a_branch_a_tracked_view_waits_for_sync(repo):
    promote(repo)
    repo.commit()
    repo.git("switch", "-c", "feature")

    assert "trueup sync" in by_a_person(repo, "dispute", "notes.md")

    assert "notes.md is due for a rollback" in repo.cli("brief").out
    repo.ok("sync")
    assert repo.read("notes.md") == NOTES


def test_a_file_can_be_promoted_again_with_its_kill_rules_armed_anew(repo):
    promote(repo)
    edit(repo, "Stack:", "Pile:")
    repo.ok("sync")
    assert repo.read("notes.md") == NOTES

    promote(repo)
    remember(repo, "queue")

    assert "About queue" in repo.read("notes.md")


@pytest.mark.parametrize("text", [NOTES, "\ufeff" + NOTES.replace("\n", "\r\n").rstrip()])
def test_rollback_restores_every_byte_keeps_what_was_typed_and_leaves_the_log_alone(repo, text):
    promote(repo, text)
    remember(repo, "queue")
    edit(repo, END, f"- Typed inside\n{END}")
    edit(repo, "Tea keeps", "Typed outside.\nTea keeps")
    page, entries = repo.read("notes.md"), repo.ok("recall", "--in", "facts")["entries"]

    shown = by_a_person(repo, "rollback", "notes.md", "--json")

    done = json.loads(shown[shown.index("{") :])
    assert repo.read("notes.md") == text
    assert Path(done["generated"]).read_bytes().decode() == page
    assert done["typed"] == ["- Typed inside", "Typed outside."]
    assert [event["text"] for event in done["lacks"]] == ["About queue"]
    assert repo.ok("recall", "--in", "facts")["entries"] == entries
    remember(repo, "logs")
    assert repo.read("notes.md") == text


def test_rollback_brings_back_a_deleted_file_but_leaves_one_that_is_handwritten_again(repo):
    promote(repo)
    (repo.root / "notes.md").unlink()
    assert roll_back(repo).restored
    assert repo.read("notes.md") == NOTES

    promote(repo)
    repo.write("notes.md", "- Started over\n")

    assert not roll_back(repo).restored
    assert repo.read("notes.md") == "- Started over\n"


def test_a_clone_keeps_the_view_up_and_rolls_it_back_from_git(notes, tmp_path):
    notes.commit()
    promote(notes)
    notes.commit()
    notes.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")

    remember(clone, "queue")
    assert "About queue" in clone.read("notes.md")
    assert "Not in the log" not in clone.read("notes.md")

    roll_back(clone)
    assert clone.read("notes.md") == NOTES


def test_a_clone_without_the_handwritten_file_says_so_and_keeps_the_view(repo, tmp_path):
    page = promote(repo)
    repo.commit()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")

    assert "where it was promoted" in by_a_person(clone, "rollback", "notes.md", code=2)
    assert clone.read("notes.md") == page


def test_a_branch_that_still_has_the_view_can_be_rolled_back_too(repo):
    promote(repo)
    repo.commit()
    repo.git("branch", "feature")
    roll_back(repo)
    repo.commit()
    repo.git("switch", "feature")

    by_a_person(repo, "rollback", "notes.md")

    assert repo.read("notes.md") == NOTES


def test_an_erasure_reaches_the_rollback_copy(notes):
    notes.ok("shadow", "diff", "notes.md")
    promote(notes)

    with notes.as_person() as project:
        project.people.erase("facts/notes/mail-goes-out-at-night")

    assert notes.files_holding("Mail goes out at night") == []
    roll_back(notes)
    assert notes.read("notes.md") == NOTES.replace("- Mail goes out at night", "")


def test_a_project_with_nothing_promoted_loads_none_of_this_to_write(notes):
    arguments = "remember", "x", "Y", "--source", "a.md"
    loaded = notes.process(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).err

    assert "trueup.views.writer" in loaded
    assert "trueup.adopt" not in loaded
    assert "trueup.views.promoted" not in loaded


def test_a_diff_that_counts_a_row_toward_a_rollback_says_so(repo):
    promote(repo)
    assert "second one" not in repo.cli("shadow", "diff", "notes.md").out
    edit(repo, "Cache: off", "Cache: on")

    assert "A second one rolls the view back" in repo.cli("shadow", "diff", "notes.md").out


def test_a_person_is_not_asked_what_would_be_refused(repo):
    promote(repo)
    assert "[y/N]" not in by_a_person(repo, "upkeep", "notes.md", "10", code=2)
    by_a_person(repo, "dispute", "notes.md")

    said = by_a_person(repo, "dispute", "notes.md", code=2)

    assert "has fired already" in said
    assert "[y/N]" not in said
