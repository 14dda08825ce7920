"""Events: the immutable records of which the log is made."""

from datetime import date, datetime
from hashlib import sha256
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

FORMAT = 1

Kind = Literal[
    "write",
    "retire",
    "erase",
    "reject",
    "reactivate",
    "move",
    "acknowledge",
    "contradict",
    "reconcile",
    "waive",
]
# The kinds that make a version of an entry. The others are `about` versions.
VERSIONS = ("write", "retire", "erase")
REMARKS = ("contradict", "reconcile", "waive")
# Keys of a version's `data`: the fingerprint of the lines that it cites, and how often a failure
# has happened.
CITED, TIMES = "cited", "times"

Decision = Literal[
    "red-line",
    "pre-authorization",
    "irreversible",
    "classification",
    "audit",
    "trust-building",
    "upkeep",
]
Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Body(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An event's free text. The id covers only its salted digest, so it can be erased."""

    text: str = ""
    source: str = ""
    owner: str = ""
    task: str = ""
    why: str = ""
    successor: str = ""
    salt: str = ""


class Event(
    msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True
):
    v: int
    seq: Annotated[int, msgspec.Meta(ge=0, lt=10**15)]
    kind: Kind
    address: str
    body: Body | None = None
    at: Moment
    agent: str
    dated: Moment | None = None
    until: date | None = None
    pin: bool = False
    rule: bool = False
    done: bool = False
    imported: bool = False
    # Set on a proposal: the decisions that it needs from a person.
    awaits: tuple[Decision, ...] = ()
    # Set on a person's event: the decisions that it records.
    decided: tuple[Decision, ...] = ()
    noted: bool = False
    data: dict[str, str] = {}
    branch: str = ""
    scope: str = ""
    session: str = ""
    delegated_by: str = ""
    context: str = ""
    parents: tuple[str, ...] = ()
    based_on: tuple[str, ...] = ()
    about: tuple[str, ...] = ()
    digest: str = ""
    id: str = ""

    @property
    def said(self) -> Body:
        return self.body or _ERASED


_ERASED = Body()
_canonical = msgspec.json.Encoder(order="sorted").encode
encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Event).decode


def sealed(event: Event, entropy: bytes) -> Event:
    """The event with its salt, digest and id. `entropy` is random and may serve a whole batch."""
    salt = sha256(b"%b%d" % (entropy, event.seq)).hexdigest()[:32]
    body = replace(event.said, salt=salt)
    header = replace(event, body=None, digest=_digest(body))
    return replace(header, body=body, id=_digest(header))


def is_intact(event: Event) -> bool:
    """Whether the id and, unless it is erased, the text are what was sealed."""
    return event.id == _digest(replace(event, body=None, id="")) and (
        event.body is None or event.digest == _digest(event.body)
    )


def link(previous: str, event_id: str, lane: str) -> str:
    """The next link of the chain that fixes the order of arrival."""
    return sha256(f"{previous}{event_id}{lane}".encode()).hexdigest()


def in_order(event: Event) -> tuple[int, str]:
    """The order that every clone agrees on."""
    return event.seq, event.id


def _digest(value: object) -> str:
    return sha256(_canonical(value)).hexdigest()
