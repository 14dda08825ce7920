"""Recall by address, by search or by listing, now or as of an earlier point."""

from typing import Literal

import msgspec

from ..errors import BadInput
from ..kernel.address import Place, Ref, namespace_of, parse_ref
from ..kernel.constitution import NAMESPACES
from ..kernel.heads import State, names
from ..kernel.reply import Reply, Section
from ..kernel.shelves import Mark, Shelf
from ..kernel.terms import index_terms, query_terms
from .call import Call, length
from .page import fit, group
from .past import as_of, parse_point
from .reader import ALL, Listing, Reader, Row
from .search import search

Flag = Literal["stale", "disputed", "unmerged"]

_MARKS: dict[Flag, Mark] = {"stale": "expired", "disputed": "contested", "unmerged": "branched"}
_FOUND, _LISTED = 10, 50


class Question(msgspec.Struct, frozen=True):
    query: str = ""
    place: Place | None = None
    flag: Flag | None = None
    limit: int | None = None
    at: str | None = None
    # The most characters that the caller's client passes on whole.
    room: int | None = None


def recall(call: Call, question: Question) -> Reply:
    room = (question.room or ALL) - call.tell_changes()
    query, place = question.query, question.place
    limit = min(question.limit or (_FOUND if query else _LISTED), ALL)
    ref = _as_ref(query, place)
    reader = call.reader
    if question.at:
        reader = as_of(reader, parse_point(question.at))
        call.notes.append(f"This is memory as of {question.at}, not as it is now.")
    exact = _exact(call, reader, ref) if ref else None
    listing = Listing([]) if exact and "/" in query else _others(call, reader, question, limit)
    if not exact and _is_address(query):
        # It may be a path such as output/dist/app.js, but a similar address is no answer.
        listing = Listing([state for state in listing.states if _mentions(state, query)])
    if exact:
        others = [state for state in listing.states if state.address != exact.address]
        listing = Listing([exact, *others][:limit])
    more = "narrow the question, or raise the limit"
    (found,) = fit([group(reader, "", listing, more, 1)], max(room, 5_000), lambda e: length([e]))
    rows = found.rows
    if exact:
        rows.append(Row(exact.address, [reader.entry(head, exact) for head in exact.proposals]))
        if ref and exact.values and not any(names(ref, head.event) for head in exact.values):
            call.notes.append(f"{ref} is not the current version. why shows every version.")
    entries = call.show(rows)
    if entries and place and place.namespace == "facts" and place.domain:
        call.session.domains.add(place.domain)
    if not entries:
        call.notes.append("Nothing found. Try other words, or list with --in NAMESPACE.")
    return call.reply(Section("", entries, found.left_out, found.more))


def _as_ref(query: str, place: Place | None) -> Ref | None:
    try:
        ref = parse_ref(query)
    except BadInput:
        return None
    return ref if not place or ref.address.startswith(f"{place}/") else None


def _is_address(query: str) -> bool:
    """Whether the query can mean nothing else."""
    return "/" in query and query.partition("/")[0].lower() in NAMESPACES and query.count("/") == 2


def _mentions(state: State, query: str) -> bool:
    return any(query in f"{h.event.said.text} {h.event.said.source}" for h in state.values)


def _exact(call: Call, reader: Reader, ref: Ref) -> State | None:
    if namespace_of(ref.address) == "scratch":
        return next((state for state in _scratch(call) if state.address == ref.address), None)
    return reader.states([ref.address]).get(ref.address)


def _others(call: Call, reader: Reader, question: Question, limit: int) -> Listing:
    query, place = question.query, question.place
    if question.flag or (place and place.namespace == "scratch"):
        states = reader.marked(_MARKS[question.flag]).states if question.flag else _scratch(call)
        states = [state for state in states if _answers(state, query, place)]
        return Listing(states[:limit], len(states[limit:]))
    if query:
        # A path or an address is one thing, and sharing a part of it is no match.
        whole = "/" in query and len(query.split()) == 1
        notes = [] if place else [s for s in _scratch(call) if _answers(s, query, None)]
        return Listing(notes + search(reader, query, limit, place=place, every_term=whole))
    place = place or Place("facts")
    current = reader.shelf(Shelf(*place), limit)
    if place.namespace != "work":
        return current
    done = reader.shelf(Shelf(*place, status="done"), limit)
    states = current.states + done.states
    return Listing(states[:limit], current.beyond + done.beyond + len(states[limit:]))


def _scratch(call: Call) -> list[State]:
    heads = call.ledger.store.sessions.scratch(call.session.id)
    readable = (head for head in heads if call.access.allows("read", head.event.address))
    return [State(head.event.address, (head,)) for head in readable]


def _answers(state: State, query: str, place: Place | None) -> bool:
    if place and not state.address.startswith(f"{place}/"):
        return False
    texts = (head.event.said.text for head in (*state.values, *state.unmerged))
    terms = index_terms(" ".join((state.address.partition("/")[2], *texts))) if query else ()
    return not query or not set(query_terms(query)).isdisjoint(terms)
