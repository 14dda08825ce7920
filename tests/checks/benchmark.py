"""Time the scans on a generated repository of 50,000 files: `python tests/checks/benchmark.py`."""

import statistics
import subprocess
import sys
import tempfile
import time

FILES, PACKAGES, COMMITS = 50_000, 100, 2000
CHECK = """
from datetime import date
from pathlib import Path
from trueup.checks import as_text, check_files
print(as_text(check_files(Path(), date.today())).splitlines()[-1])
"""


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


def main():
    with tempfile.TemporaryDirectory() as root:
        subprocess.run(["git", "init", "-qb", "main"], cwd=root, check=True)
        stream = "".join(history()).encode()
        subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=stream, check=True)
        subprocess.run(["git", "checkout", "-qf"], cwd=root, check=True)
        seconds = []
        for _ in range(5):
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", CHECK], cwd=root, check=True)
            seconds.append(time.perf_counter() - start)
    print(f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
