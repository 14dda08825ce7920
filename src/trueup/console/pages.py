"""The pages. None of them changes the log."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from ..errors import BadInput
from ..kernel.address import POLICY
from ..kernel.constitution import MAX_QUERY
from ..project.browsing import Browsing
from ..project.inbox import Inbox
from ..project.lineage import Lineage, Only
from .drawings import NODE_WIDTHS, lineage_graph
from .visit import Visit


def now(visit: Visit) -> Response:
    limit = visit.limit(40)
    if len(visit["q"]) > MAX_QUERY:
        raise BadInput(f"A search has at most {MAX_QUERY:,} characters. Shorten it.")
    asked = visit["q"], visit["in"], visit["flag"], visit["at"]
    page = Browsing(visit.project.workspace).page(*asked, limit)
    return visit.page("now", page=page, more=visit.more(limit))


def entry(visit: Visit) -> Response:
    limit = visit.limit(10)
    story = Browsing(visit.project.workspace).story(visit["ref"], visit["until"], limit)
    wide, narrow = (lineage_graph(story.origins, story.impact, width) for width in NODE_WIDTHS)
    return visit.page("entry", story=story, graph=wide, narrow_graph=narrow, more=visit.more(limit))


def review(visit: Visit) -> Response:
    limit = visit.limit(20)
    inbox = Inbox(visit.project.workspace).waiting(limit)
    return visit.page("review", inbox=inbox, more=visit.more(limit))


def undo(visit: Visit) -> Response:
    lineage = Lineage(visit.project.workspace)
    plan = lineage.plan_undo(visit["ref"] or None, session=visit["session"] or None)
    limit = visit.limit(50)
    return visit.page("undo", plan=plan, limit=limit, more=visit.more(limit))


def shadow(visit: Visit) -> Response:
    if not visit.has_files:
        command = "trueup shadow diff FILE"
        return visit.page("no_files", section="shadow", title="Shadow runs", command=command)
    runs = visit.project.shadow
    return visit.page("shadow", runs=runs.runs(), promoted=runs.promoted())


def activity(visit: Visit) -> Response:
    who = {name: visit[name] or None for name in ("agent", "session", "until")}
    limit = visit.limit(5)
    doings = Browsing(visit.project.workspace).doings(Only(**who))
    return visit.page(
        "activity", doings=doings, limit=limit, more=visit.more(limit), policy=f"{POLICY}/"
    )


def missing(visit: Visit) -> Response:
    raise HTTPException(404, "There is no page at this address.")
