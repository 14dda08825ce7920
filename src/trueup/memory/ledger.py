"""The store at one moment, inside a transaction, and the only way to add to it."""

import os
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Protocol

from ..kernel import constitution
from ..kernel.address import POLICY
from ..kernel.events import FORMAT, Body, Event, sealed
from ..kernel.heads import MAINLINE, Heads, advance, ended_by, erased, replay
from ..kernel.people import Arrival
from ..kernel.policy import CONSTITUTION, Policy
from ..store import Store
from ..store.point import Point

# Notes the addresses whose erased text may still lie in free pages of the store's files.
UNSCRUBBED = "unscrubbed"

_FINGERPRINT = constitution.fingerprint()


class Sources(Protocol):
    """The files that facts cite, which only a checkout has."""

    def fingerprint(self, source: str) -> str: ...

    def has_changed(self, event: Event) -> bool: ...


class Ledger:
    def __init__(
        self, store: Store, previous: "Ledger | None" = None, sources: Sources | None = None
    ) -> None:
        self.store, self.sources = store, sources
        self.now = datetime.now(UTC).replace(microsecond=0)
        self.tip = store.log.tip()
        # Set on a look at the past.
        self.point: Point | None = None
        self.appended: list[Arrival] = []
        # The addresses whose text was erased, so that the files need scrubbing.
        self.erased: set[str] = set()
        self.policy: Policy = (
            previous.policy
            if previous and previous.tip[-2:] == self.tip[-2:]
            else self._load_policy()
        )

    def look_again(self) -> None:
        """After waiting for a turn, which moves a reading on to a later moment."""
        self.tip, self.policy = self.store.log.tip(), self._load_policy()

    def entropy(self) -> bytes:
        return os.urandom(16)

    def append(self, arrivals: Sequence[Arrival], *, made_here: bool = True) -> None:
        """Events `made_here` come after everything in the log, which saves replaying it."""
        if not arrivals:
            return
        self.appended += arrivals if made_here else ()
        noted = self._new_constitution(arrivals)
        rows = [*noted, *arrivals] if noted and not noted[0][0].seq else [*arrivals, *noted]
        self.put(rows, made_here=made_here)

    def put(self, arrivals: Sequence[Arrival], *, made_here: bool = False) -> None:
        """Add exactly these rows."""
        by_address = defaultdict(list)
        for arrival in arrivals:
            by_address[arrival[0].address].append(arrival)
        before = self.store.heads.of(list(by_address))
        after: dict[str, Heads] = {}
        ended = []
        for address, new in by_address.items():
            if made_here and not any(event.kind in ("move", "erase") for event, _ in new):
                after[address] = before.get(address, ())
                for event, lane in new:
                    heads, after[address] = after[address], advance(after[address], event, lane)
                    ended += ended_by(event, heads, after[address])
        policy_pos = self.tip.policy_pos
        self.tip = self.store.log.append(self.tip, arrivals)
        after |= self._replayed([address for address in by_address if address not in after])
        self.store.heads.put(before, after)
        self.store.former.add(ended)
        if self.tip.policy_pos != policy_pos:
            self.policy = self._load_policy()

    def _replayed(self, addresses: Sequence[str]) -> dict[str, Heads]:
        heads, former = {}, {}
        for address, history in self.store.log.histories(addresses).items():
            gone = erased([row.event for row in history])
            if doomed := [row.pos for row in history if row.event.id in gone and row.event.body]:
                self.store.log.strip_text(doomed)
                self.store.sessions.forget_answers()
                self.store.notes.put(UNSCRUBBED, {address: ""})
                self.erased.add(address)
            heads[address], former[address] = replay([(row.event, row.lane) for row in history])
        self.store.former.put(former)
        return heads

    def _load_policy(self) -> Policy:
        return Policy(self.store.heads.in_namespace(POLICY))

    def _new_constitution(self, arrivals: Sequence[Arrival]) -> list[Arrival]:
        if self.policy.constitution == _FINGERPRINT:
            return []
        replaced = self.store.heads.of([CONSTITUTION]).get(CONSTITUTION, ())
        highest = max(self.tip.seq, *(event.seq for event, _ in arrivals))
        event = Event(
            v=FORMAT,
            seq=highest + 1 if replaced else 0,
            kind="write",
            address=CONSTITUTION,
            body=Body(text=_FINGERPRINT),
            at=self.now,
            agent="trueup",
            parents=tuple(head.event.id for head in replaced),
        )
        return [(sealed(event, self.entropy()), MAINLINE)]
