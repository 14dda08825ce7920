"""Load what a write depends on, let the kernel decide, and append."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ..errors import BadInput
from ..kernel.address import domain_of, namespace_of, parse_ref
from ..kernel.constitution import MAX_WRITES, RETRY_LASTS, SHARED
from ..kernel.content import prose_of
from ..kernel.context import Retry, Sight, context_hash, digest
from ..kernel.decide import Outcome, decide, decide_one, standing_length
from ..kernel.heads import Head, Heads, State, names, wording_of
from ..kernel.refusal import RETRIED, Refusal
from ..kernel.reply import Reply, Section
from ..kernel.scopes import Access
from ..kernel.shelves import Shelf
from ..kernel.situation import Situation
from ..kernel.verify import unsettling
from ..kernel.writes import Imported, Write, normalized
from ..store.notes import REFUSED
from ..store.sessions import Refused
from .call import Call, length
from .ledger import Ledger
from .lookups import dependents
from .reader import Reader, Row

_DEPENDENTS_NAMED = 10
_ROOM_FOR_ECHO = 2_000
_RECORDS_AT_ONCE, _RECORD_LENGTH, _ROOM_FOR_RECORD = 5, 5, 1_500


def remember(call: Call, writes: Sequence[Write], *, quiet: bool = False) -> Reply:
    """A `quiet` write that succeeds leaves what else has changed for the next read."""
    if not 1 <= len(writes) <= MAX_WRITES:
        raise BadInput(f"One call takes 1 to {MAX_WRITES} writes, and this has {len(writes):,}.")
    try:
        writes = [normalized(write) for write in writes]
    except Refusal as refusal:
        return refuse(call, refusal, ())
    ledger, sessions = call.ledger, call.ledger.store.sessions
    # An answer is given again only to a caller who may still read all of it.
    asked = call.context_digest, call.access.reach(), writes
    question = digest(msgspec.json.encode(asked).decode())
    if call.context_digest and (answer := sessions.answer(question, ledger.now)):
        reply, record = msgspec.msgpack.decode(answer, type=tuple[Reply, str])
        return replace(reply, context=context_hash(ledger.tip.key, record))
    outcomes = decide(situation_for(call, writes), writes, ledger.now)
    if isinstance(outcomes, Refusal):
        return refuse(call, outcomes, writes)
    if not quiet:
        call.tell_changes(skip=(write.address for write in writes))
    _store(call, outcomes)
    sections = _sections(call, outcomes)
    if call.context_digest:
        _introduce_domains(call, writes)
    reply = call.reply(*sections)
    if call.context_digest:
        answer = msgspec.msgpack.encode((replace(reply, context=None), call.session.record))
        sessions.keep_answer(question, answer, ledger.now)
    return reply


def take_each(call: Call, items: Sequence[Imported], *, store: bool) -> list[Outcome | Refusal]:
    """An import: each item stands or falls alone."""
    results: dict[int, Outcome | Refusal] = {}
    writes: dict[int, Write] = {}
    for number, item in enumerate(items):
        try:
            writes[number] = normalized(item)
        except Refusal as refusal:
            results[number] = refusal
    situation = situation_for(call, list(writes.values()))
    for number, write in writes.items():
        try:
            results[number] = decide_one(situation, write, call.ledger.now)
        except Refusal as refusal:
            results[number] = refusal
    if store:
        _store(call, [result for result in results.values() if isinstance(result, Outcome)])
    return [results[number] for number in range(len(items))]


def refuse(call: Call, refusal: Refusal, writes: Sequence[Write]) -> Reply:
    """Name the cause, show what changed, and give a context to retry with."""
    call.tell_changes()
    shown = call.show(map(call.reader.row, call.reader.states(refusal.show).values()))
    targets = tuple(write.address for write in writes)
    place = targets[0].rpartition("/")[0] if targets and not refusal.words else ""
    session, words = call.session, tuple(refusal.words)
    call.ledger.store.sessions.add_refusal(
        Refused(call.ledger.now, session.id, session.agent, refusal.code, place, words)
    )
    call.ledger.store.notes.put(REFUSED, {refusal.code: str(call.ledger.now.date())})
    now, retry = call.ledger.now, None
    if refusal.code in RETRIED:
        untold = call.untold(unsettling(call.context, call.outdated(), targets, now))
        retry = Retry(frozenset(targets), now + RETRY_LASTS, untold)
    return call.reply(Section("", shown), refusal=refusal, retry=retry)


def standing_lengths(ledger: Ledger, lane: str) -> dict[str, int]:
    """The budget is the whole project's, whatever the caller may read."""
    return {
        state.address: sum(standing_length(head, ledger.now) for head in state.distinct)
        for state in Reader(ledger, Access(), lane).marked("standing").states
    }


def situation_for(call: Call, writes: Sequence[Write]) -> Situation:
    ledger, store = call.ledger, call.ledger.store
    refs = {parse_ref(ref) for write in writes for ref in write.based_on}
    places = {write.address.rpartition("/")[0] for write in writes}
    alike: dict[tuple[str, str], tuple[str, ...]] = {}
    for address, wording in store.heads.worded([wording_of(w.text) for w in writes if w.text]):
        if (place := address.rpartition("/")[0]) in places:
            alike[place, wording] = (*alike.get((place, wording), ()), address)
    written = (address for write in writes for address in (write.address, write.successor))
    named = list({*filter(None, written), *(ref.address for ref in refs)})
    heads: dict[str, Heads] = store.heads.of(list({*named}.union(*alike.values())))
    if any(namespace_of(address) == "scratch" for address in named):
        heads |= {head.event.address: (head,) for head in store.sessions.scratch(call.session.id)}
    pinning = any(write.pin or write.rule for write in writes) or any(
        head.standing for some in heads.values() for head in some
    )
    return Situation(
        caller=call.caller,
        session=call.session,
        context=call.context,
        context_digest=call.context_digest,
        access=call.access,
        policy=ledger.policy,
        seq=ledger.tip.seq,
        entropy=ledger.entropy(),
        heads=heads,
        sights=call.sights(named),
        cited={
            str(ref): [e for e in store.log.versions(ref.address, ref.seq) if names(ref, e)]
            for ref in refs
            if ref.seq is not None
        },
        alike=alike,
        fingerprints={
            write.source: ledger.sources.fingerprint(write.source)
            for write in writes
            if write.source and ledger.sources
        },
        standing=standing_lengths(ledger, call.caller.lane) if pinning else {},
        outdated=call.outdated(),
    )


def _introduce_domains(call: Call, writes: Sequence[Write]) -> None:
    """A session's first write in a domain serves the domain's own record: its newest facts."""
    domains = {domain_of(w.address) for w in writes if namespace_of(w.address) in SHARED}
    room = _ROOM_FOR_RECORD
    for domain in sorted(domains - call.session.introduced)[:_RECORDS_AT_ONCE]:
        call.session.introduced.add(domain)
        newest = call.reader.shelf(Shelf("facts", domain), _RECORD_LENGTH + len(writes)).states
        for row in map(call.reader.row, call.unseen(newest)[:_RECORD_LENGTH]):
            if (size := length(row.entries)) <= room:
                room -= size
                call.domain_record += call.show([row])


def _store(call: Call, outcomes: Sequence[Outcome]) -> None:
    logged = []
    for head in (outcome.head for outcome in outcomes if outcome.new):
        if namespace_of(head.event.address) == "scratch":
            call.ledger.store.sessions.put_scratch(call.session.id, head)
        else:
            logged.append((head.event, head.lane))
    call.ledger.append(logged)
    call.session.written += len(logged)


def _sections(call: Call, outcomes: Sequence[Outcome]) -> list[Section]:
    """In the order of the writes, with a title wherever the result changes."""
    sections: list[Section] = []
    for outcome in outcomes:
        if outcome.head.event.awaits:
            title = "Proposed: not in effect until a person approves it (trueup review)"
        else:
            title = "Stored" if outcome.new else "Already so: nothing stored"
        if not sections or sections[-1].title != title:
            sections.append(Section(title, []))
        sections[-1].entries.extend(call.show([_row(call, outcome)]))
        _add_notes(call, outcome)
    terse = sum(length(section.entries) for section in sections) > _ROOM_FOR_ECHO
    return [replace(section, terse=terse) for section in sections]


def _row(call: Call, outcome: Outcome) -> Row:
    head, event = outcome.head, outcome.head.event
    entry = call.reader.entry(head, State(event.address))
    if not call.access.allows("read", event.address):
        entry = replace(entry, text=None, source=None, owner=None)
    if event.awaits:
        return Row(event.address, [entry], Sight(event.parents, ()) if outcome.new else None)
    return Row(event.address, [entry], Sight(outcome.values, (event.id,) if entry.text else ()))


def _add_notes(call: Call, outcome: Outcome) -> None:
    head, event = outcome.head, outcome.head.event
    if outcome.new and event.noted:
        words = ", ".join(map(repr, call.ledger.policy.listed(prose_of(event), "prompt")))
        reviewed = namespace_of(event.address) in SHARED
        outlook = "is noted for a person's review" if reviewed else "would be reviewed if shared"
        call.notes.append(f"{head.ref} {outlook}: it has the word {words}.")
    if head.live and head.is_frozen(call.ledger.now):
        call.notes.append(f"{head.ref} is frozen: the same text again keeps its age.")
    if outcome.new and event.parents and event.address.startswith("facts/"):
        _note_dependents(call, head)


def _note_dependents(call: Call, head: Head) -> None:
    """What rests on the version that a retirement, or new text, takes away."""
    log, event = call.ledger.store.log, head.event
    if event.kind == "write":
        parents = [row.event for row in log.by_id(event.parents).values()]
        if all(parent.said.text == event.said.text for parent in parents):
            return
    if resting := dependents(call.reader, event.address):
        refs = ", ".join(other.ref for other in resting[:_DEPENDENTS_NAMED])
        more = len(resting) - _DEPENDENTS_NAMED
        refs += f" and {more} more" if more > 0 else ""
        call.notes.append(f"Check what is based on {event.address}: {refs}")
