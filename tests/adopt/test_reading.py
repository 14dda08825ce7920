"""What holds for every file, and between files."""

import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.adopt.keeping import keep_keys
from trueup.adopt.reading import read_files
from trueup.errors import BadInput

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
PROJECTS = sorted(tree.parent.name for tree in CORPUS.glob("*/tree.txt"))
needs_corpus = pytest.mark.skipif(not PROJECTS, reason="the corpus is not beside the checkout")
NAMESPACES = {"facts", "decisions", "work", "sensors", "output", "scratch", "policy"}


def address(entry):
    return entry.namespace, entry.domain, entry.key


def entries(texts):
    return [entry for reading in read_files(texts).values() for entry in reading.found]


def assert_storable(found):
    assert len(set(map(address, found))) == len(found)
    for entry in found:
        assert entry.text.strip()
        assert len(entry.text) <= 4000
        assert entry.domain not in NAMESPACES
        for name in (entry.domain, entry.key):
            assert 0 < len(name) <= 60
            assert name == unicodedata.normalize("NFC", name.lower())
            assert all(
                c in "-_." or c.isdecimal() or unicodedata.category(c)[0] in "LM" for c in name
            )


def project(name):
    return {
        path.relative_to(CORPUS / name).as_posix().removesuffix(".txt"): path.read_text("utf-8")
        for path in (CORPUS / name).rglob("*")
        if path.name.endswith((".md", ".md.txt", ".jsonl")) and path.stem != "LICENSE"
    }


FRAGMENTS = [
    *("# ", "## ", "- ", "  - ", "1. ", "> ", "---", "```", "|", "|-|-|", "<!--", "-->", "**", ":"),
    *("\n", "\n\n", "\n- ", "\n## ", " ", "[ ] ", "[x] ", "2025-03-04", "[2025-03-04 10:15] - "),
    *(
        "Date: ",
        "Decision: ",
        "Why: ",
        "Status: ",
        "Done",
        "Next steps",
        "T-1",
        "完了",
        "İ",
        "word",
    ),
    *("---\nname: a\ntype: project\n---\n", "long " * 900),
]
MARKDOWN = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=25).map("".join)
PATHS = st.sampled_from(["progress", "decisions", "work", "a" * 80]) | st.text(min_size=1)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(MARKDOWN, PATHS)
def test_any_markdown_gives_entries_that_can_be_stored(text, name):
    text = text.replace("\0", "")

    assert_storable(entries({f"{name}x.md": text, f"{name}/x.md": text, "work.md": text}))


def test_files_whose_names_read_alike_share_no_address():
    found = entries(dict.fromkeys(["my-notes.md", "my_notes.md", "myNotes.md"], "- Cache: off"))

    assert len(set(map(address, found))) == 3


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("logo.md", "\x89PNG\0", "not text"),
        ("tasks.csv", "id,title\n1,Ship\n", "neither Markdown nor JSON Lines"),
        ("NOW.md", "<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> main\n", "merge conflict"),
    ],
)
def test_a_file_of_an_unknown_shape_is_refused_with_its_name_and_the_cause(path, text, cause):
    with pytest.raises(BadInput, match=f"^{path}.*{cause}"):
        read_files({path: text})


@pytest.mark.parametrize("path", ["NOW.md", "memory.jsonl", ".clinerules"])
def test_an_empty_file_holds_nothing(path):
    assert entries({path: ""}) == []


@pytest.mark.parametrize(
    ("path", "text", "done"),
    [
        ("bank/progress.md", "## Done\n- T-1: Limits (2025-03-05)", True),
        ("bank/progress.md", "## Done\n- T-1: Limits (2025-03-01)", False),
        ("bank/progress.md", "## Changelog\n- 2025-03-05: T-1 added to the plan", False),
        ("other/progress.md", "## Done\n- T-1: Limits (2025-03-05)", False),
    ],
)
def test_a_task_is_closed_only_by_a_later_word_in_its_folder_that_it_is_done(path, text, done):
    readings = read_files({"bank/todo.md": "- T-1: Limits (2025-03-04)", path: text})

    assert readings["bank/todo.md"].found[0].done is done


def test_an_index_row_is_skipped_only_if_its_note_is_read():
    index = read_files(
        {
            "memory/MEMORY.md": "## Feedback\n- [Tone](tone.md) — calm\n- [Gone](gone.md) — a hook",
            "memory/tone.md": "---\nname: tone\ndescription: Be calm\n---\nAlways.",
        }
    )["memory/MEMORY.md"]

    assert [entry.line for entry in index.found] == [3]
    assert [skip.line for skip in index.skipped] == [2]


def keys_after_edit(before, after):
    earlier = {address(entry): entry.text for entry in entries({"notes.md": before})}
    kept = keep_keys(read_files({"notes.md": after})["notes.md"], earlier)
    return [key for _, _, key in earlier], [entry.key for entry in kept.found]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- Uses Postgres 15 in production", "- Uses Postgres 16 in production"),
        ("## Stack\n- Cache: off for now", "## Tools\n- Cache: off for now"),
        ("- 日本語ドキュメントで統一", "- 英語ドキュメントで統一"),
        ("- Same\n- Same", "- Same\n- Same"),
    ],
)
def test_a_reworded_line_keeps_its_key(before, after):
    old, new = keys_after_edit(before, after)

    assert new == old


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## How we build and ship it\n- Use pnpm", "## How we build and ship it\n- Tag releases"),
        ("- [ ] T-1: Test the login form", "- [ ] T-2: Test the login form"),
    ],
)
def test_another_line_does_not_take_the_key_of_a_deleted_one(before, after):
    old, new = keys_after_edit(before, after)

    assert new != old


def test_a_new_line_that_opens_alike_does_not_take_an_old_lines_key():
    old, new = keys_after_edit("- CI: use ruff", "- CI: add a cache\n- CI: use ruff")

    assert new[1] == old[0] != new[0]


@needs_corpus
@pytest.mark.parametrize("name", PROJECTS)
def test_a_real_project_loses_no_word_of_a_list_item_or_a_paragraph(name):
    texts = project(name)
    readings = read_files(texts)

    assert_storable([entry for reading in readings.values() for entry in reading.found])
    for path, reading in readings.items():
        if path.endswith(".jsonl"):
            assert (reading.skipped, reading.structure_lines) == ([], 0)
            continue
        kept = " ".join(entry.text for entry in reading.found)
        skipped = {n for skip in reading.skipped for n in range(skip.line, skip.end_line + 1)}
        lines = texts[path].split("\n")
        start = lines.index("---", 1) if reading.is_note else 0
        for number, line in enumerate(lines[start:], start + 1):
            below = "".join(lines[number : number + 2])
            heads_a_table = re.match(r"\|[ :]*-" if "|" in line else r"\|", below)
            if number not in skipped and not line.startswith("#") and not heads_a_table:
                lost = {word for word in re.findall(r"[^\W\d_]{3,}", line) if word not in kept}
                assert lost <= {"Date"}, f"{path}:{number}"


def in_flight(name):
    return [e.text for e in entries(project(name)) if e.namespace == "work" and not e.done]


@needs_corpus
def test_a_real_roo_bank_leaves_only_its_next_stage_in_flight():
    [text] = in_flight("BioInfo__nova-brief")

    assert "Prepare for Stage 2" in text


@needs_corpus
def test_a_real_cline_bank_leaves_open_tasks_in_flight_but_none_finished_since():
    flying = "\n".join(in_flight("Hidano-Dev__UniversalCamerawork"))

    assert all(task in flying for task in ("P1-7", "P2-3", "P2-8", "UNITY-001"))
    assert not any(task in flying for task in ("P2-6", "P1-5", "UNITY-002"))
