"""The command line. It parses, calls and prints, and holds no rule."""

import sys


def main() -> None:
    match sys.argv[1:]:
        # Hooks run before every edit, and must never fail: exit code 2 would block the client.
        case ["hook", client, event] if "-" not in (client[:1], event[:1]):
            from ..clients.hooks import answer

            piped = sys.stdin and not sys.stdin.isatty()
            print(answer(client, event, sys.stdin.buffer.read() if piped else b""), end="")
        case _:
            from .app import run

            raise SystemExit(run())
