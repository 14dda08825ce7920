"""import."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click
import msgspec

from ..adopt.importer import Report, Skip
from ..adopt.items import NO_MEMORY
from ..kernel.address import namespace_of
from ..kernel.entry import one_line
from ..kernel.plurals import counted
from .common import open_project
from .output import Printer, json_option

_NAMED = 3
_RESULTS = "added", "updated", "proposed", "unchanged"


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="FILE|DIR...", type=click.Path())
@click.option("--dry-run", is_flag=True, help="List what would be stored, and store nothing.")
@json_option
@click.pass_obj
def import_(printer: Printer, paths: tuple[str, ...], dry_run: bool) -> int:
    """Bring handwritten memory into the log.

    Handwritten files are not changed. Importing again adds nothing, and after an edit it updates
    the entry. In a view, the lines that you typed leave "Not in the log" once they are in it.

    \b
    Example:
      trueup import memory-bank/ NOTES.md
    """
    report = open_project().import_files(*(Path(p).absolute() for p in paths), dry_run=dry_run)
    results = Counter(item.result for item in report.items)
    data = {
        **msgspec.structs.asdict(report),
        **{result: results[result] for result in _RESULTS},
        "frozen": sum(item.status == "frozen" for item in report.items),
    }
    if report.refused:
        first = report.refused[0]
        message = f"{first.path}:{first.line}: {first.reason}"
        data = {"ok": False, "code": first.code, "message": message, **data}
    printer.result(data, map(one_line, _lines(report, dry_run)))
    return 3 if report.refused else 0


def _lines(report: Report, dry_run: bool) -> Iterator[str]:
    refused = report.refused
    skipped = [skip for skip in report.skipped if not skip.refused]
    new = [item for item in report.items if item.result != "unchanged"]
    if dry_run:
        listed = [(i.path, i.line, f"{i.result} {i.ref.partition('@')[0]}") for i in new]
        listed += ((skip.path, skip.line, f"skipped: {skip.reason}") for skip in skipped)
        yield from (f"{path}:{line}: {what}" for path, line, what in sorted(listed))
    news = [skip for skip in skipped if skip.reason not in NO_MEMORY]
    results = Counter(dict.fromkeys(_RESULTS, 0))
    results.update(item.result for item in report.items)
    results.update(skipped=len(news), refused=len(refused))
    summary = ", ".join(f"{n:,} {result}" for result, n in results.items() if n)
    files = report.files[0] if len(report.files) == 1 else counted(len(report.files), "file")
    yield f"{'Would import' if dry_run else 'Imported'} {files}: {summary or 'no entries found'}."
    if kinds := Counter(_kind(namespace_of(item.ref), item.status) for item in new):
        yield f"By kind: {', '.join(f'{kind} {n:,}' for kind, n in kinds.most_common())}."
    if frozen := sum(item.status == "frozen" for item in new):
        arrive = counted(frozen, "decision arrives", "decisions arrive")
        yield f"{arrive} frozen by age. To thaw one or keep it as a fact: trueup reactivate REF"
    if results["proposed"]:
        yield "What is proposed takes effect once a person approves it: trueup review"
    yield from _by_reason("Skipped", () if dry_run else news)
    if new and not dry_run and (blank := [s for s in skipped if s.reason in NO_MEMORY]):
        lines = counted(sum(skip.end_line - skip.line + 1 for skip in blank), "line")
        reasons = "; ".join(reason for reason, _ in Counter(s.reason for s in blank).most_common())
        yield f"No memory in {lines} ({reasons}). --dry-run lists them."
    yield from _by_reason("Refused", refused)
    if report.left_out:
        yield f"Not read, as git ignores them: {some_of(report.left_out)}. Name one to import it."
    if report.now_shared:
        yield f"Not in git, but the journal will share their entries: {some_of(report.now_shared)}"
    if report.gone:
        yield f"No longer in the file, but still in the log: {some_of(report.gone)}"
        yield "To retire what no longer holds: trueup remember ADDRESS --retire --replace REF"


def _by_reason(verb: str, skips: Iterable[Skip]) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for skip in skips:
        # Reasons that differ only in a line number are one reason.
        reason = re.sub(r"by line \d+", "by another line", skip.reason)
        groups.setdefault(reason, []).append(f"{skip.path}:{skip.line}")
    for reason, places in groups.items():
        # Each refusal is for someone to mend, so each is named.
        where = ", ".join(places) if verb == "Refused" else some_of(places)
        yield f"{verb} {where}: {reason}"


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else ""
    return ", ".join(names[:_NAMED]) + more


def _kind(namespace: str, status: str) -> str:
    if namespace != "work":
        return namespace
    return "work done" if status == "done" else "work in flight"
