"""brief, recall and log."""

from typing import get_args

import click

from ..memory.recall import Flag
from .common import FREE_TEXT, context_option, free_text, open_project
from .output import Printer, json_option

_within_option = click.option(
    "--in", "within", metavar="NAMESPACE[/DOMAIN]", help="Only here, such as work or facts/finance."
)


@click.command(context_settings=FREE_TEXT)
@click.argument("task", nargs=-1)
@context_option
@json_option
@click.pass_obj
def brief(printer: Printer, task: tuple[str, ...], context: str | None) -> None:
    """Show where the project stands, and start a session.

    The brief has the rules, pinned facts, work in flight, and the facts that match TASK. It ends in
    a context: pass that to your next call.

    \b
    Example:
      trueup brief "add annual billing"
    """
    free_text(printer, task)
    printer.reply(open_project().brief(" ".join(task), context=context))


@click.command(context_settings=FREE_TEXT)
@click.argument("query", nargs=-1, metavar="[QUERY|ADDRESS]")
@_within_option
@click.option("--flag", type=click.Choice(get_args(Flag)), help="Only entries with this flag.")
@click.option("--limit", type=int, metavar="N", help="At most N: 10 for a search, 50 for a list.")
@click.option("--at", metavar="SEQ|DATE", help="Read memory as it was then.")
@context_option
@json_option
@click.pass_obj
def recall(
    printer: Printer,
    query: tuple[str, ...],
    within: str | None,
    flag: Flag | None,
    limit: int | None,
    at: str | None,
    context: str | None,
) -> None:
    """Look up an address, search, or list.

    Any text is a query. With no query, it lists the newest entries.

    \b
    Example:
      trueup recall "what does Pro cost?"
      trueup recall finance/pricing
      trueup recall --in work
    """
    # A flag of some other program is a fair thing to search for.
    free_text(printer, query if query[1:] else ())
    words, project = " ".join(query), open_project()
    printer.reply(
        project.recall(words, within=within, flag=flag, limit=limit, at=at, context=context)
    )


@click.command()
@click.argument("address", required=False)
@_within_option
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", help="At most N.")
@json_option
@click.pass_obj
def log(printer: Printer, address: str | None, within: str | None, limit: int) -> None:
    """List the latest events, newest first.

    \b
    Example:
      trueup log finance/pricing
    """
    events = open_project().log(address, within=within, limit=limit)
    printer.result({"events": events}, map(str, events) if events else ["No events."])
