"""Every control. What runs, what the map shows and what the manual lists all come from here."""

import difflib
from collections.abc import Iterable

from ..checkout import CONFIG
from ..config import Config
from ..errors import BadInput
from .controls import Control, FileControl, LogControl, Rule
from .log_scans import conduction, duties, entries, keeping
from .manual import as_control
from .rules import closing, people, promoting, writing
from .scans import ageing, citations, clutter, done, indexes, links, loading, pages, secrets, sizes

FILE_CONTROLS: tuple[FileControl, ...] = (
    sizes.ENTRY_SIZE,
    loading.ENTRY_NOT_LOADED,
    links.DEAD_IMPORT,
    clutter.STRAY_FILE,
    clutter.LOOSE_ARTIFACT,
    secrets.SECRET,
    ageing.UNDATED,
    pages.OVERLOADED_PAGE,
    pages.UNCLOSED_VIEW,
    links.DEAD_LINK,
    citations.DEAD_PATH,
    indexes.DEAD_INDEX_ROW,
    indexes.NOT_IN_INDEX,
    done.DONE_BUT_IN_FLIGHT,
    ageing.IDLE,
    done.DONE_WITHOUT_EVIDENCE,
)
LOG_CONTROLS: tuple[LogControl, ...] = (
    entries.STALE,
    entries.DISPUTED,
    entries.IDLE_WORK,
    entries.SOURCE_CHANGED,
    entries.SOURCE_MISSING,
    entries.CONTRADICTION,
    entries.REPEATED_FAILURE,
    conduction.OPEN_RECEIPT,
    conduction.ANCHOR_BY_HAND,
    keeping.VIEW_BEHIND,
    keeping.VIEW_EDITED,
    keeping.VIEW_FAILED,
    keeping.JOURNAL_UNCOMMITTED,
    keeping.JOURNAL_HELD,
    keeping.VERIFY,
    keeping.HOOK_FAILED,
    duties.MISSED_BRIEF,
    duties.MISSED_CLOSEOUT,
    duties.MISSED_RUN,
    duties.SIGN_OFF_OVERDUE,
    duties.NEVER_CAUGHT,
    duties.AWAITING_REVIEW,
    duties.AUDIT,
)
RULES: tuple[Rule, ...] = (*writing.RULES, *closing.RULES, *people.RULES, *promoting.RULES)
CONTROLS: dict[str, Control] = {c.name: c for c in (*RULES, *FILE_CONTROLS, *LOG_CONTROLS)}


def controls_of(config: Config) -> dict[str, Control]:
    """With the project's own."""
    found = dict(CONTROLS)
    for manual in config.controls:
        if manual.name in found:
            raise BadInput(f"{CONFIG}: two controls are named {manual.name}. Rename yours.")
        found[manual.name] = as_control(manual)
    return found


def unknown(
    kind: str, name: str, known: Iterable[str], advice: str = "trueup controls --flat lists all."
) -> BadInput:
    if close := difflib.get_close_matches(name, known, n=1):
        advice = f"Did you mean {close[0]}?"
    return BadInput(f"There is no {kind} named {name[:60]!r}. {advice}")
