"""Naming whoever is calling."""

import os
import re

from ..client_facts import CLIENTS
from ..kernel.secrets import find_secret

AGENT_VARIABLE = "TRUEUP_AGENT"
_MAX_NAME = 64


def agent_name(given: str) -> str:
    """A name that is safe to record and to print."""
    words = re.findall(r"[\w.]+", given[:_MAX_NAME])
    if not words or find_secret(given[: 4 * _MAX_NAME]):
        return "agent"
    return "-".join(words)


def client_name(announced: str) -> str:
    """One name for a client, whether it calls through MCP or through its shell."""
    first = agent_name(announced).lower().partition("-")[0]
    return agent_name(os.environ.get(AGENT_VARIABLE) or (first if first in CLIENTS else announced))


def agent_in_environment() -> str | None:
    """The agent whose shell this is, if any."""
    if named := os.environ.get(AGENT_VARIABLE):
        return agent_name(named)
    marked = (c.name for c in CLIENTS.values() if any(map(os.environ.get, c.shell_markers)))
    return next(marked, None)
