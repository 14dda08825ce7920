"""Whether a write may be stored: state, command and time in; events or a refusal out."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta

import msgspec
from msgspec.structs import replace

from ..errors import BadInput
from .address import domain_of, namespace_of
from .constitution import (
    FAILURES,
    FREEZES_AFTER,
    LOAD_BEARING,
    MAX_FIELD,
    MAX_STANDING,
    NEEDS_SOURCE,
    SHARED,
)
from .content import check_words, prose_of, words_of
from .entry import entry_of, times_of
from .events import CITED, FORMAT, TIMES, Body, Decision, Event, sealed
from .heads import Head, Heads, State, advance, wording_of
from .personal import find_personal_data
from .refusal import Refusal
from .situation import Situation
from .verify import check_basis, check_neighbours, check_target
from .writes import NEVER, Imported, Write

# Saying the same thing again about work in flight is a sign of life, once a day.
_REFRESHED_AFTER = timedelta(days=1)


class Outcome(msgspec.Struct, frozen=True):
    """The version that holds what was written, and whether it is new."""

    head: Head
    new: bool
    # The ids of the entry's values afterwards: more than one if two clones wrote the same.
    values: tuple[str, ...]


def decide(situation: Situation, writes: Sequence[Write], now: datetime) -> list[Outcome] | Refusal:
    """All of the writes, or none. Each is judged in the state that the ones before it leave."""
    situation = situation.draft()
    try:
        outcomes = [decide_one(situation, write, now) for write in writes]
        if any(outcome.new and outcome.head.event.seq for outcome in outcomes):
            check_neighbours(situation, writes, now)
    except Refusal as refusal:
        return refusal
    return outcomes


def decide_one(situation: Situation, write: Write, now: datetime) -> Outcome:
    """Raise the refusal, or add the write to the situation."""
    address = write.address
    if not situation.access.allows("write", address):
        raise Refusal(
            "out-of-scope",
            f"This session lacks the scope write:{address.rpartition('/')[0]}."
            " Ask whoever delegated the task, or a person (trueup grant).",
        )
    state = situation.state(address)
    if write.text is None or write.retire:
        # What is left out comes from the current version, so that must have been seen first.
        check_target(situation, write, state)
    event = _draft(situation, write, state, now)
    kept = write.text is None and not write.retire
    check_words(prose_of(event), situation.policy, "Give it new text too." if kept else "")
    event = replace(event, based_on=check_basis(situation, write, now) or event.based_on)
    if same := _already_there(situation, event, state, now):
        return Outcome(same, new=False, values=state.ids)
    if not _is_recurrence(situation, event, state):
        check_target(situation, write, state)
    _check_needs(situation, event, write, state)
    event = replace(
        event,
        dated=_inherited_age(situation, event, state, now) or event.dated,
        awaits=_awaits(situation, event, state, now),
        noted=bool(situation.policy.listed(prose_of(event), "prompt")),
    )
    event = sealed(event, situation.entropy)
    lane = situation.lane_for(address)
    heads = advance(situation.heads.get(address, ()), event, lane)
    length = standing_length(heads[-1], now)
    check_room(situation.standing, address, length)
    situation.add(heads, length)
    return Outcome(heads[-1], new=True, values=(event.id,))


def check_room(standing: Mapping[str, int], address: str, length: int) -> None:
    """`standing` has the length of each rule and pinned fact. Shrinking one is always allowed."""
    growth = length - standing.get(address, 0)
    if growth > 0 and sum(standing.values()) + growth > MAX_STANDING:
        raise Refusal(
            "over-budget",
            f"Rules and pinned facts are in every brief, and share {MAX_STANDING:,} characters."
            " Shorten this one, leave it unpinned, or unpin another.",
        )


def standing_length(head: Head, now: datetime) -> int:
    """The room that the version takes, or once approved will take, in every brief."""
    if head.event.kind != "write" or not (head.event.pin or head.event.rule):
        return 0
    approved = replace(head, event=replace(head.event, awaits=()))
    return len(str(entry_of(approved, State(head.event.address), now))) + 1


def _draft(situation: Situation, write: Write, state: State, now: datetime) -> Event:
    """The event that the write asks for, filled in from the current version."""
    address, session = write.address, situation.session
    live = state.live
    if write.retire and not state.values:
        raise BadInput(f"There is no {address} to retire. Find its address with recall.")
    if write.text is None and not write.retire and len(live) != 1:
        cause = "is disputed" if live else "has no value yet"
        raise BadInput(f"{address} {cause}, so the write needs its text.")
    event = Event(
        v=FORMAT,
        seq=0 if namespace_of(address) == "scratch" else situation.seq + 1,
        kind="retire" if write.retire else "write",
        address=address,
        at=now,
        agent=session.agent,
        rule=write.rule or any(head.event.rule for head in live),
        imported=isinstance(write, Imported),
        branch=situation.caller.branch,
        scope=situation.access.write_scope(address),
        session=session.id,
        delegated_by=session.parent,
        context=situation.context_digest,
        parents=state.ids,
    )
    body = Body(source=write.source or "", task=session.task, why=write.why or "")
    if write.retire:
        why = write.why or write.text or ""
        return replace(event, body=replace(body, why=why, successor=write.successor or ""))
    old = live[-1].event if live else event
    text = write.text or old.said.text
    # Only one who can read the old text may learn that the new one equals it.
    same = write.text is None or (text == old.said.text and situation.can_read(address))
    writer = session.name[:MAX_FIELD] if address.startswith("work/") else ""
    owner = write.owner or old.said.owner or writer
    source = write.source or (old.said.source if same or address.startswith("work/") else "")
    cited = situation.fingerprints.get(source) if write.source else source and old.data.get(CITED)
    data = {CITED: cited if address.startswith("facts/") else None, TIMES: _times(write, live)}
    dated = write.dated if isinstance(write, Imported) else None
    return replace(
        event,
        body=replace(body, text=text, source=source, owner=owner),
        dated=min(dated, now) if dated else None,
        until=_until(write, old.until, same, now),
        pin=any(head.event.pin for head in live) if write.pin is None else write.pin,
        done=write.done or (write.text is None and old.done),
        based_on=old.based_on if same else (),
        data={key: value for key, value in data.items() if value},
    )


def _times(write: Write, live: Heads) -> str:
    """A failure that is written down again has happened again."""
    if not (live and write.address.startswith(f"{FAILURES}/")):
        return ""
    before = max(times_of(head.event) for head in live)
    times = before + (write.text is not None and not isinstance(write, Imported))
    return str(times) if times > 1 else ""


def _until(write: Write, old: date | None, same_text: bool, now: datetime) -> date | None:
    if write.until:
        return None if write.until == NEVER else date.fromisoformat(write.until)
    # A day that has passed was about the old text.
    return old if same_text or (old and old >= now.date()) else None


def _already_there(situation: Situation, event: Event, state: State, now: datetime) -> Head | None:
    """The current version or open proposal that says the same, so that nothing need be stored."""
    if not situation.can_read(event.address):
        return None
    current = () if state.disputed else state.distinct
    waiting = (head for head in state.proposals if head.event.parents == state.ids)
    for head in (*current, *waiting):
        if head.event.kind != "write" and event.kind == "retire":
            # A person decides on the grounds, so other grounds are another proposal.
            if not head.event.awaits or _grounds(head.event) == _grounds(event):
                return head
            continue
        in_flight = event.address.startswith("work/") and not event.done and not event.imported
        sign_of_life = in_flight and now - head.since >= _REFRESHED_AFTER
        if _says(head.event) == _says(event) and not sign_of_life:
            return head
    return None


def _is_recurrence(situation: Situation, event: Event, state: State) -> bool:
    """The same failure in the same words loses nothing, so it need not have been read first."""
    if TIMES not in event.data or state.disputed or not situation.can_read(event.address):
        return False
    return event.said.text == state.live[0].event.said.text


def _says(event: Event) -> tuple[object, ...]:
    said = event.said
    marks = event.pin, event.rule, event.done, event.until
    return event.kind, said.text, said.source, said.owner, event.based_on, event.data, marks


def _grounds(retirement: Event) -> tuple[str, str]:
    return retirement.said.why, retirement.said.successor


def _check_needs(situation: Situation, event: Event, write: Write, state: State) -> None:
    if event.kind == "retire":
        if _gives_away(situation, event):
            raise Refusal(
                "out-of-scope",
                f"{event.said.successor} is private, and {event.address} is not, so everyone would"
                " read its address. Say why the entry goes, and name no successor.",
            )
        if event.rule and not (event.said.why or event.said.successor):
            raise Refusal(
                "needs-reason",
                f"{event.address} is an iron rule. Name its successor, or say why it goes.",
            )
        if event.rule and (successor := event.said.successor):
            heir = situation.state(successor) if situation.can_read(successor) else State(successor)
            if successor == event.address or not (heir.live or heir.proposals):
                raise Refusal("needs-reason", f"{successor} cannot succeed it. Write that first.")
    elif namespace_of(event.address) in NEEDS_SOURCE and not event.said.source:
        raise Refusal(
            "needs-source",
            f"{event.address} needs a source: a path, commit, URL or person that shows it is so.",
        )
    elif event.done and not write.source and not any(head.event.done for head in state.live):
        raise Refusal(
            "needs-source",
            f"To be done, {event.address} needs a source: the commit, path or URL that shows it.",
        )


def _gives_away(situation: Situation, event: Event) -> bool:
    """Whether it names a private successor in public. One who cannot read it is only guessing."""
    successor, private = event.said.successor, situation.policy.private
    if not (successor and situation.can_read(successor)):
        return False
    return domain_of(successor) in private and domain_of(event.address) not in private


def _inherited_age(
    situation: Situation, event: Event, state: State, now: datetime
) -> datetime | None:
    """Refuse a duplicate. Words that were there before, under any key, keep their age."""
    namespace, wording = namespace_of(event.address), wording_of(event.said.text)
    alike = situation.worded_like(event.address, wording)
    if namespace in LOAD_BEARING and not state.live and situation.can_read(event.address):
        for head in alike:
            if head.live and not head.is_frozen(now):
                raise Refusal(
                    "duplicate",
                    f"{head.ref} already says this. Cite that entry, or write to its address.",
                    head.event.address,
                )
    if namespace not in FREEZES_AFTER or not wording:
        return None
    # Two sensors may well read the same.
    earlier = (*state.values, *(alike if namespace != "sensors" else ()))
    return min((head.since for head in earlier if head.wording == wording), default=None)


def _awaits(
    situation: Situation, event: Event, state: State, now: datetime
) -> tuple[Decision, ...]:
    """The decisions that a person must make before this takes effect."""
    namespace, domain = namespace_of(event.address), domain_of(event.address)
    if namespace not in SHARED:
        return ()
    policy, said = situation.policy, event.said
    known = {part for head in state.values for part in words_of(head.event)}
    fresh = [part for part in words_of(event) if part not in known]
    needed: dict[Decision, object] = {
        "red-line": event.rule,
        "pre-authorization": policy.needs_leave(domain, event.agent, now),
        "classification": domain not in policy.private and find_personal_data("\n".join(fresh)),
        "trust-building": namespace == "facts"
        and policy.is_building_trust(now)
        and said.text
        and said.text not in known,
    }
    return tuple(decision for decision, applies in needed.items() if applies)
