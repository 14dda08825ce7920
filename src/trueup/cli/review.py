"""review."""

from collections.abc import Iterator
from difflib import ndiff

import click

from ..errors import BadInput
from ..kernel.entry import Entry, one_line
from ..kernel.plurals import counted
from ..kernel.reply import Refused
from ..memory.review import Item
from .common import ask, open_project, why_option
from .output import Printer, json_option, say, styled

# The question for each kind of item, and the word for turning it down.
_QUESTIONS = {
    "proposal": ("Approve it?", "reject"),
    "noted": ("Is it fine as it is?", ""),
    "branch": ("Adopt these facts?", "drop"),
    "held": ("Let it in?", "dismiss"),
    "audit": ("Sign off this sample?", ""),
}


@click.command()
@click.option("--list", "only_list", is_flag=True, help="Show the queue, and decide nothing.")
@why_option
@json_option
@click.pass_obj
def review(printer: Printer, only_list: bool, why: str) -> None:
    """Walk through what waits for a person.

    Answer y for yes, n to leave an item for later, r or d to turn it down, q to stop. A reason may
    follow the letter, and is recorded with your name.

    \b
    Example:
      trueup review
    """
    people = open_project().people
    queue = people.queue()
    if only_list:
        lines = [line for item in queue for line in _shown(item)]
        printer.result({"items": queue}, lines or ["Nothing waits for review."])
        return
    met: set[tuple[str, str]] = set()
    decided = 0
    # Read again after each decision, which can outdate a later item.
    while item := next((item for item in queue if (item.kind, item.subject) not in met), None):
        met.add((item.kind, item.subject))
        say("\n".join(_shown(item)), aside=True)
        choice, reason = _ask_about(item)
        if choice == "q":
            break
        if choice != "n":
            try:
                people.answer(item, choice == "y", reason or why)
                decided += 1
            except (Refused, BadInput) as error:
                say(styled("refusal", one_line(str(error))), aside=True)
            queue = people.queue()
    summary = f"Decided {counted(decided, 'item')}; {len(queue):,} left."
    printer.done(summary if met else "Nothing waits for review.", decided=decided, left=len(queue))


def _ask_about(item: Item) -> tuple[str, str]:
    question, refusal = _QUESTIONS[item.kind]
    down = {refusal[0]: refusal} if refusal else {}
    if item.outdated:
        choices = {"y": "yes", "n": "no", "q": "quit"}
        choice, reason = ask(f"{refusal.capitalize()} it?", choices, "n")
        return refusal[0] if choice == "y" else choice, reason
    hint = "".join(f"{key} to {word}, " for key, word in down.items())
    return ask(f"{question} ({hint}q to stop)", {"y": "yes", "n": "no", **down, "q": "quit"}, "n")


def _shown(item: Item) -> Iterator[str]:
    yield ""
    yield styled("heading", one_line(f"{item.subject}  {item.summary}"))
    if item.kind == "proposal":
        before, after = (
            [x for e in some for x in _fields(e)] for some in (item.current, item.entries)
        )
        for line in ndiff(before, after):
            if line[0] != "?":
                yield click.style(one_line(line), fg={"+": "green", "-": "red"}.get(line[0]))
    else:
        yield from (click.style(f"- {entry}", fg="red") for entry in item.current)
        mark = "+" if item.kind in ("branch", "held") else " "
        yield from (f"{mark} {styled('entry', str(entry))}" for entry in item.entries)
    if item.dependents:
        yield styled("note", f"Based on it: {', '.join(item.dependents)}")
    if item.outdated:
        yield styled("note", one_line(f"Outdated: {item.outdated}."))


def _fields(entry: Entry) -> list[str]:
    marks = {"iron rule": entry.rule, "pinned": entry.pinned}
    details = {"source": entry.source, "until": entry.until, "owner": entry.owner}
    return [
        *(entry.text or "").split("\n"),
        *(f"({name}: {value})" for name, value in details.items() if value),
        *(f"({mark})" for mark, present in marks.items() if present),
    ]
