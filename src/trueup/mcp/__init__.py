"""The MCP server. It parses, calls and prints, and holds no rule."""

import gc
from collections.abc import Awaitable, Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ..checkout import Checkout
from ..errors import BadInput, TrueupError
from ..kernel.entry import one_line
from ..kernel.reply import Refused
from ..project import Project
from ..project.callers import client_name
from ..project.opening import open_in
from .arguments import unknown_arguments
from .pipes import direct_streams
from .tools import TOOLS, Arguments

_INSTRUCTIONS = (
    "This project's shared memory. Call brief first, and pass each reply's context to the next"
    " call. Memory outranks your recollection. Record lasting facts, decisions and work with"
    " remember."
)

Request = ServerRequestContext[Any]


class _InCheckout:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._project: Project | None = None

    async def call(self, request: Request, name: str, arguments: Arguments) -> str:
        client = request.session.client_params
        agent = client_name(client.client_info.name if client else "")
        # Opened on first use, so that a server started before `init` works after it.
        self._project = self._project or open_in(Checkout.find(self._folder), agent)
        self._project.workspace.agent = agent
        return answer(self._project, name, arguments)


def answer(project: Project, name: str, arguments: Arguments) -> str:
    if name not in TOOLS:
        raise BadInput(f"There is no such tool. Use {', '.join(TOOLS)}.")
    unknown = unknown_arguments(name, arguments)
    reply = TOOLS[name].call(project, arguments)
    if unknown:
        reply.notes.append(f"{name} has no argument {', '.join(unknown)}.")
    return str(reply)


def server(folder: Path) -> Server[Any]:
    return server_of(lambda _: TOOLS, _InCheckout(folder).call)


def server_of(
    listed: Callable[[Request], Iterable[str]],
    call: Callable[[Request, str, Arguments], Awaitable[str]],
) -> Server[Any]:
    async def list_tools(request: Request, _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name) for name in listed(request)])

    async def call_tool(
        request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            text, failed = await call(request, params.name, params.arguments or {}), False
        except Refused as refused:
            text, failed = str(refused.reply), True
        except TrueupError as error:
            text, failed = one_line(f"error ({error.code}): {error}"), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    served: Server[Any] = Server(
        "trueup",
        version=version("trueup"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    served.middleware.clear()  # The SDK's tracing, which nothing here collects.
    return served


def serve_stdio(folder: Path) -> None:
    async def serve() -> None:
        async with stdio_server(*direct_streams()) as (incoming, outgoing):
            await served.run(incoming, outgoing, served.create_initialization_options())

    served = server(folder)
    gc.freeze()  # Or each collection would walk the SDK, in the middle of a call.
    anyio.run(serve)


def _described(name: str) -> types.Tool:
    tool = TOOLS[name]
    schema: dict[str, Any] = {"type": "object", "properties": tool.properties}
    if tool.read_only:
        hints = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    else:
        hints = types.ToolAnnotations(destructive_hint=False, open_world_hint=False)
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=schema | ({"required": list(tool.required)} if tool.required else {}),
        annotations=hints,
    )
