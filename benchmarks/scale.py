"""Does anything grow with the log? Median times through each interface, at several sizes.

Usage: python benchmarks/scale.py [FACTS]...

The sizes take turns, so that noise falls on all alike.
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count, product
from pathlib import Path
from statistics import median

import seeded
from mcp import Client, StdioServerParameters

import trueup

SIZES = (100, 10_000, 100_000)
_new = count(10**7)


def calls(facts):
    """Each operation, as a function from the number of the run to a tool and its arguments."""

    def write(_):
        n = next(_new)
        return "remember", {"address": seeded.address(n), "text": seeded.text(n), "source": "a.md"}

    return {
        "read": lambda run: ("recall", {"query": seeded.address(run * 37 % facts)}),
        "search": lambda run: ("recall", {"query": seeded.rare_word(run * 37 % facts)}),
        "common words": lambda run: ("recall", {"query": " ".join(seeded.WORDS[run % 9 :][:3])}),
        "brief": lambda run: ("brief", {"task": seeded.rare_word(run * 37 % facts)}),
        "write": write,
    }


@asynccontextmanager
async def through_python(root):
    with trueup.open(root) as memory:

        async def call(tool, arguments, context):
            return getattr(memory, tool)(**arguments, context=context).context

        yield call


@asynccontextmanager
async def through_mcp(root, command=seeded.TRUEUP, args=("mcp",)):
    async with Client(StdioServerParameters(command=command, args=[*args], cwd=root)) as client:

        async def call(tool, arguments, context):
            result = await client.call_tool(tool, {**arguments, "context": context})
            assert not result.is_error, result
            return result.content[0].text.split()[-1]

        yield call


@asynccontextmanager
async def through_cli(root):
    async def call(tool, arguments, _):
        words = [f"--source={v}" if name == "source" else v for name, v in arguments.items()]
        subprocess.run([seeded.TRUEUP, tool, *words], cwd=root, check=True, capture_output=True)

    yield call


async def medians(connect, roots, runs):
    """For each size, of each operation."""
    times = {facts: defaultdict(list) for facts in roots}
    async with AsyncExitStack() as stack:
        callers = {n: await stack.enter_async_context(connect(root)) for n, root in roots.items()}
        contexts = {n: await call("brief", {}, None) for n, call in callers.items()}
        for name, run, facts in product(calls(1), range(runs), roots):
            tool, arguments = calls(facts)[name](run)
            start = time.perf_counter()
            contexts[facts] = await callers[facts](tool, arguments, contexts[facts])
            times[facts][name].append(time.perf_counter() - start)
    return {n: [1_000 * median(some) for some in each.values()] for n, each in times.items()}


def main():
    print("| Median ms | Facts |", " | ".join(calls(1)), "|")
    print("|---|--:|" + "--:|" * len(calls(1)))
    interfaces = (
        ("Python", through_python, 200),
        ("MCP", through_mcp, 200),
        ("Command", through_cli, 15),
    )
    with tempfile.TemporaryDirectory() as folder:
        sizes = map(int, sys.argv[1:] or SIZES)
        roots = {facts: seeded.project(Path(folder, str(facts)), facts) for facts in sizes}
        for interface, connect, runs in interfaces:
            for facts, times in asyncio.run(medians(connect, roots, runs)).items():
                print(f"| {interface} | {facts:,} |", " | ".join(f"{t:.2f}" for t in times), "|")


if __name__ == "__main__":
    main()
