"""How much one request may hold, and how often one token may call."""

import time
from math import ceil

from starlette.requests import Request
from starlette.types import Message, Receive

from ..errors import TrueupError
from ..project.wire import MAX_REQUEST_BYTES, TooLarge

_BURST_SECONDS = 2


class TurnedAway(TrueupError):
    """A request that never reaches memory."""

    def __init__(self, status: int, code: str, message: str, **headers: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}


class Rate:
    """Counted by each copy of the server for itself."""

    def __init__(self, per_second: int) -> None:
        self._per_second = per_second
        # For each token, when its requests so far would have ended at exactly that rate.
        self._due: dict[str, float] = {}

    def spend(self, token: str) -> None:
        now = time.monotonic()
        due = max(self._due.get(token, now), now) + 1 / self._per_second
        if (early := due - now - _BURST_SECONDS) > 1e-6:
            raise TurnedAway(
                429,
                "too-many-requests",
                f"A token may make {self._per_second:,} requests a second. Nothing was stored."
                " Wait a second, and try again.",
                retry_after=str(ceil(early)),
            )
        self._due[token] = due


async def read_whole(request: Request) -> Receive:
    """Take in the body if it is within the limit, and return a way to receive it again."""
    declared, body = int(request.headers.get("content-length", 0)), bytearray()
    if declared <= MAX_REQUEST_BYTES:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                break
    if max(declared, len(body)) > MAX_REQUEST_BYTES:
        raise TurnedAway(413, TooLarge.code, str(TooLarge()))
    unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return receive
