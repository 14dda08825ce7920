"""The kernel's own record of what each session has been shown."""

import hmac
from collections.abc import Iterable, Sequence
from datetime import datetime
from hashlib import sha256

import msgspec

from .heads import AGENT_LANE, MAINLINE, State


class Caller(msgspec.Struct, frozen=True):
    """Who is calling, and from where."""

    agent: str
    # What its contexts are bound to: a checkout's path or, on a server, its token.
    checkout: str = ""
    branch: str = ""
    # Where this caller's facts go: the mainline, or its branch.
    lane: str = MAINLINE
    person: bool = False
    # The hash of the token that it presented to a server.
    token: str = ""


class Session(msgspec.Struct, omit_defaults=True):
    id: str
    checkout: str
    agent: str
    task: str = ""
    # For a delegate: its parent, and the task and scopes of each delegation down to it.
    parent: str = ""
    tasks: tuple[str, ...] = ()
    layers: tuple[frozenset[str], ...] = ()
    # Each reply is one step, and `record` is the running hash of all steps so far.
    step: int = 0
    record: str = ""
    written: int = 0
    briefed: bool = False
    # The domains of the facts that it has read, and those whose record it has been served.
    domains: set[str] = set()
    introduced: set[str] = set()

    @property
    def name(self) -> str:
        return f"{self.agent} ({self.tasks[-1]})" if self.tasks else self.agent

    @property
    def output_lane(self) -> str:
        return AGENT_LANE + digest("\0".join((self.agent, *self.tasks)))


class Retry(msgspec.Struct, frozen=True, array_like=True):
    """Leave to make a refused write again without regard to its neighbours."""

    targets: frozenset[str]
    until: datetime
    # The changes that made it stale and did not fit in the refusal. Those must still be seen.
    untold: frozenset[str]

    def covers(self, targets: Iterable[str], now: datetime) -> bool:
        return now < self.until and self.targets.issuperset(targets)


class Context(msgspec.Struct, frozen=True, array_like=True):
    """What a context hash stands for."""

    session: str
    # It has credit for the session's reads up to this step.
    step: int
    # It has been told of every change up to this position of the log, as seen from this lane.
    told: int
    lane: str
    # How many events the session had written by then.
    written: int
    retry: Retry | None = None


class Sight(msgspec.Struct, frozen=True, array_like=True):
    """One showing of an entry."""

    # The versions shown as its value, stubs included; None if only its past was shown.
    values: tuple[str, ...] | None
    # The versions whose text was shown.
    read: tuple[str, ...]


Sights = Sequence[tuple[int, Sight]]


def belief(sights: Sights, step: int) -> Sight | None:
    """What the session took the entry's value to be at that step. `sights` go oldest first."""
    for shown_at, sight in reversed(sights):
        if shown_at <= step and sight.values is not None:
            return sight
    return None


def has_read(sights: Sights, step: int, event_id: str) -> bool:
    return any(shown_at <= step and event_id in sight.read for shown_at, sight in sights)


def is_own(state: State, session: Session) -> bool:
    return bool(state.values) and all(head.event.session == session.id for head in state.values)


def is_news(state: State, sights: Sights, step: int, session: Session) -> bool:
    """Whether someone else has changed what the session read, or added a rule or pinned fact."""
    believed = belief(sights, step)
    if believed is None:
        return any(head.standing for head in state.values) and not is_own(state, session)
    return believed.values != state.ids and not is_own(state, session)


def next_record(session: Session, shown: dict[str, Sight]) -> str:
    step = msgspec.json.encode((session.id, session.record, shown))
    return sha256(step).hexdigest()[:32]


def context_hash(key: str, record: str) -> str:
    return hmac.digest(key.encode(), record.encode(), "sha256").hex()[:16]


def digest(text: str) -> str:
    """What stands for a context in events and tables, since the hash itself is a capability."""
    return sha256(text.encode(errors="replace")).hexdigest()[:24]
