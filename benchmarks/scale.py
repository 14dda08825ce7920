"""Does anything grow with the log? Median times through each interface, at several sizes.

Usage: python benchmarks/scale.py [FACTS]...
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from itertools import count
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


def through_python(root, facts):
    with trueup.open(root) as memory:
        context = memory.brief().context

        def call(tool, arguments):
            nonlocal context
            context = getattr(memory, tool)(**arguments, context=context).context

        return {
            name: seeded.median_ms(lambda run, make=make: call(*make(run)), 200)
            for name, make in calls(facts).items()
        }


def connect(root, command, *arguments):
    return Client(StdioServerParameters(command=command, args=[*arguments], cwd=root))


async def timed_calls(client, facts):
    medians, context = {}, None
    for name, make in calls(facts).items():
        times = []
        for run in range(201):
            tool, arguments = make(run) if context else ("brief", {})
            start = time.perf_counter()
            result = await client.call_tool(tool, {**arguments, "context": context})
            times.append(time.perf_counter() - start)
            assert not result.is_error, result
            context = result.content[0].text.split()[-1]
        medians[name] = 1_000 * median(times)
    return medians


async def through_mcp(root, facts):
    async with connect(root, seeded.TRUEUP, "mcp") as client:
        return await timed_calls(client, facts)


def through_cli(root, facts):
    def call(tool, arguments):
        words = [f"--source={v}" if name == "source" else v for name, v in arguments.items()]
        subprocess.run([seeded.TRUEUP, tool, *words], cwd=root, check=True, capture_output=True)

    return {
        name: seeded.median_ms(lambda run, make=make: call(*make(run)), 15)
        for name, make in calls(facts).items()
    }


def main():
    print("| Median ms | Facts |", " | ".join(calls(1)), "|")
    print("|---|--:|" + "--:|" * len(calls(1)))
    for facts in map(int, sys.argv[1:] or SIZES):
        with tempfile.TemporaryDirectory() as folder:
            root = seeded.project(Path(folder, "project"), facts)
            rows = {
                "Python": through_python(root, facts),
                "MCP": asyncio.run(through_mcp(root, facts)),
                "Command": through_cli(root, facts),
            }
        for interface, times in rows.items():
            print(
                f"| {interface} | {facts:,} |", " | ".join(f"{t:.2f}" for t in times.values()), "|"
            )


if __name__ == "__main__":
    main()
