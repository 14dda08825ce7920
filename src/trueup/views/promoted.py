"""The view that a handwritten file becomes once a person has promoted it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from ..config import Views
from ..kernel.address import namespace_of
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
_TITLES = {"work": "Work in flight", "facts": "Facts", "decisions": "Decisions"}


class Layout(NamedTuple):
    path: str
    domain: str
    # Entries of other domains that the file had a row for.
    anchors: frozenset[str] = frozenset()
    # The versions, by `short_id`, that the file's prose says already.
    prose: frozenset[str] = frozenset()

    def words(self) -> list[str]:
        return [*sorted(self.anchors), *sorted(self.prose)]


class Promotion(NamedTuple):
    layout: Layout
    # More than one if two clones changed it at once. The latest is last.
    records: list[Head]

    @property
    def data(self) -> dict[str, str]:
        return self.records[-1].event.data


def short_id(head: Head) -> str:
    return head.event.id[:12]


@lru_cache(maxsize=4)
def promotions(policy: Policy) -> dict[str, Promotion]:
    """By path. A layout's words follow its record, at `ADDRESS.1`, `ADDRESS.2` and so on."""
    found = {}
    heads = sorted(policy.promoted, key=lambda head: head.event.seq)
    for event in (head.event for head in heads):
        if event.address == promotion_address(path := event.said.text):
            parts = (h.event for h in heads if h.event.address.startswith(f"{event.address}."))
            words = frozenset(word for part in parts for word in part.said.text.split())
            anchors = frozenset(word for word in words if "/" in word)
            layout = Layout(path, event.data.get("domain", ""), anchors, words - anchors)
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
        groups = [_standing(reader), *groups, *_current_page(layout, reader, budget)]
    elif layout.path == built_in.memory:
        newest = reader.shelf(Shelf("facts"), budget // SHORTEST_ROW)
        facts = Listing(_shown(layout, newest.states), newest.beyond)
        groups = [_standing(reader), *groups, group(reader, "Facts", facts, "recall QUERY", 1)]
    elif other:
        theirs, missing = other.body(reader)
        said = set(theirs)
        return Rendered([*laid_out([_unsaid(g, said) for g in groups], budget), *theirs], missing)
    titles = [some.title for some in groups]
    return Rendered(laid_out(sorted(groups, key=lambda g: titles.index(g.title)), budget))


def _own(layout: Layout, reader: Reader) -> tuple[list[Group], int]:
    """The file's domain and anchors, and a budget that holds all that came from the file."""
    groups, budget = [], ROOM_TO_GROW
    anchored = reader.states(sorted(layout.anchors)).values()
    for namespace, title in _TITLES.items():
        states = _shown(
            layout,
            (
                *reader.shelf(Shelf(namespace, layout.domain), ALL).states,
                *(state for state in anchored if namespace_of(state.address) == namespace),
            ),
        )
        listed, later = list[State](), list[State]()
        for state in sorted(states, key=recency, reverse=True):
            if any(h.status == "current" and not h.is_frozen(reader.now) for h in state.values):
                from_file = state.address in layout.anchors or state.values[-1].event.imported
                (listed if from_file else later).append(state)
        budget += sum(size(entry) for state in listed for entry in reader.row(state).entries)
        more = f"recall --in {namespace}/{layout.domain}"
        groups.append(group(reader, title, Listing(_by_heading(listed))))
        groups.append(group(reader, title, Listing(later), more, 6))
    return groups, budget


def _shown(layout: Layout, states: Iterable[State]) -> list[State]:
    """Not what the prose says, nor what other branches hold, which differs from clone to clone."""
    return [
        replace(state, unmerged=()) if state.unmerged else state
        for state in states
        if any(short_id(head) not in layout.prose for head in state.values)
    ]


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
    states = [replace(state, unmerged=()) for state in reader.marked("standing").states]
    states.sort(key=lambda state: state.address)
    return group(reader, "Iron rules and pinned facts", Listing(states))


def _current_page(layout: Layout, reader: Reader, budget: int) -> Iterable[Group]:
    """Work that the file itself listed as finished is not news, whatever day it is dated."""
    for some in current_page(reader, budget):
        rows = list(some.rows)
        kept = [
            r
            for r in rows
            if not any(e.status == "done" and e.source == layout.path for e in r.entries)
        ]
        # They are the latest first, so after one of the file's there is nothing new to count.
        total = some.total if len(kept) == len(rows) else sum(len(r.entries) for r in kept)
        yield some._replace(rows=kept, total=total)
