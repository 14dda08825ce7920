"""The brief: the current page, the rules and the facts that match the task, for one caller."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, islice

from ..kernel.address import domain_of, key_of, parse_place
from ..kernel.constitution import FAILURES, LOAD_BEARING, MAX_BRIEF
from ..kernel.entry import Entry, times_of
from ..kernel.heads import State
from ..kernel.plurals import counted
from ..kernel.reply import Reply, Section
from ..kernel.shelves import Shelf
from .call import Call, length
from .ledger import Ledger
from .page import Group, current_page, fit, group, rules_and_pins
from .reader import Listing, Reader
from .search import search

_MATCHES, _STUBS, _FAILURES = 12, 2, 50
_ROOM_FOR_CHANGES = 2_000
_ROOM_FOR_INDEX, _HISTORY, _KEYS = 800, 100, 30
_REMINDERS, _REMINDER = 4, 250
# For a group's title and its count of what is left out; then for notes and the context.
_FRAME, _FOOTER = 100, 500
_CLOCKS_DIFFER = timedelta(days=1)


def brief(
    call: Call,
    task: str,
    reminders: Iterable[str] = (),
    past: Reader | None = None,
    beside: Sequence[State] = (),
) -> Reply:
    """The caller shows the entries `beside` it, so they do not count as left out."""
    reader = past or call.reader
    call.session.briefed |= not past
    rules, pins, unmerged = rules_and_pins(reader)
    groups = [rules, pins, _repeated_failures(reader), *current_page(reader, MAX_BRIEF), unmerged]
    if task:
        groups.insert(3, group(reader, "For this task", _matches(reader, task), "recall QUERY", 6))
    budget = MAX_BRIEF - _ROOM_FOR_INDEX - _FOOTER - _FRAME * sum(bool(g.total) for g in groups)
    reminders = chain(_clock_behind(call.ledger), reminders)
    said = [reminder[:_REMINDER] for reminder in islice(reminders, _REMINDERS)]
    budget -= sum(map(len, said))
    standing = sum(length(row.entries) for row in (*rules.rows, *pins.rows))
    budget -= call.tell_changes(max(0, min(_ROOM_FOR_CHANGES, budget - standing)))
    fitted = fit(groups, budget, lambda entry: length([entry]))
    sections = [Section(f.title, call.show(f.rows), f.left_out, f.more) for f in fitted]
    shown = [entry for section in sections for entry in section.entries]
    shown += (e for state in beside for e in reader.row(state).entries if e not in shown)
    call.notes += (*said, *filter(None, (_other_facts(reader, shown), _history(reader))))
    if not (shown or call.notes):
        call.notes.append("Nothing to report yet. Record what you learn with remember.")
    return call.reply(*sections)


def _matches(reader: Reader, task: str) -> Listing:
    """A frozen stub says only that something was decided, so a few come last."""
    found = search(reader, task, 2 * _MATCHES, namespaces=LOAD_BEARING)
    stubs = [s for s in found if s.values and all(h.is_frozen(reader.now) for h in s.values)]
    return Listing([*(state for state in found if state not in stubs), *stubs[:_STUBS]][:_MATCHES])


def _clock_behind(ledger: Ledger) -> Iterator[str]:
    latest = datetime.fromtimestamp(ledger.store.log.time_of(ledger.tip.seq), UTC)
    if latest - ledger.now > _CLOCKS_DIFFER:
        yield (
            f"The clock here reads {ledger.now.date()}, and the latest write is from"
            f" {latest.date()}. Tell the user: what is stale or frozen goes by the clock."
        )


def _repeated_failures(reader: Reader) -> Group:
    newest = reader.shelf(Shelf(*parse_place(FAILURES)), _FAILURES).states
    repeated = [state for state in newest if any(times_of(h.event) > 1 for h in state.live)]
    return group(reader, "Repeated failures", Listing(repeated), f"recall --in {FAILURES}", 2)


def _other_facts(reader: Reader, shown: list[Entry]) -> str:
    """What there is to recall: each domain's size and, while there is room, its newest keys."""
    counts = Counter(reader.counts("facts"))
    facts = [e for e in shown if e.address.startswith("facts/") and e.status == "current"]
    counts -= Counter(domain_of(entry.address) for entry in facts if not entry.branch)
    if not counts:
        return ""
    note = f"{counted(counts.total(), 'more fact')} left out: "
    note += "recall QUERY, or recall --in facts/DOMAIN."
    domains = sorted(counts, key=lambda domain: (-counts[domain], domain))
    room = _ROOM_FOR_INDEX - len(note) - _HISTORY
    keys: dict[str, list[str]] = {}
    for domain in domains:
        if (room := room - len(domain) - 16) > 0:
            keys[domain] = []
    named = {entry.address for entry in facts}
    for state in reader.shelf(Shelf("facts"), _KEYS).states if room > 0 else ():
        domain, key = domain_of(state.address), key_of(state.address)
        if state.address not in named and domain in keys and (room := room - len(key) - 2) > 0:
            keys[domain].append(key)
    parts = [
        f"{domain} {counts[domain]:,}" + (f" ({', '.join(some)})" if some else "")
        for domain, some in keys.items()
    ]
    others = [f"{len(domains) - len(keys):,} more domains"] if len(keys) < len(domains) else []
    return f"{note} In {'; '.join((*parts, *others))}."


def _history(reader: Reader) -> str:
    kinds = {"decisions": reader.counts("decisions"), "work done": reader.counts("work", "done")}
    counts = [f"{kind} {sum(some.values()):,}" for kind, some in kinds.items() if some]
    return f"In the log, and found by recall: {', '.join(counts)}." if counts else ""
