"""The events that only a person can make, each with who decided and why."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

from msgspec.structs import replace

from .address import namespace_of
from .content import check_storable, check_words, prose_of
from .context import Caller
from .events import FORMAT, Body, Decision, Event, Kind, sealed
from .heads import DROPPED, MAINLINE, Head, Heads, State
from .policy import Policy
from .refusal import Refusal

Arrival = tuple[Event, str]


def require_person(caller: Caller, action: str) -> None:
    if not caller.person:
        raise Refusal(
            "needs-person",
            f"Only a person can {action}. Ask one to run this in a terminal of their own.",
        )


def why_outdated(proposal: Head, target: State, basis: Iterable[Head | None], now: datetime) -> str:
    """Why the proposal can no longer be approved, if so. None stands for a replaced basis."""
    if set(proposal.event.parents) != set(target.ids):
        return f"{target.address} has changed since it was proposed"
    if any(head is None or head.is_frozen(now) or head.is_expired(now) for head in basis):
        return "what it is based on has since changed, expired or frozen"
    return ""


class Desk:
    """One person's decisions at one moment, for one reason."""

    def __init__(
        self, caller: Caller, action: str, why: str, seq: int, now: datetime, entropy: bytes
    ) -> None:
        require_person(caller, action)
        check_storable({"reason": why})
        self._caller, self._why, self._now = caller, why.strip(), now
        self._seq, self._entropy = seq, entropy
        self.arrivals: list[Arrival] = []

    def approve(self, proposal: Head, outdated: str, policy: Policy) -> None:
        """A fresh version, so that it comes after everything that the proposal waited through."""
        event = proposal.event
        if outdated:
            raise Refusal("outdated", f"{proposal.ref} is outdated: {outdated}. Reject it.")
        check_words(prose_of(event), policy)
        why = "; ".join(filter(None, (event.said.why, self._why)))
        check_storable({"reason, with the proposal's own,": why})
        # Whoever proposed it must be told that it has taken effect, so it is not their own.
        copied = replace(event, session="", delegated_by="", context="", scope="", noted=False)
        approval = replace(copied, awaits=(), decided=event.awaits, about=(event.id,))
        self._add(replace(approval, body=replace(event.said, why=why)), proposal.lane)

    def reject(self, proposal: Head) -> None:
        self._about("reject", proposal, proposal.event.awaits)

    def acknowledge(self, head: Head) -> None:
        self._about("acknowledge", head, ("upkeep",))

    def admit(self, held: Event, highest_seq: int) -> None:
        """Record who let in a journal line that was held back."""
        self._seq = highest_seq
        self._new("acknowledge", held.address, ("upkeep",), about=(held.id,))

    def reactivate(self, head: Head) -> None:
        self._about("reactivate", head, ("upkeep",))

    def move(self, versions: Sequence[Event], lane: str) -> None:
        """Adopt a vanished branch's versions into the mainline, or drop them."""
        about = tuple(event.id for event in versions)
        decided: Decision = "irreversible" if lane == DROPPED else "upkeep"
        self._new("move", versions[0].address, (decided,), about=about, data={"lane": lane})

    def erase(self, address: str, heads: Heads) -> None:
        parents = tuple(head.event.id for head in heads)
        self._new("erase", address, ("irreversible",), parents=parents)

    def keep_as_fact(self, head: Head, address: str, replaced: State, policy: Policy) -> None:
        said = head.event.said
        body = Body(text=said.text, source=said.source or head.ref, why=self._why)
        self._new("write", address, ("upkeep",), self._caller.lane, body, parents=replaced.ids)
        check_words(prose_of(self.arrivals[-1][0]), policy)

    def undo(self, undone: Head, replaced: Heads, back_to: Head | None, policy: Policy) -> None:
        """A fresh version with an earlier one's content and age or, with none, a retirement."""
        event, is_rule = undone.event, undone.event.rule or bool(back_to and back_to.event.rule)
        decided: tuple[Decision, ...] = ("red-line" if is_rule else "upkeep",)
        fields: dict[str, Any] = {"parents": tuple(head.event.id for head in replaced)}
        fields["data"] = {"undoes": str(event.seq)}
        if back_to is None:
            self._new("retire", event.address, decided, undone.lane, **fields)
            return
        old = back_to.event
        kept = "until", "pin", "rule", "done", "imported", "based_on"
        fields |= {name: getattr(old, name) for name in kept} | {"dated": back_to.since}
        fields["data"] = old.data | fields["data"]
        body = replace(old.said, task="", why=self._why)
        self._new("write", event.address, decided, undone.lane, body, **fields)
        check_words(prose_of(self.arrivals[-1][0]), policy)

    def set_policy(
        self,
        current: State,
        decision: Decision,
        text: str = "",
        *,
        owner: str = "",
        until: date | None = None,
        data: dict[str, str] | None = None,
    ) -> None:
        check_storable({"text": text, "name": owner, "address": current.address})
        body = Body(text=text, owner=owner, why=self._why)
        fields = {"parents": current.ids, "until": until, "data": data or {}}
        self._new("write", current.address, (decision,), MAINLINE, body, **fields)

    def end_policy(self, current: State, decision: Decision) -> None:
        if current.live:
            body = replace(current.live[-1].event.said, why=self._why)
            self._new("retire", current.address, (decision,), MAINLINE, body, parents=current.ids)

    def _about(self, kind: Kind, head: Head, decided: tuple[Decision, ...]) -> None:
        address = head.event.address
        lane = head.lane if namespace_of(address) == "output" else MAINLINE
        self._new(kind, address, decided, lane, about=(head.event.id,))

    def _new(
        self,
        kind: Kind,
        address: str,
        decided: tuple[Decision, ...],
        lane: str = MAINLINE,
        body: Body | None = None,
        **fields: Any,
    ) -> None:
        event = Event(v=FORMAT, seq=0, kind=kind, address=address, at=self._now, agent="", **fields)
        self._add(replace(event, decided=decided, body=body or Body(why=self._why)), lane)

    def _add(self, event: Event, lane: str) -> None:
        self._seq += 1
        who = self._caller
        event = replace(event, seq=self._seq, at=self._now, agent=who.agent, branch=who.branch)
        self.arrivals.append((sealed(replace(event, id=""), self._entropy), lane))
