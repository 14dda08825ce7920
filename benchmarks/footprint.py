"""The MCP server's peak memory on a long log, on Linux: python benchmarks/footprint.py [EVENTS]"""

import asyncio
import re
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import scale
import seeded

# The shell becomes the server, so the number that it leaves behind is the server's.
NAMING_ITSELF = 'echo $$ > ../pid; exec "$0" mcp'


async def measure(root, events):
    statuses = []

    @asynccontextmanager
    async def watched(root):
        async with scale.through_mcp(root, "sh", ("-c", NAMING_ITSELF, seeded.TRUEUP)) as call:
            yield call
            statuses.append(
                Path(f"/proc/{int((root.parent / 'pid').read_text())}/status").read_text()
            )

    times = (await scale.medians(watched, {events: root}, 200))[events]
    megabytes = int(re.search(r"VmHWM:\s*(\d+)", statuses[0])[1]) / 1_000
    return dict(zip(scale.calls(1), times, strict=True)), megabytes


def main(events=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        root = seeded.project(Path(folder, "project"), int(events))
        times, megabytes = asyncio.run(measure(root, int(events)))
        stored = (root / ".git/trueup/log.db").stat().st_size / 1e6
    print(f"{int(events):,} events: at most {megabytes:.0f} MB resident, {stored:,.0f} MB on disk.")
    print("Median ms over MCP:", ", ".join(f"{name} {ms:.2f}" for name, ms in times.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
