import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

WRITER = """
import sys, trueup
name = sys.argv[1]
with trueup.open(".", agent=name) as memory:
    context = memory.brief().context
    print("ready", flush=True)
    sys.stdin.readline()
    for n in range(15):
        reply = memory.remember(f"{name}/n{n}", f"{name} {n}", source="s", context=context)
        context = reply.context
    for n in range(5):
        while True:
            read = memory.recall("facts/project/count")
            try:
                value = str(int(read.entries[0].text) + 1)
                memory.remember("count", value, source=name, context=read.context)
                break
            except trueup.Refused as refusal:
                assert refusal.code == "stale-context"
"""

RACER = """
import sys, trueup
with trueup.open(".") as memory:
    context = memory.recall("price").context
    print("ready", flush=True)
    sys.stdin.readline()
    try:
        memory.remember("price", sys.argv[1], source="s", context=context)
    except trueup.Refused:
        sys.exit(3)
"""


def together(repo, script, names):
    """Start each, release them all at once, and return their exit codes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": repo.root}
    processes = [subprocess.Popen([sys.executable, "-c", script, name], **pipes) for name in names]
    for process in processes:
        assert process.stdout.readline() == b"ready\n"
    for process in processes:
        process.stdin.close()
    return [process.wait() for process in processes]


def test_eight_processes_writing_at_once_lose_nothing(repo):
    repo.put("count", "0")
    names = [f"agent{n}" for n in range(8)]

    assert together(repo, WRITER, names) == [0] * 8

    written = {f"{name} {n}" for name in names for n in range(15)}
    assert set(repo.texts("--limit", "1000")) == written | {"40"}
    assert all(text in repo.read("MEMORY.md") for text in written)
    assert "Not in the log" not in repo.read("MEMORY.md")
    assert repo.ok("sync")["written"] == 0
    assert repo.cli("verify").code == 0


def test_of_two_racing_updates_exactly_one_wins(repo):
    repo.put("price", "20")
    codes = together(repo, RACER, ["25", "30"])
    assert sorted(codes) == [0, 3]
    assert repo.texts("price") == [["25", "30"][codes.index(0)]]


def test_threads_may_share_one_open_project(repo, memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: memory.remember(f"n{n}", f"text {n}", source="s"), range(40)))
    assert len(repo.texts()) == 40
