"""Killed at random points. `TRUEUP_KILLS` sets how often for each kind of work."""

import os
import random
import signal
import time
from itertools import count

import pytest

from trueup.journal import lines
from trueup.views.block import BEGIN, END

KILLS = int(os.environ.get("TRUEUP_KILLS", "4"))
NOTES = (
    "# Notes\n\nSome prose.\n\n## Stack\n\n- Orders are in PostgreSQL\n- Mail goes out at night\n"
)


def write(repo, project, name, acknowledge):
    project.remember(f"kept/{name}", f"text of {name}", source="s")
    acknowledge(f"text of {name}")


def import_(repo, project, name, acknowledge):
    repo.write(f"../{name}.md", "".join(f"- row{n} of {name}\n" for n in range(30)))
    project.import_files(f"../{name}.md")
    acknowledge(f"row29 of {name}")


def sync(repo, project, name, acknowledge):
    write(repo, project, name, acknowledge)
    next((repo.root / ".trueup/journal").glob("*/*.jsonl")).unlink()
    (repo.root / "MEMORY.md").unlink(missing_ok=True)
    project.sync()


def promote(repo, project, name, acknowledge):
    if "notes.md" in project.shadow.promoted() or BEGIN in repo.read("notes.md"):
        project.shadow.rollback("notes.md")
    project.shadow.promote(project.shadow.plan("notes.md"))
    write(repo, project, name, acknowledge)


def erase(repo, project, name, acknowledge):
    write(repo, project, name, acknowledge)
    project.remember(f"doomed/{name}", f"doomed words {name}.", source="s")
    project.people.erase(f"doomed/{name}")


def killed_during(repo, work, turn, delay):
    """Returns what the victim had acknowledged."""
    reading, writing = os.pipe()
    if not (victim := os.fork()):
        try:
            project = repo.as_person()
            for step in count():
                work(
                    repo, project, f"t{turn}s{step}", lambda x: os.write(writing, f"{x}\n".encode())
                )
        except BaseException as error:
            os.write(writing, f"FAILED {error!r}\n".encode())
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading) as acknowledgements:
        first = acknowledgements.readline()
        time.sleep(delay)
        os.kill(victim, signal.SIGKILL)
        os.waitpid(victim, 0)
        return (first + acknowledgements.read()).splitlines()


@pytest.mark.parametrize("work", [write, import_, sync, promote, erase], ids=lambda w: w.__name__)
def test_a_kill_loses_no_acknowledged_write_and_leaves_no_half_written_file(repo, work):
    repo.write("notes.md", NOTES)
    repo.ok("import", "notes.md")
    chance, acknowledged = random.Random(7), set()
    for turn in range(KILLS):
        acknowledged.update(killed_during(repo, work, turn, chance.uniform(0, 0.08)))

        assert acknowledged <= set(repo.texts("--limit", "1000000"))
        assert repo.cli("verify").code == 0
        for page in repo.root.glob("*.md"):
            assert page.read_text().count(BEGIN) == page.read_text().count(END)
        assert "Some prose." in repo.read("notes.md")
        for file in (repo.root / ".trueup/journal").glob("*/*.jsonl"):
            assert all(line.event for line in lines.parse("", file.read_bytes()))
        assert "trueup-tmp" not in repo.git("status", "--porcelain", "--untracked-files=all")

        repo.ok("sync")
        assert list(repo.root.rglob("*.trueup-tmp")) == []
        assert "Not in the log" not in repo.read("MEMORY.md")
        with repo.open() as memory:
            erased = [
                r.address for r in memory.log(within="doomed", limit=999) if r.action == "erase"
            ]
        for address in erased[:2]:
            assert repo.files_holding(f"doomed words {address.rpartition('/')[2]}.") == []
