"""The current page, for the brief and for NOW.md, and how a page is fitted to its budget."""

from collections.abc import Callable, Iterable, Sequence
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from msgspec.structs import replace

from ..kernel.address import parse_place
from ..kernel.constitution import DONE_SHOWS_FOR, DRIFT, FREEZE_WARNING, FREEZES_AFTER, IDLE_AFTER
from ..kernel.entry import Entry
from ..kernel.heads import State
from ..kernel.shelves import Shelf
from .reader import Listing, Reader, Row, lean

# Few rows are shorter, so a budget says how many are worth loading.
SHORTEST_ROW = 90
_MISSES = 3


class Group(NamedTuple):
    title: str
    rows: Iterable[Row]
    # How many entries it has, loaded or not.
    total: int
    # The command that lists them all.
    more: str = ""
    # Its share of the budget. With none, no row is ever left out.
    share: int = 0


class Fitted(NamedTuple):
    title: str
    rows: list[Row]
    left_out: int
    more: str


def group(reader: Reader, title: str, listing: Listing, more: str = "", share: int = 0) -> Group:
    states = listing.states
    total = sum(len(s.distinct) + len(s.unmerged) for s in states) + listing.beyond
    return Group(title, map(reader.row, states), total, more, share)


def rules_and_pins(reader: Reader) -> tuple[Group, Group, Group]:
    """The two that are never cut, and what other branches have made of them, which may be."""
    states = sorted(reader.marked("standing").states, key=lambda state: state.address)
    rules: list[Row] = []
    pins: list[Row] = []
    unmerged: list[Row] = []
    for state, row in zip(states, map(reader.row, states), strict=True):
        (rules if any(head.event.rule for head in state.live) else pins).append(lean(row))
        unmerged += (Row(row.address, [entry]) for entry in row.entries if entry.branch)
    return (
        Group("Iron rules", rules, sum(len(row.entries) for row in rules)),
        Group("Pinned", pins, sum(len(row.entries) for row in pins)),
        Group("On other branches", unmerged, len(unmerged), "recall --flag unmerged", 1),
    )


def current_page(reader: Reader, budget: int) -> list[Group]:
    """What needs attention, and where the work stands."""
    now, limit = reader.now, budget // SHORTEST_ROW
    few = limit // 4
    work = reader.shelf(Shelf("work", newer_than=now - IDLE_AFTER), limit)
    # Idle work is off the page, and counts as left out.
    listed = sum(head.status == "current" for state in work.states for head in state.distinct)
    work = Listing(work.states, sum(reader.counts("work").values()) - listed)
    done = reader.shelf(Shelf("work", status="done", newer_than=now - DONE_SHOWS_FOR), few)
    readings = reader.shelf(Shelf("sensors", newer_than=now - FREEZES_AFTER["sensors"]), few)
    frozen_by = now - FREEZES_AFTER["decisions"]
    # Every closeout records its drift, and none of those records is meant to last.
    freezing = Shelf(
        "decisions",
        newer_than=frozen_by,
        not_newer_than=frozen_by + FREEZE_WARNING,
        without=parse_place(DRIFT).domain,
    )
    return [
        group(reader, "Disputed", reader.marked("contested", few), "recall --flag disputed", 2),
        group(reader, "Work in flight", work, "recall --in work", 6),
        group(reader, "Done in the last 24 hours", done, "log --in work", 2),
        group(reader, "Readings", readings, "recall --in sensors", 1),
        group(reader, "Stale", reader.marked("expired", few), "recall --flag stale", 1),
        group(
            reader,
            "About to freeze (record as a fact what should last)",
            reader.shelf(freezing, few),
            "recall --in decisions",
            1,
        ),
        _awaiting_review(reader, reader.marked("pending", few)),
    ]


def fit(
    groups: Sequence[Group], budget: int, cost: Callable[[Entry], int], *, repeat: bool = False
) -> list[Fitted]:
    """Whole entries or nothing, each once unless `repeat`. The group that had least goes next."""
    taken: list[list[Row]] = [[] for _ in groups]
    left_out = [g.total for g in groups]
    placed: set[str] = set()
    # What each has spent for its share, and how many of its rows were too long. Those with no
    # share finish before any other starts.
    turns = [
        (0.0 if g.share else -1.0, i, 0, iter(g.rows)) for i, g in enumerate(groups) if g.total
    ]
    heapify(turns)
    while turns:
        spent, i, misses, rows = heappop(turns)
        share = groups[i].share
        for row in rows:
            entries = row.entries
            if not entries or (entries[0].ref in placed and not repeat):
                left_out[i] -= len(entries)
                continue
            size = sum(map(cost, entries))
            if size > budget and entries[-1].branch and not entries[0].branch:
                row = lean(row)
                entries, size = row.entries, sum(map(cost, row.entries))
            if share and size > budget:
                if (misses := misses + 1) == _MISSES:
                    break
                continue
            budget -= size
            left_out[i] -= len(entries)
            placed.add(entries[0].ref)
            taken[i].append(row)
            if share and turns and (spent := spent + size / share) > turns[0][0]:
                heappush(turns, (spent, i, misses, rows))
                break
    return [Fitted(g.title, taken[i], max(0, left_out[i]), g.more) for i, g in enumerate(groups)]


def _awaiting_review(reader: Reader, listing: Listing) -> Group:
    """Without their text: a proposal is not to be acted on."""

    def row(state: State) -> Row:
        entries = (reader.entry(head, state) for head in state.proposals)
        return Row(state.address, [replace(e, text=None, source=None, owner=None) for e in entries])

    total = sum(len(state.proposals) for state in listing.states) + listing.beyond
    return Group("Awaiting review", map(row, listing.states), total, "review", 1)
