"""Finding the calls of trueup in a shell command. It is for careless agents, not sly ones."""

import re
import shlex
from itertools import groupby

from ..client_facts import SERVER, TOOLS

# The commands that read or write entries.
_VERBS = frozenset((*TOOLS, "contradiction", "receipts", "import", "log", "impact"))
_SEPARATORS = "();|&\n`"
_HERE_DOCUMENT = r"(?s)(<<-?[ \t]*['\"]?(\w+)['\"]?[^\n]*)\n.*?\n\t*\2(?=\n|\Z)"
_BEFORE_A_PROGRAM = re.compile(
    r"\w+=.*|-.*|\d+|\$|[!{]|env|exec|time|timeout|if|then|else|do|while|uvx?|pipx|poetry|run"
    r"|(?:.*/)?python[\d.]*"
)
_LONGEST = 100_000


def contexts_in(command: str) -> list[str]:
    """For each call that reads or writes entries, its `--context`; empty where it has none."""
    command = re.sub(_HERE_DOCUMENT, r"\1", command[:_LONGEST]).replace("\\\n", " ")
    lexer = shlex.shlex(command, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError:  # An open quote: the shell will not run it either.
        return []
    simple = groupby(words, lambda word: bool(word) and not word.strip(_SEPARATORS))
    calls = (_arguments(list(some)) for separates, some in simple if not separates)
    return [_context(arguments) for arguments in calls if _uses_entries(arguments)]


def _arguments(words: list[str]) -> list[str]:
    """Those of trueup, if that is the program."""
    for place, word in enumerate(words):
        if word.rpartition("/")[2] == SERVER:
            return words[place + 1 :]
        if not _BEFORE_A_PROGRAM.fullmatch(word):
            break
    return []


def _uses_entries(arguments: list[str]) -> bool:
    words = [word for word in arguments if not word.startswith("-")]
    uses = not _VERBS.isdisjoint(words[:1]) or words[:2] == ["controls", "sign"]
    return uses and "--help" not in arguments


def _context(arguments: list[str]) -> str:
    for word, following in zip(arguments, [*arguments[1:], ""], strict=True):
        name, equals, value = word.partition("=")
        if name == "--context":
            return value if equals else following
    return ""
