"""Looking after a team's database from the machine that serves it, which has no checkout."""

import psycopg
import pytest
from support import Repo

from trueup.errors import StoreUnavailable
from trueup.project.opening import open_for


@pytest.fixture
def machine(team, nowhere, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return Repo(nowhere)


def test_a_backup_is_restored_under_a_running_server(team, machine, on_postgres):
    kept, revoked = on_postgres.token("kept"), on_postgres.token("revoked")
    team.put("price", "Pro is $20")
    entries = machine.ok("recall")["entries"]
    machine.ok("backup", machine.root / "b.jsonl")
    team.put("price", "Pro is $25")
    assert machine.terminal("grant", "--revoke-token", "revoked", typed="y\n").code == 0

    assert machine.terminal("restore", "b.jsonl", typed="y\n").code == 0

    assert machine.ok("recall")["entries"] == entries
    assert machine.ok("verify")["faults"] == []
    assert "Pro is $20" in on_postgres.api(kept, "recall", query="price").text
    assert on_postgres.api(revoked, "brief").status == 401
    assert [file.name for file in machine.root.iterdir()] == ["b.jsonl"]


def test_a_mistyped_name_starts_no_project_and_replaces_no_backup(team, machine):
    team.put("price", "Pro is $20")
    machine.ok("backup", machine.root / "b.jsonl")
    for command in (["backup", "b.jsonl"], ["sync"], ["verify"]):
        result = machine.process(*command, env={"TRUEUP_PROJECT": "mistyped"})
        assert result.code == 2 and "no project named mistyped" in result.text
    assert "Pro is $20" in machine.read("b.jsonl")


def test_sync_finishes_an_erasure_that_a_long_transaction_held_up(
    team, machine, cluster, monkeypatch
):
    team.put("account", "The qzxwjkv account is closed")
    machine.ok("backup", machine.root / "b.jsonl")
    with psycopg.connect(cluster.url) as dump, monkeypatch.context() as impatient:
        impatient.setattr("trueup.store.postgres.WAIT_SECONDS", 0.2)
        dump.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        with (
            open_for("erase", machine.root, "owner", person=True) as project,
            pytest.raises(StoreUnavailable, match="run trueup sync"),
        ):
            project.people.erase("account", "test")
    assert cluster.files_holding("qzxwjkv")

    machine.ok("sync")

    assert cluster.files_holding("qzxwjkv") == []
    assert "qzxwjkv" not in machine.read("b.jsonl")
