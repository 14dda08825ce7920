"""why, impact, bisect and undo."""

from collections.abc import Iterable, Iterator, Mapping

import click
from msgspec.structs import asdict

from ..kernel.entry import one_line
from ..kernel.plurals import counted
from ..lineage import text
from ..lineage.impact import LISTED
from ..lineage.why import DEPTH, LIMIT
from ..project.lineage import Lineage
from .common import confirm, context_option, open_project, why_option
from .output import Printer, json_option, say, styled


def open_lineage() -> Lineage:
    return open_project().lineage


def show(printer: Printer, data: Mapping[str, object], lines: Iterable[text.Line]) -> None:
    printer.result(data, _styled(lines))


@click.command()
@click.argument("ref")
@click.option("--depth", default=DEPTH, metavar="N", help=f"Follow its basis N steps: {DEPTH}.")
@click.option("--limit", default=LIMIT, metavar="N", help=f"At most N versions of it: {LIMIT}.")
@context_option
@json_option
@click.pass_obj
def why(printer: Printer, ref: str, depth: int, limit: int, context: str | None) -> None:
    """Show who wrote an entry, on what, and what they had seen.

    REF is a version, or an address for its value now.

    \b
    Example:
      trueup why finance/pricing
      trueup why decisions/project/launch@412 --depth 5
    """
    answer = open_lineage().why(ref, depth=depth, limit=limit, context=context)
    reply = answer.reply
    said = {"context": reply.context, "changed": reply.changed, "notes": reply.notes}
    show(printer, asdict(answer.origins) | said, text.why_lines(answer))


@click.command()
@click.argument("ref")
@click.option("--limit", default=LISTED, metavar="N", help=f"At most N of each: {LISTED}.")
@json_option
@click.pass_obj
def impact(printer: Printer, ref: str, limit: int) -> None:
    """Show what rests on a version, and who was shown it.

    \b
    Example:
      trueup impact finance/pricing@412
    """
    found = open_lineage().impact(ref, limit=limit)
    show(printer, asdict(found), text.impact_lines(found))


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND")
@click.option("--good", default="0", metavar="SEQ|DATE", help="Where it passes: empty memory.")
@click.option("--bad", metavar="SEQ|DATE", help="Where it fails: now.")
@json_option
@click.pass_obj
def bisect(printer: Printer, command: tuple[str, ...], good: str, bad: str | None) -> int:
    """Find the first event at which a command fails.

    The command exits with 0 for good, 125 to skip a point, and 1 to 127 for bad. Its own trueup
    calls read memory as of each point and cannot write. The pages as of that point are in the
    folder $TRUEUP_PAGES.

    \b
    Example:
      trueup bisect -- sh -c '! trueup recall pricing | grep -q free'
      trueup bisect --good 380 -- ./check-prices.sh
    """
    found = open_lineage().bisect(
        command,
        good=good,
        bad=bad,
        watch=lambda seq, verdict: say(f"at {seq}: {verdict}", aside=True),
    )
    named = found.outcome == "found"
    show(printer, {"ok": named, **asdict(found)}, text.bisection_lines(found))
    return 0 if named else 1


@click.command()
@click.argument("ref", required=False)
@click.option("--session", metavar="ID", help="All that this session and its delegates wrote.")
@why_option
@json_option
@click.pass_obj
def undo(printer: Printer, ref: str | None, session: str | None, why: str) -> None:
    """Take back a version, or all that one session wrote.

    Each entry goes back to what it was before, by a new event. Nothing leaves the log.

    \b
    Example:
      trueup undo finance/pricing@412 --why "misread the price list"
      trueup undo --session 9f2c41d07be3
    """
    lineage = open_lineage()
    plan = lineage.plan_undo(ref, session=session)
    for line in _styled(text.undo_lines(plan)):
        say(line, aside=True)
    if not plan.reversals:
        printer.done("There is nothing to undo.", **asdict(plan))
        return
    these = counted(len(plan.reversals), "version")
    why = confirm(f"Undo {these}?", why)
    done = lineage.undo(ref, session=session, why=why, planned=plan)
    by = done.stored[0] if len(done.stored) == 1 else f"{len(done.stored):,} new events"
    printer.done(f"Undid {these}, with {by}.", **asdict(done))


def _styled(lines: Iterable[text.Line]) -> Iterator[str]:
    return (styled(role, one_line(line)) if role else one_line(line) for role, line in lines)
