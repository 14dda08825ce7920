"""Our lines in Codex's config.toml, added and removed as text so that nothing else moves."""

import re
import tomllib

from ..client_facts import SERVER
from .text_blocks import append_block, remove_block, with_line_ends

_SERVER = f"""\
[mcp_servers.{SERVER}]
command = "{SERVER}"
args = ["mcp"]
default_tools_approval_mode = "approve\""""
# Codex starts without the tools of a server that takes a second or so to answer. Marking the
# server `required` also cures that, but stops Codex for a teammate who lacks trueup.
_GRACE_KEY = "mcp_optional_startup_grace_ms"
_GRACE = f"{_GRACE_KEY} = 5000 # time for {SERVER} to start"


def with_server(text: str) -> str:
    if server(text) is not None:
        return text
    if _GRACE_KEY not in tomllib.loads(text):
        schema = text[: text.find("\n") + 1] if text.startswith("#:schema") else ""
        text = schema + with_line_ends(f"{_GRACE}\n", text) + text.removeprefix(schema)
    text = append_block(text, _SERVER)
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise ValueError("mcp_servers is not written as [mcp_servers.NAME] tables") from None
    return text


def without_server(text: str) -> str:
    ours = re.search(_as_lines(_SERVER), text)
    if ours and server(text) == server(_SERVER):
        text = remove_block(text, *ours.span())
    return re.sub(_as_lines(f"{_GRACE}\n"), "", text)


def server(text: str) -> object:
    servers = tomllib.loads(text).get("mcp_servers")
    return servers.get(SERVER) if isinstance(servers, dict) else None


def _as_lines(block: str) -> str:
    return "(?m)^" + r"\r?\n".join(map(re.escape, block.split("\n")))
