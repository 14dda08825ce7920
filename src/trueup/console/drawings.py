"""Where things go in the two drawings: a version's lineage, and a file's coverage over time."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from ..adopt.shadow.runs import Run
from ..lineage.impact import Impact
from ..lineage.why import Origins
from ..memory.history import Record

# For a desk, and for a phone.
NODE_WIDTHS = 216, 152
_HEIGHT, _GAP, _DROP, _MARGIN = 72, 14, 36, 20
_ABREAST, _STEPS = 3, 4


class Node(NamedTuple):
    record: Record
    x: float
    y: float


class Graph(NamedTuple):
    nodes: list[Node]
    # SVG paths, each from a version down to one that rests on it.
    edges: list[str]
    width: int
    height: int
    left_out: int
    node_width: int
    node_height: int = _HEIGHT


def lineage_graph(origins: Origins, impact: Impact, node_width: int) -> Graph | None:
    """What the version rests on above it, and what rests on it below. None if it stands alone."""
    centre = origins.versions[0]
    versions = (centre, *origins.basis)
    records = {version.record.ref: version.record for version in versions}
    records |= {derived.record.ref: derived.record for derived in impact.derived}
    links = [(basis, v.record.ref) for v in versions for basis in v.based_on if basis in records]
    links += [(basis, d.record.ref) for d in impact.derived for basis in d.through]
    if not links:
        return None
    above = _nearest(centre.record.ref, [(lower, upper) for upper, lower in links])
    drawn = {*above, *_nearest(centre.record.ref, links)}
    links = [(upper, lower) for upper, lower in links if {upper, lower} <= drawn]
    rows = _rows(sorted(drawn, key=lambda ref: (records[ref].seq, ref)), links)
    pitch = node_width + _GAP
    width = max(map(len, rows)) * pitch - _GAP + 2 * _MARGIN
    nodes: dict[str, Node] = {}
    for depth, row in enumerate(rows):
        # Under what they rest on, so that few lines cross.
        row.sort(key=lambda ref: fmean([nodes[u].x for u, to in links if to == ref] or [width]))
        left = (width - len(row) * pitch + _GAP) / 2
        for place, ref in enumerate(row):
            x, y = left + place * pitch, 2 + depth * (_HEIGHT + _DROP)
            nodes[ref] = Node(records[ref], x, y)
    edges = [_edge(nodes[upper], nodes[lower], node_width) for upper, lower in links]
    left_out = len(records) - len(drawn) + impact.derived_left_out
    height = len(rows) * (_HEIGHT + _DROP) - _DROP + 4
    return Graph(list(nodes.values()), edges, width, height, left_out, node_width)


def trend(runs: Sequence[Run], width: int, height: int) -> list[tuple[float, float, Run]]:
    """A point for each run, on a scale from no coverage to all."""
    step = width / max(1, len(runs) - 1)
    return [
        (round(width - step * (len(runs) - 1 - i), 1), round(height * (1 - run.coverage), 1), run)
        for i, run in enumerate(runs)
    ]


def _nearest(start: str, links: list[tuple[str, str]]) -> list[str]:
    found, step = [start], [start]
    for _ in range(_STEPS):
        reached = dict.fromkeys(to for source, to in links if source in step and to not in found)
        found += (step := list(reached)[:_ABREAST])
    return found


def _rows(oldest_first: list[str], links: list[tuple[str, str]]) -> list[list[str]]:
    """Each version goes below all that it rests on, and as near as it can to what rests on it."""
    depth: dict[str, int] = {}
    for ref in oldest_first:
        depth[ref] = max((depth.get(u, 0) + 1 for u, lower in links if lower == ref), default=0)
    for ref in reversed(oldest_first):
        depth[ref] = min((depth[to] - 1 for u, to in links if u == ref), default=depth[ref])
    rows = defaultdict(list)
    for ref in oldest_first:
        rows[depth[ref]].append(ref)
    return [rows[level] for level in sorted(rows)]


def _edge(upper: Node, lower: Node, width: int) -> str:
    if lower.y - upper.y > _HEIGHT + _DROP:
        # Around the rows between them, so that it is not taken for two shorter lines.
        y1, y2, side = upper.y + _HEIGHT / 2, lower.y + _HEIGHT / 2, min(upper.x, lower.x) - _MARGIN
        return f"M{upper.x} {y1} C{side} {y1} {side} {y2} {lower.x - 2} {y2}"
    x1, x2 = upper.x + width / 2, lower.x + width / 2
    x2 += (x1 - x2) / 6
    y1, y2 = upper.y + _HEIGHT, lower.y - 2
    return f"M{x1} {y1} C{x1} {y1 + _DROP / 2} {x2:.0f} {y1 + 6} {x2:.0f} {y2 - 8} V{y2}"
