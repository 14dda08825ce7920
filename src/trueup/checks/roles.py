"""Which files are memory or entry files, and what each is for, going by its path."""

import posixpath
import re
from enum import Enum, auto

from ..adopt.markdown.vocabulary import Topic, topic_of_file
from ..adopt.names import spaced_name
from ..client_facts import CLIENTS


class Role(Enum):
    ENTRY = auto()  # a client loads it by itself
    CURRENT = auto()  # where things stand now
    PLAN = auto()  # what is yet to be done
    LOG = auto()  # what happened, true on its day
    LONG_TERM = auto()
    INDEX = auto()
    NOTE = auto()
    DATA = auto()  # not Markdown: read for secrets only


ENTRY_NAMES = {
    posixpath.basename(path)
    for client in CLIENTS.values()
    for group in client.entry_groups
    for path in group
}
MARKDOWN = (".md", ".mdc", ".markdown", ".MD")
_RULE_FILE = re.compile(
    r"(?:^|/)(?:\.(?:cursor|windsurf|cline)rules"
    r"|(?:\.(?:claude|cursor|windsurf|roo)/rules|\.github/instructions|\.clinerules)/.+\.mdc?)$"
)
# These names mean agent memory wherever they stand; a plain `memory/` can be a part of a program.
_MEMORY_FOLDER = re.compile(r"\.?(?:memory[-_]?bank|agent[-_]memory(?:-local)?|cline_docs)", re.I)
_LIKELY_MEMORY_FOLDER = re.compile(r"\.?(?:memory|memories|project[-_]state)", re.I)
_DATA_FILE = re.compile(r"(?:^|/)(?:\.?memory\.jsonl?|\.beads/[^/]+\.jsonl)$")
_PAGES = {
    name: role
    for role, names in (
        (Role.CURRENT, "now status state current currentstate activecontext handoff resume"),
        (Role.PLAN, "todo tasks backlog"),
        (Role.LOG, "log logbook worklog devlog sessionlog journal progress"),
        (Role.LONG_TERM, "memory decisions decisionlog lessons lessonslearned learnings"),
        (Role.INDEX, "index"),
    )
    for name in names.split()
}
_PAST = re.compile(
    r"\d{4}-?\d\d-?\d\d|\b(?:sessions|logs)/|(?:report|summary|review|audit)[^/]*$", re.I
)
_FUTURE = re.compile(r"plan(?![et])|proposal|todo|future|idea|design|spec(?!i)", re.I)
_SAMPLE_FOLDER = re.compile(
    r"(?:^|/)(?:_*(?:templates?|examples?|samples?|fixtures?|testdata|snapshots|skills)_*"
    r"|[\w.]+[-_]templates?|vendor|third[-_]?party|node_modules|site-packages|archived?|\.?backups?"
    r"|[^/]*\{\{[^/]*)(?=/)",
    re.I,
)
_RECORD = re.compile(
    r"\d{4}-?\d\d-?\d\d|(?:^|/)(?:adrs?|decisions|logs|sessions|\.changeset|\.trueup|audit\w*"
    r"|change[-_]?log|history|release[-_]?notes|releases|post[-_]?mortems?)[./]",
    re.I,
)
_SITE_OR_TOOL = re.compile(r"\.github|\.changeset|\.vitepress")


def may_hold_memory(folder: str) -> bool:
    """Whether a folder that git ignores is worth a look inside."""
    name = posixpath.basename(folder)
    of_a_client = any(name in client.signs for client in CLIENTS.values())
    return of_a_client or name in ("rules", ".beads", ".agent") or is_memory_folder(name)


def is_memory_folder(name: str) -> bool:
    return bool(_MEMORY_FOLDER.fullmatch(name) or _LIKELY_MEMORY_FOLDER.fullmatch(name))


def sample_folder(path: str) -> str | None:
    """The folder that makes this file a sample or a copy, which describes some other tree."""
    found = _SAMPLE_FOLDER.search(path)
    return path[: found.end()] if found else None


def is_record(path: str) -> bool:
    """Whether the file tells what was so on its day, and is right to keep old values."""
    return bool(_RECORD.search(path)) or _page(posixpath.basename(path)) is Role.LOG


def is_kept_as_memory(folder: str, names: set[str]) -> bool:
    """Whether a folder that holds `names` is one of agent memory."""
    parent, name = posixpath.split(folder)
    if _MEMORY_FOLDER.fullmatch(name):
        return True
    if not _LIKELY_MEMORY_FOLDER.fullmatch(name):
        return False
    has_code = any(
        "." in other[1:] and not other.endswith((*MARKDOWN, ".json", ".jsonl", ".txt"))
        for other in names
    )
    return "MEMORY.md" in names or ((not parent or folder[0] == ".") and not has_code)


def role_by_name(path: str) -> Role | None:
    """The role of a file outside any memory folder."""
    folder, _, name = path.rpartition("/")
    if name in ENTRY_NAMES or _RULE_FILE.search(path):
        return Role.ENTRY
    if _DATA_FILE.search(path):
        return Role.DATA
    if not name.endswith(MARKDOWN):
        return None
    role = _page(name)
    hidden = folder.startswith(".") and "/" not in folder and not _SITE_OR_TOOL.match(folder)
    # `docs/memory.md` and `index.md` are pages of a manual; `docs/MEMORY.md` is memory.
    if name.rpartition(".")[0].isupper():
        return role if hidden or folder in ("", "docs", "doc") or name == "NOW.md" else None
    return role if (hidden or not folder) and role is not Role.INDEX else None


def role_as_memory(path: str) -> Role:
    """The role of a file that is known to be memory."""
    name = posixpath.basename(path)
    if not name.endswith(MARKDOWN):
        return Role.DATA
    if role := _page(name):
        return role
    topic = topic_of_file(spaced_name(name.rpartition(".")[0]))
    if topic in (Topic.HISTORY, Topic.DONE) or _PAST.search(path):
        return Role.LOG
    if topic is Topic.STATUS or name.lower().startswith(("active-task", "current-task")):
        return Role.CURRENT
    if topic is Topic.OPEN or _FUTURE.search(name):
        return Role.PLAN
    return Role.LONG_TERM if topic is Topic.DECISIONS else Role.NOTE


def _page(name: str) -> Role | None:
    return _PAGES.get(re.sub(r"^project|[-_ ]", "", name.rpartition(".")[0].lower()))
