"""What a checkout asks of its server, at `POST /api`, and the form of the answer."""

from typing import Any, Literal

import msgspec

from ..kernel.reply import Reply
from ..kernel.writes import Write
from ..memory.recall import Flag

Filters = dict[Literal["address", "within", "agent", "session", "since", "until"], str | None]


class Ask(msgspec.Struct, frozen=True, tag_field="call", tag=str.lower, forbid_unknown_fields=True):
    """A field that the server does not know is refused, since a check might depend on it."""


class Hello(Ask, frozen=True):
    """Answered with the token's name."""


class Brief(Ask, frozen=True):
    task: str
    at: str | None
    context: str | None


class Recall(Ask, frozen=True):
    query: str
    within: str | None
    flag: Flag | None
    limit: int | None
    at: str | None
    room: int | None
    context: str | None


class Remember(Ask, frozen=True):
    writes: list[Write]
    context: str | None


class Delegate(Ask, frozen=True):
    task: str
    scopes: tuple[str, ...]
    context: str


class Contradiction(Ask, frozen=True):
    address: str
    other: str
    why: str
    resolve: bool
    context: str | None


class Closeout(Ask, frozen=True):
    account: dict[str, Any]
    # By source: what it cites that the checkout does not have.
    missing: dict[str, str]
    context: str


class Why(Ask, frozen=True):
    ref: str
    depth: int
    limit: int
    room: int | None
    context: str | None


class Impact(Ask, frozen=True):
    ref: str
    limit: int


class Log(Ask, frozen=True):
    only: Filters
    limit: int


class Refusals(Ask, frozen=True):
    only: Filters
    limit: int


class Diff(Ask, frozen=True):
    start: str
    end: str
    only: Filters
    limit: int


class Answer(msgspec.Struct, frozen=True, omit_defaults=True):
    ok: bool
    result: Any = None
    code: str = ""
    message: str = ""
    refusal: Reply | None = None
