"""A report as text for people, and as annotations for GitHub Actions."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from ..kernel.plurals import counted
from .controls import Finding, Level
from .report import Report
from .wording import listed


def as_text(report: Report, *, notes_per_control: int | None = None) -> str:
    """Findings by control, errors first; then what was not scanned; then the totals."""
    sections: dict[tuple[Level, str], list[Finding]] = defaultdict(list)
    for finding in report.findings:
        sections[finding.level, finding.control].append(finding)
    parts = [
        "\n".join(_section(found, notes_per_control if level is Level.NOTE else None))
        for (level, _), found in sorted(sections.items())
    ]
    if report.not_scanned:
        parts.append("\n".join(_not_scanned(report)))
    return "\n\n".join([*parts, _totals(report)])


def _section(findings: list[Finding], most: int | None) -> Iterator[str]:
    first, shown = findings[0], findings[:most]
    yield f"{first.control}: {counted(len(findings), first.level)}"
    for finding in shown:
        yield f"  {finding.path}:{finding.line}  {finding.message}"
    if len(shown) < len(findings):
        yield f"  and {len(findings) - len(shown):,} more; --strict lists them all"


def _not_scanned(report: Report) -> Iterator[str]:
    paths = defaultdict(list)
    for item in report.not_scanned:
        paths[item.reason].append(item.path)
    yield "Not scanned"
    for reason, names in paths.items():
        yield f"  {reason}" if names == ["."] else f"  {listed(names, 3)}: {reason}"


def _totals(report: Report) -> str:
    if not (report.scanned or report.findings or report.log):
        return "No memory or entry files were checked, such as AGENTS.md, CLAUDE.md or MEMORY.md."
    errors = sum(finding.level is Level.ERROR for finding in report.findings)
    found = f"{counted(errors, 'error')}, {counted(len(report.findings) - errors, 'note')}"
    parts = counted(len(report.scanned), "file") * bool(report.scanned), "the log" * report.log
    files = " and ".join(filter(None, parts)) or "0 files"
    return f"Checked {files}: {found if report.findings else 'nothing found'}."


def as_annotations(report: Report, *, folder: str = "") -> str:
    """Workflow commands, errors first. `folder` is the root's path in its repository."""
    return "\n".join(
        f"::{'error' if finding.level is Level.ERROR else 'notice'}"
        f" file={_property(posixpath.join(folder, finding.path))},line={finding.line}"
        f",title={_property(f'trueup {finding.control}')}::{_data(finding.message)}"
        for finding in sorted(report.findings, key=lambda finding: finding.level)
    )


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
