"""hook, as `--help` lists it. A client's call is answered before any of this is loaded."""

import sys

import click

from ..client_facts import CLIENTS
from ..clients.hooks import EVENTS, answer
from .output import json_option


@click.command()
@click.argument("client", type=click.Choice(list(CLIENTS)), metavar="CLIENT")
@click.argument("event", type=click.Choice(EVENTS), metavar="EVENT")
@json_option
def hook(client: str, event: str) -> None:
    """Answer an agent client's hook. init sets these up.

    It reads the client's JSON from standard input, and prints JSON or nothing. EVENT is
    session-start, prompt, before-tool, subagent-start or stop.

    \b
    Example:
      echo '{"session_id": "1"}' | trueup hook claude session-start
    """
    click.echo(answer(client, event, "" if sys.stdin.isatty() else sys.stdin.read()), nl=False)
