"""The server as its operator meets it: probes, logs, metrics, limits, stopping, and its files."""

import json
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families
from servers import Server, tool_call
from support import Repo

from trueup.kernel.constitution import MAX_TEXT, MAX_WRITES
from trueup.project.wire import MAX_REQUEST_BYTES


def fact(key, text="Some text", source="s"):
    return {"address": key, "text": text, "source": source}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_works_through_a_whole_session(either, mode):
    with either.mcp(either.token("builder"), mode=mode) as call:
        context = call("brief", task="prices").context
        context = call("remember", **fact("价格", "Pro is $20"), context=context).context
        assert "Pro is $20" in call("recall", query="pro", context=context).text
        assert "builder" in call("why", ref="价格", context=context).text
        assert call("delegate", task="look", context=context).context != context
        done = [fact("launch", source="src/not/on/the/server.py")]
        closed = call("closeout", plan_vs_outcome="As planned", done=done, context=context)
    assert closed.text.startswith("Closed out")
    assert either.repo.texts("价格") == ["Pro is $20"]


def test_a_store_in_a_checkout_keeps_its_journal_and_pages_on_any_branch(server):
    repo, token = server.repo, server.token()
    server.api(token, "remember", writes=[fact("price", "Pro is $20")])
    assert "Pro is $20" in repo.read("MEMORY.md")
    assert any("journal" in file.parts for file in repo.files_holding("Pro is $20"))
    repo.commit()

    repo.git("switch", "-qc", "unannounced")
    repo.put("plan", "Only on this branch")
    server.api(token, "remember", writes=[fact("tax", "Tax is included")])
    repo.commit()
    repo.git("switch", "-q", "main")

    (entry,) = repo.ok("recall", "tax")["entries"]
    assert entry["flags"] == []


def test_no_call_makes_the_server_read_or_tell_of_its_files(server):
    repo, token = server.repo, server.token()
    person = f"trueup{server.port}={server.token('owner', person=True)}"
    repo.write("private.md", "- The vault code is wjkqzxv\n")
    repo.put("local", "Cited here", source="private.md:1")
    repo.write("private.md", "- The vault code is now qzxvwjk\n")
    repo.write(".trueup/config.toml", "wjkqzxv = true\n")

    def close_out(source):
        context = server.tool(token, "brief").context
        done = [fact(f"w{len(source)}", source=source)]
        return server.tool(token, "closeout", plan_vs_outcome=source, done=done, context=context)

    written = server.api(token, "remember", writes=[fact("remote", source="private.md:1")])
    closed = [close_out(path) for path in ("private.md", "docs/absent.md", "/etc/passwd")]
    page = server.api(
        token, "page", settings='[views]\nnow = "private.md"', path="private.md", before=""
    )
    recalled = server.api(token, "recall", query="local")
    pages = [
        server.request("GET", f"/console/{path}", cookie=person)
        for path in ("", "checks?run=1", "shadow", "review", "entry?ref=local")
    ]

    assert (written.status, page.json["result"][1]) == (200, "absent")
    assert not any(answer.failed for answer in closed)
    assert {response.status for response in pages} == {200}
    for said in (written, *closed, page, recalled, *pages):
        assert not any(t in said.text for t in ("wjk", str(repo.root), "source-changed"))
    with closing(sqlite3.connect(repo.root / ".git/trueup/log.db")) as log:
        events = [json.loads(event) for (event,) in log.execute("SELECT event FROM events")]
    cited = [event["address"] for event in events if "cited" in event.get("data", {})]
    assert cited == ["facts/project/local"]


def test_probes_follow_the_database_and_tell_nothing(on_postgres, cluster):
    server, token = on_postgres, on_postgres.token()

    def probes():
        return [server.request("GET", path)[::2] for path in ("/healthz", "/readyz")]

    assert probes() == [(200, ""), (200, "")]
    cluster.stop()
    try:
        assert probes() == [(200, ""), (503, "")]
        refusals = server.api(token, "brief"), server.request("GET", "/?token=x")
    finally:
        cluster.start()
    assert probes() == [(200, ""), (200, "")]
    for refusal in refusals:
        assert refusal.status == 503 and str(cluster.port) not in refusal.text
    assert str(cluster.port) in server.log and cluster.password not in server.log


def test_logs_and_metrics_count_calls_and_hold_nothing_that_a_caller_typed(server):
    token, scraper = server.token("builder"), server.token("scraper", metrics=True)
    context = server.tool(token, "brief", task="wjkqzxv").context
    server.tool(token, "remember", **fact("wjkqzxv", "wjkqzxv"), context=context)
    server.tool(token, "remember", **fact("wjkqzxv", "wjkqzxv!"), context="wjkqzxv")
    server.tool(token, "wjkqzxv")
    server.request("POST", "/mcp", token, {"jsonrpc": "2.0", "id": 1, "method": "wjkqzxv"})
    server.request("POST", "/mcp", token, '{"wjkqzxv')
    server.request("GET", f"/wjkqzxv?token={token}")
    metrics = server.request("GET", "/metrics", scraper).text

    assert server.stop() == 0
    assert not any(text in server.log + metrics for text in ("wjkqzxv", token, context))
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert [(at["agent"], at["call"], at["outcome"]) for at in lines if "call" in at] == [
        ("builder", "brief", "ok"),
        ("builder", "remember", "ok"),
        ("builder", "remember", "unknown-context"),
        ("builder", "unknown", "bad-input"),
    ]
    samples = (s for family in text_string_to_metric_families(metrics) for s in family.samples)
    counts = {tuple(s.labels.values()): s.value for s in samples if s.name == "trueup_calls_total"}
    assert counts["remember", "ok"] == counts["remember", "unknown-context"] == 1


def test_a_call_under_way_is_answered_before_the_server_stops(server):
    token, scraper = server.token(), server.token("scraper", metrics=True)
    assert server.request("GET", "/metrics", scraper).status == 200
    body = json.dumps({"call": "remember", "writes": [fact("last")]}).encode()
    head = (
        f"POST /api HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port), 30) as caller:
        caller.sendall(head.encode())
        assert b"100 Continue" in caller.recv(999)
        server.process.terminate()
        with pytest.raises(ConnectionError):
            while server.request("GET", "/healthz"):
                time.sleep(0.02)
        caller.sendall(body)
        assert b"200 OK" in caller.recv(999)
    assert server.process.wait(30) == 0
    assert server.repo.texts("last") == ["Some text"]


def test_size_and_batch_are_limited_and_the_largest_batch_fits(server):
    token = server.token()
    largest = [fact(f"k{n}", f"{n:03}" + "语" * (MAX_TEXT - 3)) for n in range(MAX_WRITES)]
    declared = server.request("POST", "/api", token, content_length=str(MAX_REQUEST_BYTES + 1))
    streamed = server.request("POST", "/mcp", token, iter([b" " * (MAX_REQUEST_BYTES + 1)]))
    too_many = server.api(token, "remember", writes=[*largest, fact("more")])

    for response in (declared, streamed):
        assert response.status == 413 and "at most 4,000,000 bytes" in response.text
    assert too_many.status == 400 and "1 to 100 writes" in too_many.text
    assert server.repo.texts() == []
    assert server.api(token, "remember", writes=largest).status == 200


def test_one_token_past_its_rate_is_told_to_wait_and_holds_up_no_other(repo):
    with Server(repo, "--rate", "1") as server, ThreadPoolExecutor(8) as pool:
        hasty, calm = server.token("hasty"), server.token("calm")
        answers = list(pool.map(lambda _: server.api(hasty, "hello"), range(40)))
        refused = next(answer for answer in answers if answer.status != 200)
        assert (refused.status, refused.json["code"]) == (429, "too-many-requests")
        assert server.api(calm, "hello").status == 200
        time.sleep(int(refused.headers["retry-after"]))
        assert server.api(hasty, "hello").status == 200


def test_only_its_own_names_and_pages_may_call(repo):
    with Server(repo, "--allow-host", "Memory.example.com") as server:
        token, brief = server.token(), tool_call("brief", {})

        def status(**headers):
            return server.request("POST", "/mcp", token, brief, **headers).status

        assert status(host="memory.example.com") == status(host="memory.example.com:8443") == 200
        assert status(origin=server.url) == 200
        assert status(host="other.example.com") == 421
        assert status(origin="https://other.example.com") == status(origin="null") == 403
        assert server.request("GET", "/mcp", token).status == 405


def test_nonsense_gets_a_refusal_and_never_a_fault(either):
    token, huge = either.token(), 10**30
    context = either.tool(token, "brief").context
    either.api(token, "remember", writes=[fact("price")])
    bodies = [
        b"",
        b"\xff\xfe",
        b"[]",
        b"[" * 100_000,
        b'{"call": 1}',
        b'{"call": "brief", "task": "\\ud800"}',
    ]
    calls = [
        ("hello", {"last": [huge, "\0"]}),
        ("recall", {"limit": huge, "room": -1}),
        ("recall", {"query": "price\0", "at": str(huge)}),
        ("recall", {"within": "policy/token"}),
        ("brief", {"task": "\0", "context": "\0"}),
        ("remember", {"writes": []}),
        ("remember", {"writes": [fact("policy/token/x")]}),
        ("why", {"ref": f"price@{huge}", "depth": 1, "limit": huge, "room": -huge}),
        ("impact", {"ref": "", "limit": 1}),
        ("log", {"only": {"agent": "\0", "session": "%", "since": str(huge)}, "limit": huge}),
        ("diff", {"start": "9", "end": "0001-01-01", "only": {}, "limit": 1}),
        ("closeout", {"account": {"facts": 1}, "context": context}),
        ("page", {"settings": "[", "path": "x", "before": ""}),
        ("page", {"settings": "a = " + "[" * 9_999, "path": "x", "before": ""}),
        ("page", {"settings": "a = " + "9" * 9_999, "path": "x", "before": ""}),
        ("page", {"settings": "", "path": "NOW.md", "before": "//4A"}),
    ]
    for path in ("/api", "/mcp"):
        for body in bodies:
            assert either.request("POST", path, token, body).status == 400, (path, body[:40])
    for call, fields in calls:
        assert either.api(token, call, **fields).status < 500, (call, either.log[-1500:])
    assert either.tool(token, "recall", query="price", context=context).text.startswith("facts/")


def test_what_keeps_it_from_starting_is_named(server, nowhere, cluster):
    taken = server.repo.process("serve", "--port", server.port)
    lost = Repo(nowhere).process("serve", "--port", "0")
    wrong = cluster.environment() | {"TRUEUP_DATABASE_URL": cluster.url_for("trueup", "absent")}
    no_database = Repo(nowhere).process("serve", "--port", "0", env=wrong)

    assert taken.code == 2 and "Give another --host or --port" in taken.text
    assert lost.code == 2 and "not in a trueup project" in lost.text
    assert no_database.code == 2 and 'database "absent" does not exist' in no_database.text
    assert cluster.password not in no_database.text
