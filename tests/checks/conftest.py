import os
import subprocess

import pytest

from trueup.checks import check_files
from trueup.checks.controls import EXAMPLE_DAY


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

    def check(self, folder="", **options):
        return check_files(self.root / folder, EXAMPLE_DAY, **options)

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
