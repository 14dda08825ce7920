"""What waits for a person who decides some time after looking, as on a page.

Each decision names what was seen, and is refused if that is no longer how things stand.
"""

from collections.abc import Callable, Collection, Sequence
from hashlib import sha256
from itertools import islice
from typing import get_args

import msgspec

from ..errors import BadInput
from ..kernel.address import parse_ref
from ..kernel.constitution import FREEZE_WARNING, FREEZES_AFTER
from ..kernel.entry import Entry
from ..kernel.heads import State
from ..kernel.reply import Refused, Reply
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

_DECISIONS = 5
# Disputes are counted up to half as many as this, since each has two values or more.
_MANY = 2_000


class Waiting(msgspec.Struct, frozen=True):
    items: dict[review.Kind, list[review.Item]]
    # The values of each disputed entry.
    disputes: list[list[Entry]]
    # Some kind has more than the limit.
    more: bool
    # The decisions that freeze next, and those that froze last.
    freezing: list[Entry]
    frozen: list[Entry]
    more_decisions: bool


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
            proposals, disputes = reader.marked("pending", 1), reader.marked("contested", _MANY)
            return len(proposals.states) + proposals.beyond + len(disputes.states)

    def waiting(self, limit: int) -> Waiting:
        branches = self._branches()
        with self._browsing.reader() as reader:
            items = {
                kind: list(islice(review.items(reader, kind, branches), limit + 1))
                for kind in get_args(review.Kind)
            }
            disputed = reader.marked("contested", _MANY).states
            edge = reader.now - FREEZES_AFTER["decisions"]
            soon = Shelf("decisions", newer_than=edge, not_newer_than=edge + FREEZE_WARNING)
            freezing, frozen = (
                [e for s in reader.shelf(shelf, _DECISIONS + 1).states for e in _values(reader, s)]
                for shelf in (soon, Shelf("decisions", not_newer_than=edge))
            )
            return Waiting(
                {kind: some[:limit] for kind, some in items.items() if some},
                [_values(reader, state) for state in disputed[:limit]],
                any(len(some) > limit for some in items.values()) or len(disputed) > limit,
                [entry for entry in freezing[:_DECISIONS] if entry.freezes],
                [entry for entry in frozen[:_DECISIONS] if entry.status == "frozen"],
                max(len(freezing), len(frozen)) > _DECISIONS,
            )

    def answer(self, kind: review.Kind, seen: str, yes: bool, why: str = "") -> None:
        """Say yes or no to the item of the queue that has this fingerprint."""
        branches = self._branches()

        def find(reader: Reader) -> review.Item:
            for item in review.items(reader, kind, branches):
                if fingerprint(item) == seen:
                    return item
            raise _changed()

        with self._browsing.reader() as reader:
            item = find(reader)
        self._people(find).answer(item, yes, why)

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


def _changed() -> Refused:
    message = "This has changed since the page was drawn, so nothing was done. Look again."
    return Refused(Reply(code="outdated", message=message))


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
