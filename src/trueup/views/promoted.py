"""The view that a handwritten file becomes once a person has promoted it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from ..config import Views
from ..kernel.address import domain_of, namespace_of
from ..kernel.constitution import IDLE_AFTER
from ..kernel.heads import Head, State
from ..kernel.policy import Policy, promotion_address
from ..kernel.shelves import Shelf
from ..memory.page import SHORTEST_ROW, Group, current_page, group
from ..memory.reader import ALL, Listing, Reader
from .pages import Rendered, View, laid_out
from .rows import row, size
from .warm import recency

# For what is written later. What the file itself held is never left out.
ROOM_TO_GROW = 20_000
_PROSE = "prose:"
_TITLES = {"work": "Work in flight", "facts": "Facts", "decisions": "Decisions"}


class Layout(NamedTuple):
    path: str
    domain: str
    # The entries that the file had a row for, but did not itself bring into its domain.
    anchors: frozenset[str] = frozenset()
    # The entries that came from the file's prose, which is still there to say them.
    prose: frozenset[str] = frozenset()

    def words(self) -> list[str]:
        return [*sorted(self.anchors), *sorted(_PROSE + address for address in self.prose)]


class Promotion(NamedTuple):
    layout: Layout
    # More than one if two clones changed it at once. The latest is last.
    records: list[Head]

    @property
    def data(self) -> dict[str, str]:
        return self.records[-1].event.data


@lru_cache(maxsize=4)
def promotions(policy: Policy) -> dict[str, Promotion]:
    """By path. A layout's words follow its record, at `ADDRESS.1`, `ADDRESS.2` and so on."""
    found = {}
    heads = sorted(policy.promoted, key=lambda head: head.event.seq)
    for event in (head.event for head in heads):
        if event.address == promotion_address(path := event.said.text):
            parts = (h.event for h in heads if h.event.address.startswith(f"{event.address}."))
            words = [word for part in parts for word in part.said.text.split()]
            anchors = frozenset(word for word in words if not word.startswith(_PROSE))
            prose = frozenset(word.removeprefix(_PROSE) for word in words if word not in anchors)
            layout = Layout(path, event.data.get("domain", ""), anchors, prose)
            found[path] = Promotion(layout, [h for h in heads if h.event.address == event.address])
    return found


@lru_cache(maxsize=4)
def with_promoted(views: tuple[View, ...], built_in: Views, policy: Policy) -> list[View]:
    promoted = promotions(policy)
    return [
        *(view for view in views if view.path not in promoted),
        *(view_of(promotion.layout, views, built_in) for promotion in promoted.values()),
    ]


def view_of(layout: Layout, views: Sequence[View], built_in: Views) -> View:
    """Where another view would have been written, it shows what that one does too."""
    other = next((view for view in views if view.path == layout.path), None)
    return View(layout.path, "", partial(_body, layout, other, built_in))


def _body(layout: Layout, other: View | None, built_in: Views, reader: Reader) -> Rendered:
    groups, budget = _own(layout, reader)
    if layout.path == built_in.now:
        groups = [_standing(reader), *groups, *_current_page(layout, reader)]
    elif layout.path == built_in.memory:
        groups = [_standing(reader), *groups, _elsewhere(layout, reader, Shelf("facts"))]
    elif other:
        theirs, missing = other.body(reader)
        said = set(theirs)
        return Rendered([*laid_out([_unsaid(g, said) for g in groups], budget), *theirs], missing)
    titles = [some.title for some in groups]
    return Rendered(laid_out(sorted(groups, key=lambda g: titles.index(g.title)), budget))


def _own(layout: Layout, reader: Reader) -> tuple[list[Group], int]:
    """The file's domain and anchors, and a budget that holds all that came from the file."""
    groups, budget = list[Group](), ROOM_TO_GROW
    anchored = reader.states(sorted(layout.anchors)).values()
    for namespace, title in _TITLES.items():
        states = {s.address: s for s in reader.shelf(Shelf(namespace, layout.domain), ALL).states}
        states |= {s.address: s for s in anchored if namespace_of(s.address) == namespace}
        listed, later = list[State](), list[State]()
        shown = (_merged(state) for state in states.values() if _is_row(layout, reader, state))
        for state in sorted(shown, key=recency, reverse=True):
            from_file = state.address in layout.anchors or state.values[-1].event.imported
            (listed if from_file else later).append(state)
        rows = list(map(reader.row, _by_heading(listed)))
        entries = [entry for some in rows for entry in some.entries]
        budget += sum(map(size, entries))
        more = f"recall --in {namespace}/{layout.domain}"
        groups += Group(title, rows, len(entries)), group(reader, title, Listing(later), more, 6)
    return groups, budget


def _is_row(layout: Layout, reader: Reader, state: State) -> bool:
    """Not what is over, nor what the prose says."""
    in_prose = state.address in layout.prose
    return any(
        head.status == "current"
        and not head.is_frozen(reader.now)
        and not (in_prose and head.event.imported)
        for head in state.values
    )


def _merged(state: State) -> State:
    """Without what other branches hold, which differs from clone to clone."""
    return replace(state, unmerged=()) if state.unmerged else state


def _elsewhere(layout: Layout, reader: Reader, shelf: Shelf) -> Group:
    """The newest on a shelf that are not the file's own."""
    counts = reader.counts(shelf.namespace)
    anchored = reader.states(a for a in layout.anchors if namespace_of(a) == shelf.namespace)
    listed = sum(
        head.status == "current"
        for address, state in anchored.items()
        if domain_of(address) != layout.domain
        for head in state.distinct
    )
    own = counts.pop(layout.domain, 0) + listed
    total = sum(counts.values()) - listed
    states = reader.shelf(shelf, own + ROOM_TO_GROW // SHORTEST_ROW).states if total else ()
    others = (
        s for s in states if s.address not in anchored and domain_of(s.address) != layout.domain
    )
    rows = map(reader.row, map(_merged, others))
    return Group(_TITLES[shelf.namespace], rows, total, f"recall --in {shelf.namespace}", 3)


def _by_heading(states: list[State]) -> list[State]:
    """An imported text opens with the heading that it stood under."""
    sections: dict[str, list[State]] = {}
    for state in states:
        sections.setdefault(state.values[-1].event.said.text.partition(": ")[0], []).append(state)
    return [state for section in sections.values() for state in section]


def _unsaid(some: Group, said: set[str]) -> Group:
    rows = [r for r in some.rows if not said.issuperset(map(row, r.entries))]
    return some._replace(rows=rows, total=sum(len(r.entries) for r in rows))


def _standing(reader: Reader) -> Group:
    states = sorted(map(_merged, reader.marked("standing").states), key=lambda s: s.address)
    return group(reader, "Iron rules and pinned facts", Listing(states))


def _current_page(layout: Layout, reader: Reader) -> Iterable[Group]:
    """Work that the file itself listed as finished is not news, whatever day it is dated."""
    for some in current_page(reader, ROOM_TO_GROW):
        if some.title == _TITLES["work"]:
            yield _elsewhere(layout, reader, Shelf("work", newer_than=reader.now - IDLE_AFTER))
            continue
        rows = list(some.rows)
        kept = [
            r
            for r in rows
            if not any(e.status == "done" and e.source == layout.path for e in r.entries)
        ]
        # They are the latest first, so after one of the file's there is nothing new to count.
        total = some.total if len(kept) == len(rows) else sum(len(r.entries) for r in kept)
        yield some._replace(rows=kept, total=total)
