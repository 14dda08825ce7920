"""Time import and shadow diff on large files: `python benchmarks/adopt.py`.

Each figure is the median of three runs of the whole command, on a new project each time.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from seeded import git, project, text

SIZES, RUNS = (1_000, 10_000), 3


def markdown(rows):
    """A quarter each: labelled facts, tasks, the dated lines of a log, and table rows."""
    for start in range(0, rows, 100):
        quarters = [range(first, first + 25) for first in range(start, start + 100, 25)]
        yield f"\n## Area {start}\n"
        yield from (f"- **Setting {n}**: {text(n)}" for n in quarters[0])
        yield "\n### Next steps\n"
        yield from (f"- [{' x'[n % 2]}] {text(n)}" for n in quarters[1])
        yield "\n### History\n"
        yield from (f"- 2026-{n % 12 + 1:02}-{n % 28 + 1:02}: {text(n)}" for n in quarters[2])
        yield "\n### Hosts\n\n| Host | Role |\n|---|---|"
        yield from (f"| host{n} | {text(n)} |" for n in quarters[3])


def beads(rows):
    for n in range(rows):
        issue = {"id": f"ab-{n}", "title": text(n), "status": ("open", "closed")[n % 2]}
        yield json.dumps(issue | {"priority": n % 4, "updated_at": "2026-03-04T10:15:00Z"})


def timed(root, *arguments):
    """The reply, with the seconds of CPU time and of wall time that it took."""

    def clocks():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime, time.perf_counter()

    command = [sys.executable, "-m", "trueup", "--json", *arguments]
    start = clocks()
    reply = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    spent = [after - before for before, after in zip(start, clocks(), strict=True)]
    return json.loads(reply), spent


def one_run(name, lines, rows):
    with tempfile.TemporaryDirectory() as folder:
        root = project(Path(folder, "project"), 1)
        (root / name).write_text("\n".join(lines(rows)) + "\n")
        git(root, "add", name)
        git(root, "commit", "-m", "Notes")
        imported, importing = timed(root, "import", name)
        compared, comparing = timed(root, "shadow", "diff", name)
        again, repeating = timed(root, "import", name)
        assert imported["added"] == compared["matched"] == again["unchanged"] == rows
        return {"import": importing, "shadow diff": comparing, "import again": repeating}


def main():
    print("| File | Command | Rows | CPU s | Wall s | CPU, times the smaller |")
    print("|---|---|---|---|---|---|")
    for name, lines in (("notes.md", markdown), ("issues.jsonl", beads)):
        runs = {rows: [one_run(name, lines, rows) for _ in range(RUNS)] for rows in SIZES}
        for command in runs[SIZES[0]][0]:
            smallest = None
            for rows in SIZES:
                clocks = zip(*(run[command] for run in runs[rows]), strict=True)
                cpu, wall = map(statistics.median, clocks)
                smallest = smallest or cpu
                figures = f"{cpu:.2f} | {wall:.2f} | {cpu / smallest:.1f}"
                print(f"| {name} | {command} | {rows:,} | {figures} |")


if __name__ == "__main__":
    main()
