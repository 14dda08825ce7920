"""When the machine misbehaves: a clear error or a recovery, and never a false success."""

import os
import sqlite3
import subprocess
import threading
from contextlib import closing
from datetime import timedelta

import pytest
from support import COMMAND, Repo

from trueup.checkout import Checkout
from trueup.errors import StoreUnavailable
from trueup.project import Project
from trueup.project.workspace import Workspace


def in_own_mounts(folder, script):
    """Run a shell script where it may mount things that nothing else sees."""
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run(
        f"{' '.join(unshare)} 'mount -t tmpfs x .'", shell=True, cwd=folder
    ).returncode:
        pytest.skip("this machine allows no mount namespace")
    command = [*unshare, f'trueup() {{ {" ".join(COMMAND)} "$@"; }}\n{script}']
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout, done.stderr


def test_a_full_disk_is_named_and_nothing_acknowledged_is_lost(tmp_path):
    out, err = in_own_mounts(
        tmp_path,
        """
        mkdir disk && mount -t tmpfs -o size=4m disk disk && cd disk && git init -q
        trueup init >/dev/null && trueup remember before "Before it filled" --source s >/dev/null
        cat /dev/zero > filler 2>/dev/null
        trueup remember during "While it was full" --source s; echo "exit $?"
        rm filler
        trueup recall && trueup sync && trueup verify && cat MEMORY.md
        """,
    )
    assert "exit 2" in out
    assert "disk" in err
    assert "While it was full" not in out
    assert out.count("Before it filled") == 2
    assert "The log is whole" in out


def test_a_write_with_a_read_only_work_tree_stands_and_says_what_is_behind(repo):
    out, _ = in_own_mounts(
        repo.root,
        """
        mount --bind .git .git && mount --rbind . . && mount -o remount,ro,bind "$PWD" && cd "$PWD"
        trueup remember a alpha --source s; echo "exit $?"
        """,
    )
    assert "exit 0" in out
    assert "behind until trueup sync" in out
    assert repo.ok("sync")["written"] == 1
    assert "alpha" in repo.read("MEMORY.md")


def locked(repo):
    database = sqlite3.connect(repo.root / ".git/trueup/log.db", check_same_thread=False)
    database.execute("BEGIN IMMEDIATE")
    return database


def test_a_write_waits_for_a_lock_and_a_read_does_not(repo):
    repo.put("a", "alpha")
    repo.ok("brief")
    with closing(locked(repo)) as holder:
        assert repo.texts("a") == ["alpha"]
        release = threading.Timer(
            float(os.environ.get("TRUEUP_LOCK_SECONDS", "1")), holder.rollback
        )
        release.start()
        assert repo.process("remember", "b", "beta", "--source", "s").code == 0
        release.join()


def test_a_lock_that_is_never_released_is_an_error(repo):
    with Project(Workspace(Checkout.find(repo.root), "tester", lock_wait=0.05)) as memory:
        memory.brief()
        with closing(locked(repo)), pytest.raises(StoreUnavailable, match="locked"):
            memory.remember("a", "alpha", source="s")
        assert memory.recall().entries == []


@pytest.mark.parametrize("damage", ["header", "middle", "cut short", "emptied"])
def test_a_damaged_store_is_rebuilt_from_the_journal_and_kept(repo, damage):
    for n in range(20):
        repo.put(f"n{n}", f"fact {n}")
    file = repo.root / ".git/trueup/log.db"
    content = file.read_bytes()
    damaged = {
        "header": b"x" * 100 + content[100:],
        "middle": content[:12_288] + b"x" * (len(content) - 12_288),
        "cut short": content[: len(content) // 3],
        "emptied": b"",
    }[damage]
    file.write_bytes(damaged)

    before = repo.cli("recall")
    assert "trueup sync" in before.err or before.out.count("fact ") == 20
    rebuilt = repo.cli("sync")

    assert rebuilt.code == 0
    assert len(repo.texts()) == 20
    assert repo.cli("verify").code == 0
    if damaged:
        assert "readings, output" in rebuilt.out
        assert [kept.read_bytes() for kept in file.parent.glob("damaged-*/log.db")] == [damaged]


def test_damage_that_only_verify_meets_is_mended_by_sync_too(repo):
    repo.put("a", "alpha")
    with closing(sqlite3.connect(repo.root / ".git/trueup/log.db")) as database, database:
        database.execute("DROP TRIGGER events_lose_text_only_to_erasure")
        database.execute("UPDATE events SET event = substr(event, 1, 40) WHERE seq = 1")
    assert "trueup sync" in repo.cli("recall", "a").err
    assert repo.cli("verify").code == 1
    assert repo.cli("sync").code == repo.cli("verify").code == 0
    assert repo.texts("a") == ["alpha"]


def test_with_the_clock_set_back_the_later_write_still_wins_and_the_brief_says_so(repo, clock):
    repo.put("price", "20")
    context = repo.ok("recall", "price")["context"]
    clock.shift(timedelta(days=-400))
    assert "clock" in repo.cli("brief").out
    repo.put("price", "25")
    assert repo.texts("price") == ["25"]
    assert repo.cli("remember", "x", "y", "--source", "s", "--context", context).code == 3
    assert repo.cli("verify").code == 0


def test_a_reader_that_hangs_up_causes_no_traceback(repo):
    repo.put("a", "alpha " * 600)
    script = f"{' '.join(COMMAND)} recall a | true"
    assert subprocess.run(script, shell=True, cwd=repo.root, capture_output=True).stderr == b""


def test_a_year_of_daily_use_leaves_housekeeping_bounded(repo, clock, tmp_path):
    def rows():
        with closing(sqlite3.connect(repo.root / ".git/trueup/sessions.db")) as database:
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            count = sum(
                database.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for (t,) in tables
            )
            # These say which file holds each event, and so grow with the journal itself.
            index = "SELECT count(*) FROM notes WHERE topic IN ('filed', 'committed', ?)"
            return count - database.execute(index, (f"journal {repo.root}",)).fetchone()[0]

    sizes = {}
    with repo.open() as memory:
        for day in range(365):
            clock.shift(timedelta(days=1))
            context = memory.recall("price").context
            context = memory.remember("price", f"Day {day}", source="s", context=context).context
            memory.remember("scratch/note", f"Day {day}", context=context)
            repo.cli("remember", "price", "Blind", "--source", "s")
            if day % 30 == 0:
                repo.commit()
                repo.git("worktree", "add", "-q", "--detach", tmp_path / str(day))
                Repo(tmp_path / str(day)).ok("sync")
                repo.git("worktree", "remove", "--force", tmp_path / str(day))
            sizes[day] = rows()
    assert sizes[364] <= sizes[64] + 5
