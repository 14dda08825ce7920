"""Taking in events from a journal. The same rules hold as for a write made here."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec

from ..errors import BadInput
from ..kernel.address import POLICY, namespace_of
from ..kernel.events import FORMAT, Event, in_order, sealed
from ..kernel.heads import MAINLINE, advance, erased, lanes_now
from ..kernel.people import Arrival, Desk
from ..kernel.policy import Policy
from ..kernel.travel import malformed, objection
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
    held: list[Held]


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
    for where, event, _ in lines:
        if event and (fault := malformed(event)):
            held.append(Held(where, fault))
        elif event and event.id not in known and (event.body or event.id not in sound):
            sound[event.id] = where, event
    new = sorted(sound.values(), key=lambda line: in_order(line[1]))
    arrivals, waiting = _judge(ledger, new, lane_of, trusted)
    for batch in watch([arrivals[at : at + _BATCH] for at in range(0, len(arrivals), _BATCH)]):
        ledger.append(batch, made_here=False)
    return Intake(len(arrivals), _keep_held(ledger, [line.where for line in lines], held + waiting))


def carry(ledger: Ledger, ids: Collection[str], lane: str, stays: Callable[[str], bool]) -> None:
    """Move these versions to a lane, unless they are on the mainline or their own lane `stays`."""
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
    ledger.append(moves)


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
    notes.forget(
        _HELD, [line.where for line in held if line.event and line.event.address == address]
    )


def _follows_branch(event: Event) -> bool:
    return namespace_of(event.address) == "facts" and event.kind in ("write", "retire")


def _judge(
    ledger: Ledger, new: list[tuple[str, Event]], lane_of: Callable[[Event], str], trusted: bool
) -> tuple[list[Arrival], list[Held]]:
    """Each event meets the word list of this store, and the words that came in before it."""
    unexplained = _unexplained(ledger, [event for _, event in new], trusted)
    arrivals, held = [], []
    policy = ledger.policy
    rules = tuple(ledger.store.heads.in_namespace(POLICY))
    for where, event in new:
        arrival = event, lane_of(event) if _follows_branch(event) else MAINLINE
        if event.id in unexplained:
            held.append(Held(where, "Its text is missing, and no erasure accounts for that."))
        elif reason := objection(event, policy, trusted=trusted):
            held.append(Held(where, reason, *arrival))
        else:
            arrivals.append(arrival)
            if namespace_of(event.address) == POLICY:
                rules = advance(rules, event, MAINLINE)
                policy = Policy(rules)
    return arrivals, held


def _unexplained(ledger: Ledger, new: list[Event], trusted: bool) -> set[str]:
    """The events that have lost their text to no erasure."""
    bare = {event.id: event.address for event in new if event.body is None}
    histories = ledger.store.log.histories(list(set(bare.values())))
    for address in set(bare.values()):
        events = [row.event for row in histories.get(address, ())]
        events += (e for e in new if e.address == address and (trusted or e.kind != "erase"))
        for event_id in erased(events):
            bare.pop(event_id, None)
    return set(bare)


def _keep_held(ledger: Ledger, read: list[str], held: list[Held]) -> list[Held]:
    """Replace what was noted about the lines just read. Returns those that still need a person."""
    notes = ledger.store.notes
    dismissed = notes.some(_DISMISSED, [line.where for line in held])
    held = [line for line in held if dismissed.get(line.where) != line.reason]
    forget_files(ledger, {where.rpartition(":")[0] for where in read})
    notes.put(_HELD, {line.where: msgspec.json.encode(line).decode() for line in held})
    for address in ledger.erased:
        forget_held(ledger, address)
    return held
