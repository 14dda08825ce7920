"""Real parts for tests: git repositories, the command line, a terminal and an MCP client."""

import json
import os
import pty
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import anyio.from_thread
import pytest

import trueup
from trueup.checkout import Checkout
from trueup.cli.app import run
from trueup.project import Project
from trueup.project.workspace import Workspace

COMMAND = [sys.executable, "-m", "trueup"]
CORPUS = Path(__file__).parents[2] / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus is not beside the checkout"
)


class Result(NamedTuple):
    code: int
    out: str
    err: str = ""

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err


class Repo:
    """A folder in which git and trueup are run."""

    def __init__(self, root):
        self.root = Path(root).resolve()

    @classmethod
    def new(cls, root, branch="main", *, init=True):
        """A repository with one commit, set up for trueup unless `init` is false."""
        Path(root).mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "-q", "-b", branch)
        repo.write("README.md", "# A shop\n")
        if init:
            repo.ok("init")
        repo.commit()
        return repo

    @classmethod
    def from_corpus(cls, name, root):
        subprocess.run([CORPUS / "lay-out", name, root], check=True, capture_output=True)
        return cls(root)

    def git(self, *arguments):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode().strip()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def files_holding(self, text):
        """The files of the checkout and its store that have these bytes."""
        files = (file for file in self.root.rglob("*") if file.is_file())
        return [file for file in files if text.encode() in file.read_bytes()]

    def cli(self, *arguments):
        """The command line in this process, so that a moved clock applies. Never a person."""
        out, err = StringIO(), StringIO()
        with chdir(self.root), redirect_stdout(out), redirect_stderr(err):
            code = run([str(argument) for argument in arguments])
        return Result(code, out.getvalue(), err.getvalue())

    def ok(self, *arguments):
        """The JSON reply of a command that must succeed."""
        result = self.cli("--json", *arguments)
        assert result.code == 0, result.text
        return result.json

    def process(self, *arguments, stdin="", env=None):
        """The command line as a process of its own, with no terminal."""
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.root,
            input=stdin,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def terminal(self, *arguments, typed="", env=None):
        """The command line on a pseudo-terminal, with `typed` waiting to be read."""
        ours, theirs = pty.openpty()
        process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            cwd=self.root,
            env=os.environ | {"NO_COLOR": "1"} | (env or {}),
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)
        # End of input follows, so that an unexpected question cannot hang the test.
        os.write(ours, typed.encode() + b"\x04" * 8)
        output = b""
        with open(ours, "rb", buffering=0) as screen:
            try:
                while chunk := screen.read(65536):
                    output += chunk
            except OSError:  # How Linux says that the other side has closed.
                pass
        return Result(process.wait(), output.decode().replace("\r\n", "\n"))

    def open(self, agent="tester"):
        return trueup.open(self.root, agent=agent)

    def as_person(self):
        """What the command line opens for a person at a terminal."""
        return Project(Workspace(Checkout.find(self.root), "owner", person=True))

    def put(self, address, text, **options):
        """Write as an agent that has just read the entry, and return the new version."""
        with self.open() as memory:
            context = memory.recall(address).context
            options.setdefault("source", "README.md")
            return memory.remember(address, text, context=context, **options).entries[0]

    def texts(self, *arguments):
        return [entry["text"] for entry in self.ok("recall", *arguments)["entries"]]

    @contextmanager
    def mcp(self, *, stdio=False, **options):
        """The official client, connected in this process or to `trueup mcp` over stdio."""
        from mcp import Client, StdioServerParameters

        from trueup.mcp import server

        target = server(self.root)
        if stdio:
            target = StdioServerParameters(
                command=COMMAND[0], args=[*COMMAND[1:], "mcp"], cwd=self.root, env=dict(os.environ)
            )
        with (
            anyio.from_thread.start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client(target, **options)) as client,
        ):
            yield Tools(portal, client)


class Answer(NamedTuple):
    text: str
    failed: bool

    @property
    def context(self):
        last = self.text.rpartition("\n")[2]
        return last.removeprefix("context: ") if last.startswith("context: ") else None

    @property
    def code(self):
        return self.text.partition("(")[2].partition(")")[0] if self.failed else None


class Tools:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def list(self):
        return self._portal.call(self.client.list_tools)

    def __call__(self, tool, /, **arguments):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        (content,) = result.content
        assert result.structured_content is None
        return Answer(content.text, result.is_error)


@contextmanager
def refused(code):
    """Yields a holder whose `.value.reply` is the refusal."""
    with pytest.raises(trueup.Refused) as caught:
        yield caught
    assert caught.value.code == code, str(caught.value)
