"""Run the scans of files."""

import difflib
import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from pathlib import Path

from ..errors import BadInput
from .controls import FileControl, Finding, Hit, Level
from .documents import Document
from .registry import CONTROLS, FILE_CONTROLS
from .report import Report
from .wording import counted, listed
from .workspace import NotScanned, Workspace, is_within


def check_files(
    root: Path, today: date, *, path: Path | None = None, ignore: Collection[str] = ()
) -> Report:
    """Check the memory and entry files under `root`, or those at `path` (absolute, or from `root`).

    `ignore` names controls that are not to run. Nothing is written.
    """
    _require_known(ignore)
    if not root.is_dir():
        raise BadInput(f"{root} is not a folder. Name the folder of a project.")
    root = root.resolve()
    workspace = Workspace(root, today, _scope(root, path) if path else "")
    scanned = {document.path: document for document in workspace.documents}
    findings = [
        finding
        for control in FILE_CONTROLS
        if control.name not in ignore
        for finding in _findings(control, workspace, scanned)
    ]
    skipped = sorted(workspace.not_scanned, key=lambda item: (item.path, item.reason))
    return Report(
        sorted(findings, key=lambda finding: (finding.path, finding.line)),
        [_printable(name) for name in sorted(scanned)],
        [NotScanned(_printable(item.path), item.reason) for item in skipped + _rest(workspace)],
    )


def _require_known(names: Collection[str]) -> None:
    for name in names:
        if name not in CONTROLS:
            close = difflib.get_close_matches(name, CONTROLS, n=1)
            advice = f"Did you mean {close[0]}?" if close else "`trueup controls --flat` lists all."
            raise BadInput(f"There is no control named {name!r} to ignore. {advice}")


def _scope(root: Path, path: Path) -> str:
    full = root / path
    if not os.path.lexists(full):
        raise BadInput(f"{path} does not exist. Name a file or folder in {root}.")
    full = full.resolve() if full.is_dir() else full.parent.resolve() / full.name
    if not full.is_relative_to(root):
        raise BadInput(f"{path} is outside {root}. Run the check from its own project.")
    return "" if full == root else full.relative_to(root).as_posix()


def _findings(
    control: FileControl, workspace: Workspace, scanned: dict[str, Document]
) -> Iterator[Finding]:
    by_path: dict[str, list[Hit]] = defaultdict(list)
    for hit in dict.fromkeys(control.scan(workspace)):
        by_path[hit.path].append(hit)
    for path, hits in by_path.items():
        if document := scanned.get(path):
            hits = [hit for hit in hits if not document.ignores(control.name, hit.line)]
        elif not is_within(path, workspace.scope):
            continue
        for hit in _folded(sorted(hits, key=lambda hit: hit.line), control.notes_per_file):
            message = _printable(f"{hit.problem} {hit.next_step}")
            yield Finding(
                control.name, control.group, hit.level, _printable(path), hit.line, message
            )


def _folded(hits: list[Hit], most: int) -> list[Hit]:
    """Every error, and a file's first notes, the last of which counts the others."""
    notes = [hit for hit in hits if hit.level is Level.NOTE]
    if len(notes) <= most:
        return hits
    last, rest = notes[most - 1], notes[most:]
    lines = list(dict.fromkeys(str(hit.line) for hit in rest))
    where = f"{'line' if len(lines) == 1 else 'lines'} {listed(lines, 5, '…')}"
    last = last._replace(problem=f"{last.problem} The file has {len(rest)} more ({where}).")
    return [hit for hit in hits if hit.level is Level.ERROR] + notes[: most - 1] + [last]


def _rest(workspace: Workspace) -> list[NotScanned]:
    read = {*workspace.roles, *(document.path for document in workspace.documents)}
    others = sum(
        path.endswith(".md") and path not in read and is_within(path, workspace.scope)
        for path in workspace.tree.files
    )
    reason = f"{counted(others, 'other Markdown file')}, not memory by name; name one to check it"
    rest = [NotScanned(workspace.scope or ".", reason)] if others else []
    if not workspace.tree.in_git:
        rest.append(NotScanned(".", "history and ignore rules: git does not track this folder"))
    return rest


def _printable(text: str) -> str:
    """A file's name or text must not steer a terminal, and must survive being encoded."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or char in "\u3000\u00a0\u200d" else ascii(char)[1:-1]
        for char in text
    )
