"""Secrets in memory and entry files, generated views and code blocks included."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ...kernel.secrets import find_secret
from ..controls import FileControl, Group, Hit, Level
from ..workspace import Workspace

# The login of a throwaway database or a test account is commonly written down.
_THROWAWAY = re.compile(
    r"localhost|example\.|://user(?:name)?:|127\.0\.0\.1|\b(?:test|demo|local)"
    r"|[:=] ?\W?(?:postgres|admin|root)(?![\w:])|pass(?:word)?123",
    re.I,
)
_LOCAL_HOST = re.compile(r"host\w*\W? ?[:=] ?\W?(?:localhost|127\.0\.0\.1)", re.I)
# Manuals show keys that count up, repeat a character or say what they are.
_FROM_A_MANUAL = re.compile(r"EXAMPLE|1234567|abcdefg|abc123|0{12}")
_KNOWN_BY_CONTEXT = ("a password", "a password in a URL", "a secret value")
_LINES_AT_ONCE = 16


def _secret_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """A key's header is judged with the line after it, which may be a placeholder."""
    for start in range(0, len(lines), _LINES_AT_ONCE):
        batch = lines[start : start + _LINES_AT_ONCE + 1]
        if find_secret("\n".join(batch)):
            for place, line in enumerate(batch[:_LINES_AT_ONCE]):
                if (kind := find_secret(line)) and find_secret("\n".join(batch[place : place + 2])):
                    yield start + place + 1, kind


def _secrets(workspace: Workspace) -> Iterator[Hit]:
    for document in workspace.documents:
        for number, kind in _secret_lines(document.lines):
            line = document.lines[number - 1]
            settings = takewhile(str.strip, document.lines[max(0, number - 6) : number][::-1])
            is_local = _THROWAWAY.search(line) or any(map(_LOCAL_HOST.search, settings))
            for_tests = kind in _KNOWN_BY_CONTEXT and is_local
            if for_tests or _FROM_A_MANUAL.search(line) or document.path in workspace.tree.private:
                problem = f"This line seems to hold {kind}, which a model is sent with the file."
                advice = "If it is real, name the place where it is kept instead."
                yield Hit(Level.NOTE, document.path, number, problem, advice)
            else:
                advice = "Remove it, and revoke it if the file was ever shared."
                yield Hit(Level.ERROR, document.path, number, f"This line holds {kind}.", advice)


SECRET = FileControl(
    name="secret",
    group=Group.WRITE,
    symptom="An API key, token or password leaked through a memory file.",
    why="Memory is sent to a model and committed to git, so a secret in it has leaked.",
    owner="the secret's holder",
    evidence="the line and the kind of secret, never its value",
    flags={"MEMORY.md": "- 2025-05-20: The billing password is `Tr0ub4dor&3x`.\n"},
    passes={"MEMORY.md": "- 2025-05-20: The billing password is in `$BILLING_PASSWORD`.\n"},
    scan=_secrets,
)
