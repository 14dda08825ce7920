"""Real projects, from the import to the rollback."""

import re

import pytest
from support import CORPUS, Repo, needs_corpus

from trueup.views.block import BEGIN

pytestmark = needs_corpus
PROJECTS = sorted(tree.parent.name for tree in CORPUS.glob("*/tree.txt"))
WORD = re.compile(r"[^\W\d_]{3,}")
# A heading, a rule, a table's header, or a date above a log's lines.
STRUCTURE = re.compile(r"\s*(?:#.*|[-*_=\s]*|\|.*|\W*20\d\d-[\d\W]*)")


def laid_out(name, tmp_path):
    repo = Repo.from_corpus(name, tmp_path / "project")
    repo.ok("init")
    found = (path.relative_to(CORPUS / name).as_posix() for path in (CORPUS / name).rglob("*"))
    files = (path.removesuffix(".txt") for path in found if not path.startswith("LICENSE"))
    return repo, sorted(path for path in files if path.endswith((".md", ".jsonl")))


def logged(project):
    return " ".join(event.text or "" for event in project.log(limit=100_000))


@pytest.mark.parametrize("name", PROJECTS)
def test_a_real_project_imports_whole_and_once_and_then_shows_no_drift(name, tmp_path):
    repo, files = laid_out(name, tmp_path)

    report = repo.ok("import", *files)

    spans = [*report["items"], *report["skipped"]]
    covered = {(s["path"], n) for s in spans for n in range(s["line"], s["end_line"] + 1)}
    left = [
        line
        for path in files
        for number, line in enumerate(repo.read(path).lstrip("\ufeff").splitlines(), 1)
        if (path, number) not in covered
    ]
    assert len(left) == report["structure_lines"]
    with repo.as_person() as project:
        said = logged(project)
    lead_ins = (line for line in left if not STRUCTURE.fullmatch(line))
    assert {word for line in lead_ins for word in WORD.findall(line) if word not in said} == set()
    assert report["added"] == len(report["items"]) > 0
    assert repo.ok("import", *files)["unchanged"] == report["added"]
    for path in files:
        alone, found = repo.ok("import", path), repo.ok("shadow", "diff", path)
        assert (alone["added"], alone["updated"], alone["gone"]) == (0, 0, []), path
        assert (found["coverage"], found["differences"]) == (1, []), path


@pytest.mark.parametrize("name", PROJECTS)
def test_real_pages_are_promoted_written_to_and_rolled_back_with_no_word_lost(name, tmp_path):
    repo, files = laid_out(name, tmp_path)
    repo.ok("import", *files)
    with repo.as_person() as project:
        said = logged(project)
        for path in (path for path in files if project.shadow.diff(path).promotable):
            before, plan = repo.read(path), project.shadow.plan(path)
            project.shadow.promote(plan)
            page = repo.read(path)
            lines = (line for line in before.splitlines() if not line.startswith(("#", "|")))
            words = {word for line in lines for word in WORD.findall(line)} - {"Date"}
            assert {w for w in words if w not in page and w not in said} == set(), path

            assert "added" not in {item.result for item in project.import_files(path).items}, path
            project.remember(f"facts/{plan.domain}/tea", "Tea is green", source="README.md")
            assert "Tea is green" in repo.read(path)
            assert "Not in the log" not in repo.read(path)

            assert project.shadow.rollback(path).typed == [], path
            assert repo.read(path) == before


def test_a_real_page_goes_the_whole_way_at_a_terminal(tmp_path):
    repo, _ = laid_out("soutone__now-next-methodology", tmp_path)
    handwritten = repo.read("NOW.md")
    repo.ok("import", "NOW.md")
    assert repo.ok("shadow", "diff", "NOW.md")["promotable"]

    assert repo.terminal("shadow", "promote", "NOW.md", typed="y\n").code == 0
    repo.put("work/now/create-video-tutorial", "Record the video")
    assert BEGIN in repo.read("NOW.md")
    assert "Record the video" in repo.read("NOW.md")

    assert "Record the video" in repo.terminal("shadow", "rollback", "NOW.md", typed="y\n").out
    assert repo.read("NOW.md") == handwritten
