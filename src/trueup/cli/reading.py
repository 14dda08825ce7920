"""brief and recall."""

from typing import get_args

import click
from msgspec.structs import asdict

from ..memory.recall import Flag
from .common import FREE_TEXT, context_option, free_text, open_project
from .output import Printer, json_option

_within_option = click.option(
    "--in", "within", metavar="NAMESPACE[/DOMAIN]", help="Only here, such as work or facts/finance."
)
_at_option = click.option("--at", metavar="SEQ|DATE", help="Read memory as it was then.")


@click.command(context_settings=FREE_TEXT)
@click.argument("task", nargs=-1)
@_at_option
@context_option
@json_option
@click.pass_obj
def brief(printer: Printer, task: tuple[str, ...], at: str | None, context: str | None) -> None:
    """Show where the project stands, and start a session.

    The brief has the rules, pinned facts, work in flight, and the facts that match TASK. It ends in
    a context: pass that to your next call.

    \b
    Example:
      trueup brief "add annual billing"
      trueup brief --at 2030-01-31
    """
    free_text(printer, task)
    printer.reply(open_project().brief(" ".join(task), context=context, at=at))


@click.command(context_settings=FREE_TEXT)
@click.argument("query", nargs=-1, metavar="[QUERY|ADDRESS]")
@_within_option
@click.option("--flag", type=click.Choice(get_args(Flag)), help="Only entries with this flag.")
@click.option("--limit", type=int, metavar="N", help="At most N: 10 for a search, 50 for a list.")
@_at_option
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
@click.option("--agent", metavar="NAME", help="Only by this agent or person.")
@click.option("--session", metavar="ID", help="Only by this session and its delegates.")
@click.option("--since", metavar="SEQ|DATE", help="From this point on.")
@click.option("--until", metavar="SEQ|DATE", help="Up to this point.")
@click.option("--refusals", is_flag=True, help="List refused writes instead.")
@click.option("--diff", nargs=2, metavar="A B", help="Show what differs between two points.")
@click.option("--limit", type=int, default=20, metavar="N", help="At most N.")
@json_option
@click.pass_obj
def log(
    printer: Printer,
    /,
    refusals: bool,
    diff: tuple[str, str] | None,
    limit: int,
    **chosen: str | None,
) -> None:
    """List the latest events, newest first.

    A point is a seq, a date, a time or now. Dates and times are in UTC unless they have an offset.

    \b
    Example:
      trueup log finance/pricing
      trueup log --agent codex --since 2030-01-31
      trueup log --diff 380 412
    """
    # Not at the top, where brief and recall would wait for it.
    from ..lineage.text import diff_lines, refusal_lines
    from ..project.lineage import Only
    from .lineage import open_lineage, show

    if diff and refusals:
        raise click.UsageError("Give --diff or --refusals, and not both.")
    lineage, only = open_lineage(), Only(**chosen)
    if diff:
        found = lineage.diff(*diff, only, limit=limit)
        show(printer, asdict(found), diff_lines(found))
    elif refusals:
        refused = lineage.refusals(only, limit=limit)
        show(printer, {"refusals": refused}, refusal_lines(refused))
    else:
        events = lineage.log(only, limit=limit)
        printer.result({"events": events}, map(str, events) if events else ["No events."])
