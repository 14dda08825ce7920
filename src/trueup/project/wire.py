"""What a checkout may ask of its server, at `POST /api`, and the form of the answer."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

import msgspec
from msgspec.structs import asdict

from ..errors import BadInput
from ..kernel.context import digest
from ..kernel.reply import Reply
from ..kernel.writes import Write
from ..memory.moments import Moment
from ..memory.recall import Flag

if TYPE_CHECKING:
    from .lineage import Only
    from .served import ServedProject

Filters = dict[Literal["address", "within", "agent", "session", "since", "until"], str]

# Room for the largest batch of the longest texts, with every character escaped.
MAX_REQUEST_BYTES = 4_000_000
REPEAT = "A write may be repeated with the same context, and is stored only once."


class TooLarge(BadInput):
    code = "too-large"

    def __init__(self) -> None:
        super().__init__(
            f"A request has at most {MAX_REQUEST_BYTES:,} bytes. Nothing was stored. Send less at"
            " once."
        )


class Ask(msgspec.Struct, frozen=True, tag_field="call", tag=str.lower, forbid_unknown_fields=True):
    """A field that the server does not know is refused, since a check might depend on it."""

    writes_to_log: ClassVar[bool] = False

    def of(self, project: "ServedProject") -> object:
        """The server's side of the call."""
        raise NotImplementedError


class Answer(msgspec.Struct, frozen=True, omit_defaults=True):
    ok: bool
    result: Any = None
    code: str = ""
    message: str = ""
    refusal: Reply | None = None


class Greeting(msgspec.Struct, frozen=True):
    agent: str
    # Tells one store from another, and from a restored copy of itself.
    store: str
    # Whether the server's log goes on from the caller's, as it does after a move.
    continues: bool = False


class Hello(Ask, frozen=True):
    # The position and id of the last event, if the caller has a log of its own.
    last: tuple[int, str] | None = None

    def of(self, project: "ServedProject") -> Greeting:
        workspace = project.workspace
        with workspace.call() as (caller, _), workspace.memory.looking(caller) as reader:
            found = reader.ledger.store.log.by_id([self.last[1]]) if self.last else {}
            continues = any((row.pos, row.event.id) == self.last for row in found.values())
            return Greeting(caller.agent, digest(reader.ledger.tip.key), continues)


class Brief(Ask, frozen=True):
    task: str = ""
    at: str | None = None
    context: str | None = None

    def of(self, project: "ServedProject") -> object:
        return project.brief(**asdict(self))


class Recall(Ask, frozen=True):
    query: str = ""
    within: str | None = None
    flag: Flag | None = None
    limit: int | None = None
    at: str | None = None
    room: int | None = None
    context: str | None = None

    def of(self, project: "ServedProject") -> object:
        return project.recall(**asdict(self))


class Remember(Ask, frozen=True):
    writes_to_log: ClassVar[bool] = True
    writes: list[Write]
    context: str | None = None

    def of(self, project: "ServedProject") -> object:
        return project.remember_all(**asdict(self))


class Delegate(Ask, frozen=True):
    task: str
    scopes: tuple[str, ...]
    context: str

    def of(self, project: "ServedProject") -> object:
        return project.delegate(**asdict(self))


class Contradiction(Ask, frozen=True):
    writes_to_log: ClassVar[bool] = True
    address: str
    other: str
    why: str
    resolve: bool = False
    context: str | None = None

    def of(self, project: "ServedProject") -> object:
        return project.contradiction(**asdict(self))


class Closeout(Ask, frozen=True):
    writes_to_log: ClassVar[bool] = True
    account: dict[str, Any]
    context: str
    # By source: what it cites that the checkout does not have.
    missing: dict[str, str] = {}

    def of(self, project: "ServedProject") -> object:
        return project.closeout(**asdict(self))


class Hook(Ask, frozen=True):
    moment: Moment

    def of(self, project: "ServedProject") -> object:
        from .moments import respond

        return respond(project.workspace, self.moment)


class Page(Ask, frozen=True):
    settings: str
    path: str
    before: bytes

    def of(self, project: "ServedProject") -> object:
        return project.page(**asdict(self))


class Why(Ask, frozen=True):
    ref: str
    depth: int
    limit: int
    room: int | None = None
    context: str | None = None

    def of(self, project: "ServedProject") -> object:
        return project.lineage.why(**asdict(self))


class Impact(Ask, frozen=True):
    ref: str
    limit: int

    def of(self, project: "ServedProject") -> object:
        return project.lineage.impact(**asdict(self))


class Log(Ask, frozen=True):
    only: Filters
    limit: int

    def of(self, project: "ServedProject") -> object:
        return project.lineage.log(_only(self.only), limit=self.limit)


class Refusals(Ask, frozen=True):
    only: Filters
    limit: int

    def of(self, project: "ServedProject") -> object:
        return project.lineage.refusals(_only(self.only), limit=self.limit)


class Diff(Ask, frozen=True):
    start: str
    end: str
    only: Filters
    limit: int

    def of(self, project: "ServedProject") -> object:
        return project.lineage.diff(self.start, self.end, _only(self.only), limit=self.limit)


def _only(filters: Filters) -> "Only":
    from .lineage import Only  # An everyday command that calls a server need not load it.

    return Only(**{str(name): value for name, value in filters.items()})
