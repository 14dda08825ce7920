"""The brief: the current page, the rules and the facts that match the task, for one caller."""

from ..kernel.constitution import LOAD_BEARING, MAX_BRIEF
from ..kernel.reply import Reply, Section
from .call import Call, length
from .page import current_page, fit, group, rules_and_pins
from .reader import Listing, Reader
from .search import search

_MATCHES = 12
_ROOM_FOR_CHANGES = 2_000
_ROOM_FOR_DOMAINS = 400
# For a group's title and its count of what is left out; then for notes and the context.
_FRAME, _FOOTER = 100, 500


def brief(call: Call, task: str) -> Reply:
    reader = call.reader
    groups = [*rules_and_pins(reader), *current_page(reader, MAX_BRIEF)]
    if task:
        matches = Listing(search(reader, task, _MATCHES, namespaces=LOAD_BEARING))
        groups.insert(3, group(reader, "For this task", matches, "recall QUERY", 6))
    budget = MAX_BRIEF - _ROOM_FOR_DOMAINS - _FOOTER - _FRAME * sum(bool(g.total) for g in groups)
    budget -= call.tell_changes(_ROOM_FOR_CHANGES)
    fitted = fit(groups, budget, lambda entry: length([entry]))
    sections = [Section(f.title, call.show(f.rows), f.left_out, f.more) for f in fitted]
    shown = sum(
        entry.address.startswith("facts/") and entry.status == "current" and not entry.branch
        for section in sections
        for entry in section.entries
    )
    if note := _other_facts(reader, shown):
        call.notes.append(note)
    elif not any(section.entries or section.left_out for section in sections):
        call.notes.append("Nothing to report yet. Record what you learn with remember.")
    return call.reply(*sections)


def _other_facts(reader: Reader, shown: int) -> str:
    counts = sorted(reader.counts("facts").items(), key=lambda item: (-item[1], item[0]))
    left_out = sum(n for _, n in counts) - shown
    if left_out <= 0:
        return ""
    note = (
        f"{left_out:,} {'more ' if shown else ''}{'fact' if left_out == 1 else 'facts'} left out:"
        " recall QUERY, or recall --in facts/DOMAIN. Domains:"
    )
    for listed, (domain, n) in enumerate(counts):
        if len(note) + len(domain) > _ROOM_FOR_DOMAINS - 30:
            return f"{note} and {len(counts) - listed:,} more."
        note += f" {domain} {n:,},"
    return note.removesuffix(",") + "."
