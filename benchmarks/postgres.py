"""The PostgreSQL store, on a throwaway cluster: python benchmarks/postgres.py [FACTS]..."""

import multiprocessing
import random
import runpy
import statistics
import sys
import time
from pathlib import Path

import psycopg
from seeded import WORDS, address, median_ms, rare_word, text

from trueup import Write
from trueup.kernel.address import Place
from trueup.kernel.context import Caller
from trueup.memory import Memory
from trueup.memory.recall import Question
from trueup.store import Store
from trueup.store.postgres import Postgres

AGENT = Caller("benchmark")
RUNS, SECONDS = 60, 3


def open_memory(url, project):
    return Memory(Store(Postgres(url, project)))


def seed(memory, numbers):
    for start in range(0, len(numbers), 100):
        some = numbers[start : start + 100]
        memory.remember(AGENT, [Write(address(n), text(n), "docs/a.md") for n in some], None)


def verified_writer(memory, name):
    """Each fact is created and then replaced three times, with the last reply's context."""
    context = memory.recall(AGENT, Question(address(0))).context

    def write(run):
        nonlocal context
        change = Write(f"{name}/k{run // 4}", f"{text(run)} {name}", "docs/a.md")
        context = memory.remember(AGENT, [change], context).context

    return write


def latencies(memory, facts):
    chance, context = random.Random(facts), memory.brief(AGENT).context

    def recall(query):
        return lambda _: memory.recall(AGENT, Question(query()), context)

    actions = {
        "read by address": recall(lambda: address(chance.randrange(facts))),
        "search, a rare word": recall(lambda: rare_word(chance.randrange(facts))),
        "search, 3 common words": recall(lambda: " ".join(chance.sample(WORDS[:200], 3))),
        "search, a word's start": recall(lambda: chance.choice(WORDS)[:4]),
        "list a domain": lambda _: memory.recall(AGENT, Question(place=Place("facts", "area1"))),
        "brief with a task": lambda _: memory.brief(AGENT, " ".join(chance.sample(WORDS[:999], 4))),
        "verified write": verified_writer(memory, f"at{facts}"),
    }
    return {name: median_ms(action, RUNS) for name, action in actions.items()}


def timed_writes(url, kind, name, start):
    if kind == "verified writes":
        write = verified_writer(open_memory(url, "benchmark"), name)
    else:
        connection = psycopg.connect(url, autocommit=True)

        def write(run):
            connection.execute("INSERT INTO plain (text) VALUES (%s)", [text(run)])

    time.sleep(max(0, start - time.time()))
    times = []
    while time.time() < start + SECONDS:
        began = time.perf_counter()
        write(len(times))
        times.append(time.perf_counter() - began)
    return times


def throughput(url, kind, writers):
    start = time.time() + 1
    with multiprocessing.Pool(writers) as pool:
        jobs = [(url, kind, f"w{writers}-{n}", start) for n in range(writers)]
        times = [took for some in pool.starmap(timed_writes, jobs, 1) for took in some]
    return len(times) / SECONDS, 1_000 * statistics.quantiles(times, n=100)[98]


def main(sizes):
    cluster = runpy.run_path(str(Path(__file__).parents[1] / "tests/postgres.py"))["Cluster"]()
    try:
        memory, columns = open_memory(cluster.url, "benchmark"), []
        for had, facts in zip([0, *sizes], sizes, strict=False):
            seed(memory, range(had, facts))
            columns.append(latencies(memory, facts))
        print(f"{'median ms, with facts':28}" + "".join(f"{size:10,}" for size in sizes))
        for name in columns[0]:
            print(f"{name:28}" + "".join(f"{column[name]:10.2f}" for column in columns))
        memory.store.database.close()
        with psycopg.connect(cluster.url) as connection:
            connection.execute("CREATE TABLE plain (id bigserial PRIMARY KEY, text text)")
        print(f"\n{'':28}{'writers':>10}{'a second':>10}{'p99 ms':>10}")
        for writers in (1, 8):
            for kind in ("plain single-row commits", "verified writes"):
                rate, p99 = throughput(cluster.url, kind, writers)
                print(f"{kind:28}{writers:10}{rate:10,.0f}{p99:10.1f}")
    finally:
        cluster.remove()


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1_000, 10_000, 100_000])
