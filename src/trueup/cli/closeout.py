"""closeout."""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from ..client_facts import plain_json
from ..errors import BadInput, TrueupError
from ..files import read_text, replace_file, text_of
from ..kernel.closeout import SURPRISES
from ..kernel.entry import one_line
from ..kernel.reply import Refused
from ..project import Project
from ..project.closeout import rehearse
from .common import agrees, is_person, open_project
from .output import Printer, json_option, say

Answers = dict[str, Any]

_QUESTIONS = {
    "facts": "Did you learn a lasting fact?",
    "decisions": "Is there evidence for a future judgment?",
    "done": "Did something get done?",
    "in_flight": "Is something unfinished?",
    "surprises": "Did something surprise you?",
}
_KINDS = "  A failure (we got it wrong), discovery (the world differs), one-off or unexplained"
_WORK_SHOWN = 10
# As a model often hands JSON over.
_FENCED = r"(?s)\A\s*```\w*(.*)```\s*\Z"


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
        work = project.recall(within="work", limit=_WORK_SHOWN, context=context)
        if shown := [*work.changed, *work.entries]:
            say("\n".join(("To close or update one of these, give its key:", *map(str, shown))))
        _close_for_a_person(printer, project, _ask(project), work.context or "")
        return
    account = _read(file)
    # The MCP tool's arguments will do as they are.
    within = account.pop("context", None)
    context = context or (within if isinstance(within, str) else None)
    if is_person():
        context = context or project.recall(within="scratch").context
        _close_for_a_person(printer, project, account, context or "", keep=False)
    elif context:
        printer.reply(project.closeout(account, context=context))
    else:
        raise click.UsageError("Missing option '--context'. trueup brief gives one.")


def _read(file: str | None) -> Answers:
    if file and file != "-":
        name, text = file, read_text(Path(file))
    else:
        name = "Standard input"
        text = text_of(sys.stdin.buffer, name) if sys.stdin and not sys.stdin.isatty() else ""
    try:
        account = json.loads(
            plain_json(re.sub(_FENCED, r"\1", text)),
            object_pairs_hook=_without_repeats,
            strict=False,
        )
        if isinstance(account, dict):
            return account
        cause = "it does not start with {"
    except (ValueError, RecursionError) as error:
        cause = str(error) if text.strip() else "it is empty"
    raise BadInput(f"{name} is not a JSON object: {cause}. See trueup closeout --help.")


def _without_repeats(members: list[tuple[str, Any]]) -> Answers:
    """JSON would keep only the last, and the others' entries would be lost."""
    for name, times in Counter(name for name, _ in members).items():
        if times > 1:
            raise BadInput(f'"{name[:50]}" stands {times} times in one object. Join them.')
    return dict(members)


def _close_for_a_person(
    printer: Printer, project: Project, account: Answers, context: str, *, keep: bool = True
) -> None:
    while True:
        try:
            return printer.reply(project.closeout(account, context=context))
        except TrueupError as error:
            if isinstance(error, Refused) and error.code in ("unseen-version", "stale-context"):
                say("\n".join(map(str, (*error.reply.changed, *error.reply.entries))), aside=True)
                if agrees("Memory holds this now. Go on, replacing what you named?")[0]:
                    context = error.reply.context or context
                    continue
            if keep and error.code != "secret":
                kept = project.workspace.checkout.store_folder / "closeout.json"
                replace_file(kept, json.dumps(account, indent=2, ensure_ascii=False).encode())
                say(
                    f"Your answers are kept. Mend them, and run: trueup closeout {kept}", aside=True
                )
            raise


def _ask(project: Project) -> Answers:
    account: Answers = {"plan_vs_outcome": _answer("In one line, the plan and what came of it")}
    for name, question in _QUESTIONS.items():
        account[name] = []
        while text := _answer(f"{question} Say it, or press Enter", ""):
            account[name].append(_entry(project, account, name, text))
            question = "Another?"
    return account


def _entry(project: Project, account: Answers, name: str, text: str) -> dict[str, str]:
    """A key or a source that would be refused is asked for again at once."""
    entry = {"text": text, "address": ""}
    if name == "surprises":
        kinds = click.Choice(list(SURPRISES), case_sensitive=False)
        entry["kind"] = click.prompt(_KINDS, type=kinds, show_choices=False, err=True)
    sourced = name in ("facts", "done") or SURPRISES.get(entry.get("kind", ""), "")[:6] == "facts/"
    while True:
        key = _answer("  A short key", entry["address"] or None)
        entry["address"] = "-".join(key.split())
        if sourced:
            entry["source"] = _answer("  The path, commit, URL or person that shows it")
        try:
            rehearse(project.workspace, account | {name: [*account[name], entry]})
        except BadInput as error:
            say(f"  {one_line(str(error))}", aside=True)
        else:
            return entry


def _answer(question: str, default: str | None = None) -> str:
    """With no default, an answer is required."""
    while True:
        answer = click.prompt(question, default, show_default=bool(default), err=True).strip()
        if answer or default is not None:
            return str(answer or default)
