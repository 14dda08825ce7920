"""The pages. None of them changes the log."""

from collections import Counter

from starlette.exceptions import HTTPException
from starlette.responses import Response

from ..checks.controls import QUESTIONS
from ..checks.map import ControlMap
from ..checks.schedules import TITLES
from ..errors import BadInput
from ..kernel.address import POLICY
from ..kernel.constitution import MAX_FIELD
from ..project.browsing import Browsing
from ..project.inbox import Inbox
from ..project.lineage import Lineage, Only
from .drawings import NODE_WIDTHS, lineage_graph
from .visit import Visit


def now(visit: Visit) -> Response:
    limit = visit.limit(40)
    if len(visit["q"]) > MAX_FIELD:
        raise BadInput(f"A search has at most {MAX_FIELD:,} characters. Shorten it.")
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


def checks(visit: Visit, found: ControlMap | None = None) -> Response:
    """The scans take as long as trueup check, so the page comes first and then asks for them."""
    if not visit.has_files:
        return visit.page("no_files", section="checks", title="Checks", command="trueup controls")
    return visit.page("checks", map=found, questions=QUESTIONS, schedules=TITLES)


def shadow(visit: Visit) -> Response:
    if not visit.has_files:
        command = "trueup shadow diff FILE"
        return visit.page("no_files", section="shadow", title="Shadow runs", command=command)
    runs = visit.project.shadow
    return visit.page("shadow", runs=runs.runs(), promoted=runs.promoted())


def activity(visit: Visit) -> Response:
    lineage, limit = Lineage(visit.project.workspace), 30
    who = {name: visit[name] or None for name in ("agent", "session")}
    only = Only(**who, within=visit["in"] or None, until=visit["until"] or None)
    events = lineage.log(only, limit=limit + 1)
    listed = visit.limit(5)
    refusals = lineage.refusals(only, limit=listed + 1)
    agents = lineage.activity(Only(session=only.session, within=only.within))
    return visit.page(
        "activity",
        agents=agents,
        policy=f"{POLICY}/",
        codes=sum(
            (Counter(a.refusals) for a in agents if only.agent in (None, a.agent)), Counter()
        ),
        refusals=refusals[:listed],
        more_refusals=visit.more(listed) if refusals[listed:] else None,
        events=events[:limit],
        older=events[limit].seq if events[limit:] else None,
    )


def missing(visit: Visit) -> Response:
    raise HTTPException(404, "There is no page at this address.")
