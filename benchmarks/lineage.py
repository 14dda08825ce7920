"""How long looking back takes: python benchmarks/lineage.py [EVENTS]

Each log has a shape that is hard in its own way. Figures are medians in milliseconds, in process.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import seeded

import trueup
from trueup.project.lineage import Lineage, Only

RUNS = 5
BATCH = 100
SESSIONS = 1_000


def reading(number, _):
    return f"sensors/ci/build-{number % 5}", f"build status green {seeded.text(number)}"


def spread_over(share):
    return lambda number, events: (
        seeded.address(number % int(events * share)),
        seeded.text(number),
    )


SHAPES = {
    "all new": spread_over(1),
    "each twice": spread_over(0.5),
    "1% live": spread_over(0.01),
    "5 sensors": reading,
}


def fill(memory, events, shape):
    latest = {}
    for start in range(0, events, BATCH):
        writes = []
        for number in range(start, start + BATCH):
            address, text = shape(number, events)
            replaced = (latest[address],) if address in latest else ()
            writes.append(trueup.Write(address, text, "docs/a.md", replace=replaced))
            latest[address] = f"{address}@{number + 1}"
        memory.remember_all(writes)
    return latest[shape(events - 1, events)[0]]


def derive(memory, ref):
    """Sessions that were shown the version, and a chain of three that rests on it."""
    address = ref.partition("@")[0]
    for _ in range(SESSIONS):
        memory.recall(address)
    for step in range(3):
        context = memory.recall(ref, context=memory.brief().context).context
        reply = memory.remember(f"work/step-{step}", "Next", based_on=ref, context=context)
        ref = reply.entries[0].ref
    return ref


def worst_point(events, ask):
    """The slowest of several points, each as a seq, and today as a date."""
    points = (*(int(events * share) for share in (0.001, 0.25, 0.5, 0.75, 0.999)), "2999-01-01")
    return max(seeded.median_ms(lambda _, at=at: ask(at), RUNS) for at in points)


def measure(root, events, shape):
    with trueup.open(seeded.project(root, 0)) as memory:
        last = fill(memory, events, shape)
        top, lineage = derive(memory, last), Lineage(memory.workspace)
        session = memory.log(limit=1)[0].session
        common = " ".join(shape(0, events)[1].split()[:3] + seeded.WORDS[:2])
        once = {
            "why, 3 deep": partial(lineage.why, top),
            "why, every version": partial(lineage.why, last.partition("@")[0]),
            "impact": partial(lineage.impact, last),
            "log, one address": partial(lineage.log, Only(address=last)),
            "log, a session": partial(lineage.log, Only(session=session)),
            "log, no match": partial(lineage.log, Only(agent="nobody", since="2000-01-01")),
            "log --diff": partial(lineage.diff, events // 4, events // 2),
        }
        at_points = {
            "brief --at": lambda at: memory.brief(at=at),
            "brief TASK --at": lambda at: memory.brief(seeded.text(7), at=at),
            "recall ADDRESS --at": lambda at: memory.recall(last.partition("@")[0], at=at),
            "recall QUERY --at": lambda at: memory.recall(common, at=at),
        }
        return {
            **{name: seeded.median_ms(lambda _, f=f: f(), RUNS) for name, f in once.items()},
            **{name: worst_point(events, ask) for name, ask in at_points.items()},
        }


def main(events=100_000):
    columns = {}
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            columns[name] = measure(Path(folder) / "project", events, shape)
    print(f"| {events:,} events |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for row in next(iter(columns.values())):
        print(f"| {row} |", " | ".join(f"{c[row]:.0f}" for c in columns.values()), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
