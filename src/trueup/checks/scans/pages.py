"""A page that is read at every start and has taken on the jobs of others."""

from collections import Counter
from collections.abc import Iterator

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
    why="A page that is also the log and the index buries what it is there to say.",
    owner="the page's maintainer",
    evidence="the bytes held by finished items, pointers and overlong entries",
    flags={"NOW.md": "".join(f"- [x] Move table {n} to Postgres (PR #{n})\n" for n in range(120))},
    passes={"NOW.md": "".join(f"- [ ] Move table {n} to Postgres (PR #{n})\n" for n in range(120))},
    scan=_overloaded,
)
