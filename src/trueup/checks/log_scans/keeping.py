"""Whether the log, its journal and its views agree."""

from collections.abc import Iterator

from ...checkout import FOLDER, JOURNAL, Checkout
from ...kernel.plurals import counted
from ...kernel.travel import UNTIL_MERGED
from ...memory.intake import held_lines
from ...memory.integrity import verify
from ...store import hook_faults
from ...views.block import BEGIN, END, HINT
from .. import git
from ..controls import Group, Hit, Level, LogControl
from ..examples import ANCHORED, COMMIT, HOOK, PRICE, steps
from ..scene import Scene
from ..workspace import Workspace


def _behind(scene: Scene) -> Iterator[Hit]:
    for view in scene.views:
        if view.path in scene.behind and not view.moved:
            problem = (
                "This view is missing."
                if view.state == "absent"
                else "This view is behind the log."
            )
            yield Hit(Level.ERROR, view.path, 1, problem, "Run trueup sync.")


VIEW_BEHIND = LogControl(
    name="view-behind",
    group=Group.CHANGE_CONDUCTION,
    symptom="MEMORY.md lacks something that was recorded.",
    why="Whoever reads the committed page gets what the log said earlier.",
    owner="whoever merged",
    evidence="the page, against what the log gives now",
    schedule="weekly",
    given=steps(PRICE, "git checkout -q MEMORY.md"),
    flags=COMMIT,
    passes="trueup sync",
    scan=_behind,
)


def _edited(scene: Scene) -> Iterator[Hit]:
    for view in scene.views:
        if view.moved:
            lines = [
                line.strip() for line in view.before.decode("utf-8-sig", "replace").split("\n")
            ]
            below = view.after.decode(errors="replace").partition(END)[2]
            typed = {line.strip() for line in below.split("\n")} - {""}
            block = range(lines.index(BEGIN), len(lines))
            first = next((number for number in block if lines[number] in typed), 0)
            problem = f"This view has {counted(view.moved, 'line')} that the log does not."
            advice = "Record it with trueup remember, or move it outside the markers."
            yield Hit(Level.ERROR, view.path, first + 1, problem, advice)
        elif (page := scene.files.document(view.path)) and HINT in page.lines:
            problem = "Lines that were typed into this view are not in the log."
            advice = f"Keep them with trueup import {view.path}, or delete them."
            yield Hit(Level.NOTE, view.path, page.lines.index(HINT) + 1, problem, advice)


VIEW_EDITED = LogControl(
    name="view-edited",
    group=Group.WRITE,
    symptom="Someone typed into a generated page, and agents never recall it.",
    why="What goes around the one writer is in no brief and no search.",
    owner="whoever typed it",
    evidence="the lines between the markers that the log did not produce",
    schedule="weekly",
    flags=f"printf '%s\\n' '{BEGIN}' '- Pro is free' '{END}' > MEMORY.md",
    passes="echo 'Ask in the billing channel.' >> MEMORY.md",
    scan=_edited,
)


def _failed(scene: Scene) -> Iterator[Hit]:
    for view in scene.views:
        in_hand = view.path in scene.files.roles and scene.files.document(view.path)
        if view.problem and not (in_hand and view.path in scene.files.unclosed):
            yield Hit(Level.ERROR, view.path, 1, view.problem, "")


VIEW_FAILED = LogControl(
    name="view-failed",
    group=Group.CHANGE_CONDUCTION,
    symptom="A page shows an out-of-date banner since its anchor was retired.",
    why="A page that cannot be computed keeps its old rows.",
    owner="the page's maintainer",
    evidence="the missing anchor or marker",
    schedule="weekly",
    given=ANCHORED,
    flags=PRICE.replace("pricing", "price"),
    passes=PRICE,
    scan=_failed,
)


def _uncommitted(scene: Scene) -> Iterator[Hit]:
    """What is staged is on its way: this also runs just before a commit."""
    listing = "ls-files", "-z", "--others", "--modified", "--", f"{JOURNAL}/*.jsonl"
    if scene.journaled and (files := git.names(scene.checkout.root, *listing)):
        problem = f"Git lacks {counted(len(files), 'journal file')}, and so does every other clone."
        yield Hit(Level.NOTE, min(files), 1, problem, f"Commit {JOURNAL}.")


JOURNAL_UNCOMMITTED = LogControl(
    name="journal-uncommitted",
    group=Group.CLOSEOUT,
    symptom="A teammate's clone never got what was recorded here.",
    why="Memory travels in the journal, and only once that is committed.",
    owner="whoever commits next",
    evidence="git's list of journal files that are neither committed nor staged",
    schedule="weekly",
    given=PRICE,
    flags="git commit -qam Change",
    passes=COMMIT,
    scan=_uncommitted,
)


def _held(scene: Scene) -> Iterator[Hit]:
    for line in held_lines(scene.reader.store):
        path, _, number = line.where.rpartition(":")
        problem = f"This line was not taken in: {line.reason}"
        # Such a line is as it should be in a pull request.
        level = Level.NOTE if line.reason.endswith(UNTIL_MERGED) else Level.ERROR
        yield Hit(level, path, int(number), problem, "A person decides in trueup review.")


JOURNAL_HELD = LogControl(
    name="journal-held",
    group=Group.ADMISSION,
    symptom="A journal line that came with a pull is damaged or forged.",
    why="What arrives through git passes the same rules as a write.",
    owner="a person",
    evidence="the held line and the reason",
    schedule="weekly",
    given=PRICE,
    flags=steps(f"echo 'Pro is free' > {JOURNAL}/typed.jsonl", COMMIT),
    passes=COMMIT,
    scan=_held,
)


def _hook_failed(files: Workspace) -> Iterator[Hit]:
    checkout = Checkout.around(files.root)
    if checkout and (fault := hook_faults.recent(checkout.store_folder)):
        advice = "Agents may lack their brief: mend the cause. This is reported for a day."
        yield Hit(Level.NOTE, FOLDER, 1, f"{str(fault).rstrip('.')}.", advice)


HOOK_FAILED = LogControl(
    name="hook-failed",
    group=Group.INTAKE,
    symptom="The brief no longer appears when a session starts.",
    why="A hook that fails stays silent, so as not to stop the agent.",
    owner="whoever set up the client",
    evidence="the last fault that a hook recorded, for a day",
    schedule="daily",
    flags="echo nonsense | trueup hook claude session-start",
    passes=f"{HOOK} session-start",
    scan=lambda scene: _hook_failed(scene.files),
    without_log=_hook_failed,
)


def _faults(scene: Scene) -> Iterator[Hit]:
    for fault in verify(scene.reader.ledger).faults:
        yield Hit(Level.ERROR, FOLDER, 1, fault, "Restore a backup.")


VERIFY = LogControl(
    name="verify",
    group=Group.PERIODIC,
    symptom="The database was tampered with or corrupted.",
    why="Every page is computed from the log, so the log must be whole.",
    owner="the project's maintainers",
    evidence="each event's id, and the chain of their arrival",
    schedule="weekly",
    given=PRICE,
    flags="python -c \"import sqlite3; sqlite3.connect('.git/trueup/log.db')"
    ".executescript('UPDATE tip SET pos = 9')\"",
    passes=COMMIT,
    scan=_faults,
)
