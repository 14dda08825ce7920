"""Every command that only reads or writes, on projects that are each hard in their own way.

Usage: python benchmarks/awkward.py [SHAPE]...

Figures are whole processes, in milliseconds. Each project has about 10,000 events.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

import seeded

import trueup

EVENTS, RUNS = 10_000, 3
TARGET = seeded.address(0)


def fill(memory, address, text):
    for start in range(0, EVENTS, 100):
        numbers = range(start, start + 100)
        memory.remember_all([trueup.Write(address(n), text(n), "a.md") for n in numbers])


def plain(memory):
    fill(memory, seeded.address, seeded.text)
    return seeded.rare_word(7)


def long_texts(memory):
    fill(memory, seeded.address, lambda n: " ".join(seeded.text(25 * n + i) for i in range(25)))
    return seeded.rare_word(7)


def cjk(memory):
    def text(number):
        return "".join(chr(0x4E00 + c) for c in random.Random(number).choices(range(1_500), k=50))

    fill(memory, seeded.address, text)
    return text(7)[10:22]


def common_words(memory):
    def text(number):
        return " ".join(random.Random(number).choices(seeded.WORDS[:12], k=20))

    fill(memory, seeded.address, text)
    return " ".join(seeded.WORDS[:8])


def versions(memory):
    context = memory.brief().context
    for number in range(EVENTS):
        write = trueup.Write(TARGET, seeded.text(number), "a.md")
        context = memory.remember_all([write], context=context).context
    return seeded.WORDS[0]


def domains(memory):
    fill(memory, lambda n: f"area{n % 500}/fact-{n}", seeded.text)
    return seeded.rare_word(7)


def branches(memory):
    query = plain(memory)
    seeded.commit(memory.root)
    for number in range(200):
        seeded.git(memory.root, "switch", "-c", f"topic-{number}", "main")
        context = memory.recall(TARGET).context
        memory.remember(TARGET, seeded.text(EVENTS + number), source="a.md", context=context)
        seeded.commit(memory.root)
    seeded.git(memory.root, "switch", "main")
    return query


SHAPES = {
    "Plain": plain,
    "Long texts": long_texts,
    "CJK": cjk,
    "Common words": common_words,
    "One entry": versions,
    "500 domains": domains,
    "200 branches": branches,
}


def commands(root, query):
    def run(*arguments):
        done = subprocess.run([seeded.TRUEUP, *arguments], cwd=root, capture_output=True, text=True)
        assert done.returncode in (0, 1) and not done.stderr, (arguments, done)
        return done.stdout

    def replace(number):
        nonlocal context
        written = run("remember", TARGET, f"Value {number}", "--source=a", "--context", context)
        context = written.split()[-1]

    context = run("recall", TARGET).split()[-1]
    lines = {
        "brief TASK": ("brief", query),
        "recall QUERY": ("recall", query),
        "recall ADDRESS": ("recall", TARGET),
        "recall --at": ("recall", query, "--at", str(EVENTS // 2)),
        "why": ("why", TARGET),
        "impact": ("impact", TARGET),
        **{name: (name,) for name in ("log", "receipts", "controls", "sync", "check", "verify")},
        "backup": ("backup", str(root.parent / "backup.jsonl")),
    }
    return {"remember": replace} | {n: lambda _, a=a: run(*a) for n, a in lines.items()}


def main(*names):
    columns = {}
    for name in names or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            root = seeded.project(Path(folder, "project"), 0)
            with trueup.open(root) as memory:
                query = SHAPES[name](memory)
                seeded.commit(root)
            timed = commands(root, query).items()
            columns[name] = {command: seeded.median_ms(run, RUNS) for command, run in timed}
    print("| |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for command in next(iter(columns.values())):
        print(f"| `{command}` |", " | ".join(f"{c[command]:,.0f}" for c in columns.values()), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
