"""Runs the real Claude Code, Codex and Gemini CLI against a scripted model.

Each run has an empty environment, a scratch home, a dummy key and no network but loopback.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from real_clients import mock_model

from trueup.client_facts import CLIENTS

REAL_CLIENTS = ("claude", "codex", "gemini")
CONTEXT = mock_model.CONTEXT
TRUEUP = Path(sys.executable).with_name("trueup")
URL = f"http://127.0.0.1:{mock_model.PORT}"

CODEX_SETTINGS = """\
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[projects.{project}]
trust_level = "trusted"
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False},
}
# Edits are allowed, and nothing else: our tools must be usable by the project's settings alone.
ARGUMENTS = {
    "claude": ["--permission-mode", "acceptEdits", "-p"],
    "codex": ["exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust"],
    "gemini": ["-m", "gemini-2.5-pro", "--approval-mode", "auto_edit", "-p"],
}
ENVIRONMENT = {
    "claude": {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
    },
    "codex": {"MOCK_KEY": "dummy"},
    "gemini": {
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    },
}


@dataclass
class Call:
    """The model calls one of trueup's tools."""

    tool: str
    arguments: dict

    def for_client(self, client, project):
        return [{"name": CLIENTS[client].mcp_prefixes[0] + self.tool, "input": self.arguments}]


@dataclass
class Write:
    """The model writes a whole file."""

    path: str
    content: str

    def for_client(self, client, project):
        if client == "codex":
            lines = "".join(f"+{line}\n" for line in self.content.splitlines())
            return [_patch(f"*** Add File: {self.path}\n{lines}")]
        arguments = {"file_path": str(project / self.path), "content": self.content}
        return [{"name": "Write" if client == "claude" else "write_file", "input": arguments}]


@dataclass
class Replace:
    """The model replaces one line of a file."""

    path: str
    old: str
    new: str

    def for_client(self, client, project):
        if client == "codex":
            return [_patch(f"*** Update File: {self.path}\n@@\n-{self.old}\n+{self.new}\n")]
        file = {"file_path": str(project / self.path)}
        edit = file | {"old_string": self.old, "new_string": self.new}
        if client == "claude":  # it refuses to edit a file that it has not read
            return [{"name": "Read", "input": file}, {"name": "Edit", "input": edit}]
        return [{"name": "replace", "input": edit | {"instruction": "Replace the line."}}]


@dataclass
class Shell:
    """The model runs a command, in Claude Code or Codex."""

    command: str

    def for_client(self, client, project):
        if client == "codex":
            return [{"name": "exec_command", "input": {"cmd": self.command}}]
        return [{"name": "Bash", "input": {"command": self.command}}]


@dataclass
class Delegate:
    """The model starts a sub-agent and waits for it. The next steps are the sub-agent's."""

    task: str

    def for_client(self, client, project):
        if client == "codex":
            spawn = {"task_name": "helper", "message": self.task, "fork_turns": "none"}
            return [
                {"name": "spawn_agent", "input": spawn, "namespace": "collaboration"},
                {"name": "wait_agent", "input": {}, "namespace": "collaboration", "parent": True},
            ]
        arguments = {"description": "Help", "prompt": self.task, "run_in_background": False}
        return [{"name": "Agent", "input": arguments | {"subagent_type": "general-purpose"}}]


def _patch(body):
    return {"name": "apply_patch", "input": f"*** Begin Patch\n{body}*** End Patch"}


@dataclass
class Run:
    exit_code: int
    output: str
    # What the model was sent, one JSON text per request.
    requests: list[str]


class Workspace:
    """A fresh git repository, with a home in which each client has trusted it."""

    def __init__(self, folder, clients_dir):
        self.folder, self.clients_dir = folder, clients_dir
        self.project, self.home, self.bin = folder / "project", folder / "home", folder / "bin"
        for name in ("project", "bin", "tmp", "home/.codex", "home/.gemini"):
            (folder / name).mkdir(parents=True)
        codex = CODEX_SETTINGS.format(project=json.dumps(str(self.project)), url=URL)
        (self.home / ".codex/config.toml").write_text(codex)
        (self.home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
        trusted = {str(self.project): {"hasTrustDialogAccepted": True}}
        (self.home / ".claude.json").write_text(json.dumps({"projects": trusted}))
        self.shell("git", "init", "-q", "-b", "main")

    def provide_trueup(self, program=TRUEUP):
        """Put the command on the PATH. Until then this is a teammate who does not have it."""
        (self.bin / "trueup").symlink_to(program)

    @property
    def environment(self):
        folders = [self.bin, self.clients_dir / "node/bin", "/usr/bin", "/bin"]
        return {
            "PATH": os.pathsep.join(map(str, folders)),
            "HOME": str(self.home),
            "TMPDIR": str(self.folder / "tmp"),
        }

    def shell(self, *command):
        """Run a command in the project, as its user would, and return what it prints."""
        return subprocess.check_output(command, cwd=self.project, env=self.environment, text=True)

    def run(self, client, prompt, *steps, options=()):
        log, run_file = self.folder / "requests.json", self.folder / "run.json"
        log.write_text("[]")
        program = str(self.clients_dir / "node_modules/.bin" / client)
        run = {
            "command": [program, *options, *ARGUMENTS[client], prompt],
            "env": self.environment | ENVIRONMENT[client],
            "steps": [call for step in steps for call in step.for_client(client, self.project)],
            "log": str(log),
            "ip": shutil.which("ip"),
        }
        run_file.write_text(json.dumps(run))
        isolation = ["--net"] if os.geteuid() == 0 else ["--net", "--map-root-user"]
        done = subprocess.run(
            [shutil.which("unshare"), *isolation, sys.executable, mock_model.__file__, run_file],
            cwd=self.project,
            env={},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        requests = [json.dumps(sent, ensure_ascii=False) for sent in json.loads(log.read_text())]
        return Run(done.returncode, done.stdout, requests)
