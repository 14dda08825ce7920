"""mcp."""

from pathlib import Path

import click

from .output import json_option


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
