"""How long a fresh clone takes to answer, and whether its journal's size shows afterwards.

Each event is a fact in a file of its own, all in one folder: the worst case for both.

    python benchmarks/clone.py [EVENTS]...
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import seeded

import trueup

RUNS = 7


def origin(root, events):
    seeded.project(root, events)
    journal = root / ".trueup/journal"
    files = sorted(journal.rglob("*.jsonl"))
    lines = [line for file in files for line in file.read_bytes().splitlines(keepends=True)]
    for number, line in enumerate(lines):
        files[0].with_name(f"{number:07}.jsonl").write_bytes(line)
    for file in files:
        file.unlink()
    seeded.git(root, "add", "-A")
    seeded.git(root, "-c", "gc.auto=0", "commit", "-m", "One file for each event")
    return root


def command_ms(root, *arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "trueup", *arguments]
    subprocess.run(command, cwd=root, check=True, capture_output=True)
    return 1_000 * (time.perf_counter() - start)


def measure(folder, events):
    source, clone = origin(folder / "origin", events), folder / "clone"
    seeded.git(folder, "clone", source.as_uri(), clone)
    times = {"first brief": command_ms(clone, "brief"), "first sync": command_ms(clone, "sync")}

    def after_pull(run):
        with trueup.open(source) as memory:
            memory.remember(f"pulled-{run}", f"Pulled fact {run}", source="docs/a.md")
        seeded.git(source, "add", "-A")
        seeded.git(source, "-c", "gc.auto=0", "commit", "-m", "One more")
        seeded.git(clone, "-c", "gc.auto=0", "pull")
        return command_ms(clone, "brief")

    def after_switch(run):
        seeded.git(clone, "switch", "-c", f"branch-{run}")
        return command_ms(clone, "brief")

    repeated = {
        "brief": lambda _: command_ms(clone, "brief"),
        "brief after a pull": after_pull,
        "brief after a switch": after_switch,
        "remember": lambda n: command_ms(clone, "remember", f"n{n}", f"No. {n}", "--source", "a"),
        "sync": lambda _: command_ms(clone, "sync"),
    }
    for name, action in repeated.items():
        times[name] = sorted(map(action, range(RUNS)))[RUNS // 2]
    return times


if __name__ == "__main__":
    for events in map(int, sys.argv[1:] or (100, 10_000)):
        with tempfile.TemporaryDirectory() as folder:
            times = measure(Path(folder), events)
        print(f"{events:,} events:", ", ".join(f"{n} {ms:,.0f} ms" for n, ms in times.items()))
