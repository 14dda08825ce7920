"""A checkout whose memory is in PostgreSQL."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import Repo


@pytest.fixture
def use_postgres(cluster, monkeypatch):
    def use():
        for name, value in cluster.environment().items():
            monkeypatch.setenv(name, value)

    return use


def test_every_clone_and_branch_has_one_value_and_no_journal(use_postgres, tmp_path):
    use_postgres()
    repo = Repo.new(tmp_path / "shop")
    repo.git("clone", "-q", ".", tmp_path / "clone")
    repo.git("switch", "-qc", "feature")
    repo.put("price", "Pro is $20")
    (entry,) = Repo(tmp_path / "clone").ok("recall", "price")["entries"]
    assert (entry["text"], entry["flags"]) == ("Pro is $20", [])
    assert not (repo.root / ".trueup/journal").exists()
    assert not list(repo.root.rglob("*.db"))


def test_tracked_pages_are_rewritten_on_the_default_branch_only(use_postgres, tmp_path):
    use_postgres()
    repo = Repo.new(tmp_path / "shop")
    repo.git("switch", "-qc", "feature")
    repo.put("price", "Pro is $20")
    assert repo.git("status", "--short") == ""
    assert repo.cli("sync", "--check").code == 0
    repo.git("switch", "-q", "main")
    repo.put("tax", "Tax is included")
    assert "Pro is $20" in repo.read("MEMORY.md")


def test_the_default_name_is_where_the_repository_is_hosted(use_postgres, monkeypatch, tmp_path):
    def at(folder, origin):
        repo = Repo.new(tmp_path / folder / "shop", init=False)
        repo.git("remote", "add", "origin", origin)
        return repo

    use_postgres()
    monkeypatch.delenv("TRUEUP_PROJECT")
    ours = at("a", "https://me:token@git.example.com/Acme/shop.git")
    same = at("b", "git@git.example.com:acme/shop")
    namesake = at("c", "ssh://git@git.example.com:22/other/shop.git")
    inner = Repo(ours.root / "api")
    inner.root.mkdir()
    for repo in (ours, same, namesake, inner):
        repo.ok("init", "--here")
    ours.put("price", "Pro is $20")
    assert (same.texts(), namesake.texts(), inner.texts()) == (["Pro is $20"], [], [])
    refusal = at("d", "../shop").cli("init")
    assert refusal.code == 2 and "Set TRUEUP_PROJECT" in refusal.text


def test_a_backup_moves_a_project_both_ways_with_its_refs(
    repo, use_postgres, monkeypatch, tmp_path
):
    def move(source, switch, target):
        entries = source.ok("recall")["entries"]
        source.ok("backup", tmp_path / "memory.jsonl")
        switch()
        target = target()
        assert target.texts() == []
        with target.as_person() as person:
            person.people.restore(tmp_path / "memory.jsonl", "moving")
        assert target.ok("recall")["entries"] == entries != []
        assert target.ok("verify")["faults"] == []

    repo.put("price", "Pro is $20")
    repo.put("price", "Pro is \0 $25")
    repo.put("secret", "To be erased")
    with repo.as_person() as person:
        person.people.erase("secret", "test")
    move(repo, use_postgres, lambda: repo)
    repo.put("work/launch", "数据库 is next")
    move(repo, lambda: monkeypatch.delenv("TRUEUP_DATABASE_URL"), lambda: Repo.new(tmp_path / "b"))


def test_erase_reaches_the_server_and_the_pages(cluster, use_postgres, tmp_path):
    use_postgres()
    repo = Repo.new(tmp_path / "shop")
    repo.put("secret", "The wjkqzxv account is closed")
    assert cluster.files_holding("wjkqzxv") and repo.files_holding("wjkqzxv")
    with repo.as_person() as person:
        person.people.erase("secret", "test")
    assert cluster.files_holding("wjkqzxv") == repo.files_holding("wjkqzxv") == []


def test_writers_in_one_checkout_leave_its_pages_whole(use_postgres, tmp_path):
    def write(name):
        with repo.open(name) as memory:
            for n in range(8):
                memory.remember(f"{name}/k{n}", f"{name} says {n}", source="s")

    use_postgres()
    repo = Repo.new(tmp_path / "shop")
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(write, "vwxyz"))
    page = repo.read("MEMORY.md")
    assert page.count(" says ") == 40 and "Not in the log" not in page


def test_the_driver_is_imported_only_for_postgresql(repo):
    script = "import sys, trueup; trueup.open().brief(); sys.exit('psycopg' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=repo.root, check=True)
