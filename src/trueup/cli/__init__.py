"""The command line. It parses, calls and prints, and holds no rule."""


def main() -> None:
    from .app import run

    raise SystemExit(run())
