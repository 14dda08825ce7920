import sqlite3
import subprocess
import sys
from datetime import timedelta

import pytest
from support import Repo

from trueup.store import hook_faults

DEAD = "See [the setup](gone.md).\n"


@pytest.fixture
def bare(tmp_path, isolated, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    repo = Repo.new(tmp_path / "bare", init=False)
    repo.write("AGENTS.md", DEAD)
    return repo


def test_a_check_needs_no_init_and_writes_nothing(bare):
    before = set(bare.root.rglob("*"))
    result = bare.cli("check", "--json")
    (finding,) = result.json["findings"]
    assert (result.code, result.json["ok"]) == (1, False)
    assert list(finding) == ["control", "group", "level", "path", "line", "message"]
    assert set(bare.root.rglob("*")) == before


def test_notes_fail_only_a_strict_check(bare):
    bare.write("AGENTS.md", "Be brief.\n")
    bare.write("build.log", "")
    assert (bare.cli("check").code, bare.cli("check", "--strict").code) == (0, 1)


def test_a_control_is_ignored_by_flag_or_by_a_config_that_makes_no_store(bare):
    assert bare.cli("check", "--ignore", "stray-file, dead-link").code == 0
    bare.write(".trueup/config.toml", '[check]\nignore = ["dead-link"]\n')
    assert bare.cli("check").code == 0
    assert not (bare.root / ".git/trueup").exists()


def test_a_rule_of_the_kernel_cannot_be_ignored(bare):
    result = bare.cli("check", "--ignore", "stale-context")
    assert (result.code, "Only a scan" in result.text) == (2, True)


def test_annotations_are_added_on_github(bare, monkeypatch):
    assert "::error" not in bare.cli("check").out
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert "\n::error file=AGENTS.md,line=1," in bare.cli("check").out
    assert bare.cli("check", "--json").json["findings"]


def test_a_path_is_checked_within_its_own_repository(bare, shop):
    bare.write("api/AGENTS.md", "See [the start](../README.md).\n")
    assert shop.cli("check", bare.root / "api").code == 0
    assert shop.cli("check", "../bare").code == 1
    assert Repo(bare.root / "api").cli("check").code == 1
    assert shop.cli("check", "nowhere").code == 2


def test_a_fresh_project_and_its_clone_are_clean(shop, tmp_path):
    assert shop.findings(None, "--due") == []
    shop.put("pricing", "Pro is $20 a month")
    shop.commit()
    shop.git("clone", "-q", ".", tmp_path / "clone")
    assert Repo(tmp_path / "clone").ok("check", "--due", "--strict")["log"]


def test_a_finding_about_an_entry_points_at_its_row(shop, clock):
    shop.put("offer", "10% off", until="2030-03-10")
    clock.shift(timedelta(days=1))
    (finding,) = shop.findings("stale")
    assert "10% off" in shop.read(finding["path"]).split("\n")[finding["line"] - 1]


def test_a_typed_line_is_pointed_at_and_left_where_it_is(shop):
    shop.put("pricing", "Pro is $20 a month")
    page = shop.read("MEMORY.md").replace("<!-- trueup:end", "- Team is free\n<!-- trueup:end")
    shop.write("MEMORY.md", page)
    line = page.split("\n").index("- Team is free") + 1
    assert shop.places("view-edited") == [f"error MEMORY.md:{line}"]
    assert shop.read("MEMORY.md") == page
    shop.ok("sync")
    assert [each["level"] for each in shop.findings("view-edited")] == ["note"]


@pytest.mark.parametrize("marker", ["<!-- trueup:begin -->", "<!-- trueup:end -->"])
def test_a_lost_marker_is_one_error(shop, marker):
    shop.write("MEMORY.md", shop.read("MEMORY.md").replace(marker, ""))
    assert [each["path"] for each in shop.findings() if each["level"] == "error"] == ["MEMORY.md"]


def test_a_view_that_lags_on_a_branch_is_no_finding(shop):
    shop.git("checkout", "-qb", "spring")
    shop.put("pricing", "Pro is $20 a month")
    shop.commit()
    assert shop.findings() == []


def test_a_changed_row_of_the_log_is_found(shop):
    shop.put("pricing", "Pro is $20 a month")
    database = sqlite3.connect(shop.root / ".git/trueup/log.db")
    database.executescript(
        "DROP TRIGGER events_lose_text_only_to_erasure;"
        "UPDATE events SET event = replace(event, '$20', '$2')"
    )
    database.close()
    assert shop.places("verify") == ["error .trueup:1"]


def test_an_unreadable_row_of_the_log_is_a_clear_error(shop):
    shop.put("pricing", "Pro is $20 a month")
    database = sqlite3.connect(shop.root / ".git/trueup/log.db")
    database.executescript(
        "DROP TRIGGER events_lose_text_only_to_erasure; UPDATE events SET event = 'x' WHERE seq = 1"
    )
    database.close()
    result = shop.cli("check")
    assert (result.code, "restore" in result.text) == (2, True)


def overdue(shop):
    return " ".join(note for note in shop.ok("brief")["notes"] if note.startswith("Overdue"))


def test_a_project_on_a_server_has_its_files_and_its_hooks_checked(shop):
    hook_faults.record(shop.root / ".git/trueup", "claude session-start", "No answer.")
    shop.write(".trueup/on-server", "")
    result = shop.cli("check")
    assert (result.code, "the log: check it on its server" in result.text) == (0, True)
    assert "The hook claude session-start failed" in result.text
    assert "on a server" in shop.cli("receipts").err


def test_one_schedule_never_stands_in_for_another(shop, clock):
    assert overdue(shop) == ""
    clock.shift(timedelta(days=8))
    assert "daily scan, freshness check, weekly reconciliation." in overdue(shop)
    shop.ok("check", "--schedule", "weekly")
    shop.ok("check", "README.md")
    shop.ok("controls")
    assert "daily scan, freshness check." in overdue(shop)
    shop.ok("check")
    assert "Overdue: freshness check." in overdue(shop)
    assert shop.ok("check", "--due")["schedules"] == ["freshness", "monthly"]
    assert (overdue(shop), shop.ok("check", "--due")["schedules"]) == ("", [])


def test_routine_runs_stay_out_of_the_log_and_the_work_tree(shop):
    shop.ok("check", "--due")
    shop.ok("controls", "trial", "--start")
    assert (shop.git("status", "--porcelain"), shop.ok("verify")["events"]) == ("", 0)


def test_a_brief_loads_no_scan(shop):
    program = (
        "import sys, trueup; trueup.open('.').brief();"
        "print([name for name in sys.modules if name.startswith('trueup.checks.')])"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=shop.root, text=True)
    assert loaded.strip() == "['trueup.checks.schedules']"


@pytest.mark.parametrize("rows", [0, 10, 150])
def test_a_map_is_held_to_the_length_that_sync_gives_it(bare, rows):
    bare.write("AGENTS.md", "Be brief.\n")
    for number in range(40):
        bare.write(f"src/part{number % 4}/file{number}.py", "")
    bare.write(".trueup/config.toml", f"habits.index_rows = {rows or 10}")
    bare.ok("init")
    bare.write(".trueup/config.toml", f"habits.index_rows = {rows}")
    assert bare.ok("check", "--strict")["findings"] == []
    bare.write("tools/release.py", "")
    advice = "Run `trueup sync`." if rows else "Add one."
    assert f"tools/ has no row in this index. {advice}" in bare.cli("check").out


def test_a_fresh_project_outside_git_is_clean(plain, isolated):
    project = Repo(plain.write({"README.md": "# A shop\n", "src/app.py": ""}).root)
    project.ok("init")
    assert project.ok("check", "--strict")["findings"] == []


def test_the_pages_that_an_uninstall_removes_are_not_missed(shop):
    shop.put("work/refunds", "Add refunds")
    shop.commit()
    shop.ok("uninstall")
    assert shop.findings() == []


def test_a_missing_page_that_has_rows_is_an_error(shop):
    shop.put("pricing", "Pro is $20 a month")
    (shop.root / "MEMORY.md").unlink()
    assert shop.places("view-behind") == ["error MEMORY.md:1"]


def test_an_unknown_scan_in_the_config_is_traced_to_the_config(bare):
    bare.write(".trueup/config.toml", '[check]\nignore = ["dead-lnk"]\n')
    result = bare.cli("check")
    assert (result.code, ".trueup/config.toml" in result.err) == (2, True)
    assert "Did you mean dead-link?" in result.err


def test_a_schedule_of_the_log_says_when_there_is_no_log(bare):
    assert "the log: trueup init starts one" in bare.cli("check", "--schedule", "weekly").out


@pytest.mark.parametrize("lead", ["\ufeff", "  "])
def test_a_view_is_judged_alike_after_a_byte_order_mark_or_an_indent(shop, lead):
    shop.put("pricing", "Pro is $20 a month")
    page = lead + shop.read("MEMORY.md")
    shop.write("MEMORY.md", page.replace("<!-- trueup:end", "- Team is free\n<!-- trueup:end"))
    assert shop.places("view-edited") == [f"error MEMORY.md:{page.count(chr(10))}"]
    shop.write("MEMORY.md", page.replace("<!-- trueup:end -->", ""))
    assert shop.places("unclosed-view") == ["error MEMORY.md:1"]


def test_a_map_is_still_kept_by_sync_with_a_space_after_its_marker(shop):
    shop.write("INDEX.md", shop.read("INDEX.md").replace("index -->", "index --> "))
    shop.write("app.py", "")
    assert "trueup sync" in shop.findings("not-in-index")[0]["message"]
