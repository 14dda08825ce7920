"""The MCP server's peak memory on a long log, on Linux: python benchmarks/footprint.py [EVENTS]"""

import asyncio
import re
import sys
import tempfile
from pathlib import Path

import scale
import seeded

# The shell becomes the server, so the number that it leaves behind is the server's.
NAMING_ITSELF = 'echo $$ > ../pid; exec "$0" mcp'


async def measure(root, events):
    async with scale.connect(root, "sh", "-c", NAMING_ITSELF, seeded.TRUEUP) as client:
        times = await scale.timed_calls(client, events)
        status = Path(f"/proc/{int((root.parent / 'pid').read_text())}/status").read_text()
    return times, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1_000


def main(events=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        root = seeded.project(Path(folder, "project"), int(events))
        times, megabytes = asyncio.run(measure(root, int(events)))
        stored = (root / ".git/trueup/log.db").stat().st_size / 1e6
    print(f"{int(events):,} events: at most {megabytes:.0f} MB resident, {stored:,.0f} MB on disk.")
    print("Median ms over MCP:", ", ".join(f"{name} {ms:.2f}" for name, ms in times.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
