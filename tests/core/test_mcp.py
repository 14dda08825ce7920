import json
import subprocess

import pytest
from support import COMMAND, Repo


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_real_client_reads_writes_and_is_refused_over_stdio(repo, mode):
    repo.put("finance/pricing", "Pro is $20 a month")
    with repo.mcp(stdio=True, mode=mode) as call:
        brief = call("brief", task="a campaign for Pro")
        assert "facts/finance/pricing@1: Pro is $20 a month" in brief.text
        repo.put("finance/pricing", "Pro is $25 a month")
        campaign = {"address": "marketing/spring", "text": "Half off", "source": "plan.md"}

        refusal = call("remember", **campaign, context=brief.context)
        assert refusal.code == "stale-context"
        assert "Pro is $25 a month" in refusal.text

        assert not call("remember", **campaign, context=refusal.context).failed
    assert "Half off" in repo.read("MEMORY.md")


def test_tools_carry_annotations_and_need_a_context(repo):
    with repo.mcp() as call:
        tools = {tool.name: tool for tool in call.list().tools}
        assert call("recall", query="x").code == "unknown-context"
        assert call("remember", address="a", text="b", source="s").code == "unknown-context"
    for name, tool in tools.items():
        assert ("context" in tool.input_schema.get("required", ())) == (name != "brief")
        assert tool.annotations.read_only_hint or tool.annotations.destructive_hint is False
        assert tool.annotations.open_world_hint is False
        assert tool.output_schema is None
    assert not tools["remember"].annotations.read_only_hint


def test_several_writes_land_together_or_not_at_all(repo):
    first, second = (
        {"address": "a", "text": "alpha", "source": "s"},
        {"address": "b", "text": "beta"},
    )
    with repo.mcp() as call:
        refusal = call("remember", writes=[first, second], context=call("brief").context)
        assert (refusal.code, repo.texts()) == ("needs-source", [])
        call("remember", writes=[first, second | {"source": "s"}], context=refusal.context)
    assert repo.texts() == ["beta", "alpha"]


def test_arguments_are_taken_as_models_and_clients_send_them(repo):
    ref = repo.put("a", "alpha").ref
    with repo.mcp() as call:
        read = call(
            "recall", query="a", limit="5", at=None, context=call("brief", context="").context
        )
        write = {"address": "b", "text": "beta", "source": "s", "context": read.context}
        stored = call(
            "remember", **write, based_on=ref, pin=None, wait_for_previous=True, explanation="why"
        )
        assert not stored.failed
        assert "no argument explanation." in stored.text
        wrong = call("remember", **write | {"text": ["a list"]})
        assert wrong.code == "bad-input"
        assert "text" in wrong.text


@pytest.mark.parametrize(
    "arguments",
    [
        {"address": "a", "text": "alpha", "source": "s", "valid_until": "2000-01-01"},
        {"writes": [{"address": "a", "text": "alpha", "source": "s", "basedOn": ["x@1"]}]},
        {"writes": [{"address": "a", "text": "alpha", "source": "s"}], "based_on": ["x@1"]},
    ],
)
def test_a_misspelt_or_misplaced_argument_stores_nothing(repo, arguments):
    with repo.mcp() as call:
        assert call("remember", **arguments, context=call("brief").context).code == "bad-input"
    assert repo.texts() == []


def test_the_reply_to_many_writes_gives_their_refs_alone(repo):
    writes = [{"address": f"n{n}", "text": f"{n} " * 200, "source": "s"} for n in range(50)]
    with repo.mcp() as call:
        reply = call("remember", writes=writes, context=call("brief").context)
    assert len(reply.text) < 2_000
    assert "facts/project/n49@50" in reply.text


def test_naming_a_ref_is_no_way_around_reading_it(repo):
    ref = repo.put("a", "alpha").ref
    with repo.mcp() as call:
        write = {"address": "a", "text": "blind", "source": "s", "replace": [ref]}
        assert call("remember", **write, context=call("brief").context).code == "unseen-version"


def test_a_reply_stays_within_what_clients_pass_on_whole(repo):
    for n in range(12):
        repo.put(f"long{n}", f"{n} " + "word " * 700)
    with repo.mcp() as call:
        reply = call("recall", limit=100, context=call("brief").context)
        assert len(reply.text) < 12_000
        assert "more left out" in reply.text
        unseen = call("remember", address="long0", text="x", source="s", context=reply.context)
        assert unseen.code == "unseen-version"


def test_a_server_started_before_init_says_so_and_then_works(tmp_path):
    repo = Repo.new(tmp_path, init=False)
    with repo.mcp() as call:
        assert "trueup init" in call("brief").text
        repo.ok("init")
        assert call("brief").context


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-06-18"])
def test_standard_output_holds_nothing_but_json_rpc(repo, revision):
    client = {"name": "codex-mcp-client", "version": "1"}
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "mcp"], cwd=repo.root, text=True, **pipes) as server:

        def send(method, params=None, **more):
            message = {"jsonrpc": "2.0", "method": method, "params": params or {}, **more}
            print(json.dumps(message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"] if more else None

        hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": client}
        assert send("initialize", hello, id=1)["protocolVersion"] == revision
        send("notifications/initialized")
        (brief,) = send("tools/call", {"name": "brief"}, id=2)["content"]
        write = {"address": "work/a", "text": "A task", "context": brief["text"].split()[-1]}
        send("tools/call", {"name": "remember", "arguments": write}, id=3)
        server.stdin.close()
        assert server.stdout.read() == ""
    assert server.returncode == 0
    assert repo.ok("recall", "work/a")["entries"][0]["owner"] == "codex"


def test_why_ends_in_a_context_that_has_seen_the_entry(repo):
    price = repo.put("price", "20")
    with repo.mcp() as call:
        answer = call("why", ref=price.ref, context=call("brief").context)
        assert answer.text.startswith(f"{price.ref}: 20\n  written: ")
        write = {"address": "price", "text": "25", "source": "x"}
        assert not call("remember", **write, context=answer.context).failed
