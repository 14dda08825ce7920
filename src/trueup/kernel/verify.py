"""Verified writes: has the writer seen what it replaces and rests on, as it is now?"""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from .address import Ref, namespace_of, parse_ref
from .context import Context, belief, has_read, is_own
from .heads import Head, State, names
from .refusal import Refusal
from .situation import Situation
from .writes import Imported, Write

_RETRY = "then retry with the new context."


def check_target(situation: Situation, write: Write, state: State) -> None:
    address = write.address
    if namespace_of(address) == "scratch" or all(
        head.event.kind == "erase" for head in state.values
    ):
        return
    if isinstance(write, Imported) and all(_came_from(write, head) for head in state.values):
        return
    if write.replace and situation.can_read(address):
        refs = [parse_ref(ref) for ref in write.replace]
        if all(any(names(ref, head.event) for ref in refs) for head in state.distinct):
            return
        if any(head.event.seq > (ref.seq or 0) for head in state.values for ref in refs):
            raise _changed(address)
    else:
        believed = belief(situation.sights.get(address, ()), situation.context.step)
        if believed and believed.values == state.ids:
            return
        if believed and not is_own(state, situation.session):
            raise _changed(address)
    if not situation.can_read(address):
        raise Refusal(
            "unseen-version", f"This session cannot read {address}. Write to another key."
        )
    raise Refusal(
        "unseen-version",
        f"{address} has a version that this context was not shown. Read it below, {_RETRY}",
        address,
    )


def check_basis(situation: Situation, write: Write, now: datetime) -> tuple[str, ...]:
    """The ids of the versions that the write is based on."""
    ids = (_basis(situation, parse_ref(ref), now) for ref in write.based_on)
    return tuple(dict.fromkeys(event_id for some in ids for event_id in some))


def unsettling(
    context: Context, outdated: Iterable[str], targets: Collection[str], now: datetime
) -> list[str]:
    """The changes that stop a write. A retry is let off new ones, so that it cannot starve."""
    retry = context.retry if context.retry and context.retry.covers(targets, now) else None
    return [at for at in outdated if at not in targets and (not retry or at in retry.untold)]


def check_neighbours(situation: Situation, writes: Sequence[Write], now: datetime) -> None:
    targets = {write.address for write in writes}
    if outdated := unsettling(situation.context, situation.outdated, targets, now):
        more = f" and {len(outdated) - 1} more" if outdated[1:] else ""
        raise Refusal(
            "stale-context",
            f"{outdated[0]}{more} changed since this context."
            f" Check that your write still holds, {_RETRY}",
        )


def _basis(situation: Situation, ref: Ref, now: datetime) -> list[str]:
    unseen = Refusal(
        "unseen-ref", f"This context was never shown {ref}. Recall it, and cite the ref you get."
    )
    if not situation.can_read(ref.address) or namespace_of(ref.address) == "scratch":
        raise unseen
    state, step = situation.state(ref.address), situation.context.step
    sights = situation.sights.get(ref.address, ())
    if ref.seq is None:
        heads = list(state.distinct)
        believed = belief(sights, step)
        replaced = believed is not None and believed.values != state.ids
    else:
        heads = [head for head in (*state.values, *state.unmerged) if names(ref, head.event)]
        cited = situation.cited.get(str(ref), ())
        replaced = not heads and any(has_read(sights, step, event.id) for event in cited)
    if replaced:
        raise _changed(ref.address)
    if not heads:
        raise unseen
    for head in heads:
        if head.live and head.is_frozen(now):
            raise Refusal(
                "frozen",
                f"{head.ref} is frozen, so nothing can rest on it. Check the matter afresh, or ask"
                " a person to reactivate it.",
                ref.address,
            )
        if not has_read(sights, step, head.event.id):
            raise unseen
        if head.is_expired(now):
            raise Refusal(
                "expired",
                f"{head.ref} held until {head.event.until}. Check it and write it anew, or leave"
                " it out of based_on.",
                ref.address,
            )
        if not head.live:
            raise Refusal(
                "expired", f"{head.ref} is retired. Leave it out of based_on.", ref.address
            )
    return [head.event.id for head in heads]


def _came_from(write: Imported, head: Head) -> bool:
    """A file may update what it brought in, and nothing that anyone else wrote."""
    said = head.event.said
    return head.event.imported and (said.source == write.source or said.text == write.text)


def _changed(address: str) -> Refusal:
    return Refusal(
        "stale-context",
        f"{address} has changed since you read it. Check that your write still holds, {_RETRY}",
        address,
    )
