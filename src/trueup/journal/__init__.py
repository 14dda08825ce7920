"""The journal: how events travel with the code, and come back in from git."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..checkout import JOURNAL, Checkout
from ..config import load
from ..git import Repository
from ..kernel.events import Event
from ..kernel.heads import DROPPED, MAINLINE, erased
from ..kernel.scopes import Access
from ..kernel.travel import travels
from ..memory import Memory
from ..memory.intake import Held, Watch, carry, forget_files, take_in
from ..memory.ledger import Ledger
from ..memory.reader import Reader
from . import default_branch, lines
from .folder import Folder, belonging, ids_in

# Notes: the last look from each checkout, the journal's tree at each trusted ref, the files
# committed there, and how far each checkout's journal is known to be complete.
_LOOKED, _TREES, _COMMITTED, _COMPLETE = "looked", "trees", "committed", "complete"


class _Look(msgspec.Struct, frozen=True):
    """What was so at the last intake. While the fingerprint holds, there is nothing to take."""

    branch: str
    default: str
    refs: list[str]
    fingerprint: str


class Mended(NamedTuple):
    taken: int
    written: int


class Journal:
    def __init__(self, checkout: Checkout, memory: Memory) -> None:
        self._checkout, self._memory, self._notes = checkout, memory, memory.store.notes
        self._key = str(checkout.root)
        self._look: _Look | None = None
        self.folder = Folder(checkout, memory.store)
        self.watch: Watch = iter
        # Lines that were held back, and have not been reported yet.
        self.held: list[Held] = []

    def catch_up(self) -> tuple[str, str]:
        """Take in what the default branch has gained. Returns the branch here, and its lane."""
        repository = self._checkout.repository
        branch = repository.branch() if repository else ""
        look = self._look
        if not (look and self._holds(look, branch)):
            noted = self._notes.get(_LOOKED, self._key)
            look = msgspec.json.decode(noted, type=_Look) if noted else None
            self._look = look = (
                look if look and self._holds(look, branch) else self._take_in(branch)
            )
        return branch, MAINLINE if branch == look.default else branch

    def look_again(self) -> None:
        """After the default branch was set anew, or the store replaced."""
        self._look = None
        with self._memory.reading():
            self._notes.forget(_LOOKED, list(self._notes.all(_LOOKED)))

    def mend(self) -> Mended:
        """Take in this checkout's files, and write again whatever has gone missing from them."""
        branch, lane = self.catch_up()
        with self._memory.writing() as ledger:
            before = ledger.tip.pos
            lost = self._take_work_tree(ledger, branch, lane, trusted=lane == MAINLINE)
        with self._memory.reading() as ledger:
            return Mended(ledger.tip.pos - before, self._write_missing(ledger, branch, lane, lost))

    def write_missing(self) -> int:
        """Only that, for a caller who must not take in another branch's files."""
        branch, lane = self.catch_up()
        with self._memory.reading() as ledger:
            return self._write_missing(ledger, branch, lane, self.folder.has_lost_files())

    def strip_erased(self, ledger: Ledger) -> list[str]:
        """Take erased text out of this checkout's files, and return their paths."""
        addresses = list({row.event.address for row in ledger.store.log.erasures()})
        histories = ledger.store.log.histories(addresses).values()
        gone = {i for history in histories for i in erased([row.event for row in history])}
        if not gone:
            return []
        names = self.folder.rewrite(
            lambda _, event: replace(event, body=None) if event.body and event.id in gone else event
        )
        return [f"{JOURNAL}/{name}" for name in names]

    def withdraw(self, ledger: Ledger, *, dropped: frozenset[str] = frozenset()) -> int:
        """Remove uncommitted lines that must not travel. Returns how many are committed already."""
        committed, beyond_reach = self._tracked("--cached"), set()

        def kept(name: str, event: Event) -> Event | None:
            if event.kind == "erase" or (travels(event, ledger.policy) and event.id not in dropped):
                return event
            if name in committed:
                beyond_reach.add(event.id)
                return event
            return None

        self.folder.rewrite(kept)
        return len(beyond_reach)

    def _holds(self, look: _Look, branch: str) -> bool:
        repository = self._checkout.repository
        fingerprint = repository.fingerprint(look.refs) if repository else ""
        return (look.branch, look.fingerprint) == (branch, fingerprint)

    def _take_in(self, branch: str) -> _Look:
        repository = self._checkout.repository
        look, trusted = (
            self._resolve(repository, branch) if repository else (_Look("", "", [], ""), [])
        )
        if self._memory.store.database.read_only:
            return look
        lane = MAINLINE if branch == look.default else branch
        with self._memory.writing() as ledger:
            fresh = not ledger.tip.pos and not self._notes.all(_LOOKED)
            if repository:
                self._take_committed(ledger, repository, trusted)
            if fresh:
                self._take_work_tree(ledger, branch, lane, trusted=True)
            elif repository and lane != MAINLINE:
                self._follow_rename(ledger, repository, lane)
            self._notes.put(_LOOKED, {self._key: msgspec.json.encode(look).decode()})
        return look

    def _resolve(self, repository: Repository, branch: str) -> tuple[_Look, list[str]]:
        settings = self._checkout.settings()
        recorded = settings.default_branches
        recorded = recorded or tuple(filter(None, [load(self._checkout.root).default_branch]))
        default, trusted = default_branch.resolve(repository, recorded)
        recorded = tuple(dict.fromkeys((*recorded, default)))
        if recorded != settings.default_branches and not self._memory.store.database.read_only:
            self._checkout.save(replace(settings, default_branches=recorded))
        watched = list(dict.fromkeys(r for n in recorded for r in default_branch.refs_of(n)))
        watched += (ref for ref in trusted if ref not in watched)
        return _Look(branch, default, watched, repository.fingerprint(watched)), trusted

    def _take_committed(self, ledger: Ledger, repository: Repository, refs: list[str]) -> None:
        path, known = self._checkout.prefix + JOURNAL, self._notes.some(_TREES, refs)
        trees = dict(zip(refs, repository.object_ids([f"{r}:{path}" for r in refs]), strict=True))
        changed = {ref: tree for ref, tree in trees.items() if tree != known.get(ref, "")}
        if not changed:
            return
        # History may have been rewritten, and an old tree collected.
        olds = repository.object_ids([f"{known.get(ref) or 'none'}^{{tree}}" for ref in changed])
        changes = [
            repository.tree_changes(*pair) for pair in set(zip(olds, changed.values(), strict=True))
        ]
        self._notes.forget(
            _COMMITTED, [n for some in changes for n, blob in some.items() if not blob]
        )
        blobs = {
            (n, b) for some in changes for n, b in some.items() if b and n.endswith(lines.SUFFIX)
        }
        files = sorted(blobs)
        contents = repository.blobs([blob for _, blob in files])
        read = [
            (n, lines.parse(f"{JOURNAL}/{n}", c)) for (n, _), c in zip(files, contents, strict=True)
        ]
        found = [line for _, some in read for line in some]
        self.held += take_in(ledger, found, lambda _: MAINLINE, trusted=True, watch=self.watch).held
        carry(ledger, set(ids_in(found)), MAINLINE, stays=lambda _: False)
        self.folder.note_filed({name: ids_in(some) for name, some in read})
        self._notes.put(_COMMITTED, dict(files))
        self._notes.put(_TREES, changed)

    def _take_work_tree(self, ledger: Ledger, branch: str, lane: str, *, trusted: bool) -> bool:
        def lane_of(event: Event) -> str:
            # Uncommitted files come along when the branch is switched. That merges nothing.
            strayed = lane == MAINLINE and branch and event.branch not in ("", branch)
            return event.branch if strayed else lane

        found, gone = self.folder.read_changes()
        forget_files(ledger, gone)
        self.held += take_in(ledger, found, lane_of, trusted=trusted, watch=self.watch).held
        return bool(gone)

    def _follow_rename(self, ledger: Ledger, repository: Repository, lane: str) -> None:
        """Facts whose branch is gone and whose files are here belong to this branch now."""
        states = Reader(ledger, Access(), lane).marked("branched").states
        if not states:
            return
        branches = repository.branches() | {DROPPED}
        orphans = [s.address for s in states if any(h.lane not in branches for h in s.unmerged)]
        ids = [
            row.event.id for rows in ledger.store.log.histories(orphans).values() for row in rows
        ]
        carry(ledger, set(ids) - set(self.folder.lacking(ids)), lane, branches.__contains__)

    def _write_missing(self, ledger: Ledger, branch: str, lane: str, lost: bool) -> int:
        setting = f"{branch} {ledger.tip.policy_pos}"
        checked_for, _, pos = (self._notes.get(_COMPLETE, self._key) or "").rpartition(" ")
        since = int(pos) if checked_for == setting and not lost else 0
        rows = [(row.event, row.lane) for row in ledger.store.log.after(since)]
        # A branch answers for its own events. The default branch answers for all of the mainline.
        ours = [(e, at) for e, at in rows if lane == MAINLINE or e.branch == branch or at == lane]
        lacking = self.folder.lacking([e.id for e, _ in ours if travels(e, ledger.policy)])
        names = self.folder.names_of(lacking)
        committed = set(self._notes.some(_COMMITTED, [n for some in names.values() for n in some]))
        committed -= self._tracked("--deleted") if committed else set()
        missing = {i for i in lacking if committed.isdisjoint(names.get(i, ()))}
        events = belonging(ledger, [arrival for arrival in ours if arrival[0].id in missing], lane)
        self._notes.put(_COMPLETE, {self._key: f"{setting} {ledger.tip.pos}"})
        return self.folder.write(ledger, [(event, lane) for event in events], lane)

    def _tracked(self, state: str) -> set[str]:
        if not (repository := self._checkout.repository):
            return set()
        folder = f"{self._checkout.prefix}{JOURNAL}/"
        paths = repository.text("ls-files", "-z", state, "--", f":(literal){folder}").split("\0")
        return {path.removeprefix(folder) for path in paths if path}
