"""The console: pages on which people read memory and decide what waits for them."""

from collections.abc import Collection

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from .gate import BASE, HEADERS, Authenticate, Gate, keep_token, token_in


def create(authenticate: Authenticate, hosts: Collection[str]) -> Starlette:
    """`authenticate` gives a Project that acts as a person, and stays the one to close it."""
    gate = Gate(authenticate, frozenset(host.lower() for host in hosts))

    async def page(request: Request) -> Response:
        gate.check_host(request)
        offered = request.query_params.get("token")
        project = await run_in_threadpool(gate.admit, offered or token_in(request))
        if not project:
            return PlainTextResponse("Open the link that trueup serve printed.", 401, HEADERS)
        if offered:
            response = RedirectResponse(f"{BASE}/", 303, HEADERS)
            keep_token(request, response, offered)
            return response
        return PlainTextResponse(str(await run_in_threadpool(project.brief)), 200, HEADERS)

    return Starlette(routes=[Route("/", page), Route(f"{BASE}/", page)])
