"""Looking back in a checkout: why, impact, the log, bisect and undo."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..errors import BadInput
from ..kernel.address import parse_place, parse_ref, quoted
from ..kernel.constitution import SHARED
from ..kernel.people import Desk, require_person
from ..kernel.refusal import Refusal
from ..lineage.activity import refusals
from ..lineage.bisect import Bisection, Verdict, narrow, verdict_of
from ..lineage.changes import Diff, diff
from ..lineage.impact import LISTED, Impact, impact
from ..lineage.undo import Plan, Undo
from ..lineage.versions import with_delegates
from ..lineage.why import DEPTH, LIMIT, Why, why
from ..memory.call import Call, access_of
from ..memory.history import Record, history, records, trail_of
from ..memory.ledger import Ledger
from ..memory.past import as_of, parse_point
from ..memory.reader import ALL, Reader
from ..store.log import Filter
from ..store.point import Point
from ..store.sessions import Refused
from .workspace import HELD_AT, Workspace

# A seq, a day, a time, or any of those as text.
When = int | date | str

PAGES = "TRUEUP_PAGES"
MAX_DEPTH = 100
_STDERR = 2


class Only(msgspec.Struct, frozen=True, kw_only=True):
    """Which events. `since` and `until` include their own seq or day."""

    address: str | None = None
    within: str | None = None
    agent: str | None = None
    # With its delegates.
    session: str | None = None
    since: When | None = None
    until: When | None = None


EVERYTHING = Only()


class Lineage:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._memory = workspace, workspace.memory

    def why(
        self,
        ref: str,
        *,
        depth: int = DEPTH,
        limit: int = LIMIT,
        context: str | None = None,
        room: int | None = None,
    ) -> Why:
        """Who wrote a version, on what, and the same for its basis. `room` is in characters."""
        if not 0 <= depth <= MAX_DEPTH:
            raise BadInput(f"The depth is {depth}. Give 0 to {MAX_DEPTH}.")
        with self._workspace.call() as (caller, notes), self._memory.serving() as ledger:
            call = Call.resume(ledger, caller, context)
            answer = why(call, parse_ref(ref), depth, _limit(limit), room)
        answer.reply.notes.extend(notes)
        return answer

    def impact(self, ref: str, *, limit: int = LISTED) -> Impact:
        """What rests on a version, and the sessions that were shown it."""
        with self._looking() as reader:
            return impact(reader, parse_ref(ref), _limit(limit))

    def log(self, only: Only = EVERYTHING, *, limit: int = 20) -> list[Record]:
        """The latest events, newest first."""
        with self._looking() as reader:
            return history(reader, filter_of(reader, only), _limit(limit))

    def refusals(self, only: Only = EVERYTHING, *, limit: int = 20) -> list[Refused]:
        """Agents' refused writes, newest first. The words that caused one are for people."""
        if only.address:
            raise BadInput("A refusal's record keeps its domain and not its key. Use --in.")
        with self._looking() as reader:
            found = refusals(reader, filter_of(reader, only))[: _limit(limit)]
            return found if reader.person else [replace(refused, words=()) for refused in found]

    def diff(self, start: When, end: When, only: Only = EVERYTHING, *, limit: int = 20) -> Diff:
        """The entries whose value differs between two points. Either may be `now`."""
        if only.since is not None or only.until is not None:
            raise BadInput("A diff has its own two points. Leave out --since and --until.")
        with self._looking() as reader:
            now = Point("seq", reader.ledger.tip.seq)
            then, later = (now if at == "now" else parse_point(str(at)) for at in (start, end))
            return diff(reader, then, later, filter_of(reader, only), _limit(limit))

    def bisect(
        self,
        command: Sequence[str],
        *,
        good: When = 0,
        bad: When | None = None,
        watch: Callable[[int, str], None] = lambda seq, verdict: None,
    ) -> Bisection:
        """The first event at which the command fails. What it prints goes to standard error."""
        with self._looking() as reader:
            trail = trail_of(reader)
            start = _seq_at(reader, good)
            end = None if bad is None else Point("seq", _seq_at(reader, bad))
            points = [start, *trail.seqs(Filter(after=Point("seq", start), up_to=end))]
        if len(points) < 2:
            raise BadInput(
                "There is no event after the good point and up to the bad one."
                " See trueup log for the seqs."
            )

        def test(seq: int) -> Verdict:
            watch(seq, verdict := verdict_of(self._run_at(seq, command), seq))
            return verdict

        found = narrow(points, test)
        if found.outcome in ("never", "always"):
            return found
        with self._looking() as reader:
            suspects = Filter(after=Point("seq", found.good), up_to=Point("seq", found.bad))
            rows = trail_of(reader).latest(suspects, ALL)
            return replace(found, events=records(reader, rows[::-1]))

    def plan_undo(self, ref: str | None = None, *, session: str | None = None) -> Undo:
        """What `undo` would do. For people."""
        with self._workspace.call() as (caller, _), self._memory.looking(caller) as reader:
            require_person(caller, "undo")
            return _plan(reader, ref, session).undo

    def undo(
        self,
        ref: str | None = None,
        *,
        session: str | None = None,
        why: str = "",
        planned: Undo | None = None,
    ) -> Undo:
        """Take back a version, or a session's writes. With `planned`, only if that still holds."""

        def act(ledger: Ledger, desk: Desk) -> Undo:
            reader = Reader(ledger, access_of(caller, ledger.policy), caller.lane, person=True)
            plan = _plan(reader, ref, session)
            if planned and planned.reversals != plan.undo.reversals:
                raise Refusal(
                    "outdated", "Memory changed meanwhile. Nothing was undone: look again."
                )
            plan.carry_out(desk)
            return replace(plan.undo, stored=[f"{e.address}@{e.seq}" for e, _ in desk.arrivals])

        with self._workspace.call() as (caller, _):
            return self._memory.decide(caller, "undo", why, act)

    @contextmanager
    def _looking(self) -> Iterator[Reader]:
        with self._workspace.call() as (caller, _), self._memory.looking(caller) as reader:
            yield reader

    def _run_at(self, seq: int, command: Sequence[str]) -> int:
        with tempfile.TemporaryDirectory(prefix="trueup-bisect-") as folder:
            self._write_pages(seq, Path(folder))
            environment = os.environ | {HELD_AT: str(seq), PAGES: folder}
            try:
                # With no terminal to read from, the command is never taken for a person.
                return subprocess.call(
                    command, env=environment, stdin=subprocess.DEVNULL, stdout=_STDERR
                )
            except OSError as error:
                raise BadInput(
                    f"{quoted(command[0])} cannot be run: {error.strerror}. Give a program, or"
                    " a shell line as sh -c '...'."
                ) from None

    def _write_pages(self, seq: int, folder: Path) -> None:
        """Each shows what a view would, and no more than the caller may read."""
        with self._looking() as caller:
            layers = *caller.access.layers, frozenset(f"read:{shared}" for shared in SHARED)
            access = replace(caller.access, layers=layers, private=caller.ledger.policy.private)
            reader = as_of(Reader(caller.ledger, access, caller.lane), Point("seq", seq))
            for view in self._workspace.views:
                file = folder / view.path
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text("\n".join((*view.render(reader).lines, "")), "utf-8")


def _plan(reader: Reader, ref: str | None, session: str | None) -> Plan:
    if bool(ref) == bool(session):
        raise BadInput("Give a ref or a session to undo, and not both.")
    return Plan(reader, parse_ref(ref) if ref else None, session)


def filter_of(reader: Reader, only: Only) -> Filter:
    since = None if only.since is None else parse_point(str(only.since), day_ends=False)
    namespace, domain = parse_place(only.within) if only.within else (None, None)
    return Filter(
        address=parse_ref(only.address).address if only.address else None,
        namespace=namespace,
        domain=domain,
        agent=only.agent,
        sessions=with_delegates(reader, only.session) if only.session else (),
        after=since and since._replace(reading=since.reading - 1),
        up_to=None if only.until is None else parse_point(str(only.until)),
    )


def _seq_at(reader: Reader, when: When) -> int:
    point = parse_point(str(when))
    if point.clock == "seq":
        return point.reading
    return next((row.event.seq for row in trail_of(reader).latest(Filter(up_to=point), 1)), 0)


def _limit(limit: int) -> int:
    if limit < 1:
        raise BadInput(f"The limit is {limit}. Give 1 or more.")
    return min(limit, ALL)
