"""The server's addresses."""

import logging
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from .. import console
from ..errors import TrueupError
from .api import endpoint
from .gate import Gate
from .projects import Projects
from .telemetry import Telemetry
from .tools import over_http

_log = logging.getLogger(__name__)


def create(projects: Projects, hosts: Collection[str], rate: int) -> ASGIApp:
    telemetry, tools = Telemetry(), over_http(projects)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with tools.run():
            _log.info("started")
            yield
        _log.info("stopped")

    # The probes need no token, so they give a status and nothing else.
    async def alive(_: Request) -> Response:
        return Response()

    async def ready(_: Request) -> Response:
        try:
            await projects.check()
        except TrueupError:
            return Response(status_code=503)
        return Response()

    async def metrics(_: Request) -> Response:
        return Response(generate_latest(telemetry.registry), media_type=CONTENT_TYPE_LATEST)

    routes = [
        Route("/mcp", StreamableHTTPASGIApp(tools)),
        Route("/api", endpoint(projects), methods=["POST"]),
        Route("/healthz", alive),
        Route("/readyz", ready),
        Route("/metrics", metrics),
        Mount("/", console.create(projects.for_person, hosts)),
    ]
    return Gate(Starlette(routes=routes, lifespan=lifespan), projects, telemetry, hosts, rate)
