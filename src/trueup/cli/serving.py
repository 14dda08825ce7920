"""mcp and serve, and the part of init that points a checkout at a server."""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path

import click

from ..checkout import Checkout
from ..errors import BadInput
from ..files import read_text
from ..kernel.reply import Refused, Reply
from ..project.link import link_of
from .common import caller_name, is_person
from .output import Printer, json_option, say

TOKEN = "TRUEUP_TOKEN"
_SHORTEST_TOKEN = 20


@click.command()
@click.option(
    "--root",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="A folder in the project, if the client starts the server elsewhere.",
)
@json_option
def mcp(root: Path) -> None:
    """Serve memory to an agent client, over MCP on stdio.

    \b
    Example, in .mcp.json:
      {"mcpServers": {"trueup": {"command": "trueup", "args": ["mcp"]}}}
    """
    from ..mcp import serve_stdio  # The SDK takes most of a second to load.

    serve_stdio(root)


@click.command()
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="By default, loopback only.")
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8783,
    metavar="N",
    help="By default 8783. With 0, any that is free.",
)
@click.option(
    "--allow-host", "names", multiple=True, metavar="NAME", help="A name that clients reach it by."
)
@click.option(
    "--rate",
    type=click.IntRange(1),
    default=100,
    metavar="N",
    help="Requests a second for each token. By default 100.",
)
@click.option(
    "--token-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Take the console's token from this file, and print no link. For people.",
)
@json_option
@click.pass_obj
def serve(
    printer: Printer,
    host: str,
    port: int,
    names: tuple[str, ...],
    rate: int,
    token_file: Path | None,
) -> None:
    """Serve the console, and MCP over HTTP.

    A person at a terminal gets a link to the console. Everyone else needs a token from trueup
    grant.

    \b
    Example:
      trueup serve
      trueup serve --allow-host memory.example.com
    """
    own_token = _from_file(token_file) if token_file else secrets.token_urlsafe(24) * is_person()
    if wrong := [name for name in names if "/" in name or "*" in name]:
        raise BadInput(f"{wrong[0]} is not a host's name. Give one like memory.example.com.")
    from .. import server
    from ..server.telemetry import log_to_stderr

    def listening(url: str) -> None:
        lines = [f"Serving on {url}, with MCP at {url}/mcp. Ctrl-C stops it."]
        if not (own_token or projects.policy().tokens):
            lines.append("This project has no token yet, so nobody can get in. See trueup grant.")
        printer.result({"url": url}, lines)
        if own_token and not token_file:
            # Whichever stream is redirected may be a log.
            say(f"Console: {url}/?token={own_token}", aside=sys.stderr.isatty())

    with server.Projects(Path.cwd(), caller_name(), own_token) as projects:
        log_to_stderr()
        server.serve(projects, host, port, names=names, rate=rate, listening=listening)


def join_server(checkout: Checkout, url: str, *, dry_run: bool) -> list[str]:
    """For init. A token is never an argument, which other users and the shell's history see."""
    from ..project.connection import parse_link, parse_url
    from ..project.joining import join

    url, token = parse_url(url), os.environ.get(TOKEN, "").strip()
    with suppress(BadInput):  # A damaged link is about to be replaced.
        if not token and not is_person() and (known := link_of(checkout)) and known.url == url:
            token = known.token
    if not token and is_person():
        token = click.prompt("The token from trueup grant", hide_input=True, err=True)
    if not token:
        raise BadInput(f"--server needs a token from trueup grant. Put it in {TOKEN}.")
    return join(checkout, parse_link(url, token), dry_run=dry_run)


def _from_file(file: Path) -> str:
    if not is_person():
        message = (
            "Only a person at a terminal can name a token file, since its token acts as one. A"
            " service needs none: people sign in with trueup grant --token NAME --person."
        )
        raise Refused(Reply(code="needs-person", message=message))
    token = read_text(file).strip()
    if len(token) < _SHORTEST_TOKEN or not all("!" <= character <= "~" for character in token):
        raise BadInput(
            f"{file} must hold one random word of {_SHORTEST_TOKEN} or more ASCII characters."
            " Make one with: openssl rand -hex 16"
        )
    return token
