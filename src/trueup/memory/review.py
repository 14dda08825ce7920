"""The queue of what waits for a person, and what a person can do about each item."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from typing import Literal, get_args

import msgspec

from ..errors import BadInput
from ..kernel.address import domain_of, key_of, namespace_of, parse_address, parse_place, quoted
from ..kernel.constitution import AUDIT_SAMPLE, FREEZES_AFTER
from ..kernel.content import prose_of
from ..kernel.decide import check_room, standing_length
from ..kernel.entry import Entry
from ..kernel.heads import (
    DROPPED,
    MAINLINE,
    Head,
    Heads,
    State,
    age_counts_from,
    lanes_now,
    seen_from,
)
from ..kernel.people import Desk, why_outdated
from ..kernel.policy import audit_address
from ..kernel.refusal import Refusal
from ..kernel.scopes import Access
from .intake import Held, held_lines
from .ledger import Ledger
from .lookups import dependents, heads_named, policy_state
from .reader import Reader
from .remember import standing_lengths

Kind = Literal["proposal", "noted", "branch", "held", "audit"]


class Item(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Kind
    # What the decision is about: a ref, a branch, a journal line or a month.
    subject: str
    summary: str
    entries: list[Entry] = []
    # What a proposal would replace, and what rests on that.
    current: list[Entry] = []
    dependents: list[str] = []
    # Why it can only be turned down, if so.
    outdated: str = ""


def queue(reader: Reader, branches: Collection[str]) -> list[Item]:
    """`branches` are those that still exist."""
    return [item for kind in get_args(Kind) for item in items(reader, kind, branches)]


def items(reader: Reader, kind: Kind, branches: Collection[str]) -> Iterator[Item]:
    """The oldest first. Each is worked out when it is asked for, since there may be thousands."""
    match kind:
        case "proposal":
            for state in reversed(reader.marked("pending").states):
                yield from (_proposal(reader, head, state) for head in state.proposals)
        case "noted":
            for state in reversed(reader.marked("noted").states):
                yield from (_noted(reader, h, state) for h in _heads(state) if h.noted)
        case "branch":
            yield from _vanished(reader, branches)
        case "held":
            yield from (_held(reader, line) for line in held_lines(reader.store))
        case "audit":
            yield from _audit(reader)


def frozen(reader: Reader, within: str) -> list[Entry]:
    place = parse_place(within)
    if place.namespace not in FREEZES_AFTER:
        raise BadInput(f"{place.namespace} never freeze. Name one of {', '.join(FREEZES_AFTER)}.")
    heads = reader.store.heads.in_namespace(place.namespace)
    return [
        reader.entry(head, State(head.event.address))
        for head in sorted(heads, key=lambda head: head.since, reverse=True)
        if head.live and head.is_frozen(reader.now) and head.event.address.startswith(f"{place}/")
    ]


def approve(ledger: Ledger, desk: Desk, ref: str) -> None:
    proposal = _pending(ledger, ref)
    length = standing_length(proposal, ledger.now)
    check_room(standing_lengths(ledger, proposal.lane), proposal.event.address, length)
    desk.approve(proposal, _outdated(ledger, proposal), ledger.policy)


def reject(ledger: Ledger, desk: Desk, ref: str) -> None:
    desk.reject(_pending(ledger, ref))


def acknowledge(ledger: Ledger, desk: Desk, ref: str) -> None:
    desk.acknowledge(heads_named(ledger, ref)[-1])


def sign_audit(ledger: Ledger, desk: Desk, month: str) -> None:
    current = policy_state(ledger, audit_address(month))
    desk.set_policy(current, "audit")


def freezable(ledger: Ledger, ref: str) -> Heads:
    if heads := tuple(head for head in heads_named(ledger, ref) if head.live and head.freezes):
        return heads
    raise BadInput(f"{quoted(ref)} is not a live decision, reading or output, so it never freezes.")


def reactivate(ledger: Ledger, desk: Desk, refs: Sequence[str]) -> None:
    for ref in refs:
        for head in freezable(ledger, ref):
            desk.reactivate(head)


def keep_as_fact(ledger: Ledger, desk: Desk, ref: str, address: str | None, lane: str) -> str:
    heads = freezable(ledger, ref)
    if heads[1:]:
        raise BadInput(f"{quoted(ref)} has several values. Give the ref of one.")
    origin = heads[0].event.address
    address = parse_address(address or f"facts/{domain_of(origin)}/{key_of(origin)}")
    if namespace_of(address) != "facts":
        raise BadInput(f"{address} is not the address of a fact.")
    there = seen_from(lane, address, ledger.store.heads.of([address]).get(address, ()))
    if there.live:
        raise Refusal("unseen-version", f"{there.live[0].ref} exists. Give another address.")
    desk.keep_as_fact(heads[0], address, there, ledger.policy)
    return f"{address}@{desk.arrivals[-1][0].seq}"


def settle_branch(ledger: Ledger, desk: Desk, branch: str, *, adopt: bool) -> None:
    reader = Reader(ledger, Access(), MAINLINE)
    addresses = [state.address for state in _by_branch(reader).get(branch, ())]
    if not addresses:
        raise BadInput(f"There are no unmerged facts from {quoted(branch)}. See trueup review.")
    for history in ledger.store.log.histories(addresses).values():
        lanes = lanes_now([(row.event, row.lane) for row in history])
        versions = [row.event for row in history if lanes[row.event.id] == branch]
        desk.move(versions, MAINLINE if adopt else DROPPED)


def _heads(state: State) -> tuple[Head, ...]:
    return (*state.values, *state.unmerged)


def _pending(ledger: Ledger, ref: str) -> Head:
    proposals = [head for head in heads_named(ledger, ref) if head.event.awaits]
    if len(proposals) != 1:
        raise BadInput(f"{quoted(ref)} does not name one open proposal. See trueup review.")
    return proposals[0]


def _outdated(ledger: Ledger, proposal: Head) -> str:
    store, event = ledger.store, proposal.event
    cited = [address for address, _ in store.log.known(event.based_on).values()]
    heads = store.heads.of([event.address, *cited])
    states = {at: seen_from(proposal.lane, at, some) for at, some in heads.items()}
    current = {head.event.id: head for state in states.values() for head in _heads(state)}
    basis = (current.get(event_id) for event_id in store.log.known(event.based_on))
    return why_outdated(proposal, states[event.address], basis, ledger.now)


def _proposal(reader: Reader, head: Head, state: State) -> Item:
    event = head.event
    who = event.agent + (f" ({event.said.task})" if event.said.task else "")
    target = seen_from(
        head.lane, state.address, reader.store.heads.of([state.address])[state.address]
    )
    return Item(
        "proposal",
        head.ref,
        f"{', '.join(event.awaits)}: proposed by {who}",
        [reader.entry(head, state)],
        [reader.entry(value, target) for value in target.distinct],
        [other.ref for other in dependents(reader, state.address)] if target.values else [],
        _outdated(reader.ledger, head),
    )


def _noted(reader: Reader, head: Head, state: State) -> Item:
    words = ", ".join(map(repr, reader.ledger.policy.listed(prose_of(head.event), "prompt")))
    summary = f"word list: {head.event.agent} wrote {words or 'a word that was listed then'}"
    return Item("noted", head.ref, summary, [reader.entry(head, state)])


def _held(reader: Reader, line: Held) -> Item:
    summary = f"journal: {line.reason}"
    if not (event := line.event):
        return Item("held", line.where, summary, outdated="it can never be stored")
    version = Head(event, line.lane, age_counts_from(event), "")
    summary += f" {event.agent} made it: {' '.join((event.kind, *event.data.values()))}."
    return Item("held", line.where, summary, [reader.entry(version, State(event.address))])


def _by_branch(reader: Reader) -> dict[str, list[State]]:
    found = defaultdict(list)
    for state in reader.marked("branched").states:
        for lane in {head.lane for head in state.unmerged}:
            found[lane].append(state)
    return found


def _vanished(reader: Reader, branches: Collection[str]) -> list[Item]:
    return [
        Item(
            "branch",
            branch,
            "the branch is gone, and its facts were never merged",
            [reader.entry(h, s) for s in states for h in s.unmerged if h.lane == branch],
            [reader.entry(head, state) for state in states for head in state.distinct],
        )
        for branch, states in sorted(_by_branch(reader).items())
        if branch not in branches
    ]


def _audit(reader: Reader) -> list[Item]:
    end = reader.now.replace(day=1, hour=0, minute=0, second=0)
    start = (end - timedelta(days=1)).replace(day=1)
    month = f"{start:%Y-%m}"
    if month in reader.ledger.policy.audited:
        return []
    sample = [
        reader.entry(Head(event, lane, age_counts_from(event), ""), State(event.address))
        for _, event, lane in reader.store.log.between(start, end, AUDIT_SAMPLE)
        if event.body
    ]
    return [Item("audit", month, "audit: a sample of the month's writes", sample)] if sample else []
