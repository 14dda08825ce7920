"""A file as people really save, type or edit it gives the same entries."""

import pytest

from trueup.adopt.reading import read_files

PAGE = """## Stack
- **Cache**: off
  - it hid stale rows
- Deploys go through CI

## Next steps
- [ ] T-7: Rate limits
- [x] Login form (2025-03-14)

## 2025-03-14
- Moved DNS

## Decisions
- 2025-03-14: Use SQLite
"""
TABLE = """| Date | Task | Status |
|---|---|---|
| 2025-03-14 | Ship login | Done |
| 2025-03-14 | Rate limits | Blocked |
"""
SPELLINGS = [
    "2025/3/14",
    "14 March 2025",
    "Mar 14, 2025",
    "14.03.2025",
    "3/14/2025",
    "2025年3月14日",
]
VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "tabs": lambda text: text.replace("\n  ", "\n\t"),
    "no-break spaces": lambda text: text.replace("- ", "-\xa0"),
    "title": lambda text: "# Acme\n\n" + text,
    **{bullet: lambda text, new=bullet: text.replace("- ", f"{new} ") for bullet in "*+•"},
    **{day: lambda text, new=day: text.replace("2025-03-14", new) for day in SPELLINGS},
}


def entries(text):
    found = read_files({"notes.md": text})["notes.md"].found
    assert found
    return [(e.namespace, e.key, e.text.lower(), e.dated, e.done) for e in found]


@pytest.mark.parametrize("text", [PAGE, TABLE], ids=["page", "table"])
@pytest.mark.parametrize("variant", [*VARIANTS.values(), str.upper], ids=[*VARIANTS, "upper"])
def test_the_way_a_file_is_typed_does_not_change_its_entries(text, variant):
    assert entries(variant(text)) == entries(text)


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace("|---|---|---|\n", ""),
        TABLE.replace("|---|---|---|", "|---|---|"),
        "Sprint board\n" + TABLE,
        "**Sprint board**\n\n" + TABLE,
        "## Sprint board\n" + TABLE,
        "| Sprint board | | |\n|-|-|-|\n" + TABLE.replace("|---|---|---|\n", ""),
        TABLE.replace("Done |\n", "Done |\n| | | |\n"),
        TABLE.replace("Done |\n", "Done |\n| Date | Task | Status |\n"),
    ],
)
def test_a_title_a_bad_ruler_or_a_spare_row_does_not_change_a_table(text):
    assert entries(text) == entries(TABLE)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- **Cache**: off", "- **Cache**: on, since May"),
        ("- Pro is $20 a month", "- Pro is $25 a month"),
        ("- [ ] Ship login", "- [x] Ship login (2025-03-04)"),
        ("- [ ] T-7: Limits", "- [ ] T-7: Throttle each token"),
        ("## Todo\n- Ship login", "## Done\n- Ship login"),
        ("- 言語: C++17", "- 言語: C++20"),
    ],
)
def test_a_new_value_or_status_keeps_the_address(before, after):
    assert entries(before)[0][:2] == entries(after)[0][:2]


def test_the_order_of_lines_that_open_alike_does_not_decide_their_keys():
    lines = [f"- Always run the whole test suite before {end}" for end in ("merging", "lunch")]

    assert set(entries("\n".join(lines))) == set(entries("\n".join(reversed(lines))))


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("The build runs on CI only", "build-runs-on-ci-only"),
        (
            "Parallel model evaluation architecture decisions",
            "parallel-model-evaluation-architecture",
        ),
        ("Fixed the slow query path in search", "fixed-slow-query-path"),
        ("P1-A: add an index", "p1-a"),
        ("Cafe\u0301 हिन्दी", "café-हिन्दी"),
    ],
)
def test_a_key_is_the_first_whole_words(line, key):
    assert entries(f"- {line}")[0][1] == key
