import os
import subprocess

import pytest
from support import Repo

from trueup.checks import running
from trueup.checks.controls import EXAMPLE_DAY
from trueup.checks.workspace import Workspace


class Repository:
    def __init__(self, root):
        self.root = root
        root.mkdir()

    def write(self, files):
        for name, content in files.items():
            file = self.root / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def git(self, *arguments, day=EXAMPLE_DAY):
        stamp = f"{day}T12:00:00Z"
        subprocess.run(
            ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments],
            cwd=self.root,
            env={**os.environ, "GIT_AUTHOR_DATE": stamp, "GIT_COMMITTER_DATE": stamp},
            check=True,
            capture_output=True,
        )

    def commit(self, day=EXAMPLE_DAY):
        self.git("add", "-A")
        self.git("commit", "-m", "Change", day=day)
        return self

    def check(self, folder="", *, path=None, ignore=()):
        root = (self.root / folder).resolve()
        files = Workspace(root, EXAMPLE_DAY, running.scope_of(root, path) if path else "")
        return running.run(running.chosen(running.ROUTINE, ignore), files)

    def found(self, control=None, **options):
        """Findings as `level path:line`, with the control in front unless one is named."""
        return [
            f"{'' if control else each.control + ' '}{each.level} {each.path}:{each.line}"
            for each in self.check(**options).findings
            if control in (None, each.control)
        ]

    def message(self, control):
        (message,) = [each.message for each in self.check().findings if each.control == control]
        return message


@pytest.fixture
def plain(tmp_path, monkeypatch):
    """A folder that git does not track."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    return Repository(tmp_path / "project")


@pytest.fixture
def repo(plain):
    plain.git("init", "-b", "main")
    return plain


class Shop(Repo):
    """An initialised project."""

    def findings(self, control=None, *options):
        found = self.cli("check", "--json", *options).json["findings"]
        return [each for each in found if control in (None, each["control"])]

    def places(self, control):
        return ["{level} {path}:{line}".format_map(each) for each in self.findings(control)]

    def configure(self, text):
        self.write(".trueup/config.toml", text)


@pytest.fixture
def shop(tmp_path, isolated, clock):
    return Shop.new(tmp_path / "shop")
