"""Seeded projects for the benchmarks: facts of about 150 bytes, worded like prose."""

import random
import statistics
import subprocess
import sys
import time
from itertools import accumulate
from pathlib import Path

import trueup
from trueup.project import setup

_SYLLABLES = [start + vowel for start in "bdfgklmnprstvz" for vowel in "aeiou"]
_chance = random.Random(0)
WORDS = list(dict.fromkeys("".join(_chance.choices(_SYLLABLES, k=3)) for _ in range(20_000)))
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
DOMAINS = 20
TRUEUP = str(Path(sys.executable).with_name("trueup"))


def address(number):
    return f"facts/area{number % DOMAINS}/fact-{number}"


def rare_word(number):
    """In one fact only."""
    return "q" + "".join("bcdfghjklm"[int(digit)] for digit in str(number)) + "x"


def text(number):
    words = random.Random(number).choices(WORDS, cum_weights=_ZIPF, k=20)
    return " ".join([*words, rare_word(number)])


def git(root, *arguments):
    identity = "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "--allow-empty", "-m", "Remember")


def project(root, facts):
    """A git repository with default settings and this many facts, all committed."""
    root = Path(root)
    root.mkdir(parents=True)
    git(root, "init", "-b", "main")
    setup.apply(setup.plan(root), "benchmark")[0].close()
    with trueup.open(root) as memory:
        for start in range(0, facts, 100):
            numbers = range(start, min(start + 100, facts))
            memory.remember_all([trueup.Write(address(n), text(n), "docs/a.md") for n in numbers])
        commit(root)
        memory.brief()
    return root


def median_ms(action, runs):
    """`action` gets the number of the run."""
    times = []
    for run in range(runs):
        start = time.perf_counter()
        action(run)
        times.append(time.perf_counter() - start)
    return 1_000 * statistics.median(times)
