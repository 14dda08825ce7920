"""The SDK's stdio transport without its threads, which cost more per call than a read does."""

import os
import stat
import sys
from collections.abc import Iterable
from typing import Any

import anyio


class _Input(anyio.AsyncFile[str]):
    def __init__(self) -> None:
        super().__init__(sys.stdin)
        self._unread = bytearray()

    async def readline(self) -> str:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            await anyio.wait_readable(0)
            if not (more := os.read(0, 2**16)):
                end = searched
                break
            self._unread += more
        line = self._unread[: end + 1].decode(errors="replace")
        del self._unread[: end + 1]
        return line


class _Output(anyio.AsyncFile[str]):
    def __init__(self) -> None:
        """Takes standard output for the protocol alone. Anything else printed goes to stderr."""
        super().__init__(open(os.dup(1), "w", encoding="utf-8", newline="\n"))  # noqa: SIM115
        os.dup2(2, 1)

    async def write(self, b: Any) -> int:
        return self.wrapped.write(b)

    async def flush(self) -> None:
        self.wrapped.flush()


def direct_streams() -> Iterable[anyio.AsyncFile[str]]:
    """Arguments for `stdio_server`. None where the event loop cannot wait on standard input."""
    mode = os.fstat(0).st_mode
    waitable = sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
    return (_Input(), _Output()) if waitable else ()
