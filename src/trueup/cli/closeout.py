"""closeout."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from ..errors import BadInput
from ..files import read_text
from ..kernel.closeout import SURPRISES
from ..kernel.reply import Refused
from ..project import Project
from .common import agrees, is_person, open_project
from .output import Printer, json_option, say

_MOST_CHARACTERS = 1_000_000
# Each list, its question, and whether its entries need a source.
_QUESTIONS = (
    ("facts", "Did you learn a lasting fact?", True),
    ("decisions", "Is there evidence for a future judgment?", False),
    ("done", "Did something get done?", True),
    ("in_flight", "Is something unfinished?", False),
    ("surprises", "Did something surprise you?", True),
)


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--context", metavar="C", help="The context of the last reply.")
@json_option
@click.pass_obj
def closeout(printer: Printer, file: str | None, context: str | None) -> None:
    """End a session: sort what it learnt and did.

    It reads JSON from FILE or standard input, or asks a person at a terminal. Beside
    plan_vs_outcome there are five lists of {address, text, source}: facts, decisions, done,
    in_flight and surprises. A surprise also has a kind: failure, discovery, one-off or unexplained.

    \b
    Example:
      echo '{"plan_vs_outcome": "Planned checkout and refunds; refunds slipped",
             "done": [{"address": "checkout", "text": "Checkout works", "source": "4f2a91c"}]}' |
        trueup closeout --context 9f2c41d07be3a655
    """
    project = open_project()
    if file is None and is_person():
        _ask(printer, project, context or project.recall(within="work", limit=1).context or "")
    elif not context:
        raise click.UsageError("Missing option '--context'. trueup brief gives one.")
    else:
        printer.reply(project.closeout(_read(file), context=context))


def _read(file: str | None) -> dict[str, object]:
    if file in (None, "-"):
        name, text = (
            "Standard input",
            "" if sys.stdin.isatty() else sys.stdin.read(_MOST_CHARACTERS),
        )
    else:
        name, text = str(file), read_text(Path(str(file)))
    try:
        return msgspec.json.decode(text.removeprefix("\ufeff"), type=dict[str, object])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = error if text.strip() else "it is empty"
        raise BadInput(
            f"{name} is not a JSON object: {cause}. See trueup closeout --help."
        ) from None


def _ask(printer: Printer, project: Project, context: str) -> None:
    account: dict[str, object] = {"plan_vs_outcome": _answer("In one line, plan and outcome")}
    for name, question, sourced in _QUESTIONS:
        account[name] = list(_items(question, sourced, classed=name == "surprises"))
    while True:
        try:
            return printer.reply(project.closeout(account, context=context))
        except (Refused, BadInput) as error:
            if isinstance(error, Refused) and error.code in ("unseen-version", "stale-context"):
                say("\n".join(map(str, (*error.reply.changed, *error.reply.entries))), aside=True)
                if agrees("Memory holds this now. Go on, replacing what you named?")[0]:
                    context = error.reply.context or context
                    continue
            kept = project.workspace.checkout.store_folder / "closeout.json"
            if not (isinstance(error, Refused) and error.code == "secret"):
                kept.write_bytes(msgspec.json.format(msgspec.json.encode(account)))
                say(f"To go on, mend it and run: trueup closeout {kept} --context C", aside=True)
            raise


def _items(question: str, sourced: bool, *, classed: bool) -> Iterator[dict[str, str]]:
    while text := _answer(f"{question} Say it, or press Enter", required=False):
        item = {"text": text, "address": _answer("  A short key")}
        if classed:
            item["kind"] = click.prompt("  Kind", type=click.Choice(list(SURPRISES)), err=True)
        if sourced:
            item["source"] = _answer("  The path, commit, URL or person that shows it")
        yield item


def _answer(question: str, *, required: bool = True) -> str:
    default = None if required else ""
    return str(click.prompt(question, default, show_default=False, err=True)).strip()
