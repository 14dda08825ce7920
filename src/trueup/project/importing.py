"""An import from start to end: read the files, store their items, tidy the views they were in."""

from collections.abc import Iterable
from pathlib import Path

from ..adopt import importer
from ..files import replace_file
from ..memory.call import Call
from ..views.block import Document
from .workspace import Workspace


def import_files(workspace: Workspace, paths: Iterable[Path], *, dry_run: bool) -> importer.Report:
    checkout, memory = workspace.checkout, workspace.memory
    files = importer.gather(checkout.root, paths)
    as_read = {name: file.read_bytes() for name, file in files.items()}
    readings, views = importer.read(files)
    dates = {name: importer.line_dates(checkout, name, some) for name, some in readings.items()}
    with workspace.call(refresh=not dry_run) as (caller, _):
        with memory.reading() if dry_run else memory.writing() as ledger:
            call = Call.resume(ledger, caller, None)
            report = importer.bring_in(call, readings, views, dates, store=not dry_run)
        for name in () if dry_run else views:
            kept = (item for item in report.items if item.path == name and item.status != "pending")
            lines = {line for item in kept for line in range(item.line, item.end_line + 1)}
            if document := Document.parse(as_read[name]):
                tidied = document.without_imported(lines).content()
                replace_file(files[name], tidied, expected=as_read[name])
    return report
