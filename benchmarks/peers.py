"""trueup beside other memory servers, each through a real MCP client over stdio, in one run.

Usage: python benchmarks/peers.py FOLDER [FACTS]

The peers are installed into FOLDER from their registries, if they are not there yet. Every server
has its default settings. The calls take turns between servers, so that noise falls on all alike.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

import seeded
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

ROUNDS, CALLS_PER_TURN, STARTS = 8, 20, 7
EMPTY_SERVER = "from mcp.server.mcpserver import MCPServer; MCPServer('empty').run()"


class Server:
    """`write`, `read` and `search` give a tool and its arguments for the fact with that number."""

    def __init__(self, peers, root, facts):
        self.peers, self.root, self.facts = peers, root, facts
        self.env = {"HOME": str(root.parent), "PATH": os.environ["PATH"]}

    def connect(self):
        command, *args = map(str, self.command)
        server = StdioServerParameters(command=command, args=args, cwd=self.root, env=self.env)
        return Client(stdio_client(server, errlog=subprocess.DEVNULL), mode="legacy")

    async def begin(self, client):
        pass

    async def call(self, client, tool, arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.content[0].text


class Trueup(Server):
    name = "trueup"
    command = (seeded.TRUEUP, "mcp")
    context = None

    def seed(self):
        seeded.project(self.root, self.facts)

    async def begin(self, client):
        await self.call(client, "brief", {})

    async def call(self, client, tool, arguments):
        text = await super().call(client, tool, {**arguments, "context": self.context})
        self.context = text.rpartition(" ")[2]
        return text

    def write(self, n):
        return "remember", {"address": seeded.address(n), "text": seeded.text(n), "source": "a.md"}

    def read(self, n):
        return "recall", {"query": seeded.address(n)}

    def search(self, n):
        return "recall", {"query": seeded.rare_word(n)}


class ServerMemory(Server):
    name = "server-memory"

    def seed(self):
        self.root.mkdir()
        self.command = [self.peers / "node_modules/.bin/mcp-server-memory"]
        file = self.root / "memory.jsonl"
        self.env["MEMORY_FILE_PATH"] = str(file)
        entities = ({"type": "entity", **self.entity(n)} for n in range(self.facts))
        file.write_text("\n".join(map(json.dumps, entities)))

    def entity(self, n):
        return {"name": f"fact-{n}", "entityType": "fact", "observations": [seeded.text(n)]}

    def write(self, n):
        return "create_entities", {"entities": [self.entity(n)]}

    def read(self, n):
        return "open_nodes", {"names": [f"fact-{n}"]}

    def search(self, n):
        return "search_nodes", {"query": seeded.rare_word(n)}


class MemoryKeeper(Server):
    name = "mcp-memory-keeper"

    def seed(self):
        self.root.mkdir()
        self.command = [self.peers / "node_modules/.bin/mcp-memory-keeper"]
        self.env["DATA_DIR"] = str(self.root)

    async def begin(self, client):
        for start in range(0, self.facts, 100):
            items = [self.write(n)[1] for n in range(start, start + 100)]
            await self.call(client, "context_batch_save", {"items": items})

    def write(self, n):
        return "context_save", {"key": f"fact-{n}", "value": seeded.text(n)}

    def read(self, n):
        return "context_get", {"key": f"fact-{n}"}

    def search(self, n):
        return "context_search", {"query": seeded.rare_word(n)}


class ProjectMem(Server):
    name = "projectmem"

    def seed(self):
        self.root.mkdir()
        programs = self.peers / "projectmem/bin"
        self.command = [programs / "python", "-m", "projectmem.mcp_server"]
        seeded.git(self.root, "init")
        init = [programs / "projectmem", "init", "--no-watch", "--no-hooks", "--no-global"]
        subprocess.run(init, cwd=self.root, env=self.env, check=True, capture_output=True)
        note = {"type": "note", "timestamp": "2025-01-01T00:00:00Z"}
        notes = ({**note, "id": f"evt_{n}", "summary": seeded.text(n)} for n in range(self.facts))
        lines = (f"{json.dumps(note)}\n" for note in notes)
        (self.root / ".projectmem/events.jsonl").write_text("".join(lines))

    def write(self, n):
        return "add_note", {"summary": seeded.text(n)}

    def read(self, n):
        """It has no read by key, so this is the nearest: a search for the whole text."""
        return "search_events", {"query": seeded.text(n)}

    def search(self, n):
        return "search_events", {"query": seeded.rare_word(n)}


class Empty(Server):
    name = "an empty server on the Python SDK"
    command = (sys.executable, "-c", EMPTY_SERVER)


def install(peers):
    peers.mkdir(exist_ok=True)
    if not (peers / "node_modules/.bin/mcp-memory-keeper").exists():
        packages = "@modelcontextprotocol/server-memory", "mcp-memory-keeper"
        subprocess.run(["npm", "install", "--prefix", peers, *packages], check=True)
    if not (peers / "projectmem/bin/projectmem").exists():
        subprocess.run([sys.executable, "-m", "venv", peers / "projectmem"], check=True)
        subprocess.run([peers / "projectmem/bin/pip", "install", "-q", "projectmem"], check=True)


async def time_calls(servers, facts, times):
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(server.connect()) for server in servers]
        for server, client in zip(servers, clients, strict=True):
            await server.begin(client)
        for turn in range(ROUNDS):
            for operation in ("write", "read", "search"):
                for server, client in zip(servers, clients, strict=True):
                    for run in range(turn * CALLS_PER_TURN, (turn + 1) * CALLS_PER_TURN):
                        n = facts + run if operation == "write" else run * 61 % facts
                        tool, arguments = getattr(server, operation)(n)
                        start = time.perf_counter()
                        text = await server.call(client, tool, arguments)
                        times[server.name][operation].append(time.perf_counter() - start)
                        assert operation == "write" or seeded.text(n)[:40] in text, text


async def time_starts(servers, times):
    for _ in range(STARTS):
        for server in servers:
            start = time.perf_counter()
            async with server.connect() as client:
                await client.list_tools()
                times[server.name]["start"].append(time.perf_counter() - start)


def main(peers, facts=10_000):
    peers, facts = Path(peers).resolve(), int(facts)
    install(peers)
    with tempfile.TemporaryDirectory() as folder:
        kinds = Trueup, ServerMemory, MemoryKeeper, ProjectMem
        servers = [kind(peers, Path(folder, kind.name), facts) for kind in kinds]
        for server in servers:
            server.seed()
        everyone = [*servers, Empty(peers, Path(folder), 0)]
        operations = "write", "read", "search", "start"
        times = {server.name: {name: [] for name in operations} for server in everyone}
        asyncio.run(time_calls(servers, facts, times))
        asyncio.run(time_starts(everyone, times))
    print(f"| Median ms at {facts:,} facts |", " | ".join(operations), "|\n|---|--:|--:|--:|--:|")
    for name, measured in times.items():
        cells = (f"{1_000 * median(some):.1f}" if some else "" for some in measured.values())
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
