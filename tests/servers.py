"""`trueup serve` as a real process on loopback, and ways to call it."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import anyio.from_thread
from support import COMMAND, Answer, Tools

from trueup.kernel.tokens import hash_of, secret_of
from trueup.memory.grants import Grant

UNLIMITED = "--rate", "1000000"
_ACCEPTED = "application/json, text/event-stream"
_AT_ANOTHER_TIME = """
import sys, time_machine
from trueup.cli import main
time_machine.travel(float(sys.argv.pop(1))).start()
main()
"""


def token_for(repo, name, *scopes, **options):
    """An agent's has the twelve scopes, unless some are named."""
    secret = secret_of(os.urandom(24))
    everything = not (scopes or options.keys() & {"person", "metrics"})
    with repo.as_person() as owner:
        owner.people.grant(
            Grant(
                token=name,
                token_hash=hash_of(secret),
                scopes=scopes,
                all_scopes=everything,
                **options,
            )
        )
    return secret


def grant(repo, **change):
    with repo.as_person() as owner:
        owner.people.grant(Grant(**change))


class Response(NamedTuple):
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Server:
    """It serves the repository's project, or with `folder` and PostgreSQL, from there."""

    def __init__(self, repo, *options, folder=None, at=None):
        self.repo, self.port = repo, 0
        self._folder, self._environment = folder or repo.root, dict(os.environ)
        program = [sys.executable, "-c", _AT_ANOTHER_TIME, str(at)] if at else COMMAND
        self._command = [*program, "serve", "--json", *(options or UNLIMITED)]
        self._scratch = tempfile.TemporaryDirectory(prefix="trueup-server-")
        self._log = Path(self._scratch.name) / "log"
        self.start()

    def start(self):
        """On the port that it had, if it has run before."""
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self._command, "--port", str(self.port)],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        with self.process.stdout:
            said = json.loads(self.process.stdout.readline() or "{}")
        assert said.get("ok"), (said, self.log)
        self.url, self.port = said["url"], int(said["url"].rpartition(":")[2])

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.kill()
        self._scratch.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    @property
    def log(self):
        return self._log.read_text()

    def token(self, name="agent", *scopes, **options):
        return token_for(self.repo, name, *scopes, **options)

    def join(self, checkout, token, *options):
        with patch.dict(os.environ, TRUEUP_TOKEN=token):
            return checkout.ok("init", "--server", self.url, *options)

    def request(self, method, path, token=None, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers = {"content-type": "application/json", "accept": _ACCEPTED} | headers
        headers |= {"authorization": f"Bearer {token}"} if token else {}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            sent = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path, sent, headers)
            response = connection.getresponse()
            got = {name.lower(): value for name, value in response.getheaders()}
            return Response(response.status, got, response.read().decode())

    def api(self, token, call, /, **fields):
        return self.request("POST", "/api", token, {"call": call, **fields})

    def tool(self, token, name, /, **arguments):
        """One MCP call, with no client around it. Raises `TurnedAway` unless it is answered."""
        response = self.request("POST", "/mcp", token, tool_call(name, arguments))
        if response.status != 200:
            raise TurnedAway(response)
        result = response.json["result"]
        return Answer(result["content"][0]["text"], result["isError"])

    @contextmanager
    def mcp(self, token, **options):
        """The official client."""
        import httpx2
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False)
        transport = streamable_http_client(f"{self.url}/mcp", http_client=http)
        with (
            anyio.from_thread.start_blocking_portal() as portal,
            portal.wrap_async_context_manager(http),
            portal.wrap_async_context_manager(Client(transport, **options)) as client,
        ):
            yield Tools(portal, client)


class TurnedAway(Exception):
    pass


def tool_call(name, arguments):
    params = {"name": name, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
