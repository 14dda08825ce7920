"""One call by one session: what has changed for it, what it is shown, and its next context."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property

from ..kernel.address import domain_of, namespace_of
from ..kernel.constitution import LOAD_BEARING, SCOPES
from ..kernel.content import recordable
from ..kernel.context import (
    Caller,
    Context,
    Retry,
    Session,
    Sight,
    Sights,
    belief,
    context_hash,
    digest,
    has_read,
    is_news,
    is_own,
    next_record,
)
from ..kernel.entry import Entry
from ..kernel.heads import State
from ..kernel.policy import Policy
from ..kernel.refusal import Refusal
from ..kernel.reply import Reply, Section
from ..kernel.scopes import Access
from ..kernel.tokens import BadToken
from .ledger import Ledger
from .reader import Reader, Row, lean

ROOM_FOR_CHANGES = 6_000
_NEW_FACTS_SHOWN = 5


def access_of(caller: Caller, policy: Policy, layers: Sequence[frozenset[str]] = ()) -> Access:
    """Asked inside each transaction, so that a token stops working the moment it is revoked."""
    granted = policy.grants
    if caller.token:
        token = policy.token(caller.token, datetime.now(UTC))
        if token.person != caller.person:
            raise BadToken
        granted = (token.scopes,)
    if caller.person:
        return Access((SCOPES, *layers))
    return Access((*granted, *layers), policy.private)


def length(entries: Iterable[Entry]) -> int:
    return sum(len(str(entry)) + 1 for entry in entries)


class Call:
    def __init__(
        self, ledger: Ledger, caller: Caller, context: Context, session: Session, presented: str
    ) -> None:
        self.ledger, self.caller, self.context, self.session = ledger, caller, context, session
        self.context_digest = presented
        self.access = access_of(caller, ledger.policy, session.layers)
        self.reader = Reader(
            ledger, self.access, caller.lane, output_lane=session.output_lane, person=caller.person
        )
        self.notes: list[str] = []
        self.domain_record: list[Entry] = []
        self._sessions = ledger.store.sessions
        self._shown: dict[str, Sight] = {}
        self._changed: list[Entry] = []
        self._fully_told = False

    @classmethod
    def resume(cls, ledger: Ledger, caller: Caller, context: str | None, task: str = "") -> "Call":
        """Go on with the context's session or, with no context, start one that has read nothing."""
        if context is None or ledger.store.database.read_only:
            session = Session(ledger.entropy().hex()[:12], caller.checkout, caller.agent)
            call = cls.start(ledger, caller, session)
        else:
            presented = digest(context.strip().removeprefix("context:").strip())
            if ledger.store.wait_for_session(presented):
                ledger.look_again()
            found = ledger.store.sessions.find(presented, ledger.now)
            if not found or found[1].checkout != caller.checkout:
                raise Refusal(
                    "unknown-context",
                    "That context was not issued here, or has expired."
                    " Call brief without a context to get a new one.",
                )
            call = cls(ledger, caller, *found, presented)
        if task and not call.session.parent:
            call.session.task = recordable(task, ledger.policy)
        return call

    @classmethod
    def start(cls, ledger: Ledger, caller: Caller, session: Session) -> "Call":
        return cls(
            ledger, caller, Context(session.id, 0, ledger.tip.pos, caller.lane, 0), session, ""
        )

    def sights(self, addresses: Sequence[str]) -> dict[str, Sights]:
        session = self.session
        return (
            self._sessions.sights(session.id, addresses, self.context.step) if session.step else {}
        )

    def untold(self, addresses: Iterable[str]) -> frozenset[str]:
        return frozenset(address for address in addresses if address not in self._shown)

    def unseen(self, states: Sequence[State]) -> list[State]:
        """Those that neither this reply nor an earlier one has shown."""
        known = self.sights([state.address for state in states]).keys() | self._shown.keys()
        return [state for state in states if state.address not in known]

    def outdated(self) -> tuple[str, ...]:
        """What makes the presented context stale."""
        return tuple(
            state.address
            for state, sights in self._touched
            if namespace_of(state.address) in LOAD_BEARING
            and is_news(state, sights, self.context.step, self.session)
        )

    def tell_changes(self, room: int = ROOM_FOR_CHANGES, skip: Iterable[str] = ()) -> int:
        """Show what has changed, as far as there is room, and return the room that it took.

        What does not fit is told with the next reply.
        """
        skip, outdated = set(skip), set(self.outdated())
        news = [
            s for s, sights in self._touched if s.address not in skip and self._is_due(s, sights)
        ]
        owed = self.context.retry.untold if self.context.retry else ()
        news.sort(key=lambda state: (state.address not in owed, state.address not in outdated))
        used, untold = 0, 0
        for state in news:
            row = lean(self.reader.row(state))
            if used + length(row.entries) > room and (used or room < ROOM_FOR_CHANGES):
                untold += 1
                continue
            used += length(row.entries)
            self._tell(row)
        self._fully_told = not untold
        if untold:
            self.notes.append(f"{untold:,} more changes did not fit. The next read shows them.")
        return used + self._tell_new_facts(room - used, skip | {state.address for state in news})

    def show(self, rows: Iterable[Row]) -> list[Entry]:
        entries = []
        for address, shown, sight in rows:
            entries += shown
            if sight and namespace_of(address) != "scratch":
                self._see(address, sight)
        return entries

    def reply(
        self, *sections: Section, refusal: Refusal | None = None, retry: Retry | None = None
    ) -> Reply:
        read_only = self.ledger.store.database.read_only
        return Reply(
            context=None if read_only else self._next_context(retry),
            sections=[section for section in sections if section.entries or section.left_out],
            changed=self._changed,
            domain_record=self.domain_record,
            notes=self.notes,
            code=refusal.code if refusal else None,
            message=refusal.message if refusal else None,
        )

    def _next_context(self, retry: Retry | None) -> str:
        session, tip = self.session, self.ledger.tip
        known = self.sights(list(self._shown))
        shown = {at: s for at, s in self._shown.items() if at not in known or known[at][-1][1] != s}
        session.record = next_record(session, shown)
        session.step += 1
        told = self.context.told, self.context.lane, self.context.written
        if self._fully_told:
            told = tip.pos, self.caller.lane, session.written
        issued = context_hash(tip.key, session.record)
        context = Context(session.id, session.step, *told, retry)
        self._sessions.add_step(session, shown, digest(issued), context, self.ledger.now)
        return issued

    def _see(self, address: str, sight: Sight) -> None:
        if earlier := self._shown.get(address):
            values = earlier.values if sight.values is None else sight.values
            sight = Sight(values, tuple(dict.fromkeys((*earlier.read, *sight.read))))
        self._shown[address] = sight
        if sight.read and address.startswith("facts/"):
            self.session.domains.add(domain_of(address))

    def _tell(self, row: Row) -> None:
        self._changed += self.show([row])
        if not row.entries:
            self.notes.append(f"{row.address} has no value here any more.")

    @cached_property
    def _since(self) -> list[str]:
        """The readable addresses that others may have changed since the context, latest first."""
        context, written = self.context, self.session.written
        only_own = self.ledger.tip.pos - context.told == written - context.written
        addresses = [] if only_own else self.ledger.store.log.changed_since(context.told)
        return [address for address in addresses if self.access.allows("read", address)]

    @cached_property
    def _touched(self) -> list[tuple[State, Sights]]:
        """Those of them that the session has seen, or that are rules or pinned."""
        addresses, moved = self._since, self.context.lane != self.caller.lane
        if not (addresses or moved):
            return []
        standing = {state.address: state for state in self.reader.marked("standing").states}
        if moved:
            # On another branch any fact may differ, though no event says so.
            here = [a for a, s in standing.items() if any(h.lane for h in s.values) or s.unmerged]
            seen = (
                a for a in self._sessions.seen(self.session.id) if self.access.allows("read", a)
            )
            addresses = list(dict.fromkeys((*addresses, *here, *seen)))
        sights = self.sights(addresses)
        wanted = [address for address in addresses if address in sights or address in standing]
        states = self.reader.states(wanted)
        return [(states.get(a, State(a)), sights.get(a, ())) for a in wanted]

    def _is_due(self, state: State, sights: Sights) -> bool:
        session, now = self.session, self.ledger.now
        if any(is_news(state, sights, step, session) for step in (self.context.step, session.step)):
            return True
        believed = belief(sights, session.step)
        if believed and believed.values != state.ids:
            return True  # Its own value, on a branch that it has come back to.
        reactivated = (
            not head.is_frozen(now) and not has_read(sights, session.step, head.event.id)
            for head in state.live
        )
        return bool(believed) and any(reactivated)

    def _tell_new_facts(self, room: int, skip: set[str]) -> int:
        known = skip | {state.address for state, _ in self._touched}
        domains = self.session.domains
        new = [
            address
            for address in self._since
            if address.startswith("facts/")
            and domain_of(address) in domains
            and address not in known
        ]
        latest = new[: 4 * _NEW_FACTS_SHOWN]
        states = self.reader.states(latest).values()
        rows = [self.reader.row(s) for s in states if s.live and not is_own(s, self.session)]
        used, left = 0, len(rows) + len(new) - len(latest)
        for row in rows[:_NEW_FACTS_SHOWN]:
            if used + length(row.entries) <= room:
                used, left = used + length(row.entries), left - 1
                self._tell(row)
        if left:
            self.notes.append(f"{left:,} more facts are new in domains that you have read.")
        return used
