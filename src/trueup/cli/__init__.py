"""The command line. It parses, calls and prints, and holds no rule."""

import gc
import os
import sys

from ..startup import import_msgspec_alone


def main() -> None:
    match sys.argv[1:]:
        # Hooks run before every edit, and must never fail: exit code 2 would block the client.
        case ["hook", client, event] if "-" not in (client[:1], event[:1]):
            _hook(client, event)
        case _:
            _command()


def _command() -> None:
    """Most of what a command allocates is modules, so collecting garbage early only costs time."""
    gc.set_threshold(200_000)
    import_msgspec_alone()
    from .app import run

    code = run()
    gc.freeze()
    raise SystemExit(code)


def _hook(client: str, event: str) -> None:
    """The process is short, so it collects no garbage and skips the interpreter's clean-up."""
    gc.disable()
    from ..clients.hooks import answer

    piped = sys.stdin and not sys.stdin.isatty()
    try:
        print(answer(client, event, sys.stdin.buffer.read() if piped else b""), end="", flush=True)
    finally:
        os._exit(0)
