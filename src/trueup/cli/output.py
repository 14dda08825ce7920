"""Printing: one JSON object, or text with colour on a terminal only."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click
import msgspec

from ..errors import TrueupError
from ..kernel.entry import one_line
from ..kernel.reply import Refused, Reply, Role

json_option = click.option(
    "--json", is_flag=True, expose_value=False, help="Print one JSON object."
)

_STYLES: Mapping[Role, Mapping[str, Any]] = {
    "refusal": {"fg": "red", "bold": True},
    "heading": {"bold": True},
    "note": {"fg": "yellow"},
    "context": {"dim": True},
}


class Printer:
    def __init__(self, *, as_json: bool, options: Sequence[str]) -> None:
        self.as_json = as_json
        # The arguments before any `--`.
        self.options = options

    def reply(self, reply: Reply) -> None:
        self.result(reply.as_json(), (styled(role, line) for role, line in reply.lines()))

    def result(self, data: Mapping[str, object], lines: Iterable[str]) -> None:
        """`lines` must be safe to print: pass users' text through `one_line`."""
        if self.as_json:
            click.echo(msgspec.json.encode({"ok": True, **data}, enc_hook=str).decode())
        elif text := "\n".join(lines):
            say(text)

    def done(self, *lines: str, **data: object) -> None:
        self.result({**data, "message": " ".join(lines)}, map(one_line, lines))

    def failure(self, error: TrueupError) -> None:
        if isinstance(error, Refused):
            self.reply(error.reply)
        else:
            self.error(error.code, str(error))

    def error(self, code: str, message: str) -> None:
        message = one_line(message.encode(errors="replace").decode())
        if self.as_json:
            self.result({"ok": False, "code": code, "message": message}, ())
        else:
            say(f"{styled('refusal', 'Error:')} {message}", aside=True)


def say(text: str, *, aside: bool = False) -> None:
    """What is `aside` goes to standard error, so that JSON stays alone on standard output."""
    click.echo(text, err=aside, color=False if os.environ.get("NO_COLOR") else None)


def styled(role: Role, line: str) -> str:
    if role != "entry":
        return click.style(line, **_STYLES[role])
    ref, space, rest = line.partition(" ")
    return click.style(ref, fg="cyan") + space + rest
