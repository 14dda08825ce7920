"""What the commands share: opening the project, and asking the person at the terminal."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import click

from ..errors import TrueupError
from ..project import Project
from ..project.callers import agent_in_environment, agent_name
from ..project.opening import open_for
from .output import Printer, say

T = TypeVar("T")

# Lets a text or a query start with a dash.
FREE_TEXT = {"ignore_unknown_options": True}
_BATCHES_WORTH_A_BAR = 4

context_option = click.option("--context", metavar="C", help="The context of the last reply.")
why_option = click.option("--why", default="", metavar="TEXT", help="Your reason, for the log.")


class Declined(TrueupError):
    code = "declined"
    exit_code = 1


def is_person() -> bool:
    at_terminal = sys.stdin and sys.stdin.isatty() and (sys.stderr.isatty() or sys.stdout.isatty())
    return bool(at_terminal) and not agent_in_environment()


def caller_name() -> str:
    if not is_person():
        return agent_in_environment() or "cli"
    from getpass import getuser  # Agents never need it.

    return agent_name(getuser())


def open_project() -> Project:
    command = click.get_current_context().find_root().invoked_subcommand
    project = open_for(command, Path.cwd(), caller_name(), person=is_person())
    if project.workspace.journal and sys.stderr.isatty():
        project.workspace.journal.watch = _with_progress
    return click.get_current_context().with_resource(project)


def free_text(printer: Printer, words: Sequence[str | None]) -> None:
    """Refuse a mistyped option rather than take it for text."""
    for word in words:
        if word and word in printer.options and re.fullmatch(r"--?[a-z][a-z_-]*(=.*)?", word):
            context = click.get_current_context()
            known = [name for option in context.command.params for name in option.opts]
            raise click.NoSuchOption(word.partition("=")[0], possibilities=known, ctx=context)


def ask(question: str, choices: Mapping[str, str], default: str) -> tuple[str, str]:
    """The choice, and any reason typed after it, as in `y checked with finance`."""
    letters = "/".join(key.upper() if key == default else key for key in choices)
    while True:
        click.echo(f"{question} [{letters}] ", nl=False, err=True)
        word, _, reason = sys.stdin.readline().strip().partition(" ")
        word = word.rstrip(",:").lower()
        for key, meaning in choices.items():
            if (word or default) in (key, meaning):
                return key, reason.strip()
        options = ", ".join(f"{key} ({meaning})" for key, meaning in choices.items())
        say(f"Answer {options}. A reason may follow.", aside=True)


def agrees(question: str) -> tuple[bool, str]:
    choice, reason = ask(question, {"y": "yes", "n": "no"}, "n")
    return choice == "y", reason


def confirm(question: str, why: str) -> str:
    """Returns the reason to record. There is no way around the question."""
    yes, reason = agrees(question)
    if not yes:
        raise Declined("Nothing was changed.")
    return reason or why


def _with_progress(batches: Sequence[T]) -> Iterator[T]:
    hidden = len(batches) <= _BATCHES_WORTH_A_BAR
    with click.progressbar(
        batches, label="Reading the journal", file=sys.stderr, hidden=hidden
    ) as bar:
        yield from bar
