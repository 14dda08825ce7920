"""The MCP tools over streamable HTTP. No request depends on an earlier one."""

from collections.abc import Iterator

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request as HttpRequest

from ..mcp import Request, answer, server_of
from ..mcp.tools import TOOLS, Arguments
from ..project.wire import MAX_REQUEST_BYTES
from .gate import calling
from .projects import Projects

# A tool is listed if the token has a scope that starts so. The kernel judges each call regardless.
_OF_USE_WITH = {
    "recall": "read:",
    "why": "read:",
    "remember": "write:",
    "closeout": "write:decisions",
}


def over_http(projects: Projects) -> StreamableHTTPSessionManager:
    def listed(request: Request) -> Iterator[str]:
        scopes = _http(request).state.holder.token.scopes
        for name in TOOLS:
            if name not in _OF_USE_WITH or any(s.startswith(_OF_USE_WITH[name]) for s in scopes):
                yield name

    async def call(request: Request, name: str, arguments: Arguments) -> str:
        with calling(_http(request), name if name in TOOLS else "unknown") as holder:
            return await projects.run(holder, lambda project: answer(project, name, arguments))

    return StreamableHTTPSessionManager(
        server_of(listed, call),
        json_response=True,
        stateless=True,
        max_request_body_size=MAX_REQUEST_BYTES,
    )


def _http(request: Request) -> HttpRequest:
    assert isinstance(request.request, HttpRequest)
    return request.request
