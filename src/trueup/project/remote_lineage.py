"""Looking back from a checkout whose memory is on a server. Bisect and undo need the store."""

from typing import cast

from msgspec.structs import asdict

from ..lineage.changes import Diff
from ..lineage.impact import LISTED, Impact
from ..lineage.why import DEPTH, LIMIT, Why
from ..memory.history import Record
from ..store.sessions import Refused
from . import wire
from .connection import Connection
from .lineage import EVERYTHING, Lineage, Only, When
from .workspace import Workspace


class RemoteLineage(Lineage):
    def __init__(self, workspace: Workspace, server: Connection) -> None:
        self._workspace, self._server = workspace, server

    def why(
        self,
        ref: str,
        *,
        depth: int = DEPTH,
        limit: int = LIMIT,
        context: str | None = None,
        room: int | None = None,
    ) -> Why:
        return self._server.call(wire.Why(ref, depth, limit, room, context), Why)

    def impact(self, ref: str, *, limit: int = LISTED) -> Impact:
        return self._server.call(wire.Impact(ref, limit), Impact)

    def log(self, only: Only = EVERYTHING, *, limit: int = 20) -> list[Record]:
        return self._server.call(wire.Log(_filters(only), limit), list[Record])

    def refusals(self, only: Only = EVERYTHING, *, limit: int = 20) -> list[Refused]:
        return self._server.call(wire.Refusals(_filters(only), limit), list[Refused])

    def diff(self, start: When, end: When, only: Only = EVERYTHING, *, limit: int = 20) -> Diff:
        return self._server.call(wire.Diff(str(start), str(end), _filters(only), limit), Diff)


def _filters(only: Only) -> wire.Filters:
    given = {name: str(value) for name, value in asdict(only).items() if value is not None}
    return cast(wire.Filters, given)
