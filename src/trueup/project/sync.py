"""Bringing a checkout's files up to date with the log, or saying how they are not."""

from collections.abc import Iterable, Iterator
from difflib import unified_diff
from typing import Literal

import msgspec

from ..kernel.context import Caller
from ..kernel.entry import Entry
from ..memory.intake import held_lines
from ..views.writer import Update, reader_for_views
from . import drafts, index
from .erasure import finish_erasures
from .workspace import Workspace


class Finding(msgspec.Struct, frozen=True):
    kind: Literal["stale", "outdated", "view", "journal"]
    path: str | None
    line: int | None
    message: str


class Report(msgspec.Struct, frozen=True, kw_only=True):
    # The views that were rewritten or, in a check, would be.
    views: list[str]
    findings: list[Finding]
    stale: list[Entry]
    notes: list[str] = []
    diff: str = ""
    # Events taken from this checkout's journal, and written to it again.
    taken: int = 0
    written: int = 0

    @property
    def ok(self) -> bool:
        return not self.findings


def sync(workspace: Workspace, *, journal: bool = True) -> Report:
    with workspace.call(refresh=False) as (caller, _):
        taken, written = workspace.journal.mend() if workspace.journal and journal else (0, 0)
        finish_erasures(workspace)
        with workspace.memory.reading() as ledger:
            reader = reader_for_views(ledger, caller.lane)
            views = workspace.views_under(ledger.policy)
            drafts.sweep(workspace, views)
            updates = [workspace.writer.refresh(reader, view) for view in views]
            rolled_back = workspace.enforce_kill_rules(reader, views)
            held = [
                Finding("journal", path, int(number), str(line))
                for line in held_lines(ledger.store)
                for path, _, number in [line.where.rpartition(":")]
            ]
        mapped = index.keep_up(workspace.checkout, workspace.config, write=True)
        return Report(
            views=[update.path for update in updates if update.after],
            findings=[*_view_findings(updates), *held],
            stale=_stale(workspace, caller),
            notes=[
                *(workspace.journal.report_removed() if workspace.journal else ()),
                *(u.notice for u in updates if u.moved and not u.problem),
                *_handwritten(updates),
                *rolled_back,
                *mapped,
            ],
            taken=taken,
            written=written,
        )


def check(workspace: Workspace) -> Report:
    with workspace.call(refresh=False) as (caller, _), workspace.memory.reading() as ledger:
        reader = reader_for_views(ledger, caller.lane)
        views = workspace.views_under(ledger.policy)
        updates = [workspace.writer.plan(reader, view) for view in views]
        ignored = workspace.writer.ignored(reader, views)
        stale = _stale(workspace, caller)

    def counts(update: Update) -> bool:
        """A fresh clone has no untracked views, and a branch leaves the tracked ones behind."""
        if update.path in ignored:
            return update.state == "outdated" or not workspace.checkout.repository
        return workspace.is_on_default_branch(caller) and not workspace.untracked

    behind = [update for update in updates if update.after and counts(update)]
    findings = [
        *(Finding("stale", None, None, _stale_message(entry)) for entry in stale),
        *_view_findings(updates),
        *(
            Finding("outdated", u.path, None, f"{u.path} is {u.state}. Run trueup sync.")
            for u in behind
        ),
    ]
    paths, diff = [update.path for update in behind], "".join(map(_diff, behind))
    # A map that lags is no finding: it would fail every change that adds a file.
    mapped = index.keep_up(workspace.checkout, workspace.config, write=False)
    notes = [*_handwritten(updates), *mapped]
    return Report(views=paths, findings=findings, stale=stale, diff=diff, notes=notes)


def _stale(workspace: Workspace, caller: Caller) -> list[Entry]:
    with workspace.memory.looking(caller) as reader:
        rows = map(reader.row, reader.marked("expired").states)
        entries = (entry for row in rows for entry in row.entries if not entry.branch)
        return [entry for entry in entries if "stale" in entry.flags]


def _stale_message(entry: Entry) -> str:
    return (
        f"{entry.ref} is STALE: it held until {entry.until}. Renew it with --until, or retire it."
    )


def _view_findings(updates: Iterable[Update]) -> Iterator[Finding]:
    return (Finding("view", u.path, None, u.problem) for u in updates if u.problem)


def _handwritten(updates: Iterable[Update]) -> Iterator[str]:
    for path in (update.path for update in updates if update.state == "handwritten"):
        yield f"{path} is handwritten, and left alone. To compare it: trueup shadow diff {path}"


def _diff(update: Update) -> str:
    before, after = (
        text.decode(errors="replace").splitlines() for text in (update.before, update.after)
    )
    lines = unified_diff(before, after, update.path, update.path, n=1, lineterm="")
    return "".join(f"{line}\n" for line in lines)
