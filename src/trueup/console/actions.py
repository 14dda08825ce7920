"""What the forms do. Each is a call that the kernel may refuse."""

from typing import get_args

from starlette.responses import Response

from ..adopt.shadow.kill_rules import one_case_warning
from ..errors import BadInput
from ..kernel.address import parse_ref
from ..memory.review import Kind
from ..project.browsing import Browsing
from ..project.inbox import Inbox
from . import pages
from .visit import Visit

_DIFFERENCES = 200


def answer(visit: Visit) -> Response:
    kind = next((kind for kind in get_args(Kind) if kind == visit["kind"]), None)
    if not kind or (choice := visit["answer"]) not in ("yes", "no"):
        raise BadInput("The form gave no answer. Press one of its buttons.")
    Inbox(visit.project.workspace).answer(kind, visit["seen"], choice == "yes", visit["why"])
    return visit.done(f"{kind}-{choice}")


def thaw(visit: Visit) -> Response:
    as_fact = visit["as"] == "fact"
    inbox = Inbox(visit.project.workspace)
    inbox.thaw(visit["ref"], visit["seen"], as_fact=as_fact, why=visit["why"])
    return visit.done("kept" if as_fact else "reactivated")


def settle(visit: Visit) -> Response:
    said = (visit[name] for name in ("keep", "text", "source", "why"))
    entry = Inbox(visit.project.workspace).settle(visit.fields.getlist("seen"), *said)
    return visit.done("proposed" if entry.status == "pending" else "settled")


def undo(visit: Visit) -> Response:
    inbox = Inbox(visit.project.workspace)
    inbox.undo(visit["ref"] or None, visit["session"] or None, visit["seen"], visit["why"])
    return visit.done("undone", "activity")


def compare(visit: Visit) -> Response:
    if not visit.has_files:
        return pages.shadow(visit)
    name = visit["path"]
    with visit.apart() as project:
        file = name.isprintable() and project.workspace.checkout.inside(name)
        # A token is leave to read memory, and not any file that the server can open.
        if not (file and (file.suffix.lower() == ".md" or name in project.shadow.runs())):
            raise BadInput("Name a Markdown file in the project, such as MEMORY.md.")
        diff = project.shadow.diff(name)
    rows = [(d, parse_ref(d.ref).address if d.ref else "") for d in diff.differences[:_DIFFERENCES]]
    values = Browsing(visit.project.workspace).values([address for _, address in rows if address])
    sides = [(difference, values.get(address, [])) for difference, address in rows]
    return visit.page("comparison", diff=diff, sides=sides, warning=one_case_warning(diff.run.path))
