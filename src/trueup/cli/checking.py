"""check and receipts."""

import gc
import os
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from ..checkout import Checkout
from ..checks.receipts import TIES, Receipt
from ..checks.render import as_annotations, as_text
from ..checks.schedules import DAYS, TITLES, Name
from ..kernel.entry import one_line
from ..kernel.plurals import counted
from ..project.checking import Checking, checkout_for, has_log
from ..project.workspace import Workspace
from .common import caller_name, context_option, is_person
from .output import Printer, json_option, styled

_TEXT_SHOWN = 200


def open_checking(checkout: Checkout | None = None) -> Checking:
    checkout = checkout or checkout_for(Path.cwd(), Path.cwd())
    context = click.get_current_context()
    # A check keeps all that it reads until it ends, so collecting only costs: a fifth of its time.
    gc.disable()
    context.call_on_close(gc.enable)
    if not has_log(checkout):
        return Checking(checkout)
    workspace = Workspace(checkout, caller_name(), person=is_person())
    context.call_on_close(workspace.close)
    return Checking(checkout, workspace)


@click.command()
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--strict", is_flag=True, help="Exit 1 on notes too.")
@click.option("--ignore", multiple=True, metavar="CONTROL", help="Leave out this control.")
@click.option("--schedule", multiple=True, type=click.Choice(list(DAYS)), help="Run only this one.")
@click.option("--due", is_flag=True, help="Run each schedule whose time has come.")
@click.option(
    "--github/--no-github",
    envvar="GITHUB_ACTIONS",
    help="Add annotations for GitHub Actions. On by default there.",
)
@json_option
@click.pass_obj
def check(
    printer: Printer,
    path: Path | None,
    strict: bool,
    ignore: tuple[str, ...],
    schedule: tuple[Name, ...],
    due: bool,
    github: bool,
) -> int:
    """Find rot in memory files and in the log. Needs no init.

    Exit 1 on an error. A note could be meant, and fails only with --strict.

    \b
    Example:
      trueup check
      trueup check docs --strict --ignore undated-entry
    """
    checkout = checkout_for(path or Path.cwd(), Path.cwd())
    checking = open_checking(checkout)
    if due and not (schedule := tuple(dict.fromkeys((*schedule, *checking.due())))):
        printer.done("No schedule is due.", findings=[], schedules=[])
        return 0
    names = [name.strip() for some in ignore for name in some.split(",") if name.strip()]
    report = checking.check(path and Path(os.path.abspath(path)), ignore=names, schedule=schedule)
    lines = [as_text(report, notes_per_control=None if strict or path else 5)]
    if schedule:
        lines.append(f"Schedules run: {', '.join(TITLES[name] for name in schedule)}.")
    if github and report.findings:
        lines.append(as_annotations(report, folder=checkout.prefix))
    fails = report.fails(strict=strict)
    printer.result(
        {"ok": not fails, **msgspec.structs.asdict(report), "schedules": schedule}, lines
    )
    return int(fails)


@click.command()
@click.argument("address", required=False)
@click.option("--all", "closed", is_flag=True, help="Show closed receipts too.")
@click.option("--waive", metavar="DEPENDENT", help="An entry or a document that need not follow.")
@click.option("--why", default="", metavar="TEXT", help="With --waive: the reason, for the log.")
@context_option
@json_option
@click.pass_obj
def receipts(
    printer: Printer,
    address: str | None,
    closed: bool,
    waive: str | None,
    why: str,
    context: str | None,
) -> int:
    """Show what has yet to follow each changed fact.

    A receipt closes when each dependent is updated or waived. Exit 1 while one is open.

    \b
    Example:
      trueup receipts
      trueup receipts finance/pricing --waive docs/launch.md --why "tells of the launch price"
    """
    if (waive and not address) or (why and not waive):
        raise click.UsageError("To waive, give ADDRESS, --waive and --why together.")
    checking = open_checking()
    if address and waive:
        context = checking.waive(address, waive, why, context).context
    found = checking.receipts(address, context)
    shown = [each for each in found if each.open or closed or address]
    still_open = sum(each.open for each in shown)
    lines = [line for each in shown for line in _lines(each)]
    lines.append(f"{counted(still_open, 'receipt')} open." if still_open else "No receipt is open.")
    if still_open:
        lines.append("Update each dependent, or: trueup receipts ADDRESS --waive NAME --why TEXT")
    ok = bool(waive) or not still_open
    if context:
        lines.append(styled("context", f"context: {context}"))
    printer.result({"ok": ok, "receipts": shown, "context": context}, lines)
    return int(not ok)


def _lines(receipt: Receipt) -> Iterator[str]:
    state = "open" if receipt.open else "closed"
    yield styled("heading", f"{receipt.ref} was {receipt.change}: {state}")
    for label, text in ("was", receipt.was), ("now", receipt.now):
        if text:
            start = one_line(text[:_TEXT_SHOWN]) + "…" * (len(text) > _TEXT_SHOWN)
            yield f"  {label}:     {start}"
    for each in receipt.dependents:
        name = each.name if each.tie == "based-on" else f"{each.name}:{each.line}"
        yield one_line(f"  {each.state:8} {name} {TIES[each.tie]}")
    yield ""
