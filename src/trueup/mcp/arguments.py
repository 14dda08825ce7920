"""Arguments that a tool does not have. Dropping a misspelt `based_on` would skip its check."""

from difflib import get_close_matches

from ..errors import BadInput
from .tools import TOOLS, Arguments

# Gemini CLI adds the first to every call, and models take the second for a query.
_TOLERATED = {"wait_for_previous", "address"}


def unknown_arguments(tool: str, arguments: Arguments) -> list[str]:
    """Refuse what was surely meant to count, and return the rest, which clients may add."""
    known, writes = TOOLS[tool].properties, arguments.get("writes")
    given = {name for name, value in arguments.items() if value not in (None, False, "", [])}
    if writes and isinstance(writes, list) and "address" not in given:
        if loose := sorted(given & known.keys() - {"writes", "context"}):
            raise BadInput(f"Put {', '.join(loose)} inside each of the writes that it is for.")
        given.update(*(write for write in writes if isinstance(write, dict)))
    unknown = sorted(name[:50] for name in given - known.keys() - _TOLERATED)
    for name in () if TOOLS[tool].read_only else unknown:
        if meant := get_close_matches(name.lower().removeprefix("valid_"), known, 1, 0.75):
            raise BadInput(f"{tool} has no argument {name}. Call again with {meant[0]}.")
    return unknown[:10]
