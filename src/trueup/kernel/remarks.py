"""What can be said about an entry without changing it: a contradiction, its end, or a waiver."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from hashlib import sha256
from typing import Literal

import msgspec

from ..errors import BadInput
from .address import domain_of
from .content import check_storable, check_words
from .events import FORMAT, Body, Event, in_order, sealed
from .heads import Head
from .personal import find_personal_data
from .refusal import Refusal
from .situation import Situation

Contradictions = Mapping[str, tuple[str, ...]]


class Remark(msgspec.Struct, frozen=True):
    kind: Literal["contradict", "reconcile", "waive"]
    address: str
    # The other entry. For a waiver, a dependent's address or a document's path.
    other: str
    why: str


def waiver_key(dependent: str) -> str:
    """A digest, since the dependent may be private and the waiver not."""
    return sha256(dependent.encode()).hexdigest()[:16]


def open_contradictions(remarks: Iterable[Event]) -> Contradictions:
    """For each address, those that it contradicts. The two halves of a remark share a `pair`."""
    latest: dict[str, dict[str, Event]] = {}
    for event in sorted(remarks, key=in_order):
        latest.setdefault(event.data.get("pair", ""), {})[event.address] = event
    found: dict[str, tuple[str, ...]] = {}
    for halves in latest.values():
        if all(event.kind == "contradict" for event in halves.values()):
            for address in halves:
                found[address] = (*found.get(address, ()), *(halves.keys() - {address}))
    return found


def decide_remark(
    situation: Situation, remark: Remark, known: Contradictions, now: datetime
) -> list[Event]:
    check_storable({"reason": remark.why, "dependent": remark.other})
    check_words(remark.why, situation.policy)
    if not remark.why.strip():
        raise Refusal("needs-reason", "Say why, so that whoever meets this later can judge it.")
    if kind := find_personal_data(remark.why):
        raise BadInput(f"The reason holds what looks like {kind}. Say it without that.")
    if remark.kind == "waive":
        about = [_current(situation, remark.address)]
        data = {"dependent": waiver_key(remark.other)}
    else:
        about = [_current(situation, address) for address in (remark.address, remark.other)]
        data = {"pair": waiver_key(" ".join(sorted((remark.address, remark.other))))}
        if remark.address == remark.other:
            raise BadInput("A contradiction is between two entries. Name another.")
        if remark.kind == "reconcile" and remark.other not in known.get(remark.address, ()):
            raise BadInput(f"{remark.address} is not recorded as contradicting {remark.other}.")
    session, private = situation.session, situation.policy.private
    # The reason is about both entries, and the half about one that is not private would travel.
    hidden = [head for head in about if domain_of(head.event.address) in private]
    events = (
        Event(
            v=FORMAT,
            seq=situation.seq + number,
            kind=remark.kind,
            address=head.event.address,
            body=Body(
                why=remark.why.strip() if head in (hidden or about) else "", task=session.task
            ),
            at=now,
            agent=session.agent,
            data=data,
            branch=situation.caller.branch,
            scope=situation.access.write_scope(head.event.address),
            session=session.id,
            context=situation.context_digest,
            about=(head.event.id,),
        )
        for number, head in enumerate(about, 1)
    )
    return [sealed(event, situation.entropy) for event in events]


def _current(situation: Situation, address: str) -> Head:
    if not (situation.can_read(address) and situation.access.allows("write", address)):
        raise Refusal(
            "out-of-scope",
            f"This session must be able to read and write {address.rpartition('/')[0]}."
            " Ask whoever delegated the task, or a person (trueup grant).",
        )
    values = situation.state(address).values
    if not values or address.startswith("output/"):
        raise BadInput(f"There is no shared entry {address}. Find its address with recall.")
    return values[-1]
