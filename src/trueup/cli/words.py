"""words."""

from collections.abc import Iterator
from typing import get_args

import click
import msgspec

from ..errors import BadInput
from ..files import text_of
from ..kernel.entry import one_line
from ..kernel.plurals import counted
from ..kernel.policy import Tier
from ..memory.grants import Rehearsal
from .common import confirm, open_project, why_option
from .output import Printer, json_option, say

_dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Replay history against the word, and change nothing."
)
_ACTION = "change the word list"


@click.group()
@json_option
def words() -> None:
    """Keep the one list of words that are blocked or noted.

    \b
    Example:
      trueup words add "guaranteed returns" --tier block
      trueup words scan docs/launch.md
    """


@words.command()
@click.argument("word")
@click.option(
    "--tier",
    type=click.Choice(get_args(Tier)),
    required=True,
    help="block refuses a write; prompt lets it through with a note for review.",
)
@_dry_run_option
@why_option
@json_option
@click.pass_obj
def add(printer: Printer, word: str, tier: Tier, dry_run: bool, why: str) -> None:
    """Add a word or phrase, or change its tier.

    \b
    Example:
      trueup words add "guaranteed returns" --tier block --dry-run
    """
    people = open_project().people
    if not dry_run:
        people.require(_ACTION)
    rehearsal = people.rehearse(word)
    effect = "blocked" if tier == "block" else "noted for review"
    writes = counted(len(rehearsal.entries), "past write")
    lines = [*map(str, rehearsal.entries), f"{writes} would have been {effect}."]
    if dry_run:
        printer.result(msgspec.structs.asdict(rehearsal), lines)
        return
    say(lines[-1], aside=True)
    people.add_word(word, tier, confirm(f"Add {rehearsal.word!r} as {tier}?", why))
    printer.done(f"{rehearsal.word!r} is listed as {tier}.", word=rehearsal.word, tier=tier)


@words.command()
@click.argument("word")
@_dry_run_option
@why_option
@json_option
@click.pass_obj
def retire(printer: Printer, word: str, dry_run: bool, why: str) -> None:
    """Take a word off the list.

    \b
    Example:
      trueup words retire "guaranteed returns" --dry-run
    """
    people = open_project().people
    if not dry_run:
        people.require(_ACTION)
    rehearsal = people.rehearse(word, listed=True)
    lines = [*map(str, rehearsal.entries), _let_through(rehearsal)]
    if dry_run:
        printer.result(msgspec.structs.asdict(rehearsal), lines)
        return
    say(lines[-1], aside=True)
    people.retire_word(word, confirm(f"Retire {rehearsal.word!r}?", why))
    printer.done(f"{rehearsal.word!r} is off the list.", word=rehearsal.word)


@words.command("list")
@json_option
@click.pass_obj
def list_(printer: Printer) -> None:
    """Show the list.

    \b
    Example:
      trueup words list
    """
    listed = sorted(open_project().people.policy().words.items())
    lines = [one_line(f"{tier:6}  {word}") for word, tier in listed]
    data = [{"word": word, "tier": tier} for word, tier in listed]
    printer.result({"words": data}, lines or ["The list is empty. See trueup words add --help."])


@words.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(dir_okay=False, allow_dash=True))
@json_option
@click.pass_obj
def scan(printer: Printer, files: tuple[str, ...]) -> int:
    """Apply the list to any text. Exit 1 on a blocking word.

    \b
    Example:
      trueup words scan docs/launch.md
    """
    policy = open_project().people.policy()
    findings = [
        {"path": path, "line": line, "word": word, "tier": policy.words[word]}
        for path, text in _texts(files)
        for line, word in policy.scan(text)
    ]
    blocking = sum(finding["tier"] == "block" for finding in findings)
    lines = [one_line("{path}:{line}: {tier}: {word}".format_map(found)) for found in findings]
    summary = (
        f"{counted(len(files), 'file')}: {blocking} blocking, {len(findings) - blocking} noted."
    )
    printer.result({"ok": not blocking, "findings": findings}, [*lines, summary])
    return 1 if blocking else 0


def _texts(paths: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for path in paths:
        with click.open_file(path, "rb") as file:
            text = text_of(file, path)
        if "\0" in text:
            raise BadInput(f"{path} is not UTF-8 text: it holds NUL bytes. Save it as UTF-8.")
        yield path, text


def _let_through(rehearsal: Rehearsal) -> str:
    return (
        f"{counted(rehearsal.refused, 'write')} refused for it in the last 30 days, and"
        f" {len(rehearsal.entries):,} in the log, would have been let through without a note."
    )
