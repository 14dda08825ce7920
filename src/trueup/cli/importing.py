"""import."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from ..adopt.importer import Report
from ..kernel.address import namespace_of
from ..kernel.entry import one_line
from .common import open_project
from .output import Printer, counted, json_option

_NAMED = 20


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="FILE|DIR...", type=click.Path())
@click.option("--dry-run", is_flag=True, help="List what would be stored, and store nothing.")
@json_option
@click.pass_obj
def import_(printer: Printer, paths: tuple[str, ...], dry_run: bool) -> int:
    """Bring handwritten memory into the log.

    The files are not changed. Importing again adds nothing, and after an edit it updates the entry.

    \b
    Example:
      trueup import memory-bank/ NOTES.md
    """
    report = open_project().import_files(*(Path(p).absolute() for p in paths), dry_run=dry_run)
    results = Counter(item.result for item in report.items)
    data = {
        **msgspec.structs.asdict(report),
        **{result: results[result] for result in ("added", "updated", "unchanged", "proposed")},
        "frozen": sum(item.status == "frozen" for item in report.items),
    }
    if report.refused:
        first = report.refused[0]
        message = f"{first.path}:{first.line}: {first.reason}"
        data = {"ok": False, "code": first.code, "message": message, **data}
    printer.result(data, map(one_line, _lines(report, dry_run)))
    return 3 if report.refused else 0


def _lines(report: Report, dry_run: bool) -> Iterator[str]:
    if dry_run:
        for item in report.items:
            yield f"{item.path}:{item.line}: {item.result} {item.ref.partition('@')[0]}"
    refused = report.refused
    passed_over = [skip for skip in report.skipped if skip not in refused]
    for skip in passed_over if dry_run else passed_over[:_NAMED]:
        yield f"{skip.path}:{skip.line}: skipped: {skip.reason}"
    if passed_over[_NAMED:] and not dry_run:
        yield f"{len(passed_over) - _NAMED:,} more were skipped. --dry-run lists them all."
    yield from (f"{s.path}:{s.line}: refused ({s.code}): {s.reason}" for s in refused)
    results = Counter(item.result for item in report.items)
    results.update(skipped=len(passed_over), refused=len(refused))
    summary = ", ".join(f"{n:,} {result}" for result, n in results.items() if n) or "nothing found"
    verb = "Would import" if dry_run else "Imported"
    yield f"{verb} {counted(len(report.files), 'file')}: {summary}."
    new = [item for item in report.items if item.result != "unchanged"]
    kinds = Counter(_kind(namespace_of(item.ref), item.status) for item in new)
    if kinds:
        yield f"By kind: {', '.join(f'{kind} {n:,}' for kind, n in kinds.most_common())}."
    if frozen := sum(item.status == "frozen" for item in new):
        yield f"{frozen:,} arrive frozen, being past their window. See trueup reactivate --help."
    if report.gone:
        refs = ", ".join(report.gone[:_NAMED]) + (" and more" if report.gone[_NAMED:] else "")
        yield f"No longer in their file, so retire them if they no longer hold: {refs}"


def _kind(namespace: str, status: str) -> str:
    if namespace != "work":
        return namespace
    return "work done" if status == "done" else "work in flight"
