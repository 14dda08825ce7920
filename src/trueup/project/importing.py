"""An import from start to end: read the files, store their items, tidy the views they were in."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ..adopt import importer
from ..adopt.ages import Ages
from ..adopt.files import gather, holds_view, ignored_by_git, opened, read
from ..files import read_text, replace_file
from ..kernel.context import Caller
from ..memory.call import Call
from ..views.block import HINT, Document, Unclosed
from ..views.writer import reader_for_views
from .workspace import Workspace


def import_files(workspace: Workspace, paths: Iterable[Path], *, dry_run: bool) -> importer.Report:
    checkout, memory = workspace.checkout, workspace.memory
    named = [path.resolve() for path in paths]
    ignored = ignored_by_git(checkout, named)
    taken, left_out = opened(named, ignored)
    files = gather(checkout.root, taken)
    texts = {name: read_text(file) for name, file in files.items()}
    with workspace.call(refresh=not dry_run) as (caller, _):
        views = {
            n: content for n, file in files.items() if holds_view(content := file.read_bytes())
        }
        views |= _with_typed_lines_moved(workspace, caller, views, dry_run=dry_run)
        texts |= {name: content.decode().replace(HINT, "") for name, content in views.items()}
        with memory.looking(caller) as reader:
            readings = read(reader, files, texts)
        ages = {name: Ages(checkout, name, file) for name, file in files.items()}
        with memory.reading() if dry_run else memory.writing() as ledger:
            call = Call.resume(ledger, caller, None)
            report = importer.bring_in(call, readings, views, ages, store=not dry_run)
        for name, content in () if dry_run else views.items():
            _tidy(files[name], content, report.lines_in_the_log(name))
    pages = {view.path for view in workspace.views}
    unread = (file.relative_to(checkout.root).as_posix() for file in left_out)
    stored = {item.path for item in report.items if item.result != "unchanged"} - views.keys()
    private = (n for n, f in files.items() if f in ignored or not f.is_relative_to(checkout.root))
    return replace(
        report,
        left_out=[name for name in unread if name not in pages],
        now_shared=[
            n for n in private if n in stored and workspace.journal and checkout.repository
        ],
    )


def _with_typed_lines_moved(
    workspace: Workspace, caller: Caller, names: Iterable[str], *, dry_run: bool
) -> dict[str, bytes]:
    """A line that was typed into a block just now is imported too."""
    moved, writer = {}, workspace.writer
    with workspace.memory.reading() as ledger:
        reader = reader_for_views(ledger, caller.lane)
        for view in (view for view in workspace.views if view.path in names):
            if (update := writer.plan(reader, view)).moved:
                moved[view.path] = (update if dry_run else writer.refresh(reader, view)).after
    return {name: content for name, content in moved.items() if content}


def _tidy(file: Path, content: bytes, imported: set[int]) -> None:
    with suppress(Unclosed):  # The next refresh reports it.
        document = Document.parse(content)
        if document and (tidied := document.without_imported(imported)) != document:
            replace_file(file, tidied.content(), expected=content)
