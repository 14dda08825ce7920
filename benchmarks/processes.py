"""Hooks and everyday commands as whole processes, against `python -c pass`.

Usage: python benchmarks/processes.py [FACTS]

The commands take turns, so that noise falls on all alike.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import seeded

RUNS = 31
BARE = "`python -c pass`"


def commands(root, facts, run):
    """Each one's name, arguments and input."""

    def hook(event, **fields):
        given = {"session_id": f"session-{run}", "cwd": str(root), **fields}
        return [seeded.TRUEUP, "hook", "claude", event], json.dumps(given)

    old, new = run * 37 % facts, facts + run
    edit = {"file_path": str(root / "code.py"), "old_string": "1", "new_string": "2"}
    write = "remember", seeded.address(new), seeded.text(new), "--source", "a.md"
    return {
        BARE: ([sys.executable, "-c", "pass"], ""),
        "Hook: session start": hook("session-start", source="startup"),
        "Hook: prompt": hook("prompt", prompt=f"What do we know about {seeded.rare_word(old)}?"),
        "Hook: before an edit": hook("before-tool", tool_name="Edit", tool_input=edit),
        "Hook: stop": hook("stop"),
        "`brief`": ([seeded.TRUEUP, "brief", seeded.rare_word(old)], ""),
        "`recall`": ([seeded.TRUEUP, "recall", seeded.address(old)], ""),
        "`remember`": ([seeded.TRUEUP, *write], ""),
    }


def main(facts=10_000):
    facts, times = int(facts), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        root = seeded.project(Path(folder, "project"), facts)
        (root / "code.py").write_text("x = 1\n")
        for run in range(RUNS):
            for name, (command, given) in commands(root, facts, run).items():
                start = time.perf_counter()
                subprocess.run(
                    command, input=given.encode(), cwd=root, check=True, capture_output=True
                )
                times[name].append(time.perf_counter() - start)
        # A hook exits 0 whatever happens, so one that failed quickly would look fast.
        report = subprocess.run([seeded.TRUEUP, "check", "--json"], cwd=root, capture_output=True)
        assert not [f for f in json.loads(report.stdout)["findings"] if "hook" in f["control"]]
    print(f"| At {facts:,} facts | Median ms | Times bare Python |\n|---|--:|--:|")
    for name, some in times.items():
        print(f"| {name} | {1_000 * median(some):.1f} | {median(some) / median(times[BARE]):.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
