import os
from pathlib import Path

import pytest

from trueup.checks.controls import Finding, Group, Level
from trueup.checks.render import as_annotations, as_text
from trueup.checks.report import Report
from trueup.checks.workspace import NotScanned
from trueup.errors import BadInput

DEAD = "[a](gone.md)"


def reasons(report):
    return {item.path: item.reason for item in report.not_scanned}


def test_a_folder_without_git_is_checked(plain):
    plain.write({"AGENTS.md": DEAD, "node_modules/x/AGENTS.md": DEAD})
    assert plain.found() == ["dead-link error AGENTS.md:1"]
    assert "git does not track" in reasons(plain.check())["."]


def test_the_check_needs_no_git_program(repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert repo.write({"AGENTS.md": DEAD}).found() == ["dead-link error AGENTS.md:1"]


def test_a_subfolder_is_checked_alone_but_may_cite_the_whole_repository(repo):
    page = f"[a](docs/a.md) [b](../docs/a.md)\n{DEAD}"
    repo.write({"AGENTS.md": DEAD, "api/AGENTS.md": page, "docs/a.md": ""})
    assert repo.found(folder="api") == ["dead-link error AGENTS.md:2"]


def test_a_subfolder_is_checked_alike_inside_a_git_hook(repo, monkeypatch):
    repo.write({"api/AGENTS.md": "[a](docs/a.md)", "docs/a.md": ""})
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
    assert repo.found(folder="api") == []


def test_a_folder_that_git_ignores_is_checked_as_if_without_git(repo):
    repo.write({".gitignore": "*", "work/api/AGENTS.md": DEAD})
    assert repo.found(folder="work") == ["dead-link error api/AGENTS.md:1"]


def test_a_memory_folder_can_be_the_root(plain):
    plain.write({"memory/MEMORY.md": "- [A](a.md)", "memory/a.md": DEAD})
    assert plain.found(folder="memory") == ["dead-link error a.md:1"]


def test_a_path_narrows_the_findings(repo):
    repo.write({"AGENTS.md": DEAD, "api/AGENTS.md": DEAD, "api2/AGENTS.md": DEAD, "tmp.py": ""})
    for path in (Path("api"), repo.root / "api/AGENTS.md"):
        assert repo.found(path=path) == ["dead-link error api/AGENTS.md:1"]


@pytest.mark.parametrize("path", ["docs/memory.md", "src/memory/README.md", "templates/AGENTS.md"])
def test_what_is_not_memory_is_checked_only_when_named(repo, path):
    repo.write({path: DEAD, "src/memory/store.py": ""})
    assert repo.found() == []
    assert repo.check().not_scanned
    assert repo.found("dead-link", path=Path(path)) == [f"error {path}:1"]


@pytest.mark.parametrize(("path", "cause"), [("gone", "does not exist"), ("..", "is outside")])
def test_a_wrong_path_is_refused(repo, path, cause):
    with pytest.raises(BadInput, match=cause):
        repo.check(path=Path(path))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\0\1" + DEAD.encode(), "binary"),
        (DEAD.encode("utf-16"), "not UTF-8"),
        (b"a" * (9 << 20), "larger than 8 MiB"),
    ],
    ids=["binary", "utf-16", "huge"],
)
def test_a_file_that_cannot_be_read_is_named_and_the_rest_are_checked(repo, content, cause):
    repo.write({"NOW.md": content, "AGENTS.md": DEAD})
    assert repo.found() == ["dead-link error AGENTS.md:1"]
    assert cause in reasons(repo.check())["NOW.md"]


def test_a_view_with_no_end_is_an_error_and_its_rows_are_not_judged(repo):
    repo.write({"NOW.md": f"# Ours\n<!-- trueup:begin -->\n{DEAD}"})
    assert repo.found() == ["unclosed-view error NOW.md:2"]
    assert "has lost its" in reasons(repo.check())["NOW.md"]


def test_a_huge_entry_file_is_still_measured(repo):
    assert repo.write({"CLAUDE.md": b"a" * (9 << 20)}).found() == ["entry-size error CLAUDE.md:1"]


def test_a_link_out_of_the_project_is_not_followed(repo, tmp_path):
    (tmp_path / "mine.md").write_text(DEAD)
    (repo.root / "CLAUDE.md").symlink_to(tmp_path / "mine.md")
    assert repo.found() == []
    assert "out of the project" in reasons(repo.check())["CLAUDE.md"]


def test_a_name_that_is_not_text_is_shown_escaped(repo):
    repo.write({os.fsdecode(b"memory-bank/\xff\x1b.md"): DEAD})
    assert "memory-bank/\\udcff\\x1b.md:1" in as_text(repo.check())


def test_generated_views_and_our_own_folder_are_skipped(repo):
    view = f"<!-- trueup:begin now -->\n- 2025-01-01: {DEAD}\n<!-- trueup:end -->\n{DEAD}"
    repo.write({"NOW.md": view, ".trueup/AGENTS.md": DEAD})
    assert repo.found() == ["dead-link error NOW.md:4"]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"{DEAD} <!-- trueup:ignore -->\n{DEAD}", [2]),
        (f"<!-- trueup:ignore dead-path, dead-link: made by CI -->\n{DEAD}\n{DEAD}", [3]),
        (f"{DEAD} <!-- trueup:ignore secret -->", [1]),
        (f"{DEAD} `<!-- trueup:ignore -->`", [1]),
        (f"{DEAD}\n\n<!-- trueup:ignore-file dead-link -->", []),
    ],
)
def test_a_comment_ignores_its_line_the_next_or_the_file(repo, text, lines):
    found = repo.write({"AGENTS.md": text}).found("dead-link")
    assert found == [f"error AGENTS.md:{line}" for line in lines]


def finding(level, line=1, path="a.md", message="Wrong. Fix it."):
    return Finding("dead-link", Group.CHANGE_CONDUCTION, level, path, line, message)


def test_notes_fail_a_check_only_when_it_is_strict():
    notes = Report([finding(Level.NOTE)], ["a.md"], [])
    assert (notes.fails(), notes.fails(strict=True)) == (False, True)
    assert Report([finding(Level.ERROR)], ["a.md"], []).fails()


def test_text_puts_errors_first_and_keeps_notes_short():
    findings = [finding(Level.NOTE, line) for line in (1, 2, 3)] + [finding(Level.ERROR, 9)]
    report = Report(findings, ["a.md"], [NotScanned("b.md", "a binary file")])
    assert as_text(report, notes_per_control=1).splitlines() == [
        "dead-link: 1 error",
        "  a.md:9  Wrong. Fix it.",
        "",
        "dead-link: 3 notes",
        "  a.md:1  Wrong. Fix it.",
        "  and 2 more; --strict lists them all",
        "",
        "Not scanned",
        "  b.md: a binary file",
        "",
        "Checked 1 file: 1 error, 3 notes.",
    ]


def test_a_check_of_nothing_does_not_pass_for_a_clean_one(repo):
    assert as_text(repo.check()).startswith("No memory or entry files were checked")


def test_an_annotation_keeps_a_name_and_a_message_as_text():
    report = Report([finding(Level.ERROR, 2, "a,b:.md", "5%\n::stop")], [], [])
    assert as_annotations(report, folder="api") == (
        "::error file=api/a%2Cb%3A.md,line=2,title=trueup dead-link::5%25%0A::stop"
    )
