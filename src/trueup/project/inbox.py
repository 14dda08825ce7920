"""What waits for a person who decides some time after looking, as on a page.

Each decision names what was seen, and is refused if that is no longer how things stand.
"""

from collections.abc import Callable, Collection, Sequence
from hashlib import sha256

import msgspec

from ..errors import BadInput
from ..kernel.address import parse_ref
from ..kernel.constitution import FREEZES_AFTER
from ..kernel.entry import Entry
from ..kernel.heads import State
from ..kernel.refusal import Refusal
from ..kernel.shelves import Shelf
from ..kernel.writes import NEVER, Write
from ..memory import review
from ..memory.call import access_of
from ..memory.ledger import Ledger
from ..memory.reader import Reader
from .browsing import Browsing
from .lineage import Lineage
from .people import People
from .workspace import Workspace


class Waiting(msgspec.Struct, frozen=True):
    items: list[review.Item]
    # The values of each disputed entry.
    disputes: list[list[Entry]]
    # The decisions that froze last.
    frozen: list[Entry]
    # There are more items or disputes than the limit, or more frozen decisions than are given.
    more: bool
    more_frozen: bool


def fingerprint(shown: object) -> str:
    """Stands for something as it was shown."""
    if isinstance(shown, Entry):
        shown = shown.ref, shown.status, shown.freezes
    return sha256(msgspec.json.encode(shown)).hexdigest()[:32]


class Inbox:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._browsing = workspace, Browsing(workspace)

    def count(self) -> int:
        """The proposals and disputes, which are what keeps agents waiting."""
        with self._browsing.reader() as reader:
            listings = reader.marked("pending", 1), reader.marked("contested", 1)
            return sum(len(listing.states) + listing.beyond for listing in listings)

    def waiting(self, limit: int) -> Waiting:
        branches, few = self._branches(), limit // 4
        with self._browsing.reader() as reader:
            items, disputed = review.queue(reader, branches), reader.marked("contested", limit)
            shelf = Shelf("decisions", not_newer_than=reader.now - FREEZES_AFTER["decisions"])
            frozen = [e for s in reader.shelf(shelf, few + 1).states for e in _values(reader, s)]
            return Waiting(
                items[:limit],
                [_values(reader, state) for state in disputed.states],
                [entry for entry in frozen[:few] if entry.status == "frozen"],
                len(items) > limit or bool(disputed.beyond),
                len(frozen) > few,
            )

    def answer(self, seen: str, yes: bool, why: str = "") -> review.Item:
        """Say yes or no to the item of the queue that has this fingerprint."""
        branches = self._branches()

        def find(reader: Reader) -> review.Item:
            for item in review.queue(reader, branches):
                if fingerprint(item) == seen:
                    return item
            raise _changed()

        with self._browsing.reader() as reader:
            item = find(reader)
        self._people(find).answer(item, yes, why)
        return item

    def thaw(self, ref: str, seen: str, *, as_fact: bool = False, why: str = "") -> None:
        """Reactivate a version, or keep it as a fact."""

        def unchanged(reader: Reader) -> None:
            address = parse_ref(ref).address
            state = reader.states([address]).get(address, State(address))
            if not any(e.ref == ref and fingerprint(e) == seen for e in _values(reader, state)):
                raise _changed()

        people = self._people(unchanged)
        if as_fact:
            people.keep_as_facts([ref], None, why)
        else:
            people.reactivate([ref], why)

    def settle(
        self, seen: Sequence[str], keep: str = "", text: str = "", source: str = "", why: str = ""
    ) -> Entry:
        """Replace the values with these refs by the one to keep, or else by new text."""
        if not seen or not (keep or text.strip()):
            raise BadInput("Choose the value to keep, or write what holds.")
        address = parse_ref(seen[0]).address
        with self._browsing.reader() as reader:
            values = _values(reader, reader.states([address]).get(address, State(address)))
            if {entry.ref for entry in values} != set(seen) or keep not in ("", *seen):
                raise _changed()
        kept = next((entry for entry in values if entry.ref == keep), None)
        write = _repeating(kept) if kept else Write(address, text, source or None)
        # With the refs as its proof, the kernel refuses the write if another has got in first.
        write = msgspec.structs.replace(write, replace=tuple(seen), why=why or write.why)
        with self._workspace.call() as (caller, _):
            return self._workspace.memory.remember(caller, [write], None).entries[0]

    def undo(self, ref: str | None, session: str | None, seen: str, why: str = "") -> None:
        """`seen` is the fingerprint of the plan's reversals."""
        lineage = Lineage(self._workspace)
        plan = lineage.plan_undo(ref, session=session)
        with self._browsing.reader():
            if fingerprint(plan.reversals) != seen:
                raise _changed()
        lineage.undo(ref, session=session, why=why, planned=plan)

    def _branches(self) -> Collection[str]:
        repository = self._workspace.checkout.repository
        return repository.branches() if repository else ()

    def _people(self, check: Callable[[Reader], object]) -> People:
        """Their decision is made only if the check passes in the same transaction."""
        with self._workspace.call(refresh=False) as (caller, _):

            def precondition(ledger: Ledger) -> None:
                check(Reader(ledger, access_of(caller, ledger.policy), caller.lane, person=True))

            return People(self._workspace, precondition)


def _changed() -> Refusal:
    return Refusal(
        "outdated", "This has changed since the page was drawn, so nothing was done. Look again."
    )


def _values(reader: Reader, state: State) -> list[Entry]:
    return [reader.entry(head, state) for head in state.distinct]


def _repeating(entry: Entry) -> Write:
    if entry.status == "retired":
        return Write(entry.address, retire=True, why=entry.text)
    until, done = str(entry.until or NEVER), entry.status == "done"
    return Write(
        entry.address,
        entry.text,
        entry.source,
        until,
        pin=entry.pinned,
        done=done,
        owner=entry.owner,
    )
