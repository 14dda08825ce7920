"""`trueup serve`: MCP over HTTP, the console, and the calls of checkouts that point here."""

import signal
import socket
from collections.abc import Callable, Sequence

import uvicorn

from ..errors import BadInput
from .app import create
from .gate import name_in
from .projects import Projects

__all__ = ["Projects", "serve"]

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}
_DRAIN_SECONDS = 20
# Longer than the usual load balancer keeps an idle connection, so that it is the one to hang up.
_IDLE_SECONDS = 75


def serve(
    projects: Projects,
    host: str,
    port: int,
    *,
    names: Sequence[str],
    rate: int,
    listening: Callable[[str], None],
) -> None:
    """Until SIGINT or SIGTERM, after which the calls under way are answered."""
    with _listen(host, port) as listener:
        port = listener.getsockname()[1]
        own = _EVERY_ADDRESS.get(host, f"[{host}]" if ":" in host else host)
        hosts = {name_in(name) for name in (own, *_LOOPBACK, *names)}
        config = uvicorn.Config(
            create(projects, hosts, rate),
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        server = uvicorn.Server(config)
        # When it has stopped, uvicorn raises the signal again, for the handler that it found.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
        listening(f"http://{own}:{port}")
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise BadInput(
            f"Cannot listen on {host}, port {port}: {cause}. Give another --host or --port."
        ) from None
    # Connections inherit it. Without it, each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
