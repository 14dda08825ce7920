"""Taking in events from a journal. The same rules hold as for a write made here."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..errors import BadInput
from ..kernel.address import POLICY, namespace_of
from ..kernel.events import FORMAT, Event, in_order, sealed
from ..kernel.heads import MAINLINE, advance, lanes_now
from ..kernel.people import Arrival, Desk
from ..kernel.policy import Policy
from ..kernel.travel import loses_text, malformed, objection
from ..store import Store
from .ledger import Ledger

_HELD, _DISMISSED = "held", "dismissed"
_BATCH = 2_500


class Line(NamedTuple):
    """One line of a journal file: its event, or what is wrong with it."""

    where: str
    event: Event | None
    fault: str = ""


class Held(msgspec.Struct, frozen=True):
    where: str
    reason: str
    # Only if a person may let it in. A line with a secret is never copied.
    event: Event | None = None
    lane: str = MAINLINE

    def __str__(self) -> str:
        return f"{self.where}: held back. {self.reason} See trueup review."


class Intake(NamedTuple):
    taken: int
    # Those that were not held before.
    held: list[Held]
    # The ids of the sound lines that the log had already.
    known: set[str]
    # Where the lines are that hold no sound event.
    faulty: set[str]


Watch = Callable[[Sequence[Sequence[Arrival]]], Iterable[Sequence[Arrival]]]


def take_in(
    ledger: Ledger,
    lines: Sequence[Line],
    lane_of: Callable[[Event], str],
    *,
    trusted: bool,
    watch: Watch = iter,
) -> Intake:
    """`lane_of` places a new fact. `watch` may show the progress through the batches."""
    held = [Held(line.where, line.fault) for line in lines if not line.event]
    known = ledger.store.log.known([line.event.id for line in lines if line.event])
    # A line with its text is worth more than an erased copy of the same event.
    sound: dict[str, tuple[str, Event]] = {}
    met_again = set()
    for where, event, _ in lines:
        if event and (fault := malformed(event)):
            held.append(Held(where, fault))
        elif event and event.id in known:
            met_again.add(event.id)
        elif event and (event.body or event.id not in sound):
            sound[event.id] = where, event
    new = sorted(sound.values(), key=lambda line: in_order(line[1]))
    arrivals, waiting = _judge(ledger, new, lane_of, trusted)
    for batch in watch([arrivals[at : at + _BATCH] for at in range(0, len(arrivals), _BATCH)]):
        ledger.append(batch, made_here=False)
    for address in {event.address for event, _ in arrivals if event.kind == "erase"}:
        forget_held(ledger, address)
    news = _keep_held(ledger, [line.where for line in lines], held + waiting)
    return Intake(len(arrivals), news, met_again, {line.where for line in held})


def carry(ledger: Ledger, ids: Collection[str], lane: str, stays: Callable[[str], bool]) -> None:
    """Move these versions to a lane, unless they are on the mainline or their own lane `stays`."""
    ids = set(ids)
    known = ledger.store.log.known(list(ids)).values()
    addresses = sorted({address for address, arrived in known if arrived != MAINLINE})
    moves: list[Arrival] = []
    for address, history in ledger.store.log.histories(addresses).items():
        lanes = lanes_now([(row.event, row.lane) for row in history]).items()
        about = tuple(
            i for i, at in lanes if i in ids and at not in (MAINLINE, lane) and not stays(at)
        )
        if about:
            move = Event(
                v=FORMAT,
                seq=ledger.tip.seq + len(moves) + 1,
                kind="move",
                address=address,
                at=ledger.now,
                agent="trueup",
                data={"lane": lane},
                about=about,
            )
            moves.append((sealed(move, ledger.entropy()), MAINLINE))
    # This is no write: it happens during reads, which must leave tracked files alone.
    ledger.append(moves, made_here=False)


def erased_histories(ledger: Ledger, also: Iterable[str] = ()) -> list[Event]:
    """Every event of the entries that have an erasure, and of those `also` named."""
    addresses = {row.event.address for row in ledger.store.log.erasures()}.union(also)
    histories = ledger.store.log.histories(list(addresses)).values()
    return [row.event for history in histories for row in history]


def held_files(ledger: Ledger) -> set[str]:
    return {where.rpartition(":")[0] for where in ledger.store.notes.all(_HELD)}


def held_lines(store: Store) -> list[Held]:
    held = [msgspec.json.decode(line, type=Held) for line in store.notes.all(_HELD).values()]
    known = store.log.known([line.event.id for line in held if line.event])
    return [line for line in held if not (line.event and line.event.id in known)]


def settle_held(ledger: Ledger, desk: Desk, where: str, *, admit: bool) -> None:
    line = next((line for line in held_lines(ledger.store) if line.where == where), None)
    if line is None or (admit and not line.event):
        raise BadInput("No such journal line is waiting to be let in. See trueup review.")
    if admit and line.event:
        ledger.append([(line.event, line.lane)], made_here=False)
        desk.admit(line.event, ledger.tip.seq)
    ledger.store.notes.forget(_HELD, [where])
    ledger.store.notes.put(_DISMISSED, {where: line.reason})


def forget_files(ledger: Ledger, paths: Iterable[str]) -> None:
    notes, paths = ledger.store.notes, set(paths)
    notes.forget(_HELD, [at for at in notes.all(_HELD) if at.rpartition(":")[0] in paths])


def forget_held(ledger: Ledger, address: str) -> None:
    """Held lines hold text, so an erasure takes them too."""
    notes = ledger.store.notes
    held = (msgspec.json.decode(line, type=Held) for line in notes.all(_HELD).values())
    if doomed := [line.where for line in held if line.event and line.event.address == address]:
        notes.forget(_HELD, doomed)
        ledger.erased.add(address)


def _follows_branch(event: Event) -> bool:
    return namespace_of(event.address) == "facts" and event.kind in ("write", "retire")


def _judge(
    ledger: Ledger, new: list[tuple[str, Event]], lane_of: Callable[[Event], str], trusted: bool
) -> tuple[list[Arrival], list[Held]]:
    """Each event meets the word list of this store, and the words that came in before it."""
    erasures = _Erasures(ledger, [event for _, event in new], trusted)
    arrivals, held = [], []
    policy = ledger.policy
    rules = tuple(ledger.store.heads.in_namespace(POLICY))
    for where, line in new:
        event = replace(line, body=None) if line.id in erasures.gone else line
        arrival = event, lane_of(event) if _follows_branch(event) else MAINLINE
        if fault := erasures.fault(event):
            held.append(Held(where, fault))
        elif reason := objection(event, policy, trusted=trusted):
            held.append(Held(where, reason, *arrival))
        else:
            arrivals.append(arrival)
            erasures.present.add(event.id)
            if namespace_of(event.address) == POLICY:
                rules = advance(rules, event, MAINLINE)
                policy = Policy(rules)
    return arrivals, held


class _Erasures:
    """What erasures mean for new events, so that erased text never enters the store."""

    def __init__(self, ledger: Ledger, new: list[Event], trusted: bool) -> None:
        arriving = [event for event in new if event.kind == "erase"] if trusted else []
        accepted = [*erased_histories(ledger, (event.address for event in arriving)), *arriving]
        # The seq of each entry's latest erasure.
        self._latest = {
            e.address: e.seq for e in sorted(accepted, key=in_order) if e.kind == "erase"
        }
        touched = [event for event in new if event.address in self._latest]
        self.gone = loses_text(accepted, touched)
        self.present = {event.id for event in accepted}

    def fault(self, event: Event) -> str | None:
        if event.body is None and event.id not in self.gone:
            return "Its text is missing, and no erasure accounts for that."
        later = event.kind != "erase" and event.seq > self._latest.get(event.address, event.seq)
        if later and not self.present.issuperset(event.parents):
            # Without its parent it would pass for older than the erasure, and lose its text.
            return "It replaces a version of an erased entry that has not come in."
        return None


def _keep_held(ledger: Ledger, read: list[str], held: list[Held]) -> list[Held]:
    """Replace what was noted about the lines just read. Returns those that are news."""
    notes = ledger.store.notes
    dismissed = notes.some(_DISMISSED, [line.where for line in held])
    held = [line for line in held if dismissed.get(line.where) != line.reason]
    reported = notes.all(_HELD)
    if reported:
        forget_files(ledger, {where.rpartition(":")[0] for where in read})
    notes.put(_HELD, {line.where: msgspec.json.encode(line).decode() for line in held})
    return [line for line in held if line.where not in reported]
