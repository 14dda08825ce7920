"""Who has been writing, and who has been refused."""

from collections import Counter, defaultdict
from datetime import datetime

import msgspec

from ..kernel.constitution import SCOPES
from ..memory.history import trail_of
from ..memory.reader import Reader
from ..store.log import Filter
from ..store.sessions import Refused


class Activity(msgspec.Struct, frozen=True):
    agent: str
    events: int
    # By code, for the last 30 days at most.
    refusals: dict[str, int]
    last: datetime


class Span(msgspec.Struct, frozen=True):
    first_seq: int
    first_at: datetime
    last_seq: int
    last_at: datetime


def span(reader: Reader) -> Span | None:
    """The ends of the log, if it has any entries."""
    ends = trail_of(reader).ends()
    return Span(*ends[0], *ends[1]) if ends else None


def refusals(reader: Reader, only: Filter) -> list[Refused]:
    """Newest first. A refusal has a time and a place, and neither a seq nor a key."""
    after, up_to, held = (
        point
        and (point.reading if point.clock == "at" else reader.store.log.time_of(point.reading))
        for point in (only.after, only.up_to, reader.ledger.point)
    )
    return [
        refused
        for refused in reversed(reader.store.sessions.refusals())
        if only.agent in (None, refused.agent)
        and (not only.sessions or refused.session in only.sessions)
        and only.namespace in (None, refused.place.partition("/")[0])
        and only.domain in (None, refused.place.partition("/")[2])
        and (after is None or refused.at.timestamp() > after)
        and all(end is None or refused.at.timestamp() <= end for end in (up_to, held))
        and _may_see(reader, refused.place)
    ]


def activity(reader: Reader, only: Filter) -> list[Activity]:
    """The most recently active first."""
    wrote = trail_of(reader).by_agent(only)
    last = {agent: at for agent, (_, at) in wrote.items()}
    codes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for refused in refusals(reader, only):
        codes[refused.agent][refused.code] += 1
        last[refused.agent] = max(refused.at, last.get(refused.agent, refused.at))
    return [
        Activity(agent, wrote[agent][0] if agent in wrote else 0, dict(codes[agent]), last[agent])
        for agent in sorted(last, key=lambda agent: last[agent], reverse=True)
    ]


def _may_see(reader: Reader, place: str) -> bool:
    """One with no place could have been anywhere, and one in `output` is some agent's own."""
    access = reader.access
    if not place:
        return not access.private and all(layer >= SCOPES for layer in access.layers)
    own = place.startswith(("output/", "scratch/"))
    return access.holds(f"read:{place}") and (reader.person or not own)
