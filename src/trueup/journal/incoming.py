"""Which journal files are taken in, when, and into which lane."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import msgspec

from ..checkout import JOURNAL, Checkout
from ..git import Repository
from ..kernel.events import Event
from ..kernel.heads import MAINLINE
from ..memory import Memory
from ..memory.intake import (
    Held,
    Intake,
    Line,
    Watch,
    carry,
    forget_files,
    held_files,
    held_lines,
    take_in,
)
from ..memory.ledger import Ledger
from . import branches, default_branch, lines
from .committed import Committed
from .folder import Changes, Folder

# Notes the last look from each checkout.
_LOOKED = "looked"


class Look(msgspec.Struct, frozen=True):
    """What was so at the last intake. While the fingerprint holds, there is nothing to take."""

    branch: str = ""
    default: str = ""
    trusted: list[str] = []
    watched: list[str] = []
    fingerprint: str = ""

    @property
    def lane(self) -> str:
        return MAINLINE if self.branch == self.default else self.branch


class Incoming:
    def __init__(
        self, checkout: Checkout, memory: Memory, folder: Folder, committed: Committed
    ) -> None:
        self._checkout, self._memory, self._notes = checkout, memory, memory.store.notes
        self._folder, self._committed = folder, committed
        self._key = str(checkout.root)
        self._look: Look | None = None
        # Files that the default branch has lost, and whose events no other has.
        self.removed: list[str] = []

    def catch_up(self, watch: Watch, held: list[Held]) -> Look:
        """Lines that are newly held back are added to `held`."""
        repository = self._checkout.repository
        branch = repository.branch() if repository else ""
        look = self._look
        if not (look and self._holds(look, branch)):
            look = self._noted_look()
            if not (look and self._holds(look, branch)):
                look = self._take_in(branch, watch, held)
        self._look = look
        return look

    def look_again(self) -> None:
        self._look = None
        with self._memory.reading():
            self._notes.put(_LOOKED, dict.fromkeys(self._notes.all(_LOOKED), ""))

    def take_everything(self, watch: Watch, held: list[Held]) -> tuple[int, Changes]:
        """Returns how many events were new, and what had changed in the work tree."""
        look, repository = self.catch_up(watch, held), self._checkout.repository
        with self._memory.writing() as ledger, _collector_paused():
            intakes = [self._take_committed(ledger, repository, look, watch)] if repository else []
            # With git, only a commit on the default branch vouches for a person's decision.
            changes = self._folder.read_changes(look.trusted, _held_names(ledger))
            intakes.append(self._take_changes(ledger, look, changes, watch, trusted=not repository))
            if repository:
                branches.follow(ledger, repository, self._folder, look.lane)
        held += (line for intake in intakes for line in intake.held)
        return sum(intake.taken for intake in intakes), changes

    def _holds(self, look: Look, branch: str) -> bool:
        repository = self._checkout.repository
        fingerprint = _fingerprint(repository, look.watched, branch) if repository else ""
        return (look.branch, look.fingerprint) == (branch, fingerprint)

    def _noted_look(self) -> Look | None:
        pos, _, look = (self._notes.get(_LOOKED, self._key) or "").partition(" ")
        if not look or int(pos) > self._memory.store.log.tip().pos:
            return None
        return msgspec.json.decode(look, type=Look)

    def _take_in(self, branch: str, watch: Watch, held: list[Held]) -> Look:
        repository, look = self._checkout.repository, Look()
        if repository:
            default, trusted, watched = default_branch.recorded(self._checkout, repository)
            look = Look(
                branch, default, trusted, watched, _fingerprint(repository, watched, branch)
            )
        if self._memory.read_only:
            return look
        with self._memory.writing() as ledger, _collector_paused():
            fresh = not self._looks_at(ledger) and not ledger.tip.pos
            if repository:
                held += self._take_committed(ledger, repository, look, watch).held
            if fresh:
                changes = self._folder.read_changes(look.trusted)
                # A clone that lacks the default branch has nothing else to go by.
                aside = repository and look.lane and any(repository.object_ids(look.trusted))
                held += self._take_changes(ledger, look, changes, watch, trusted=not aside).held
            elif repository:
                branches.follow(ledger, repository, self._folder, look.lane)
            noted = f"{ledger.tip.pos} {msgspec.json.encode(look).decode()}"
            self._notes.put(_LOOKED, {self._key: noted})
        return look

    def _looks_at(self, ledger: Ledger) -> dict[str, str]:
        """Notes of a longer log are void: its file was deleted, or an older copy put back."""
        looks = self._notes.all(_LOOKED)
        if all(int(look.partition(" ")[0] or 0) <= ledger.tip.pos for look in looks.values()):
            return looks
        self._notes.forget(_LOOKED, list(looks))
        self._committed.start_over()
        self._folder.start_over()
        return {}

    def _take_committed(
        self, ledger: Ledger, repository: Repository, look: Look, watch: Watch
    ) -> Intake:
        files, gone = self._committed.read_changes(repository, look.trusted, _held_names(ledger))
        forget_files(ledger, (f"{JOURNAL}/{name}" for name in gone))
        read = [(name, lines.parse(f"{JOURNAL}/{name}", content)) for name, content in files]
        found = [line for _, some in read for line in some]
        with self._committed.landing(ledger):
            intake = take_in(ledger, found, lambda _: MAINLINE, trusted=True, watch=watch)
            carry(ledger, intake.known, MAINLINE, stays=lambda _: False)
        self._note_filed(dict(read), intake)
        if orphans := self._committed.lacking(self._folder.ids_in(gone), self._folder):
            self._committed.doubt(orphans)
            names = self._folder.names_of(self._folder.lacking(orphans)).values()
            self.removed += sorted(gone.intersection(name for some in names for name in some))
        return intake

    def _take_changes(
        self, ledger: Ledger, look: Look, changes: Changes, watch: Watch, *, trusted: bool
    ) -> Intake:
        held = held_lines(ledger.store)
        merged = {line.event.id for line in held if line.event and line.lane == MAINLINE}

        def lane_of(event: Event) -> str:
            if event.id in merged:
                return MAINLINE
            # Uncommitted files come along when the branch is switched. That merges nothing.
            strayed = look.lane == MAINLINE and look.branch and event.branch != look.branch
            return event.branch if strayed else look.lane

        gone = set(changes.gone) - self._committed.among(changes.gone)
        forget_files(ledger, (f"{JOURNAL}/{name}" for name in gone))
        found = [line for some in changes.files.values() for line in some]
        intake = take_in(ledger, found, lane_of, trusted=trusted, watch=watch)
        self._note_filed(changes.files, intake)
        # A faulty file is reported until it is mended.
        self._folder.read_again(_name(where.rpartition(":")[0]) for where in intake.faulty)
        return intake

    def _note_filed(self, files: Mapping[str, list[Line]], intake: Intake) -> None:
        sound = {
            name: [line.event.id for line in some if line.event and line.where not in intake.faulty]
            for name, some in files.items()
        }
        self._committed.doubt(self._folder.note_filed(sound))


def _fingerprint(repository: Repository, refs: list[str], branch: str) -> str:
    return f"{repository.fingerprint(refs)},{repository.created(branch)}"


def _name(path: str) -> str:
    return path.removeprefix(f"{JOURNAL}/")


def _held_names(ledger: Ledger) -> list[str]:
    """What a line was held for may have arrived since, so these files are read again."""
    return [_name(path) for path in held_files(ledger)]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large intake makes no cycles, and Python would search its events for them many times."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
