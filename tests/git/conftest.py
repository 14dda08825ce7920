import pytest
from support import Repo

from trueup.kernel.address import parse_address


class Clone(Repo):
    def journal(self):
        return sorted((self.root / ".trueup/journal").rglob("*.jsonl"))

    def file_with(self, text):
        (file,) = [file for file in self.journal() if text.encode() in file.read_bytes()]
        return file

    def seen(self, address):
        """Each text at the address, with its flags."""
        entries = self.ok("recall", parse_address(address))["entries"]
        return {entry["text"]: entry["flags"] for entry in entries if entry["status"] != "retired"}

    def record(self, address, text, **options):
        entry = self.put(address, text, **options)
        self.commit(f"Record {address}")
        return entry

    def status(self):
        return self.git("status", "--porcelain")

    def worktree(self, branch):
        self.git("worktree", "add", "-q", "-b", branch, self.root.parent / branch)
        return Clone(self.root.parent / branch)

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), self.root.parent / name)
        return Clone(self.root.parent / name)

    def pull(self, other, branch="main"):
        self.git("pull", "-q", "--no-rebase", "--no-edit", other.root, branch)

    def person(self, verb, *arguments, **options):
        with self.as_person() as project:
            return getattr(project.people, verb)(*arguments, **options)

    def queue(self, kind):
        return [item for item in self.person("queue") if item.kind == kind]

    def held(self):
        findings = self.cli("--json", "sync").json["findings"]
        return [(f["path"], f["line"], f["message"]) for f in findings if f["kind"] == "journal"]

    def path(self, file):
        return file.relative_to(self.root).as_posix()


@pytest.fixture
def repo(tmp_path, isolated):
    return Clone.new(tmp_path / "shop")


@pytest.fixture
def at(tmp_path, isolated):
    """A folder by its name, which need not be a repository."""

    def folder(name):
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
        return Clone(tmp_path / name)

    return folder
