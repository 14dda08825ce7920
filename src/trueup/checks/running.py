"""Run the scans."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import BadInput
from ..kernel.entry import one_line
from ..kernel.plurals import counted
from .controls import FileControl, Finding, Hit, LogControl
from .registry import CONTROLS, FILE_CONTROLS, LOG_CONTROLS, RULES, unknown
from .report import Report
from .scene import Scene
from .schedules import Name
from .wording import listed
from .workspace import NotScanned, Workspace, is_within

Scan = FileControl | LogControl
ROUTINE: tuple[Name, ...] = ("daily", "freshness", "weekly")


def chosen(schedules: Collection[Name], ignore: Collection[str] = ()) -> list[Scan]:
    for name in ignore:
        if name not in CONTROLS:
            raise unknown("scan", name, CONTROLS)
        if CONTROLS[name] in RULES:
            raise BadInput(f"{name} is a rule of the kernel. Only a scan can be ignored.")
    scans: tuple[Scan, ...] = (*FILE_CONTROLS, *LOG_CONTROLS)
    return [scan for scan in scans if scan.schedule in schedules and scan.name not in ignore]


def run(scans: Sequence[Scan], files: Workspace, scene: Scene | None = None) -> Report:
    """With no scene there is no log, and only the files are scanned."""
    of_files = [scan for scan in scans if isinstance(scan, FileControl)]
    of_the_log = [scan for scan in scans if isinstance(scan, LogControl)]
    findings = [
        finding for scan in of_files for finding in _findings(scan, scan.scan(files), files)
    ]
    scanned = sorted(document.path for document in files.documents) if of_files else []
    rest = _rest(files) if of_files else []
    for scan in of_the_log:
        findings += _findings(scan, scan.scan(scene) if scene else scan.without_log(files), files)
    skipped = sorted(files.not_scanned, key=lambda item: (item.path, item.reason))
    return Report(
        sorted(findings, key=lambda finding: (finding.path, finding.line)),
        [one_line(name) for name in scanned],
        [NotScanned(one_line(item.path), item.reason) for item in skipped + rest],
        log=bool(scene and of_the_log),
    )


def scope_of(root: Path, path: Path) -> str:
    """`path` is absolute, or from `root`."""
    full = root / path
    if not os.path.lexists(full):
        raise BadInput(f"{path} does not exist. Name a file or folder in {root}.")
    full = full.resolve() if full.is_dir() else full.parent.resolve() / full.name
    if not full.is_relative_to(root):
        raise BadInput(f"{path} is outside {root}. Run the check from its own project.")
    return "" if full == root else full.relative_to(root).as_posix()


def _findings(scan: Scan, found: Iterable[Hit], files: Workspace) -> Iterator[Finding]:
    by_path: dict[str, list[Hit]] = defaultdict(list)
    for hit in dict.fromkeys(found):
        by_path[hit.path].append(hit)
    for path, hits in by_path.items():
        document = files.opened.get(path)
        if not (is_within(path, files.scope) or document in files.documents):
            continue
        hits = [hit for hit in hits if not (document and document.ignores(scan.name, hit.line))]
        if isinstance(scan, FileControl) and scan.one_note_per_file:
            hits = _folded(sorted(hits, key=lambda hit: hit.line))
        for hit in hits:
            message = one_line(f"{hit.problem} {hit.next_step}".strip())
            yield Finding(scan.name, scan.group, hit.level, one_line(path), hit.line, message)


def _folded(notes: list[Hit]) -> list[Hit]:
    if len(notes) < 2:
        return notes
    first, *rest = notes
    lines = list(dict.fromkeys(str(hit.line) for hit in rest))
    where = f"{'line' if len(lines) == 1 else 'lines'} {listed(lines, 5, '…')}"
    return [first._replace(next_step=f"{first.next_step} Likewise {len(rest)} more, on {where}.")]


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
