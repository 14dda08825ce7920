"""What a token opens, on every route."""

import re
import time
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from servers import Server, grant, token_for, tool_call
from support import Repo

from trueup import BadInput
from trueup.kernel.tokens import BadToken, hash_of
from trueup.project import wire
from trueup.project.served import Served
from trueup.store.sqlite import SQLite

HIDDEN = "Salaries rise in May"
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


def every_call(context, address, ref):
    """Each call of /api, aimed at one entry."""
    domain = address.split("/")[1]
    hook = {"event": "prompt", "client": "claude", "conversation": "c", "facts": 3}
    fact = {"address": address, "text": "Another text", "source": "s"}
    settings = f'[domains.{domain}]\npage = "p.md"'
    calls = {
        "hello": {},
        "brief": {"task": "salaries rise", "context": context},
        "recall": {"query": "salaries", "context": context},
        "remember": {"writes": [fact], "context": context},
        "delegate": {"task": "t", "scopes": [f"read:facts/{domain}"], "context": context},
        "contradiction": {"address": address, "other": "shop/open", "why": "w", "context": context},
        "closeout": {"account": {"plan_vs_outcome": "p", "facts": [fact]}, "context": context},
        "hook": {"moment": hook | {"query": "when do salaries rise in May"}},
        "page": {"settings": settings, "path": "p.md", "before": ""},
        "why": {"ref": ref, "depth": 3, "limit": 9, "context": context},
        "impact": {"ref": ref, "limit": 9},
        "log": {"only": {}, "limit": 99},
        "refusals": {"only": {}, "limit": 99},
        "diff": {"start": "0", "end": "99", "only": {}, "limit": 99},
    }
    assert calls.keys() == {ask.__name__.lower() for ask in wire.Ask.__subclasses__()}
    return calls


def every_route(server, token, context="0" * 16):
    for call, fields in every_call(context, "facts/payroll/raise", "payroll/raise").items():
        yield server.api(token, call, **fields)
    yield server.request("POST", "/mcp", token, INITIALIZE)
    yield server.request("POST", "/mcp", token, {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    yield server.request("POST", "/mcp/", token, tool_call("brief", {}))
    yield server.request("GET", "/mcp", token)
    yield server.request("GET", "/metrics", token)
    yield from console(server, token)


def console(server, token):
    cookie = f"trueup{server.port}={token}"
    yield server.request("GET", f"/?token={token}")
    for page in ("", "review", "activity", "entry?ref=payroll/raise"):
        yield server.request("GET", f"/console/{page}", token, cookie=cookie)
    for action in ("sign-in", "answer"):
        form = urlencode({"token": token, "answer": "yes"})
        yield server.request(
            "POST", f"/console/{action}", token, form, cookie=cookie, origin=server.url
        )


def test_missing_expired_revoked_and_other_projects_tokens_get_nothing(
    team, cluster, nowhere, monkeypatch, tmp_path
):
    team.put("payroll/raise", HIDDEN)
    kinds = {"agent": {}, "person": {"person": True}, "metrics": {"metrics": True}}
    today, bad = str(datetime.now(UTC).date()), [None, "trueup_" + "0" * 48]
    for kind, options in kinds.items():
        bad.append(token_for(team, f"expired-{kind}", until=today, **options))
        bad.append(token_for(team, f"revoked-{kind}", **options))
        grant(team, revoke_tokens=[f"revoked-{kind}"])
    good = token_for(team, "good")
    bad += [hash_of(good), f"trueup_{hash_of(good)}"]
    with monkeypatch.context() as other:
        other.setenv("TRUEUP_PROJECT", cluster.environment()["TRUEUP_PROJECT"])
        neighbour = Repo.new(tmp_path / "neighbour")
        bad += [token_for(neighbour, kind, **options) for kind, options in kinds.items()]
    events = team.ok("verify")["events"]

    with Server(team, folder=nowhere, at=time.time() + timedelta(days=1).total_seconds()) as server:
        answer = server.tool(good, "brief", task="salaries")
        assert HIDDEN in answer.text
        said = set()
        for token in bad:
            responses = list(every_route(server, token, answer.context))
            assert {response.status for response in responses} == {401}, token
            assert not any(HIDDEN in r.text or "set-cookie" in r.headers for r in responses)
            said.add(responses[0].text)

    assert len(said) == 1, "a stranger can tell one kind of bad token from another"
    assert team.ok("verify")["events"] == events


def test_each_kind_of_token_opens_its_own_door_and_no_other(either):
    either.repo.put("payroll/raise", HIDDEN)
    agent, person = either.token(), either.token("owner", person=True)
    metrics = either.token("scraper", metrics=True)

    for token in (agent, metrics):
        assert {response.status for response in console(either, token)} == {401}
    for token in (person, metrics):
        assert either.api(token, "brief").status == 403
        assert either.request("POST", "/mcp", token, tool_call("brief", {})).status == 403
    for token in (agent, person):
        assert either.request("GET", "/metrics", token).status == 403

    page = either.request("GET", "/console/", cookie=f"trueup{either.port}={person}")
    assert HIDDEN in page.text
    assert HIDDEN in either.tool(agent, "brief", task="salaries").text
    assert either.request("GET", "/metrics", metrics).status == 200


def test_an_agent_cannot_claim_to_be_a_person_or_another_agent(server):
    token = server.token("builder")
    rule = {"address": "deploy", "text": "Deploy on Fridays", "source": "s", "rule": True}

    for claim in ({"person": True}, {"agent": "owner"}):
        assert server.api(token, "remember", writes=[rule], **claim).status == 400
    for decision in ("grant", "approve", "erase", "undo", "restore", "backup", "bisect"):
        assert server.api(token, decision).status == 400
        assert "no such tool" in server.tool(token, decision).text
    with server.mcp(token) as call:
        call("remember", **rule, context=call("brief").context)

    (event,) = server.repo.ok("log", "deploy")["events"]
    assert (event["action"], event["agent"]) == ("propose", "builder")


@pytest.mark.parametrize("kept_out_by", ["its scopes", "a private domain"])
def test_what_is_out_of_reach_shows_in_no_call(either, kept_out_by):
    repo = either.repo
    secret = repo.put("payroll/raise", HIDDEN)
    repo.put("shop/open", "The shop opens at nine")
    with repo.open() as memory:
        read = memory.recall("payroll/raise").context
        memory.remember("shop/budget", "Tight", source="s", based_on=secret.ref, context=read)
    if kept_out_by == "a private domain":
        grant(repo, private=["payroll"])
        token = either.token()
    else:
        token = either.token("shop", "read:facts/shop", "write:facts/shop", "write:decisions")
    insider = either.token("insider", "read:facts/payroll")
    context = either.tool(token, "brief").context

    calls = every_call(context, secret.address, secret.ref)
    answers = {call: either.api(token, call, **fields) for call, fields in calls.items()}
    unasked = [answers[call].text for call in ("brief", "recall", "hook", "log", "diff")]
    unasked += [
        either.tool(token, "why", ref="shop/budget", context=context).text,
        either.tool(token, "recall", at="99", context=context).text,
        either.tool(token, "brief").text,
    ]

    assert all(answer.status < 500 and HIDDEN not in answer.text for answer in answers.values())
    assert not [text for text in unasked if re.search(f"payroll|insider|{HIDDEN}", text)]
    for call in ("remember", "delegate", "closeout"):
        assert answers[call].json["code"] == "out-of-scope"
    page = b64decode(answers["page"].json["result"][3]) if answers["page"].status == 200 else b""
    assert HIDDEN not in page.decode()
    assert "shop/open" in answers["log"].text
    assert HIDDEN in either.tool(insider, "brief", task="salaries").text
    with repo.as_person() as owner:
        assert len(owner.log("payroll/raise")) == 1


def test_the_tool_list_follows_the_token_and_a_hidden_tool_is_still_refused(server):
    with server.mcp(server.token("reader", "read:facts")) as call:
        assert [tool.name for tool in call.list().tools] == ["brief", "recall", "delegate", "why"]
        answer = call("remember", address="a", text="b", source="s", context=call("brief").context)
        assert answer.code == "out-of-scope"
    with server.mcp(server.token("sensor", "write:sensors"), mode="legacy") as call:
        assert [tool.name for tool in call.list().tools] == ["brief", "remember", "delegate"]
    with server.mcp(server.token()) as call:
        assert len(call.list().tools) == 6


def test_a_context_works_only_with_the_token_that_it_was_issued_to(either):
    first, namesake = either.token("builder"), either.token("builder")
    context, local = either.tool(first, "brief").context, either.repo.ok("brief")["context"]

    assert either.tool(namesake, "recall", context=context).code == "unknown-context"
    assert either.tool(first, "recall", context=local).code == "unknown-context"
    assert (
        either.repo.cli("recall", "--context", context, "--json").json["code"] == "unknown-context"
    )
    assert not either.tool(first, "recall", context=context).failed


def test_revoking_takes_effect_on_the_next_call_for_delegates_and_repeats_too(either):
    token, successor = either.token("builder"), either.token("next")
    person = either.token("owner", person=True)
    context = either.tool(token, "brief").context
    child = either.tool(
        token, "delegate", task="t", scopes=["write:facts"], context=context
    ).context
    write = {"writes": [{"address": "a", "text": "First", "source": "s"}], "context": child}
    cookie = f"trueup{either.port}={person}"
    assert either.api(token, "remember", **write).status == 200
    assert either.request("GET", "/console/", cookie=cookie).status == 200

    grant(either.repo, revoke_tokens=["builder", "owner"])

    assert either.api(token, "remember", **write).status == 401
    assert {response.status for response in every_route(either, token, child)} == {401}
    assert either.request("GET", "/console/", cookie=cookie).status == 401
    assert either.api(successor, "remember", **write).json["code"] == "unknown-context"


def test_a_token_revoked_after_the_gate_has_passed_it_stores_nothing(repo):
    token, database = token_for(repo, "builder"), SQLite(repo.root / ".git/trueup")
    served = Served(database, on_written=pytest.fail)
    project = served.held_by(served.holder_of(token))
    grant(repo, revoke_tokens=["builder"])
    with pytest.raises(BadToken):
        project.remember("a", "Late", source="s")
    database.close()


def test_grant_shows_a_token_once_and_nothing_keeps_it(repo):
    issued = repo.terminal("grant", "--token", "ci", "--scope", "read:facts", typed="y\n")
    (secret,) = re.findall(r"trueup_\w+", issued.text)
    repo.put("price", "Pro is $20")
    repo.ok("sync")

    (listed,) = re.findall(
        r"Valid: token (\w+) for ci, until .*: read:facts", repo.terminal("grant").text
    )
    assert repo.files_holding(secret) == []
    assert all(".git" in file.parts for file in repo.files_holding(hash_of(secret)[:12]))
    assert repo.cli("remember", "key", f"Use {secret}", "--source", "s").text.startswith(
        "refused (secret)"
    )
    assert "Revoked: " in repo.terminal("grant", "--revoke-token", listed, typed="y\n").text
    assert "for ci" not in repo.terminal("grant").text


def test_only_a_person_grants(repo):
    assert (
        repo.cli("grant", "--token", "ci", "--all-scopes", "--json").json["code"] == "needs-person"
    )
    assert (
        "trueup_" not in repo.terminal("grant", "--token", "ci", "--all-scopes", typed="n\n").text
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"token": "ci"}, "Say what the token is for"),
        ({"token": "ci", "person": True, "all_scopes": True}, "in one way"),
        ({"token": "c i", "all_scopes": True}, "cannot name a token"),
        ({"token": "ci", "all_scopes": True, "until": "2001-01-01"}, "has passed"),
        ({"token": "taken", "person": True}, "cannot both be"),
        ({"person": True}, "Add --token"),
        ({"revoke_tokens": ["nobody"]}, "No token has"),
    ],
)
def test_a_grant_that_makes_no_sense_is_explained(repo, change, message):
    token_for(repo, "taken")
    with pytest.raises(BadInput, match=message):
        grant(repo, token_hash="0" * 64, **change)
