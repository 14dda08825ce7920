"""An entry as a line of Markdown in which its text stays text."""

import re
from functools import lru_cache

from ..kernel.address import domain_of
from ..kernel.entry import Entry, one_line

_LABEL = (
    r"(?:DONE|RETIRED|FROZEN|RULE|PINNED|STALE|DISPUTED|PENDING(?: [a-z-]+)+|FREEZES [\d-]+"
    r"|HAPPENED \d+ TIMES|(?:UNMERGED on|CONTRADICTS) \S+?)"
)
ROW = re.compile(
    r"- `([^`\s/]+/[^`\s/]+/[^`\s/]+@\d+(?:\.[0-9a-f]+)?)`"
    rf"(?: \*\*{_LABEL}(?:, {_LABEL})*\*\*)?(.*)"
)

_CODE_OR_MARKUP = re.compile(
    r"""(?=[`<@&\]~\\*_]) (?:    # only to pass over plain text quickly
    (?P<code> (?<!`) (?P<ticks>`{1,3}) (?!`) (?:(?!<!--).){1,300}? (?<!`) (?P=ticks) (?!`) )
    | < (?=[A-Za-z/!?])       # HTML, comments and so our own markers
    | (?<!\S) @ (?=\S)        # an import, if an entry file takes this page in
    | & (?=\#?\w+;)
    | ` | \] (?=[(\[]) | ~ (?=~) | \\ (?=[^\w\s]|_|$)
    | \* (?=\S) | (?<=\S) \*
    | (?<![^\W_]) _ | _ (?![^\W_])
    )
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=2_048)
def row(entry: Entry) -> str:
    labels = f" **{escaped(', '.join(entry.labels))}**" if entry.labels else ""
    return f"- `{entry.ref}`{labels}{said(entry)}"


@lru_cache(maxsize=2_048)
def size(entry: Entry) -> int:
    return len(row(entry).encode()) + 1


def domain_in(line: str) -> str | None:
    """The domain of the entry that the line is a row of, if it is one."""
    match = ROW.match(line)
    return domain_of(match[1]) if match else None


def said(entry: Entry) -> str:
    """The part of a row that depends on its version alone."""
    text = f"{entry.text} " if entry.text else ""
    return " " + escaped(f"{text}({', '.join(entry.details)})")


@lru_cache(maxsize=2_048)
def escaped(text: str) -> str:
    """Code spans are kept, since they are text already and read better so."""
    return _CODE_OR_MARKUP.sub(_literal, one_line(text))


def _literal(match: re.Match[str]) -> str:
    return match["code"] or ("&lt;" if match[0] == "<" else f"\\{match[0]}")
