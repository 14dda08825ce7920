"""The manual's examples are run, or at the least parsed, against the product."""

import re
import runpy
import shlex
from contextlib import chdir
from pathlib import Path

import click
import pytest

from trueup import config
from trueup.cli.app import trueup

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CONTEXT = re.compile(r"\b[0-9a-f]{16}\b")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    having = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", having, ids=lambda page: page.name)


def comparable(text):
    return re.sub(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?", "DATE", CONTEXT.sub("CONTEXT", text)).strip()


@pages_with("console")
def test_a_transcript_is_what_the_commands_print(repo, page):
    contexts = {}
    for step in re.split(r"^\$ trueup ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        printed = repo.cli(*(contexts.get(word, word) for word in shlex.split(command))).text
        assert comparable(printed) == comparable(shown)
        contexts.update(zip(CONTEXT.findall(shown), CONTEXT.findall(printed), strict=True))


@pages_with("python")
def test_python_examples_run(repo, page):
    with chdir(repo.root):
        for example in blocks(page, "python"):
            exec(compile(example, page.name, "exec"), {})


@pages_with("toml")
def test_config_examples_load(repo, page):
    for example in blocks(page, "toml"):
        repo.write(".trueup/config.toml", example)
        assert config.load(repo.root) != config.Config()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_that_is_shown_exists(page):
    text = page.read_text("utf-8")
    shown = re.findall(r"(?:^ *|^\$ |`)trueup ([a-z]+(?: [^`\n|;&>]*)?)(?:`|$|[|;&>])", text, re.M)
    for line in shown:
        name, *words = line.partition(" #")[0].partition(" -- ")[0].split()
        command = trueup.get_command(click.Context(trueup), name)
        if command is None and f"`trueup {name}" not in text:
            continue  # A sentence that starts with the product's name.
        assert command, line
        if isinstance(command, click.Group) and words:
            command = command.commands.get(words[0], command)
        known = {o for param in command.params for o in (*param.opts, *param.secondary_opts)}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", " ".join(words))) <= known | {"--help"}, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.M | re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("name", ["commands", "example"])
def test_a_generated_page_is_current(name):
    page = runpy.run_path(str(ROOT / f"docs/{name}.py"))["page"]()
    assert (ROOT / f"docs/{name}.md").read_text("utf-8") == page, "run: make docs"
