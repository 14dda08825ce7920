import json

import pytest
from clients.hooked import Client, context_in
from servers import Server
from support import Repo

from trueup.checkout import Checkout
from trueup.clients.hooks import answer
from trueup.project import connection
from trueup.store import hook_faults


@pytest.fixture
def server(repo):
    with Server(repo) as running:
        yield running


@pytest.fixture
def away(server, tmp_path):
    checkout = Repo.new(tmp_path / "away", init=False)
    server.join(checkout, server.token("ci"))
    checkout.commit()
    return checkout


@pytest.fixture
def sent(monkeypatch):
    """The moments that go to the server."""
    moments, call = [], connection.call

    def noting(link, ask, *arguments, **options):
        moments.append(ask.moment)
        return call(link, ask, *arguments, **options)

    monkeypatch.setattr(connection, "call", noting)
    return moments


def test_every_hook_works_through_a_server(repo, away):
    repo.put("pricing", "Pro is $20", pin=True)
    repo.put("deploys", "Releases go out from staging on Tuesdays")
    repo.put("totals", "Totals are in cents", source="cart.py")
    claude = Client(away)

    printed = claude("session-start")
    parents = context_in(printed)
    assert "Pro is $20" in printed and "Pro is $20" in away.read("NOW.md")
    assert "Tuesdays" in claude("prompt", prompt="When do releases leave staging?")
    assert "`closeout`" in claude("prompt", prompt="wrap up")
    assert "in cents" in claude.edit("cart.py") and not claude.edit("cart.py")
    assert "deny" in claude.edit("NOW.md", "$20", "$25")
    assert "sub-agent" in claude("subagent-start", agent_id="a1")
    assert "deny" in claude.tool(parents, agent_id="a1")
    assert not claude("stop")
    away.write("cart.py", "")
    assert "closeout" in claude("stop")
    assert "session s1 changed files" in Client(away, "codex", "s2")("session-start")
    assert not (away.root / ".git/trueup/log.db").exists()


def test_a_closeout_on_the_server_ends_the_reminders(away):
    claude = Client(away)
    context = context_in(claude("session-start"))
    away.write("cart.py", "")
    with away.open() as memory:
        memory.closeout({"plan_vs_outcome": "As planned"}, context=context)
    assert not claude("stop")


def test_a_file_is_asked_about_once_a_turn_and_no_secret_is_sent(repo, away, sent):
    claude = Client(away)
    assert not claude.edit("cart.py") and not claude.edit("cart.py")
    assert len(sent) == 1
    claude("prompt", prompt="Use ghp_" + "a1B2c3" * 6)
    assert "ghp_" not in repr(sent)
    repo.put("totals", "Totals are in cents", source="cart.py")
    assert "in cents" in claude.edit("cart.py")


def test_a_server_that_is_down_is_a_noted_fault_and_edits_are_still_guarded(server, away):
    server.kill()
    given = {"session_id": "s1", "cwd": str(away.root)}
    assert answer("claude", "session-start", json.dumps(given)) == ""
    assert server.url in hook_faults.recent(Checkout(away.root).store_folder).cause
    given |= {"tool_name": "Write", "tool_input": {"file_path": "NOW.md", "content": ""}}
    assert "deny" in answer("claude", "before-tool", json.dumps(given))
