"""Entries that time, a merge or a changed source has put in doubt."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...kernel.constitution import FAILURES, IDLE_AFTER
from ...kernel.entry import times_of
from ...kernel.shelves import Shelf
from ...memory.reader import ALL
from ..controls import Group, Hit, Level, LogControl
from ..examples import COMMIT, NEW_PRICE, PRICE, steps
from ..references import has_extension
from ..scene import Scene

_FROM_THE_ROOT = re.compile(r"(?<![^\s(\[`'\"])(?:\./)?(\w[\w./-]*\w)(?![\w/*<{@-])")


def _stale(scene: Scene) -> Iterator[Hit]:
    reader = scene.reader
    for state in reader.marked("expired").states:
        for head in state.live:
            if head.is_expired(reader.now) and not head.is_frozen(reader.now):
                problem = f"{head.ref} held until {head.event.until}."
                advice = "Renew it with --until, or retire it."
                yield Hit(Level.ERROR, *scene.place(head), problem, advice)


STALE = LogControl(
    name="stale",
    group=Group.PERIODIC,
    symptom="The agent quoted an offer or a deadline that had already ended.",
    why="An entry past its last day is no longer known to be true.",
    owner="the entry's writer",
    evidence="the entry's ref and its last day",
    schedule="freshness",
    given="trueup remember offer '10% off' --source README.md --until 2025-06-10",
    flags="wait 10 days",
    passes="wait 9 days",
    scan=_stale,
)


def _disputed(scene: Scene) -> Iterator[Hit]:
    for state in scene.reader.marked("contested").states:
        problem = f"{' and '.join(head.ref for head in state.distinct)} are values of one entry."
        advice = "Recall it, and write the one that holds."
        yield Hit(Level.ERROR, *scene.place(state.distinct[-1]), problem, advice)


DISPUTED = LogControl(
    name="disputed",
    group=Group.WRITE,
    symptom="After a merge, one entry has two conflicting values.",
    why="Until a write settles it, each reader picks a value for itself.",
    owner="whoever merged",
    evidence="the refs of both values",
    schedule="weekly",
    given=steps(PRICE, "git checkout -qb spring", NEW_PRICE, COMMIT, "git checkout -q main"),
    flags=steps(NEW_PRICE.replace("25", "30"), COMMIT, "git merge -q --no-edit spring"),
    passes="git merge -q spring",
    scan=_disputed,
)


def _idle(scene: Scene) -> Iterator[Hit]:
    now = scene.reader.now
    for state in scene.reader.shelf(Shelf("work", not_newer_than=now - IDLE_AFTER), ALL).states:
        head = state.distinct[-1]
        problem = (
            f"{head.ref} has been idle for {(now - head.since).days} days, and is off the page."
        )
        yield Hit(Level.NOTE, *scene.place(head), problem, "Update it, finish it or retire it.")


IDLE_WORK = LogControl(
    name="idle-work",
    group=Group.PERIODIC,
    symptom="A task was started, forgotten and dropped out of the brief.",
    why="Idle work leaves the current page, and would be lost without a word.",
    owner="the work's owner",
    evidence="the ref, and the days since it was written",
    schedule="freshness",
    given="trueup remember work/refunds 'Add refunds'",
    flags="wait 30 days",
    passes="wait 29 days",
    scan=_idle,
)


def _drifted(scene: Scene) -> Iterator[Hit]:
    for head in (head for state in scene.facts for head in state.live):
        if "source-changed" in scene.reader.doubts(head):
            problem = (
                f"{head.ref} cites {head.event.said.source}, and those lines have changed or gone."
            )
            advice = "Check it, and write it again with its source."
            yield Hit(Level.ERROR, *scene.place(head), problem, advice)


SOURCE_CHANGED = LogControl(
    name="source-changed",
    group=Group.CHANGE_CONDUCTION,
    symptom="The code was edited, and a fact still describes the old behaviour.",
    why="A fact is only as good as the lines that it cites.",
    owner="whoever changed the lines",
    evidence="a fingerprint of the cited lines, which are no longer in their file",
    schedule="freshness",
    given=steps(
        "echo 'PORT = 8000' > app.py",
        "trueup remember port 'The server listens on 8000' --source app.py:1",
    ),
    flags="echo 'PORT = 9000' > app.py",
    passes="(echo 'import os'; echo 'PORT = 8000') > app.py",
    scan=_drifted,
)


def _unsourced(scene: Scene) -> Iterator[Hit]:
    """Only git can tell a file that was there from a name that merely looks like one."""
    tree, citing = scene.files.tree, defaultdict(list)
    for head in (head for state in scene.facts for head in state.live):
        for path in _FROM_THE_ROOT.findall(head.event.said.source):
            citing[path].append(head)
    absent = [path for path in citing if has_extension(path) and not tree.exists(path)]
    for path in (path for path in absent if path in tree.once_tracked):
        for head in citing[path]:
            if "source-changed" not in scene.reader.doubts(head):
                problem = f"{head.ref} cites {path}, which has been deleted or moved."
                advice = "Write it again with a source that can be checked."
                yield Hit(Level.NOTE, *scene.place(head), problem, advice)


SOURCE_MISSING = LogControl(
    name="source-missing",
    group=Group.CHANGE_CONDUCTION,
    symptom="The document that backed a fact was thrown away.",
    why="A fact whose source is gone can no longer be checked.",
    owner="whoever moved the file",
    evidence="the fact's source, and git's record of deleted files",
    schedule="freshness",
    given=PRICE,
    flags="git rm -q README.md",
    passes="echo 'Pro is $20.' >> README.md",
    scan=_unsourced,
)


def _contradictions(scene: Scene) -> Iterator[Hit]:
    pairs = scene.reader.contradictions
    live = {at: state.live[-1] for at, state in scene.reader.states(pairs).items() if state.live}
    for address, head in live.items():
        for other in (other for other in pairs[address] if other in live and address < other):
            problem = f"{head.ref} is recorded as contradicting {live[other].ref}."
            advice = "Mend one, then run trueup contradiction --resolve."
            yield Hit(Level.NOTE, *scene.place(head), problem, advice)


_CLASH = "trueup contradiction pricing free --why 'Pro cannot be both'"
CONTRADICTION = LogControl(
    name="contradiction",
    group=Group.CHANGE_CONDUCTION,
    symptom="Two different facts disagree with each other.",
    why="Of two entries that cannot both hold, a reader may meet only the wrong one.",
    owner="the writers of both",
    evidence="the recorded contradiction, with its reason",
    schedule="weekly",
    given=steps(PRICE, "trueup remember free 'Every plan is free' --source README.md"),
    flags=_CLASH,
    passes=steps(_CLASH, "trueup contradiction pricing free --resolve --why 'Free for schools'"),
    scan=_contradictions,
)


def _repeated(scene: Scene) -> Iterator[Hit]:
    failures = (state for state in scene.facts if state.address.startswith(f"{FAILURES}/"))
    for head in (head for state in failures for head in state.live):
        if (times := times_of(head.event)) > 1:
            problem = f"{head.ref} has happened {times} times."
            advice = "Add a rule or a control that prevents it, then retire it."
            yield Hit(Level.NOTE, *scene.place(head), problem, advice)


_FAILURE = (
    "trueup remember failures/deploy 'Deployed untested; should have run CI' --source README.md"
)
REPEATED_FAILURE = LogControl(
    name="repeated-failure",
    group=Group.FEEDBACK,
    symptom="The same mistake keeps happening again.",
    why="A failure that comes back shows that writing it down was not enough.",
    owner="the project's maintainers",
    evidence="the count of recurrences in the failure register",
    schedule="weekly",
    flags=steps(_FAILURE, _FAILURE),
    passes=_FAILURE,
    scan=_repeated,
)
