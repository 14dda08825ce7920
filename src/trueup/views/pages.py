"""What each view shows: a function of the log and the time, and of nothing else."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from ..config import Config, Page, Section
from ..kernel.address import domain_of, parse_place
from ..kernel.constitution import SHARED
from ..kernel.entry import Entry
from ..kernel.shelves import Shelf
from ..memory.page import SHORTEST_ROW, Fitted, Group, current_page, fit, group, rules_and_pins
from ..memory.reader import Listing, Reader, Row
from .rows import escaped, row, size
from .warm import MARKED, recency

NOTICE = "Computed by trueup from its log. Change it with `trueup remember`, not by hand."
EMPTY = "Nothing here yet."
NOW_BUDGET, MEMORY_BUDGET, LOG_BUDGET, DOMAIN_BUDGET = 16_000, 20_000, 16_000, 20_000
# Kept back for the markers, the title and the notice, and for each section's title and count.
_FRAME, _SECTION_FRAME = 300, 120


class Rendered(NamedTuple):
    lines: list[str]
    # Anchors that have no value. With any, the lines are not to be written.
    missing: Sequence[str] = ()


class View(NamedTuple):
    path: str
    title: str
    body: Callable[[Reader], Rendered]
    # The namespaces whose changes can change it.
    shows: tuple[str, ...] = SHARED
    # Set when it has just been rendered.
    rendered: Rendered | None = None

    def render(self, reader: Reader) -> Rendered:
        if self.rendered:
            return self.rendered
        lines, missing = self.body(reader)
        return Rendered([*self.opening(), *(lines or ["", EMPTY])], list(missing))

    def opening(self) -> list[str]:
        return [f"# {escaped(self.title)}", "", NOTICE] if self.title else [NOTICE]


def views_of(config: Config) -> list[View]:
    views = [
        View(config.views.now, "Now", _now, ("decisions", "work", "sensors", MARKED)),
        View(config.views.memory, "Memory", partial(_memory, config), ("facts",)),
        View(config.views.log, "Log", _log, ("decisions", "work")),
    ]
    pages = [_domain_page(config, name, domain.page) for name, domain in config.domains.items()]
    for page in (*pages, *config.pages):
        views.append(View(page.path, page.title or page.path, partial(_composed, page)))
    return [view for view in views if view.path]


def laid_out(groups: Sequence[Group], budget: int) -> list[str]:
    return _sections(_fit(groups, budget))


def _now(reader: Reader) -> Rendered:
    groups = [rules_and_pins(reader)[1], *current_page(reader, NOW_BUDGET)]
    unmerged = reader.marked("branched", NOW_BUDGET // SHORTEST_ROW // 4)
    groups.append(group(reader, "On other branches", unmerged, "recall --flag unmerged", 1))
    return Rendered(laid_out(groups, NOW_BUDGET))


def _memory(config: Config, reader: Reader) -> Rendered:
    """The newest facts that fit, by domain."""
    newest = _merged(reader.shelf(Shelf("facts"), MEMORY_BUDGET // SHORTEST_ROW))
    rules, pins, _ = rules_and_pins(reader)
    titles: dict[str, str] = {}

    def cost(entry: Entry) -> int:
        if (domain := domain_of(entry.address)) in titles:
            return size(entry)
        titles[domain] = _domain_title(config, domain)
        return size(entry) + len(escaped(titles[domain]).encode()) + 6

    rest = Group("", map(reader.row, newest.states), len(newest.states), share=1)
    ruled, *facts = fit([rules, pins, rest], MEMORY_BUDGET - _FRAME - 2 * _SECTION_FRAME, cost)
    by_domain: dict[str, list[Row]] = {domain: [] for domain in sorted(titles)}
    for fact in sorted((r for some in facts for r in some.rows), key=attrgetter("address")):
        by_domain[domain_of(fact.address)].append(fact)
    lines = _sections([ruled, *(Fitted(titles[d], rows, 0, "") for d, rows in by_domain.items())])
    shown = [
        e for some in (ruled, *facts) for r in some.rows for e in r.entries if e.status == "current"
    ]
    left_out = sum(reader.counts("facts").values()) - len(shown)
    return Rendered(lines + _remainder(left_out, "recall QUERY"))


def _log(reader: Reader) -> Rendered:
    limit = LOG_BUDGET // SHORTEST_ROW
    decisions = reader.shelf(Shelf("decisions"), limit)
    closed = reader.shelf(Shelf("work", status="done"), limit)
    states = sorted(decisions.states + closed.states, key=recency, reverse=True)
    both = Listing(states, decisions.beyond + closed.beyond)
    return Rendered(
        _sections(_fit([group(reader, "Decisions and closed work", both, "log", 1)], LOG_BUDGET))
    )


def _domain_page(config: Config, domain: str, path: str) -> Page:
    titles = {"facts": "Facts", "work": "Work in flight", "decisions": "Decisions"}
    sections = tuple(Section(title, select=f"{kind}/{domain}") for kind, title in titles.items())
    return Page(path, _domain_title(config, domain), DOMAIN_BUDGET, sections)


def _composed(page: Page, reader: Reader) -> Rendered:
    groups: list[Group] = []
    missing: list[str] = []
    standing = _merged(reader.marked("standing")).states
    for section in page.sections:
        if section.anchors:
            states = reader.states(section.anchors)
            missing += (a for a in section.anchors if a not in states or not states[a].live)
            groups.append(group(reader, section.title, _merged(Listing(list(states.values())))))
            continue
        place = parse_place(section.select)
        kept = [state for state in standing if state.address.startswith(f"{place}/")]
        newest = reader.shelf(Shelf(*place, section.status), page.budget // SHORTEST_ROW)
        others = [state for state in _merged(newest).states if state not in kept]
        beyond = newest.beyond - len(kept) + len(newest.states) - len(others)
        groups.append(group(reader, section.title, Listing(kept)))
        groups.append(
            group(reader, section.title, Listing(others, beyond), f"recall --in {place}", 1)
        )
    return Rendered(_sections(_fit(groups, page.budget, repeat=True)), missing)


def _fit(groups: Sequence[Group], budget: int, *, repeat: bool = False) -> list[Fitted]:
    frames = sum(_SECTION_FRAME + len(g.title.encode()) for g in groups if g.total)
    return fit(groups, budget - _FRAME - frames, size, repeat=repeat)


def _sections(sections: Iterable[Fitted]) -> list[str]:
    lines, last_title = [], None
    for title, rows, left_out, more in sections:
        if (rows or left_out) and title != last_title:
            lines += ["", f"## {escaped(title)}", *([""] if rows else [])]
            last_title = title
        lines += [row(entry) for some in rows for entry in some.entries]
        lines += _remainder(left_out, more)
    return lines


def _remainder(left_out: int, more: str) -> list[str]:
    return ["", f"{left_out:,} more left out: `trueup {more}`"] if left_out > 0 else []


def _domain_title(config: Config, domain: str) -> str:
    owner = domain in config.domains and config.domains[domain].owner
    return f"{domain} (owner: {owner})" if owner else domain


def _merged(listing: Listing) -> Listing:
    """Without what other branches hold, which differs from clone to clone."""
    states = [replace(s, unmerged=()) if s.unmerged else s for s in listing.states]
    return Listing(states, listing.beyond)
