"""The journal that is committed on the default branch, read from git's objects."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from ..checkout import JOURNAL, Checkout
from ..git import Repository
from ..kernel.policy import Policy
from ..kernel.travel import travels
from ..memory.ledger import Ledger
from ..store import Store
from ..store.log import Logged
from . import lines
from .folder import Folder

# Notes: the journal's tree at each trusted ref, and the blob of each file in those trees.
_TREES, _FILES = "trees", "committed"
# Notes: the events that those files lack, up to a position in the log.
_UNLANDED, _CHECKED = "unlanded", "landed up to"


class Committed:
    def __init__(self, checkout: Checkout, store: Store) -> None:
        self._notes = store.notes
        self._path = f"{checkout.prefix}{JOURNAL}/"

    def read_changes(
        self, repository: Repository, refs: Sequence[str], again: Sequence[str]
    ) -> tuple[list[tuple[str, bytes]], set[str]]:
        """The name and content of each file that is new or wanted `again`, and those now gone."""
        known = self._notes.some(_TREES, refs)
        trees = dict(
            zip(refs, repository.object_ids([f"{r}:{self._path}" for r in refs]), strict=True)
        )
        changed = {ref: tree for ref, tree in trees.items() if tree != known.get(ref, "")}
        # History may have been rewritten, and an old tree collected.
        olds = repository.object_ids([known.get(ref, "") for ref in changed])
        steps = set(zip(olds, changed.values(), strict=True))
        changes = {
            (name, blob)
            for step in steps
            for name, blob in repository.tree_changes(*step).items()
            if name.endswith(lines.SUFFIX)
        }
        gone = {name for name, blob in changes if not blob}
        if any(known.get(ref) and not old for ref, old in zip(changed, olds, strict=True)):
            gone |= self._notes.all(_FILES).keys()
        gone = self._forget(repository, gone, trees)
        read = self._notes.some(_FILES, [name for name, _ in changes])
        new = {(name, blob) for name, blob in changes if blob and read.get(name) != blob}
        # A partial clone fetches a file when it is checked out. Until then it is left for later.
        absent = repository.unfetched(set(filter(None, changed.values())))
        repeated = self._notes.some(_FILES, again)
        for name, _ in new:
            repeated.pop(name, None)
        files = sorted(file for file in (*new, *repeated.items()) if file[1] not in absent)
        self._notes.put(_FILES, dict(files))
        if absent.isdisjoint(blob for _, blob in new):
            self._notes.put(_TREES, changed)
        contents = repository.blobs([blob for _, blob in files])
        return [(name, content) for (name, _), content in zip(files, contents, strict=True)], gone

    def among(self, names: Sequence[str]) -> set[str]:
        return set(self._notes.some(_FILES, names))

    @contextmanager
    def landing(self, ledger: Ledger) -> Iterator[None]:
        """What enters the log meanwhile is committed, so `lacks` need never look at it."""
        before = ledger.tip.pos
        yield
        if self._checked() == before:
            self._notes.put(_CHECKED, {"": str(ledger.tip.pos)})

    def lacks(
        self, ledger: Ledger, folder: Folder, disregarding: Collection[str] = ()
    ) -> list[Logged]:
        """The events that could travel and are in no committed file."""
        log, anywhere = ledger.store.log, Policy()
        noted = self._notes.all(_UNLANDED)
        rows = log.by_id(list(noted))
        rows |= {r.event.id: r for r in log.after(self._checked()) if travels(r.event, anywhere)}
        rows = {i: rows[i] for i in self.lacking(list(rows), folder, disregarding)}
        self._notes.forget(_UNLANDED, [i for i in noted if i not in rows])
        self._notes.put(_UNLANDED, {i: "" for i in rows if i not in noted})
        self._notes.put(_CHECKED, {"": str(ledger.tip.pos)})
        return list(rows.values())

    def lacking(
        self, ids: Sequence[str], folder: Folder, disregarding: Collection[str] = ()
    ) -> list[str]:
        names = folder.names_of(ids)
        intact = self.among([name for some in names.values() for name in some]) - set(disregarding)
        return [i for i in ids if intact.isdisjoint(names.get(i, ()))]

    def doubt(self, ids: Iterable[str]) -> None:
        """Have `lacks` look at these events again."""
        self._notes.put(_UNLANDED, dict.fromkeys(ids, ""))

    def start_over(self) -> None:
        for topic in (_TREES, _FILES, _CHECKED):
            self._notes.forget(topic, list(self._notes.all(topic)))

    def _checked(self) -> int:
        return int(self._notes.get(_CHECKED) or 0)

    def _forget(
        self, repository: Repository, names: set[str], trees: Mapping[str, str]
    ) -> set[str]:
        """Those of the names that no trusted ref has any more."""
        for tree in set(filter(None, trees.values())) if names else ():
            names = names - repository.tree_changes("", tree).keys()
        self._notes.forget(_FILES, list(names))
        return names
