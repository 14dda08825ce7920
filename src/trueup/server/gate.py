"""What every request passes first: its host, its token, the limits, and the record of it."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import NewerFormat, StoreUnavailable, TrueupError
from ..kernel.tokens import PREFIX, BadToken
from ..project.served import Holder
from .limits import Rate, TurnedAway, read_whole
from .projects import Projects
from .telemetry import Telemetry, Visit

_log = logging.getLogger(__name__)

_PROBES = ("/healthz", "/readyz")
_FOR_AGENTS = ("/mcp", "/api")
_METRICS = "/metrics"


class Gate:
    """Any other path is the console's, which asks for a person's token itself."""

    def __init__(
        self,
        app: ASGIApp,
        projects: Projects,
        telemetry: Telemetry,
        hosts: Sequence[str],
        rate: int,
    ) -> None:
        self._app, self._projects, self._telemetry = app, projects, telemetry
        self._hosts, self._rate = hosts, Rate(rate)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _PROBES:
            return await self._app(scope, receive, send)
        if (path := scope["path"].removesuffix("/")) in (*_FOR_AGENTS, _METRICS):
            scope["path"] = path
        else:
            path = "console"
        request, visit, began = Request(scope, receive), Visit(path), time.perf_counter()
        request.state.visit = visit

        async def watched(message: Message) -> None:
            visit.status = message.get("status", visit.status)
            await send(message)

        try:
            with self._telemetry.under_way.track_inprogress(), suppress(ClientDisconnect):
                await self._pass(request, visit, watched)
        finally:
            self._telemetry.record(visit, time.perf_counter() - began)

    async def _pass(self, request: Request, visit: Visit, send: Send) -> None:
        try:
            if visit.route in _FOR_AGENTS:
                self._check_host(request)
            if visit.route != "console":
                request.state.holder = await self._holder(request, visit)
            receive = await read_whole(request)
        except TurnedAway as no:
            visit.outcome = no.code
            said = {"ok": False, "code": no.code, "message": str(no)}
            if visit.route == "/mcp":
                error = {"code": -32000, "message": f"{no.code}: {no}"}
                said = {"jsonrpc": "2.0", "id": None, "error": error}
            await JSONResponse(said, no.status, no.headers)(request.scope, request.receive, send)
        else:
            await self._app(request.scope, receive, send)

    def _check_host(self, request: Request) -> None:
        if request.headers.get("host", "").lower() not in self._hosts:
            message = "This server does not go by that name. Start it with --allow-host NAME."
            raise TurnedAway(421, "unknown-host", message)
        origin = request.headers.get("origin")
        if origin and origin.lower().partition("://")[2] not in self._hosts:
            raise TurnedAway(403, "foreign-origin", "Another site's page cannot call this server.")

    async def _holder(self, request: Request, visit: Visit) -> Holder:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        try:
            if scheme.lower() != "bearer" or not secret.strip().startswith(PREFIX):
                raise BadToken
            holder = await self._projects.holder_of(secret.strip())
        except BadToken as bad:
            raise TurnedAway(401, bad.code, str(bad), www_authenticate="Bearer") from None
        except (StoreUnavailable, NewerFormat) as error:
            # Where the database is, is not for someone who may have no token.
            _log.error("store unavailable", extra={"fields": {"cause": str(error)}})
            message = "The server cannot reach its store. Nothing was stored. Try again shortly."
            raise TurnedAway(503, StoreUnavailable.code, message, retry_after="1") from None
        visit.agent = holder.name
        if holder.person and visit.route in _FOR_AGENTS:
            message = "That is a person's token, for the console. Give an agent one of its own."
            raise TurnedAway(403, BadToken.code, message)
        self._rate.spend(holder.token)
        return holder


@contextmanager
def calling(request: Request, call: str) -> Iterator[Holder]:
    """Who is calling. The outcome goes on record."""
    visit: Visit = request.state.visit
    visit.call, visit.outcome = call, "fault"
    try:
        yield request.state.holder
    except TrueupError as error:
        visit.outcome = error.code
        raise
    visit.outcome = "ok"
