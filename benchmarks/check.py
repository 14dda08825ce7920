"""Time the check of 50,000 files and 10,000 cited facts: `python benchmarks/check.py`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from seeded import address, git, median_ms, text

import trueup
from trueup.project import setup

FILES, PACKAGES, COMMITS = 50_000, 100, 2000
FACTS, CITED_FILES, CHANGED = 10_000, 1_000, 200


def source(number):
    ending = ("md", "json", *["ts"] * 8)[number // 7 % 10]
    return f"packages/p{number % PACKAGES}/src/m{number // PACKAGES % 50}/f{number}.{ending}"


def written(path, text):
    return f"M 644 inline {path}\ndata {len(text)}\n{text}\n"


def history():
    """Input for `git fast-import`: all files at once, then one deletion in each commit."""
    header = "commit refs/heads/main\ncommitter a <a@example.org> {} +0000\ndata 0\n"
    yield header.format(1_700_000_000)
    yield from (written(source(n), str(n)) for n in range(FILES + COMMITS))
    rules = "".join(f"- Module {n} is in `src/m{n}/` and keeps its own state.\n" for n in range(40))
    entry = f"# Rules\n\n```sh\nmake\n```\n{rules}- See `src/m0/gone.ts` and [this](gone.md).\n"
    yield from (written(f"packages/p{n}/AGENTS.md", entry) for n in range(PACKAGES))
    yield written("NOW.md", "".join(f"- [ ] Port module {n} to the new API\n" for n in range(50)))
    yield written("LOG.md", "".join(f"- 2024-01-02: Done: part {n} (#{n})\n" for n in range(1000)))
    yield written("INDEX.md", "<!-- trueup:index -->\n<!-- /trueup:index -->\n")
    for number in range(COMMITS):
        yield header.format(1_700_000_001 + number) + f"D {source(FILES + number)}\n"


def timed(root, title):
    def check(_=None):
        command = [sys.executable, "-m", "trueup", "check"]
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout

    totals = check().splitlines()[-1]
    print(f"{title}: {median_ms(check, 5) / 1_000:.2f} s. {totals}")


def add_facts(root):
    (root / "cited").mkdir()
    for number in range(CITED_FILES):
        lines = (f"value_{number}_{line} = {line}\n" for line in range(200))
        (root / f"cited/{number}.py").write_text("".join(lines))
    setup.apply(setup.plan(root), "benchmark")[0].close()
    with trueup.open(root) as memory:
        for start in range(0, FACTS, 100):
            memory.remember_all([fact(n, f"{n} seats") for n in range(start, start + 100)])


def fact(number, value, **options):
    line = number // CITED_FILES * 10 + 1
    source = f"cited/{number % CITED_FILES}.py:{line}-{line + 4}"
    return trueup.Write(address(number), f"{text(number)} has {value}", source, **options)


def change_facts(root):
    with trueup.open(root) as memory:
        for number in range(CHANGED):
            ref = memory.recall(address(number)).entries[0].ref
            memory.remember_all([fact(number, "no seats", replace=(ref,))])


def main():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        git(root, "init", "-b", "main")
        stream = "".join(history()).encode()
        subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=stream, check=True)
        git(root, "checkout", "-f")
        timed(root, f"{FILES:,} files")
        for step, title in (
            (add_facts, f"{FACTS:,} cited facts"),
            (change_facts, f"{CHANGED} changed"),
        ):
            step(root)
            git(root, "add", "-A")
            git(root, "commit", "-m", title)
            timed(root, f"and {title}")


if __name__ == "__main__":
    main()
