"""Entries that have grown old, and entries whose age nobody can tell."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from ...adopt.items import Found
from ...adopt.markdown.dates import DATE, split_stamp
from .. import git
from ..controls import FileControl, Group, Hit, Level
from ..documents import Document
from ..roles import Role
from ..wording import quoted, without_bullet
from ..workspace import Workspace

IDLE_DAYS = 30
_PARKED = re.compile(
    r"backlog|later|someday|future|roadmap|ideas|known|debt|今後|既知|已知|后续", re.I
)
_RULES = re.compile(r"\brules\b|铁律|规则|ルール", re.I)  # they hold until withdrawn
_UPDATED = re.compile(r"updated|as of|更新", re.I)
_MONTH = re.compile(
    r"\b20\d\d(?:-[01]\d\b| ?年)|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w* 20\d\d",
    re.I,
)


def _days_in(text: str) -> list[date]:
    stamps = (split_stamp(found[0])[0] for found in DATE.finditer(text))
    return [stamp.day for stamp in stamps if stamp and stamp.day]


def _page_day(workspace: Workspace, page: Document) -> date | None:
    """The page's newest date, if it says when it was updated: that line lags behind entries."""
    if any(_UPDATED.search(line) and DATE.search(line) for line in page.prose):
        days = _days_in("\n".join(page.prose))
        return max((day for day in days if day <= workspace.today), default=None)
    if workspace.tree.in_git and page.path not in workspace.tree.private:
        return None
    return datetime.fromtimestamp((workspace.root / page.path).stat().st_mtime, UTC).date()


def _idle(workspace: Workspace) -> Iterator[Hit]:
    cutoff = workspace.today - timedelta(IDLE_DAYS)
    for page in workspace.pages(Role.CURRENT):
        in_flight = [
            entry
            for entry in page.entries
            if entry.namespace == "work"
            and not entry.done
            and not _PARKED.search(page.heading_above(entry.line))
        ]
        if not in_flight:
            continue
        blamed = git.changed_by(workspace.root, page.path, cutoff) if workspace.tree.in_git else {}
        page_day = _page_day(workspace, page)
        for entry in in_flight:
            source = page.source_of(entry)
            changed = [blamed[n] for n in range(entry.line, entry.end_line + 1) if n in blamed]
            days = [entry.dated, *_days_in(source)] if entry.dated else changed
            last = max(days, default=page_day)
            if last and last <= cutoff:
                age = (workspace.today - last).days
                problem = f"{quoted(source)} has been idle for {age} days or more."
                advice = "Update it, close it or move it to a backlog."
                yield Hit(Level.NOTE, page.path, entry.line, problem, advice)


IDLE = FileControl(
    name="idle-entry",
    group=Group.PERIODIC,
    symptom="The status page lists a task that nobody has touched for months.",
    why="An agent takes all that is on the current page for today's work.",
    owner="the entry's owner",
    evidence="the entry's date, or else the last change to its lines",
    flags={"NOW.md": "## In progress\n- 2025-03-02: Move billing to Stripe\n"},
    passes={"NOW.md": "## In progress\n- 2025-05-28: Move billing to Stripe\n"},
    scan=_idle,
    one_note_per_file=True,
)


def _is_undated(page: Document, entry: Found) -> bool:
    line, heading = page.prose[entry.line - 1], page.heading_above(entry.line)
    if entry.dated or entry.namespace == "work" or not line or _RULES.search(heading):
        return False
    introduces_the_file = not heading.startswith("##") and without_bullet(line) == line
    text = f"{heading}\n{entry.text}"
    return not (introduces_the_file or DATE.search(text) or _MONTH.search(text))


def _undated(workspace: Workspace) -> Iterator[Hit]:
    for page in workspace.pages(Role.LONG_TERM):
        if page.is_index:
            continue
        pointers = {row.line for row in page.pointers if row.path.endswith(".md")}
        for entry in page.entries:
            if entry.line not in pointers and _is_undated(page, entry):
                problem = "This entry has no date, so nobody can tell whether it still holds."
                advice = "Date the line or its heading."
                yield Hit(Level.NOTE, page.path, entry.line, problem, advice)


UNDATED = FileControl(
    name="undated-entry",
    group=Group.WRITE,
    symptom="Nobody can tell how old a note in long-term memory is.",
    why="Of two statements that disagree, only a date says which is the later.",
    owner="the entry's writer",
    evidence="the entry and the headings above it",
    flags={"MEMORY.md": "## Pricing\n- Pro is $20 a month.\n"},
    passes={"MEMORY.md": "## Pricing (2025-05-20)\n- Pro is $20 a month.\n"},
    scan=_undated,
    one_note_per_file=True,
)
