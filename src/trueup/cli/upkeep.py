"""sync, verify and backup."""

from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from ..checkout import Checkout
from ..kernel.entry import one_line
from ..kernel.plurals import counted
from ..project.rebuilding import doubt_store, sync_or_rebuild
from ..project.sync import Report
from .common import open_project
from .output import Printer, json_option, styled


@click.command()
@click.option("--check", is_flag=True, help="Write nothing. Exit 1 if anything is stale or behind.")
@json_option
@click.pass_obj
def sync(printer: Printer, check: bool) -> int:
    """Bring the journal and every page up to date.

    It takes in this checkout's journal, writes again what is missing from it, and rewrites the
    pages, on any branch. Writes do most of this by themselves. A damaged store is rebuilt.

    \b
    Example:
      trueup sync --check
    """
    if not check and (checkout := Checkout.around(Path.cwd())):
        report = sync_or_rebuild(checkout, open_project)
    else:
        report = open_project().sync(check=check)
    printer.result({"ok": report.ok, **msgspec.structs.asdict(report)}, _lines(report, check))
    return 0 if report.ok else 1


@click.command()
@json_option
@click.pass_obj
def verify(printer: Printer) -> int:
    """Check that no event was changed, removed or inserted.

    \b
    Example:
      trueup verify
    """
    project, verdict = open_project(), "The log is whole."
    events, faults = project.verify()
    if faults:
        rebuildable = doubt_store(project.workspace.checkout)
        advice = "Run trueup sync to rebuild it, or restore" if rebuildable else "Restore"
        verdict = f"The log is not whole. {advice} a backup."
    lines = [*map(one_line, faults), f"{counted(events, 'event')} checked. {verdict}"]
    printer.result({"ok": not faults, "events": events, "faults": faults}, lines)
    return 1 if faults else 0


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
@click.pass_obj
def backup(printer: Printer, file: Path) -> None:
    """Write the whole store to one file.

    It holds private domains too, so keep it out of git.

    \b
    Example:
      trueup backup ~/memory.jsonl
    """
    events = open_project().backup(file)
    printer.done(f"Wrote {counted(events, 'event')} to {file}.", events=events, file=file)


def _lines(report: Report, check: bool) -> Iterator[str]:
    for line in report.diff.splitlines():
        yield click.style(one_line(line), fg={"+": "green", "-": "red"}.get(line[:1]))
    if report.taken:
        yield f"Took in {counted(report.taken, 'event')} from the journal."
    if report.written:
        yield f"Wrote {counted(report.written, 'missing event')} to the journal."
    if not check:
        yield from (one_line(f"Rewrote {path}.") for path in report.views)
        yield from (styled("entry", str(entry)) for entry in report.stale)
    yield from (styled("note", one_line(note)) for note in report.notes)
    yield from (styled("refusal", one_line(finding.message)) for finding in report.findings)
    if report.ok and not report.views:
        yield "Every page is up to date."
