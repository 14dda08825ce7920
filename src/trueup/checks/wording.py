"""Small pieces of messages."""

import re
import unicodedata
from collections.abc import Sequence

from ..kernel.secrets import find_secret


def listed(names: Sequence[str], most: int, more: str = "and {} more") -> str:
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} {more.format(len(names) - most)}"


def without_bullet(line: str) -> str:
    return re.sub(r"^\s*(?:[-*+]\s|\d+[.)]\s|#+\s|\|)\s*", "", line)


def quoted(entry: str) -> str:
    """The start of an entry. Reports end up in CI logs, so one with a secret is not quoted."""
    if find_secret(entry):
        return "This entry"
    first = unicodedata.normalize("NFC", entry.partition("\n")[0])
    line = " ".join(without_bullet(first).replace("**", "").split())
    return f'"{line}"' if len(line) <= 60 else f'"{line[:59].rstrip()}…"'
