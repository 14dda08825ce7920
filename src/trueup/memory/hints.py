"""What is worth showing a session unasked: news, facts about its prompt, facts about a file."""

import re
from collections.abc import Sequence
from itertools import islice

from ..kernel.address import key_of
from ..kernel.constitution import FAILURES
from ..kernel.heads import Head, State
from ..kernel.reply import Reply, Section
from ..kernel.terms import index_terms, query_terms
from .call import Call, length
from .reader import Row
from .search import search

_FACTS = ("facts",)
_ROOM = 3_000
_CANDIDATES, _CITING = 40, 5


def for_prompt(call: Call, prompt: str, limit: int) -> Reply | None:
    """What changed and the few unseen facts that clearly match, or nothing at all."""
    changed = call.tell_changes(_ROOM) or call.notes
    unseen = call.unseen(matching(call, prompt, limit))
    return showing(call, unseen) if changed or unseen else None


def matching(call: Call, prompt: str, limit: int) -> list[State]:
    terms = set(query_terms(prompt))
    found = search(call.reader, prompt, 3 * limit, namespaces=_FACTS) if terms and limit else []
    clear = [state for state in found if any(_is_about(head, terms) for head in state.live)]
    return clear[:limit]


def showing(call: Call, matches: Sequence[State]) -> Reply:
    return call.reply(Section("May bear on this prompt", call.show(_fitting(call, matches))))


def for_files(call: Call, paths: Sequence[str]) -> Reply | None:
    """The unseen failures and facts that cite one of the files."""
    citing = {
        state.address: state
        for path in paths
        for query in dict.fromkeys((path, path.rpartition("/")[2]))
        for state in search(call.reader, query, _CANDIDATES, namespaces=_FACTS, every_term=True)
        if any(_cites(head, path) for head in state.live)
    }
    unseen = call.unseen(list(citing.values()))
    if not unseen:
        return None
    unseen.sort(key=lambda state: not state.address.startswith(f"{FAILURES}/"))
    rows = _fitting(call, unseen[:_CITING])
    title, left_out = f"Memory cites {', '.join(paths[:_CITING])}", len(unseen) - len(rows)
    return call.reply(Section(title, call.show(rows), left_out, f"recall {paths[0]}"))


def _fitting(call: Call, states: Sequence[State]) -> list[Row]:
    """Whole rows, and at least one."""
    rows = [call.reader.row(state) for state in states]
    kept, used = rows[:1], sum(length(row.entries) for row in rows[:1])
    for row in islice(rows, 1, None):
        if (used := used + length(row.entries)) <= _ROOM:
            kept.append(row)
    return kept


def _is_about(head: Head, terms: set[str]) -> bool:
    """The prompt names its key, or shares several words with it: more for a longer prompt."""
    key = set(query_terms(key_of(head.event.address)))
    shared = terms & {*key, *index_terms(head.event.said.text)}
    return bool(key and key <= terms) or len(shared) >= min(5, max(2, (len(terms) + 1) // 2))


def _cites(head: Head, path: str) -> bool:
    """By its path or the end of its path. A name with no extension counts only as the source."""
    said, parts = head.event.said, path.split("/")
    endings = "|".join(re.escape("/".join(parts[start:])) for start in range(len(parts)))
    text = f"{said.source} {said.text}" if "." in parts[-1] else said.source
    return bool(re.search(rf"(?a)(?<![\w/.-])(?:\./)?(?:{endings})(?![\w/-]|\.\w)", text))
