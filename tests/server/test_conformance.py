"""The official MCP Inspector and conformance suite, against a real server: make test-mcp."""

import json
import os
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from support import Answer

# Read on import, since tests run without trueup's variables.
CHECKERS = os.environ.get("TRUEUP_CHECKERS_DIR")
# The others need tools of the suite's own, or resources, prompts, logging, completion or sessions.
SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"]

pytestmark = pytest.mark.skipif(not CHECKERS, reason="make test-mcp installs MCP's checkers")


@pytest.fixture
def run(nowhere):
    def run(program, *arguments):
        folder = Path(CHECKERS).resolve()
        return subprocess.run(
            [folder / "node_modules/.bin" / program, *arguments],
            cwd=nowhere,
            env={"PATH": f"{folder}/node/bin:{os.defpath}", "HOME": str(nowhere)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


@pytest.fixture
def relay(server):
    """The suite cannot send a token. This adds one, and passes all else on as it came."""
    token = server.token()

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = dict(self.headers) | {"Authorization": f"Bearer {token}"}
            with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
                connection.request(self.command, self.path, body, headers)
                response = connection.getresponse()
                self.send_response_only(response.status)
                for header in response.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(response.read())

        do_GET = do_POST = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relaying:
        Thread(target=relaying.serve_forever).start()
        yield f"http://127.0.0.1:{relaying.server_port}/mcp"
        relaying.shutdown()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_conformance_scenario_passes(run, relay, nowhere, scenario):
    done = run("conformance", "server", "--url", relay, "--scenario", scenario, "-o", "results")

    (results,) = nowhere.rglob("checks.json")
    checks = {check["id"]: check["status"] for check in json.loads(results.read_text())}
    print(checks)
    assert (done.returncode, {*checks.values()}) == (0, {"SUCCESS"}), done.stdout


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector_lists_and_calls_every_tool(run, on_postgres, era):
    token = on_postgres.token("inspector")

    def inspect(*options, token=token):
        login = "--stored-auth-only", "--header", f"Authorization: Bearer {token}"
        url = f"{on_postgres.url}/mcp"
        return run("mcp-inspector", "--cli", url, "--protocol-era", era, *options, *login)

    def call(tool, **arguments):
        named = "--tool-name", tool, "--tool-args-json", json.dumps(arguments)
        result = json.loads(inspect("--method", "tools/call", *named).stdout)
        return Answer(result["content"][0]["text"], result["isError"])

    listed = inspect("--method", "tools/list", "--strict")
    assert (listed.returncode, listed.stderr, len(json.loads(listed.stdout)["tools"])) == (0, "", 6)
    price = {"address": "price", "text": "Pro is $20", "source": "s"}
    assert call("remember", **price, context="invented").code == "unknown-context"
    context = call("remember", **price, context=call("brief").context).context
    assert "Pro is $20" in call("recall", query="pro", context=context).text
    assert "inspector" in call("why", ref="price", context=context).text
    assert not call("delegate", task="look", scopes=["read:facts"], context=context).failed
    assert call("closeout", plan_vs_outcome="Fine", context=context).text.startswith("Closed out")

    stranger = inspect("--method", "tools/list", token="trueup_" + "0" * 48)
    assert stranger.returncode and "auth_required" in stranger.stdout + stranger.stderr
