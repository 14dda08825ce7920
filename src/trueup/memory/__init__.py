"""`Memory` is the only door: load, decide, append, in one transaction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import TypeVar

from ..kernel.constitution import CONTEXT_LASTS
from ..kernel.context import Caller
from ..kernel.people import Arrival, Desk
from ..kernel.refusal import Refusal
from ..kernel.remarks import Remark
from ..kernel.reply import Refused, Reply
from ..kernel.writes import Write
from ..store import Store
from ..store.notes import REFUSED
from .brief import brief
from .call import Call, access_of
from .ledger import Ledger, Sources
from .past import as_of, ledger_at, parse_point
from .reader import Reader
from .recall import Question, recall

# What only writing needs is imported there, so that hooks and reads start quickly.

T = TypeVar("T")

_TIDIED = "tidied"


class Memory:
    """A refusal is raised as `Refused`, after the session's record of it is kept."""

    def __init__(self, store: Store, sources: Sources | None = None) -> None:
        self.store, self.sources = store, sources
        # When set, callers see memory as of this seq or date, and nothing can be written.
        self.held_at: str | None = None
        # For whoever keeps the journal and the views: what was made here, and whose text erased.
        self.appended: list[Arrival] = []
        self.erased: set[str] = set()
        # As the last transaction left it.
        self.latest: Ledger | None = None
        self._tidied_on: date | None = None

    def brief(
        self,
        caller: Caller,
        task: str = "",
        context: str | None = None,
        reminders: Callable[[Call], Iterable[str]] = lambda _: (),
        at: str | None = None,
    ) -> Reply:
        """`reminders` gives what the jobs above memory want every session to be told."""
        with self.serving() as ledger:
            call = Call.resume(ledger, caller, context, task)
            if at:
                note = f"This is memory as of {at}, not as it is now."
                return brief(call, task, [note], as_of(call.reader, parse_point(at)))
            return brief(call, task, () if self.held_at else reminders(call))

    def recall(self, caller: Caller, question: Question, context: str | None = None) -> Reply:
        with self.serving() as ledger:
            return recall(Call.resume(ledger, caller, context), question)

    def remember(self, caller: Caller, writes: Sequence[Write], context: str | None) -> Reply:
        from .remember import remember

        with self.writing() as ledger:
            reply = remember(Call.resume(ledger, caller, context), writes)
        return _unless_refused(reply)

    def remark(self, caller: Caller, said: Remark, context: str | None = None) -> Reply:
        from .remarks import remark

        with self.writing() as ledger:
            reply = remark(Call.resume(ledger, caller, context), said)
        return _unless_refused(reply)

    def delegate(self, caller: Caller, task: str, scopes: Sequence[str], context: str) -> Reply:
        from .delegate import delegate

        with self.reading() as ledger:
            self._check_writable()
            reply = delegate(Call.resume(ledger, caller, context), task, scopes)
        return _unless_refused(reply)

    def decide(self, caller: Caller, action: str, why: str, act: Callable[[Ledger, Desk], T]) -> T:
        """A person's decision. `action` completes "Only a person can"."""
        with self.writing() as ledger:
            access_of(caller, ledger.policy)  # Its token may have been revoked since it came in.
            desk = Desk(caller, action, why, ledger.tip.seq, ledger.now, ledger.entropy())
            result = act(ledger, desk)
            ledger.append(desk.arrivals)
        return result

    @contextmanager
    def looking(self, caller: Caller) -> Iterator[Reader]:
        """A look within the caller's scopes that no session gets credit for."""
        with self.serving() as ledger:
            yield Reader(
                ledger, access_of(caller, ledger.policy), caller.lane, person=caller.person
            )

    @contextmanager
    def serving(self) -> Iterator[Ledger]:
        """Reading for a caller, who sees the point that memory is held at."""
        with self.reading() as ledger:
            yield ledger_at(ledger, parse_point(self.held_at)) if self.held_at else ledger

    @contextmanager
    def reading(self) -> Iterator[Ledger]:
        with self._refusals(), self.store.reading():
            self.latest = ledger = Ledger(self.store, self.latest, self.sources)
            self._tidy_once_a_day(ledger)
            yield ledger

    @contextmanager
    def writing(self) -> Iterator[Ledger]:
        with self._refusals():
            self._check_writable()
            with self.store.writing():
                ledger = Ledger(self.store, self.latest, self.sources)
                yield ledger
        self.latest = ledger
        self.appended += ledger.appended
        self.erased |= ledger.erased

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.store.notes.put(REFUSED, {refusal.code: str(datetime.now(UTC).date())})
            raise Refused(Reply(code=refusal.code, message=refusal.message)) from None

    @property
    def read_only(self) -> bool:
        return bool(self.held_at) or self.store.database.read_only

    def _check_writable(self) -> None:
        if self.held_at:
            raise Refusal(
                "read-only",
                "TRUEUP_AT holds memory at an earlier point, as under bisect. Write without it.",
            )
        if self.store.database.read_only:
            raise Refusal(
                "read-only",
                "The store is read-only here, as it is inside some sandboxes."
                " Use trueup's MCP tools, which run outside them.",
            )

    def _tidy_once_a_day(self, ledger: Ledger) -> None:
        if self._tidied_on == ledger.now.date():
            return
        self._tidied_on = ledger.now.date()
        today = str(self._tidied_on)
        if self.store.notes.get(_TIDIED) != today:
            self.store.database.tidy(lambda: self.store.sessions.forget_expired(ledger.now))
            self.store.notes.forget_checkouts((ledger.now - CONTEXT_LASTS).date())
            self.store.notes.put(_TIDIED, {"": today})


def _unless_refused(reply: Reply) -> Reply:
    if not reply.ok:
        raise Refused(reply)
    return reply
