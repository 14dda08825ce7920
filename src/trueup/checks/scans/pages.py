"""Pages that have taken on the jobs of others, or lost the end of their view."""

from collections import Counter
from collections.abc import Iterator

from ...views.block import BEGIN, END
from ..controls import FileControl, Group, Hit, Level
from ..roles import Role
from ..workspace import Workspace
from .sizes import estimated_tokens

SMALL_PAGE_BYTES = 4096
LONG_ENTRY_TOKENS = 150
MOST_OF_A_PAGE = 0.4
_FINISHED, _POINTERS, _OVERLONG = "finished items", "pointers", "overlong entries"
_REMEDY = {
    _FINISHED: "Move finished items to the log.",
    _POINTERS: "Move the pointers to an index.",
    _OVERLONG: "Keep each conclusion, and move its detail to a file of its own.",
}


def _overloaded(workspace: Workspace) -> Iterator[Hit]:
    for page in workspace.pages(Role.CURRENT, Role.LONG_TERM):
        size = len(page.handwritten.encode())
        is_read_at_start = page.role is Role.CURRENT or page.path.endswith("MEMORY.md")
        if size < SMALL_PAGE_BYTES or not is_read_at_start or page.is_index:
            continue
        pointers = {row.line for row in page.pointers}
        held: Counter[str] = Counter()
        for entry in page.entries:
            source = page.source_of(entry)
            if entry.done:
                held[_FINISHED] += len(source.encode())
            elif max(map(estimated_tokens, source.split("\n"))) > LONG_ENTRY_TOKENS:
                held[_OVERLONG] += len(source.encode())
            elif entry.line in pointers:
                held[_POINTERS] += len(source.encode())
        if held.total() >= MOST_OF_A_PAGE * size:
            shares = ", ".join(f"{job} hold {taken:,}" for job, taken in held.most_common())
            problem = f"Of this page's {size:,} bytes, {shares}."
            yield Hit(Level.NOTE, page.path, 1, problem, _REMEDY[held.most_common(1)[0][0]])


OVERLOADED_PAGE = FileControl(
    name="overloaded-page",
    group=Group.WRITE,
    symptom="The status page is bloated with old history and pointers.",
    why="A page that is also the log and the index buries what it is there to say.",
    owner="the page's maintainer",
    evidence="the bytes held by finished items, pointers and overlong entries",
    flags={"NOW.md": "".join(f"- [x] Move table {n} to Postgres (PR #{n})\n" for n in range(120))},
    passes={"NOW.md": "".join(f"- [ ] Move table {n} to Postgres (PR #{n})\n" for n in range(120))},
    scan=_overloaded,
)


def _unclosed(workspace: Workspace) -> Iterator[Hit]:
    for document in workspace.documents:
        if document.path in workspace.unclosed:
            numbered = enumerate(map(str.strip, document.lines), 1)
            begins = (number for number, text in numbered if text.startswith(BEGIN[:-4]))
            problem = "This view has no end, so it is no longer kept up to date."
            yield Hit(Level.ERROR, document.path, next(begins), problem, f"Put {END} back.")


UNCLOSED_VIEW = FileControl(
    name="unclosed-view",
    group=Group.WRITE,
    symptom="A generated page stopped updating after a marker was deleted.",
    why="Without its end marker a view cannot be told from handwriting, and is never rewritten.",
    owner="the page's maintainer",
    evidence="a begin marker with no end marker after it",
    flags={"MEMORY.md": f"{BEGIN}\n# Memory\n"},
    passes={"MEMORY.md": f"{BEGIN}\n# Memory\n{END}\n"},
    scan=_unclosed,
)
