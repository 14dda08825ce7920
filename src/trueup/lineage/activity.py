"""Who has been writing, and who has been refused."""

from collections import Counter
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

import msgspec

from ..kernel.constitution import SCOPES
from ..memory.history import trail_of
from ..memory.reader import Reader
from ..store.log import Filter
from ..store.sessions import Refused


class Activity(msgspec.Struct, frozen=True):
    agent: str
    events: int
    # In the last 30 days at most.
    refusals: int
    last: datetime


class Span(NamedTuple):
    first_seq: int
    last_seq: int


def span(reader: Reader) -> Span | None:
    """The ends of the log, if it has any entries."""
    ends = trail_of(reader).ends()
    return Span(*ends) if ends else None


def refusals(reader: Reader, only: Filter) -> list[Refused]:
    """Newest first. A refusal has a time and a place, and neither a seq nor a key."""
    after, up_to, held = (
        point
        and (point.reading if point.clock == "at" else reader.store.log.time_of(point.reading))
        for point in (only.after, only.up_to, reader.ledger.point)
    )
    may_see = cache(partial(_may_see, reader))
    return [
        refused
        for refused in reversed(reader.store.sessions.refusals())
        if only.agent in (None, refused.agent)
        and (not only.sessions or refused.session in only.sessions)
        and only.namespace in (None, refused.place.partition("/")[0])
        and only.domain in (None, refused.place.partition("/")[2])
        and (after is None or refused.at.timestamp() > after)
        and all(end is None or refused.at.timestamp() <= end for end in (up_to, held))
        and may_see(refused.place)
    ]


def activity(reader: Reader, only: Filter, refused: list[Refused]) -> list[Activity]:
    """The most recently active first. `refused` goes newest first."""
    wrote = trail_of(reader).by_agent(only)
    counts = Counter(each.agent for each in refused)
    last = {each.agent: each.at for each in reversed(refused)}
    last |= {agent: max(at, last.get(agent, at)) for agent, (_, at) in wrote.items()}
    return [
        Activity(agent, wrote[agent][0] if agent in wrote else 0, counts[agent], last[agent])
        for agent in sorted(last, key=lambda agent: last[agent], reverse=True)
    ]


def _may_see(reader: Reader, place: str) -> bool:
    """One with no place could have been anywhere, and one in `output` is some agent's own."""
    access = reader.access
    if not place:
        return not access.private and all(layer >= SCOPES for layer in access.layers)
    own = place.startswith(("output/", "scratch/"))
    return access.holds(f"read:{place}") and (reader.person or not own)
