"""Reading for the views without starting over.

Every write redraws the pages, and nearly all of each page is as it was. So what was read for them
is kept, and only what the log has changed since is read again.
"""

from msgspec.structs import replace

from ..kernel.address import namespace_of
from ..kernel.constitution import SHARED
from ..kernel.entry import Flag
from ..kernel.heads import Head, State, Status
from ..kernel.scopes import Access
from ..kernel.shelves import Mark, Shelf
from ..memory.ledger import Ledger
from ..memory.reader import ALL, Listing, Reader, Row

# Stands beside the namespaces, for the entries that are pinned, stale, disputed and so on.
MARKED = "marked"

_READ_SHARED = frozenset(f"read:{namespace}" for namespace in SHARED)
_WORTH_PATCHING = 200
_ROWS_KEPT = 5_000


class ViewReader(Reader):
    """Anyone can read a file, so a view shows only what is shared and not private."""

    def __init__(self, ledger: Ledger, lane: str, earlier: "ViewReader | None" = None) -> None:
        super().__init__(ledger, Access((_READ_SHARED,), ledger.policy.private), lane)
        self._pos, self._minute = ledger.tip.pos, ledger.now.replace(second=0)
        self._basis = ledger.tip.key, ledger.tip.policy_pos, lane, ledger.now.date()
        self._rows: dict[str, tuple[State, Row]] = {}
        self._shelves: dict[tuple[Shelf, int], Listing] = {}
        self._marks: dict[tuple[Mark, int], Listing] = {}
        self._counts: dict[tuple[str, Status], dict[str, int]] = {}
        # The limits of those shelves of facts that were topped up, and so hold only plain values.
        self._plain: set[int] = set()
        # The namespaces that may look different than they did to the earlier reader.
        self.changed = {*SHARED, MARKED}
        if earlier and earlier._basis == self._basis and self._pos - earlier._pos < _WORTH_PATCHING:
            self._take_over(earlier)

    def row(self, state: State) -> Row:
        kept = self._rows.get(state.address)
        if kept is None or (kept[0] is not state and kept[0] != state):
            kept = self._rows[state.address] = state, super().row(state)
        return kept[1]

    def doubts(self, head: Head) -> tuple[Flag, ...]:
        """These depend on the checkout's files and on what a clone has, so no page shows them."""
        return ()

    def shelf(self, shelf: Shelf, limit: int) -> Listing:
        bounds = (shelf.newer_than, shelf.not_newer_than)
        newer, older = (bound and bound.replace(second=0) for bound in bounds)
        key = replace(shelf, newer_than=newer, not_newer_than=older), limit
        if key not in self._shelves:
            self._shelves[key] = super().shelf(shelf, limit)
        return self._shelves[key]

    def marked(self, mark: Mark, limit: int = ALL) -> Listing:
        if (mark, limit) not in self._marks:
            self._marks[mark, limit] = super().marked(mark, limit)
        return self._marks[mark, limit]

    def counts(self, namespace: str, status: Status = "current") -> dict[str, int]:
        if (namespace, status) not in self._counts:
            self._counts[namespace, status] = super().counts(namespace, status)
        return self._counts[namespace, status]

    def _take_over(self, earlier: "ViewReader") -> None:
        addresses = self.store.log.changed_since(earlier._pos) if self._pos > earlier._pos else []
        self.changed = set(map(namespace_of, addresses))
        self._rows = earlier._rows if len(earlier._rows) < _ROWS_KEPT else {}
        for address in addresses:
            self._rows.pop(address, None)
        if earlier._minute != self._minute:
            # Only facts look the same all day.
            self.changed |= set(SHARED) - {"facts"}
            self._rows = {at: row for at, row in self._rows.items() if at.startswith("facts/")}
        facts = [address for address in addresses if address.startswith("facts/")]
        states = list(self.states(facts).values())
        marks = earlier._marks.values()
        had_mark = (some.beyond or any(s.address in facts for s in some.states) for some in marks)
        if len(states) < len(addresses) or any(map(_has_mark, states)) or (facts and any(had_mark)):
            self.changed.add(MARKED)
        else:
            self._marks = earlier._marks
        for (shelf, limit), listing in earlier._shelves.items():
            if shelf.namespace not in self.changed:
                self._shelves[shelf, limit] = listing
            elif shelf == Shelf("facts"):
                known_plain = limit in earlier._plain
                if new := self._topped(listing, facts, states, limit, known_plain):
                    self._shelves[shelf, limit] = new
                    self._plain.add(limit)

    def _topped(
        self,
        listing: Listing,
        changed: list[str],
        states: list[State],
        limit: int,
        known_plain: bool,
    ) -> Listing | None:
        """The usual case: each change is a plain value, and newer than all that were listed."""
        if len(states) < len(changed) or not all(map(_is_plain, states)):
            return None
        states = sorted(states, key=recency, reverse=True)
        listed = listing.states
        if not (known_plain or all(map(_is_plain, listed))):
            return None
        if listed and recency(states[-1]) <= recency(listed[0]):
            return None
        shown = (states + [state for state in listed if state.address not in changed])[:limit]
        beyond = sum(self.counts("facts").values()) - len(shown)
        return Listing(shown, beyond) if len(shown) == limit or not beyond else None


def recency(state: State) -> tuple[object, ...]:
    head = state.values[-1]
    return head.since, head.event.seq, state.address


def _is_plain(state: State) -> bool:
    values = state.values
    return len(values) == 1 and not values[0].lane and values[0].event.kind == "write"


def _has_mark(state: State) -> bool:
    if not _is_plain(state) or state.unmerged or state.proposals:
        return True
    (head,) = state.values
    return head.standing or head.noted or head.event.until is not None
