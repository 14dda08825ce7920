import unicodedata

import pytest

from trueup.views.project_map import peek_in, update_index

PROJECT = {"src/app.py": "", "docs/guide.md": "", "docs/My Notes.md": "", "src/ui/Pane.tsx": ""}


@pytest.mark.parametrize(
    "line",
    [
        "[a](docs/guide.md#setup), [b](./src/app.py:12), [c](/src/app.py#L3-L9), [d](src/ui/)",
        '[a](docs/My%20Notes.md), [b](<docs/My Notes.md>), [c](docs/guide.md "Guide")',
        "[a](https://example.org/x.md), [b](#top), [c](mailto:a@example.org), [d](docs/guide)",
        "[a](../other/README.md), [b](/home/someone/x.md), [c](~/notes.md), [d](../../issues)",
        "[a](path/to/file.md), [b](url), [c](docs/{name}.md), [d](mdc:src/app.py)",
        "Write links as `[text](gone.md)`, and call handlers[name](request.body).",
        "```\n[a](gone.md) `src/gone.py:3`\n@gone.md\n```",
        "- Steps:\n\n  ~~~md\n  [a](gone.md)\n  ~~~",
        "Text\n\n    [a](gone.md)",
        "<!-- [a](gone.md)\n@gone.md -->",
        "Use `/clear`, `/api/users`, `@scope/pkg`, `lib/mini`, `fix/login` and `open/closed`.",
        "See `host.jp/x`, `.test.ts`, `VAR=/srv/x`, `io.h/cpp`, `Pane.tsx` and `ui/Pane.tsx`.",
        "See `src/*.py`, `src/<NAME>/x.py`, `PascalCase.tsx`, `dist/app.js` and `~/.rc`.",
        "Create `src/billing.py` next. Never import `src/legacy.py`.",
        "Tests mirror the code (e.g. `src/feature.py`).",
        "See `docs/local.md` if it exists. Read `docs/plan.md` when present.",
        "See `docs/README.md` in each package. See `docs/mine.md` (gitignored).",
        "Cite code as `src/handler.py:42`. Bad: `src/UserService.py`.",
        "![CI](actions/workflows/ci.yml/badge.svg)",
        "Ask @dana, mail a@example.org, and use @types/node, @pytest.fixture or @src/ui.",
        "See `src/app.py::main`, `src/app.py:10-20`, `src/app.py:main` and `docs/guide.md §2`.",
        "@~/.claude/mine.md\n@docs/guide.md\n@CLAUDE.local.md",
        "[a](docs/guide.html) [b](/docs/guide.html) [c](/app.py) [d](docs/guide.md 'Guide')",
        r"[a](docs/My\ Notes.md) [b](docs\guide.md) [c](localhost:3000/a.html) ${x}[a](b.c)",
        "Read `docs/ABC-123.md`, read `docs/FEATURE.md` and see `docs/LANG/index.md`.",
        '<pre>\n[a](gone.md)\n</pre>\n\n<a href="docs/guide.md">a</a> <img src="https://a.org/b.png">',
        "Run `python src/app.py --out src/result.json`, or `cd src && ./ui/Pane.tsx`.",
        "```sh\n# python src/old.py\npytest src/test_any.py\n```",
        "[note]: this is no link\n[^1]: nor.this",
        "[a](" + "x" * 300 + "/y) `src/" + "x" * 300 + "/y`",
    ],
)
def test_what_only_looks_dead_is_left_alone(repo, line):
    assert repo.write({**PROJECT, "CLAUDE.md": line}).found() == []


@pytest.mark.parametrize(
    ("line", "finding"),
    [
        ("[a](docs/gone.md#part)", "dead-link error"),
        ("[`gone.md`](gone.md)", "dead-link error"),
        ("![plan](docs/plan.png)", "dead-link error"),
        ("[a](src/gone/)", "dead-link error"),
        ("[a]: docs/gone.md", "dead-link error"),
        ("详见[设计](docs/设计.md)。", "dead-link error"),
        ("Link each record, for example [a](docs/0001.md).", "dead-link note"),
        ("Write each row as [Title](./note.md).", "dead-link note"),
        ("Embed a figure with ![alt text](image.png).", "dead-link note"),
        ("Follow @docs/gone.md.", "dead-import error"),
        ("The limit is set at `src/gone.py:12`.", "dead-path error"),
        ("Do not guess: see `docs/gone.md`.", "dead-path error"),
        ("Pro is $20. Source: docs/gone.md", "dead-path error"),
        ("The entry point is `src/gone.py`.", "dead-path note"),
        ('<img width="9" src="docs/plan.png">', "dead-link error"),
        ("[a](docs\\gone.md)", "dead-link error"),
        ("[a](library/)", "dead-link note"),
        ("Read the whole story in **docs/gone.md** first.", "dead-path error"),
        ("詳細はdocs/gone.mdにある。", "dead-path error"),
        ("`docs/gone.md` を参照してください。", "dead-path error"),
        ("자세한 내용은 docs/gone.md를 참고하세요.", "dead-path error"),
        ("Read `PLAYBOOK.md` before you start.", "dead-path note"),
        ("Run `python src/gone.py --all`.", "dead-path note"),
    ],
)
def test_a_dead_reference_is_an_error_only_on_firm_evidence(repo, line, finding):
    assert repo.write({**PROJECT, "CLAUDE.md": f"# A\n\n{line}"}).found() == [
        f"{finding} CLAUDE.md:3"
    ]


def test_a_cited_file_that_git_saw_moved_is_an_error_that_names_its_new_place(repo):
    repo.write({"AGENTS.md": "The entry point is `lib/main.py`.", "lib/main.py": "x"}).commit()
    repo.git("mv", "lib", "src")
    assert repo.commit().found() == ["dead-path error AGENTS.md:1"]
    assert "Did you mean src/main.py?" in repo.message("dead-path")


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ("`src/link.py` creates the app; do not import it.", "error"),
        ("| `src/link.py` → `src/app.py` | tests |", "error"),
        ("Точка входа: `src/link.py`", "error"),
        ("- **src/link.py**: the entry point", "error"),
        ("Run `pytest -q src/link.py` first.", "error"),
        ("```bash\npython src/link.py --all\n```", "error"),
        ("Never import `src/link.py`.", "note"),
        ("Read `src/link.py` if it exists.", "note"),
    ],
)
def test_a_line_that_outlived_its_file_is_found_however_it_is_worded(repo, line, level):
    repo.write({**PROJECT, "AGENTS.md": line, "src/link.py": ""}).commit()
    repo.git("rm", "src/link.py")
    for _ in "staged", "committed", "some time ago":
        assert [found.split()[0] for found in repo.found("dead-path")] == [level]
        repo.write({"AGENTS.md": f"{line}\n\n{_}"}).commit()


@pytest.mark.parametrize(
    ("line", "findings"),
    [
        ("We removed `src/b.py`.", []),
        ("Eliminado `src/b.py`.", []),
        ("Poistettu `src/b.py` käytöstä.", ["dead-path note AGENTS.md:1"]),
        ("The entry point is `src/b.py`.", ["dead-path error AGENTS.md:1"]),
    ],
)
def test_a_line_written_since_a_removal_may_tell_of_it(repo, line, findings):
    repo.write({**PROJECT, "src/b.py": ""}).commit().git("rm", "src/b.py")
    assert repo.write({"AGENTS.md": line}).commit().found() == findings


def test_a_path_into_what_became_a_package_names_its_new_place(repo):
    repo.write({"AGENTS.md": "The entry point is `src/app.py`.", "src/app.py": ""}).commit()
    (repo.root / "web").mkdir()
    repo.git("mv", "src", "web")
    assert "Did you mean web/src/app.py?" in repo.message("dead-path")


def test_an_anchor_needs_its_heading_and_a_line_number_its_line(repo):
    guide = '# Set-up & run\n## [設計](a.md) 2\nFAQ\n---\n<a id="old"></a>\n'
    good = [f"[a](guide.md#{to})" for to in ("set-up--run", "設計-2", "faq-1", "old", "L2")]
    notes = " ".join(good) + " `guide.md:5`\n[a](guide.md#install)\n`guide.md:6`"
    assert repo.write({"guide.md": guide, "AGENTS.md": notes}).found() == [
        "dead-link note AGENTS.md:2",
        "dead-path note AGENTS.md:3",
    ]


def test_a_link_that_climbs_too_few_folders_is_corrected(repo):
    repo.write({**PROJECT, ".claude/rules/a.md": "[a](../docs/guide.md)"})
    assert "Write ../../docs/guide.md." in repo.message("dead-link")


def test_a_deletion_counts_before_it_is_committed(repo):
    repo.write({"AGENTS.md": "[a](a.md) and `src/b.py`", "a.md": "", "src/b.py": ""}).commit()
    (repo.root / "a.md").unlink()
    repo.git("rm", "src/b.py")
    assert repo.found() == ["dead-link error AGENTS.md:1", "dead-path error AGENTS.md:1"]


def test_a_log_may_cite_what_is_gone(repo):
    repo.write({"LOG.md": "- 2025-01-02: Tuned `src/a.py:3`", "src/a.py": ""}).commit()
    repo.git("rm", "src/a.py")
    assert repo.found() == []


def test_what_git_ignores_is_not_expected_to_exist(repo):
    links = "[a](site/index.html) [b](docs/api/) [c](docs/gone.md)"
    repo.write({**PROJECT, "AGENTS.md": links, ".gitignore": "site/\r\n\r\napi/\r\n"})
    assert "docs/gone.md" in repo.message("dead-link")


def test_memory_that_git_ignores_is_checked_all_the_same(repo):
    notes = {"memory-bank/a.md": "[a](src/gone.py)\n[b](b.md)", ".gitignore": "memory-bank/\n"}
    assert repo.write({**PROJECT, **notes}).found("dead-link") == [
        "error memory-bank/a.md:1",
        "error memory-bank/a.md:2",
    ]


def test_a_link_into_a_submodule_that_is_not_checked_out_is_left_alone(repo):
    repo.write({"AGENTS.md": "[a](engine/README.md)"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},engine")
    (repo.root / "engine").mkdir()
    assert repo.found() == []


def test_an_accent_matches_however_it_is_stored(repo):
    name = unicodedata.normalize("NFD", "café.md")
    assert repo.write({"AGENTS.md": "[a](café.md)", name: ""}).found() == []


def test_an_import_starts_from_its_own_folder(repo):
    repo.write({**PROJECT, ".claude/CLAUDE.md": "@docs/guide.md"})
    assert repo.found() == ["dead-import error .claude/CLAUDE.md:1"]
    assert "Write @../docs/guide.md" in repo.message("dead-import")


def test_a_wiki_link_finds_a_note_by_its_file_or_its_name(repo):
    notes = {
        "memory/a.md": "[[b]] [[Reply tone]]\n[[gone]]",
        "memory/b.md": "---\nname: reply-tone\n---",
    }
    assert repo.write(notes).found() == ["dead-link note memory/a.md:2"]


INDEX = """# Index

| path | what it is |
|---|---|
| `src/` | the code |
| docs/ | the manual |
| pyproject.toml | the package |
"""


def test_an_index_table_is_compared_with_the_tree_both_ways(repo):
    repo.write({**PROJECT, "INDEX.md": INDEX, "pyproject.toml": ""})
    assert repo.found() == []
    (repo.root / "pyproject.toml").unlink()
    assert repo.write({"tools/run.py": ""}).found() == [
        "not-in-index note INDEX.md:1",
        "dead-index-row error INDEX.md:7",
    ]


def test_an_index_row_may_name_a_file_under_its_folders_heading(repo):
    index = "## docs\n- `guide.md`: the manual\n- `Node.js`: the runtime\n- `App.run`: the start"
    assert repo.write({**PROJECT, "INDEX.md": index}).found("dead-index-row") == []


def test_an_index_that_is_a_selection_need_not_list_everything(repo):
    pages = {f"docs/{name}.md": "" for name in "abcde"}
    assert repo.write({**pages, "docs/INDEX.md": "- [A](a.md)"}).found() == []


def test_a_generated_map_is_clean_until_the_tree_changes(repo):
    files = {**PROJECT, "Makefile": "", "NOW.md": "", ".gitignore": "NOW.md\n"}
    repo.write(files)
    repo.write({"INDEX.md": update_index(None, files, {}, peek_in(repo.root)).text})
    (repo.root / "NOW.md").unlink()  # as in a fresh clone
    assert repo.found() == []
    (repo.root / "Makefile").rename(repo.root / "justfile")
    assert repo.found() == ["not-in-index note INDEX.md:1", "dead-index-row error INDEX.md:8"]


def test_a_map_with_broken_markers_is_an_error(repo):
    repo.write({"INDEX.md": "<!-- trueup:index -->\n| `a.md` | a |"})
    assert "Fix its markers" in repo.message("dead-index-row")


def test_an_entry_file_is_not_offered_in_place_of_another_folders(repo):
    repo.write({"AGENTS.md": "See [the web rules](web/AGENTS.md)."})
    assert repo.message("dead-link").endswith("Correct the link or remove it.")
