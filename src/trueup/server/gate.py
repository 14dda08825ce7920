"""What every request passes first: its host, its token, the limits, and the record of it."""

import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import TrueupError
from ..kernel.tokens import PREFIX, BadToken, Use
from ..project.served import Holder
from .limits import Rate, TurnedAway, read_whole
from .projects import Projects
from .telemetry import Telemetry, Visit

_PROBES = ("/healthz", "/readyz")
# Each takes one kind of token. Any other path is the console's, which asks for a person's itself.
_DOORS: dict[str, Use] = {"/mcp": "agent", "/api": "agent", "/metrics": "metrics"}
_OPTIONS: dict[Use, str] = {"agent": "--all-scopes", "metrics": "--metrics"}


class Gate:
    def __init__(
        self,
        app: ASGIApp,
        projects: Projects,
        telemetry: Telemetry,
        hosts: Collection[str],
        rate: int,
    ) -> None:
        self._app, self._projects, self._telemetry = app, projects, telemetry
        self._hosts, self._rate = hosts, Rate(rate)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _PROBES:
            return await self._app(scope, receive, send)
        if (route := scope["path"].removesuffix("/")) in _DOORS:
            scope["path"] = route
        else:
            route = "console"
        request, visit, began = Request(scope, receive), Visit(route), time.perf_counter()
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
            receive = await self._admit(request, visit) if visit.route in _DOORS else None
        except TurnedAway as no:
            visit.outcome = no.code
            said = {"ok": False, "code": no.code, "message": str(no)}
            if visit.route == "/mcp":
                error = {"code": -32000, "message": f"{no.code}: {no}"}
                said = {"jsonrpc": "2.0", "id": None, "error": error}
            await JSONResponse(said, no.status, no.headers)(request.scope, request.receive, send)
        else:
            await self._app(request.scope, receive or request.receive, send)

    async def _admit(self, request: Request, visit: Visit) -> Receive:
        use = _DOORS[visit.route]
        if use == "agent":  # Prometheus calls each copy by its address.
            self._check_host(request)
        holder = request.state.holder = await self._holder(request)
        visit.agent = holder.token.name
        if holder.token.use != use:
            advice = f"trueup grant --token NAME {_OPTIONS[use]}"
            message = f"That token is for {holder.token.opens}. This needs one from {advice}."
            raise TurnedAway(403, BadToken.code, message)
        self._rate.spend(holder.hashed)
        # A stream would outlive the check of its token, and there is nothing to send on one.
        if use == "agent" and request.method != "POST":
            raise TurnedAway(405, "bad-input", "Send each call as a POST.", allow="POST")
        return await read_whole(request)

    def _check_host(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        if name_in(host) not in self._hosts:
            message = "This server does not go by that name. Start it with --allow-host NAME."
            raise TurnedAway(421, "unknown-host", message)
        origin = request.headers.get("origin")
        if origin and origin.lower().partition("://")[2] != host:
            raise TurnedAway(403, "foreign-origin", "Another site's page cannot call this server.")

    async def _holder(self, request: Request) -> Holder:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        try:
            if scheme.lower() != "bearer" or not secret.strip().startswith(PREFIX):
                raise BadToken
            return await self._projects.holder_of(secret.strip())
        except BadToken as bad:
            raise TurnedAway(401, bad.code, str(bad), www_authenticate="Bearer") from None
        except TrueupError as error:
            raise TurnedAway(503, error.code, str(error), retry_after="1") from None


def name_in(host: str) -> str:
    """A proxy may listen on any port, so only the name counts."""
    return re.sub(r":\d+$", "", host.lower())


@contextmanager
def calling(request: Request, call: str) -> Iterator[Holder]:
    """Who is calling. The outcome goes on record."""
    visit: Visit = request.state.visit
    visit.call, visit.outcome = call, "interrupted"
    try:
        yield request.state.holder
    except TrueupError as error:
        visit.outcome = error.code
        raise
    visit.outcome = "ok"
