"""A git work tree. What every call needs is read from git's files; the rest is asked of git."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from .errors import TrueupError
from .files import signature

_HEADS = "refs/heads/"


class GitFailed(TrueupError):
    code = "git-failed"


class Repository:
    def __init__(self, top: Path, git_dir: Path) -> None:
        self.top, self.git_dir = top, git_dir
        # Shared by all worktrees.
        self.common_dir = (git_dir / _read(f"{git_dir}/commondir")).resolve()

    @classmethod
    def around(cls, start: Path) -> "Repository | None":
        for top in (start, *start.parents):
            pointer = _read(f"{top}/.git").removeprefix("gitdir: ")
            git_dir = top / (pointer or ".git")
            if os.path.exists(git_dir / "HEAD"):
                return cls(top, git_dir.resolve())
        return None

    def branch(self) -> str:
        """The branch that is checked out or being rebased, or a name for this detached HEAD."""
        return self._branch_in(str(self.git_dir))

    def branches(self) -> set[str]:
        """Local and remote-tracking branches, and the detached HEADs in use."""
        names = {
            ref.removeprefix(_HEADS) if ref.startswith(_HEADS) else ref.split("/", 3)[-1]
            for ref in self.refs("refs/heads", "refs/remotes")
        }
        worktrees = (self.common_dir, *self.common_dir.glob("worktrees/*"))
        return names | {self._branch_in(str(folder)) for folder in worktrees}

    def former_names(self, branch: str) -> set[str]:
        """What the branch was called before, unless another has taken the name since."""
        local = self.refs("refs/heads")
        renames = self._renames(f"{_HEADS}{branch}") if f"{_HEADS}{branch}" in local else []
        return {old for old, _ in renames if f"{_HEADS}{old}" not in local}

    def new_name(self, gone: str) -> str | None:
        """The local branch that was once called this."""
        renames = self._renames("--branches") if self.refs("refs/heads") else []
        return next((now for old, now in renames if old == gone), None)

    def created(self, branch: str) -> int:
        """When the local branch was made, in seconds. 0 if its reflog does not say."""
        try:
            with open(f"{self.common_dir}/logs/{_HEADS}{branch}", "rb") as reflog:
                old, *_, seconds, _ = reflog.readline().partition(b"\t")[0].split()
            return 0 if old.strip(b"0") else int(seconds)
        except (OSError, ValueError):
            return 0

    def leaves_out(self, path: str) -> bool:
        """Whether a sparse checkout keeps this tracked file out of the work tree."""
        if not (self.git_dir / "info/sparse-checkout").exists():
            return False
        return self.text("ls-files", "-t", "--", f":(literal){path}").startswith("S ")

    def worktrees(self) -> list[Path]:
        listing = self.text("worktree", "list", "--porcelain").splitlines()
        tops = (Path(x.removeprefix("worktree ")) for x in listing if x.startswith("worktree "))
        return list(dict.fromkeys((self.top, *(top for top in tops if (top / ".git").exists()))))

    def refs(self, *patterns: str) -> dict[str, str]:
        """Each ref that exists, with the ref that it tracks or points to."""
        listing = self.text("for-each-ref", "--format=%(refname) %(upstream)%(symref)", *patterns)
        return dict(line.partition(" ")[::2] for line in listing.splitlines())

    def fingerprint(self, refs: Sequence[str]) -> str:
        """Changes whenever one of the refs may have."""
        common = self.common_dir
        loose = (_read(f"{common}/{ref}") for ref in refs)
        packed = (signature(f"{common}/{file}") for file in ("packed-refs", "reftable/tables.list"))
        return ",".join((*loose, *packed))

    def object_ids(self, names: Sequence[str]) -> list[str]:
        """For names such as `main:docs`. Empty for one that does not exist."""
        if not any(names):
            return list(names)
        answers = self.run("cat-file", "--batch-check=%(objectname)", feed=names).splitlines()
        return ["" if b" " in answer else answer.decode() for answer in answers]

    def tree_changes(self, old: str, new: str) -> dict[str, str]:
        """The blob of each path that differs between two trees; empty for one that is gone."""
        old, new = (tree or self._empty_tree() for tree in (old, new))
        fields = self.text("diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")
        changes = zip((field.split() for field in fields[::2]), fields[1::2], strict=False)
        return {
            path: blob if mode.startswith("100") else "" for (_, mode, _, blob, _), path in changes
        }

    def unfetched(self, trees: Collection[str]) -> set[str]:
        """The blobs that a partial clone has left on its remote. To read one is to fetch it."""
        if not (trees and any(self.common_dir.glob("objects/pack/*.promisor"))):
            return set()
        listing = self.text("rev-list", "--objects", "--missing=print", *trees)
        return {line[1:] for line in listing.splitlines() if line.startswith("?")}

    def blobs(self, ids: Sequence[str]) -> Iterator[bytes]:
        if not ids:
            return
        output, start = self.run("cat-file", "--batch=%(objectsize)", "--buffer", feed=ids), 0
        for blob in ids:
            body = output.index(b"\n", start) + 1
            if not (size := output[start : body - 1]).isdigit():
                raise GitFailed(f"git does not have the object {blob}. Run git fetch, then retry.")
            start = body + int(size) + 1
            yield output[body : start - 1]

    def text(self, *arguments: str, allow: Sequence[int] = ()) -> str:
        return os.fsdecode(self.run(*arguments, allow=allow))

    def run(self, *arguments: str, feed: Sequence[str] = (), allow: Sequence[int] = ()) -> bytes:
        return run(self.top, *arguments, feed="".join(f"{line}\n" for line in feed), allow=allow)

    def _renames(self, branches: str) -> list[tuple[str, str]]:
        """From the reflogs: each former name, with the branch's name now."""
        said = f"Branch: renamed {_HEADS}"
        options = "--walk-reflogs", f"--grep-reflog={said}", "--format=%gD %gs"
        entries = (
            x.partition(f" {said}") for x in self.text("log", *options, branches, "--").splitlines()
        )
        return [
            (rest.split()[0], entry.removeprefix(_HEADS).rpartition("@{")[0])
            for entry, _, rest in entries
            if rest
        ]

    def _empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin").strip()

    def _branch_in(self, git_dir: str) -> str:
        head = _read(f"{git_dir}/HEAD").removeprefix("ref: ")
        if head == f"{_HEADS}.invalid":  # The refs are in a reftable.
            head = self.text(
                f"--git-dir={git_dir}", "symbolic-ref", "-q", "HEAD", allow=[1]
            ).strip()
        if not head.startswith(_HEADS):
            rebases = (_read(f"{git_dir}/rebase-{kind}/head-name") for kind in ("merge", "apply"))
            head = "".join(rebases)
        if head.startswith(_HEADS):
            return head.removeprefix(_HEADS)
        linked = git_dir != str(self.common_dir)
        return "detached:" + ("-".join(os.path.basename(git_dir).split()) if linked else "HEAD")


def run(folder: Path, *arguments: str, feed: str = "", allow: Sequence[int] = ()) -> bytes:
    """Git always gets a pipe for its input: ours may be an MCP client's messages."""
    import subprocess  # Most calls never need git.

    options = "--no-optional-locks", "-c", "core.quotePath=false", "-c", "core.fsmonitor=false"
    # Git sets these for its hooks, where they would pass any folder off as the top one.
    environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", *options, *arguments],
            cwd=folder,
            env=environment,
            input=os.fsencode(feed),
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        raise GitFailed(f"{folder} is a git repository. Install git, then retry.") from None
    if done.returncode and done.returncode not in allow:
        said = os.fsdecode(done.stderr).strip()
        raise GitFailed(f"git {arguments[0]} failed in {folder}. Mend that first: {said}")
    return done.stdout


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""
