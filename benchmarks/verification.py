"""What verifying a write costs, with 500 entries read: python benchmarks/verification.py

Two sessions write in turn, each to its own copy of one project. One has read nothing, so that
nothing can be stale for it. In the second round a neighbour writes before each of their writes.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

import seeded

import trueup

FACTS, READ, WRITES = 10_000, 500, 1_000


class Writer:
    def __init__(self, root, reads):
        self.memory = trueup.open(seeded.project(root, FACTS))
        self.context = self.memory.brief().context
        for number in range(reads):
            self.context = self.memory.recall(seeded.address(number), context=self.context).context

    def seconds_to_write(self, number, *, busy):
        if busy:
            self.memory.remember(f"elsewhere/note-{number}", seeded.text(number), source="a.md")
        write = trueup.Write(seeded.address(number), seeded.text(number), "a.md")
        start = time.perf_counter()
        self.context = self.memory.remember_all([write], context=self.context).context
        return time.perf_counter() - start


def main():
    print(f"| A write, median ms | Nothing read | {READ} entries read | Added |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        writers = [Writer(Path(folder, str(reads)), reads) for reads in (0, READ)]
        for turn, (name, busy) in enumerate({"Alone": False, "With a neighbour": True}.items()):
            times = {writer: [] for writer in writers}
            for number in range(FACTS + turn * WRITES, FACTS + (turn + 1) * WRITES):
                for writer in writers[:: 1 if number % 2 else -1]:
                    times[writer].append(writer.seconds_to_write(number, busy=busy))
            bare, verified = (1_000 * median(some) for some in times.values())
            print(f"| {name} | {bare:.2f} | {verified:.2f} | {verified / bare - 1:.1%} |")
        for writer in writers:
            writer.memory.close()


if __name__ == "__main__":
    main()
