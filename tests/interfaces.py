"""Each way in, behind the same two calls. A new interface joins `INTERFACES`.

`read(*addresses)` starts a session, reads those entries and returns the context.
`write(...)` returns the code of the refusal, or None, and everything that was said.
"""

import time
from contextlib import contextmanager

from servers import Server
from support import Repo

import trueup


class CommandLine:
    def __init__(self, repo):
        self._repo = repo

    def read(self, *addresses):
        context = self._repo.ok("brief")["context"]
        for address in addresses:
            context = self._repo.ok("recall", address, "--context", context)["context"]
        return context

    def write(self, address, text, source, based_on, context):
        options = [f"--context={context}", *(f"--based-on={ref}" for ref in based_on)]
        options += [f"--source={source}"] if source else []
        result = self._repo.cli("remember", address, text, *options, "--json")
        assert result.code == (0 if result.json["ok"] else 3)
        return result.json.get("code"), result.text


class Tools:
    def __init__(self, call):
        self._call = call

    def read(self, *addresses):
        context = self._call("brief").context
        for address in addresses:
            context = self._call("recall", query=address, context=context).context
        return context

    def write(self, **arguments):
        answer = self._call("remember", **arguments)
        return answer.code, answer.text


class Python:
    def __init__(self, memory):
        self._memory = memory

    def read(self, *addresses):
        context = self._memory.brief().context
        for address in addresses:
            context = self._memory.recall(address, context=context).context
        return context

    def write(self, address, text, **options):
        try:
            return None, str(self._memory.remember(address, text, **options))
        except trueup.Refused as refusal:
            return refusal.code, str(refusal)


@contextmanager
def _command_line(repo):
    yield CommandLine(repo)


@contextmanager
def _mcp(repo):
    with repo.mcp() as call:
        yield Tools(call)


@contextmanager
def _python(repo):
    with repo.open() as memory:
        yield Python(memory)


@contextmanager
def _http(repo):
    with Server(repo, at=time.time()) as server, server.mcp(server.token()) as call:
        yield Tools(call)


@contextmanager
def _command_line_on_a_server(repo):
    with Server(repo, at=time.time()) as server:
        elsewhere = Repo.new(repo.root.with_name("elsewhere"), init=False)
        server.join(elsewhere, server.token())
        yield CommandLine(elsewhere)


INTERFACES = {
    "cli": _command_line,
    "mcp": _mcp,
    "python": _python,
    "http": _http,
    "cli on a server": _command_line_on_a_server,
}
