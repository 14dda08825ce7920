"""Claims that work is done, against the current page and against their own evidence."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from ...adopt.items import Found
from ...adopt.markdown.dates import without_dates
from ...adopt.markdown.phrases import leading_id, unmarked, without_asides
from ...adopt.markdown.vocabulary import Topic, checkbox, status_in, topic_of
from ...kernel.terms import query_terms
from ..controls import FileControl, Group, Hit, Level
from ..documents import Document
from ..roles import Role
from ..wording import quoted, without_bullet
from ..workspace import Workspace

_HEAD_CHARACTERS = 500
_SAYS_DONE = re.compile(
    r"\b(?:done|completed?|finished|shipped|fixed|resolved|closed)\b|完了|完成|済み?", re.I
)
_NOT_QUITE = re.compile(
    r"\b(?:not|partial(?:ly)?|partly|half|almost|nearly|blocked|reverted|reopened|wip|started"
    r"|in progress|until|once|when)\b|n't\b|未完|部分|一部",
    re.I,
)
_FILLER = re.compile(r"\b(?:now|status|in progress|in flight|todo|wip)\b", re.I)
_EVIDENCE = re.compile(
    r"https?://|#\d|`[^`]+`|\]\(|\w/\w[\w.-]*[/.]|\w\.[a-z]{1,5}\b|\b(?=[a-f]*\d)[\da-f]{7,40}\b"
    r"|\bv\d+\.\d|\d+ ?/ ?\d+|\d ?(?:%|ms\b|tests?\b|pass)|\b(?:PR|MR|commit) ?!?\d"
    r"|\b(?:source|evidence|verified|confirmed|tested)\b|tests? pass|证据|来源|確認済",
    re.I,
)


class Task(NamedTuple):
    page: Document
    entry: Found
    id: str
    words: frozenset[str]
    finished: bool


def _head(page: Document, entry: Found) -> str:
    return without_bullet(page.lines[entry.line - 1][:_HEAD_CHARACTERS])


def _says_done(page: Document, entry: Found) -> bool:
    """Every line of a log is over; only some say that a task is finished."""
    head = _head(page, entry)
    if not entry.done or _NOT_QUITE.search(head) or head.startswith("~~"):
        return False
    section = topic_of(page.heading_above(entry.line).lstrip("# "))
    marked = Topic.DONE in (checkbox(head), status_in(head), section)
    return marked or bool(_SAYS_DONE.search(head))


def _tasks(page: Document) -> Iterator[Task]:
    for entry in page.entries:
        if entry.namespace != "work":
            continue
        head = unmarked(without_dates(_head(page, entry)).lstrip("[]:|—–- "))
        head = _SAYS_DONE.sub(" ", head).lstrip("*: ")
        subject = re.split(r"\. |[;。；]| [—–] ", without_asides(head))[0]
        task_id = leading_id(head).lower()
        words = query_terms(_FILLER.sub(" ", subject[len(task_id) :]))
        yield Task(page, entry, task_id, frozenset(words), _says_done(page, entry))


def _logs_beside(workspace: Workspace, page: Document) -> Iterator[Document]:
    """Ids and wording are local, so a page is compared with its own logs only."""

    def home(path: str) -> str:
        return re.sub(r"^(?:docs?|\.[^/]+)$", "", posixpath.dirname(path))

    for path, role in workspace.roles.items():
        log = role is Role.LOG and home(path) == home(page.path) and workspace.document(path)
        if log and log.role is Role.LOG:
            yield log


def _level(task: Task, logged: Task) -> Level | None:
    if task.id and logged.id and task.id != logged.id:
        return None
    shared = len(task.words & logged.words)
    alike = shared / (len(task.words | logged.words) or 1)
    if task.id and task.id == logged.id:
        return Level.ERROR if alike >= 0.5 or not (task.words and logged.words) else Level.NOTE
    if alike == 1 and shared >= 3:
        return Level.ERROR
    return Level.NOTE if task.words <= logged.words and shared >= 2 and alike >= 0.5 else None


def _still_in_flight(workspace: Workspace) -> Iterator[Hit]:
    for page in workspace.pages(Role.CURRENT):
        tasks = [task for task in _tasks(page) if not task.entry.done]
        by_term: dict[str, list[Task]] = defaultdict(list)
        for log in _logs_beside(workspace, page) if tasks else ():
            distinct = {(t.id, t.words, t.entry.dated, t.finished): t for t in _tasks(log)}
            for logged in distinct.values():
                for term in {logged.id, *logged.words} - {""}:
                    by_term[term].append(logged)
        for task in tasks:
            rarest = min((by_term[word] for word in task.words), key=len, default=[])
            candidates = [*by_term[task.id], *rarest]
            matches = [(level, other) for other in candidates if (level := _level(task, other))]
            if hit := _judged(task, matches):
                yield hit


def _judged(task: Task, matches: list[tuple[Level, Task]]) -> Hit | None:
    def day(match: tuple[Level, Task]) -> date:
        return match[1].entry.dated or date.min

    finished = [match for match in matches if match[1].finished]
    if not finished:
        return None
    last = max(finished, key=lambda match: (day(match), match[0] is Level.ERROR))
    level, logged = last
    # What was taken up again after it was finished is rightly in flight.
    reopened = task.entry.dated and logged.entry.dated and task.entry.dated > logged.entry.dated
    if reopened or any(day(match) > day(last) for match in matches):
        return None
    # What the log finishes time and again is a chore.
    if not task.id and len({day(match) for match in finished}) > 1:
        return None
    source = task.page.source_of(task.entry)
    problem = (
        f"{quoted(source)} is in flight here, but"
        f" {logged.page.path}:{logged.entry.line} says that it is done."
    )
    return Hit(
        level, task.page.path, task.entry.line, problem, "Close it here, or correct the log."
    )


_NOW = "## In progress\n- Move billing to Stripe\n"
DONE_BUT_IN_FLIGHT = FileControl(
    name="done-but-in-flight",
    group=Group.CLOSEOUT,
    symptom="The agent redid a finished task that the page still showed as open.",
    why="The next session reads the current page, and does the work again.",
    owner="whoever finished the work",
    evidence="the two lines, matched by id or by wording",
    flags={"NOW.md": _NOW, "LOG.md": "- 2025-05-30: Done: move billing to Stripe (PR #12)\n"},
    passes={"NOW.md": _NOW, "LOG.md": "- 2025-05-30: Done: move search to Postgres (PR #12)\n"},
    scan=_still_in_flight,
)


def _without_evidence(workspace: Workspace) -> Iterator[Hit]:
    for page in workspace.pages(Role.CURRENT, Role.LOG):
        for entry in page.entries:
            source = page.source_of(entry)
            if _says_done(page, entry) and not _EVIDENCE.search(without_dates(source)):
                problem = f"{quoted(source)} is called done with nothing to show for it."
                advice = "Add the commit, pull request, file or test result."
                yield Hit(Level.NOTE, page.path, entry.line, problem, advice)


DONE_WITHOUT_EVIDENCE = FileControl(
    name="done-without-evidence",
    group=Group.DELIVERY,
    symptom="A note claims that something is finished, with no proof.",
    why="A claim that cannot be checked gets built on all the same.",
    owner="whoever finished the work",
    evidence="the entry, which names no commit, link, file or result",
    flags={"LOG.md": "- 2025-05-30: Done: move billing to Stripe\n"},
    passes={"LOG.md": "- 2025-05-30: Done: move billing to Stripe (PR #12)\n"},
    scan=_without_evidence,
    one_note_per_file=True,
)
