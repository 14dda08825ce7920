"""A checkout's files: which there are, which have changed, and which have moved."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..checkout import FOLDER, INDEX, NEVER_WALKED, Checkout
from ..git import Repository
from ..views.pages import View

_MOST_WALKED = 20_000


class Status(NamedTuple):
    commit: str
    uncommitted: list[str]
    untracked: list[str]


def files(checkout: Checkout) -> list[str]:
    """Those that exist and that git does not ignore."""
    if not (repository := checkout.repository):
        return list(islice(_walk(checkout), _MOST_WALKED))
    listing = "ls-files", "-z", "-t", "--cached", "--others", "--deleted", "--exclude-standard"
    tagged = _git(checkout, repository, *listing)
    gone = {line[2:] for line in tagged if line[0] == "R"}
    return [line[2:].rstrip("/") for line in tagged if line[2:] not in gone]


def tracked(checkout: Checkout) -> set[str]:
    repository = checkout.repository
    return set(_git(checkout, repository, "ls-files", "-z")) if repository else set()


def status(checkout: Checkout, views: list[View]) -> Status:
    """Without what trueup writes by itself."""
    if not (repository := checkout.repository):
        return Status("", [], [])
    options = "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall"
    commit, uncommitted, untracked = "", list[str](), list[str]()
    for line in _git(checkout, repository, "status", *options, "--", ".", f":!{FOLDER}"):
        if line.startswith("# branch.oid"):
            commit = line
        elif fields := {"1": 8, "u": 10, "?": 1}.get(line[0]):
            path = line.split(" ", fields)[-1].removeprefix(checkout.prefix)
            if not _is_ours(path, views):
                (untracked if line[0] == "?" else uncommitted).append(path)
    return Status(commit, uncommitted, untracked)


def renames(checkout: Checkout, since_changed: str) -> dict[str, str]:
    """Files moved since that one was last committed: in commits, staged, or just on disk."""
    if not (repository := checkout.repository) or not repository.object_ids(["HEAD"])[0]:
        return {}
    last = _git(checkout, repository, "log", "-z", "-1", "--format=%H", "--", since_changed)
    options = "-z", "--relative", "-M", "--diff-filter=R", "--name-status"
    fields = _git(checkout, repository, "diff", *options, "HEAD", "--")
    if last:
        fields[:0] = _git(
            checkout, repository, "log", *options, "--reverse", "--format=", f"{last[0]}..", "--"
        )
    return dict(zip(fields[1::3], fields[2::3], strict=True)) | _unstaged(checkout, repository)


def _unstaged(checkout: Checkout, repository: Repository) -> dict[str, str]:
    """Git does not pair a deleted file with an untracked one, so that goes by content."""
    deleted = [line.split("\t", 1) for line in _git(checkout, repository, "ls-files", "-z", "-sd")]
    gone = {about.split()[1]: p for about, p in deleted if not (checkout.root / p).exists()}
    others = (
        _git(checkout, repository, "ls-files", "-z", "-o", "--exclude-standard") if gone else []
    )
    new = [path for path in others if path.isprintable() and (checkout.root / path).is_file()]
    whole = [f"{checkout.root}/{path}" for path in new]
    blobs = repository.run("hash-object", "--stdin-paths", feed=whole).decode().split()
    return {gone[blob]: path for path, blob in zip(new, blobs, strict=True) if blob in gone}


def _git(checkout: Checkout, repository: Repository, *arguments: str) -> list[str]:
    return repository.text("-C", str(checkout.root), *arguments).split("\0")[:-1]


def _is_ours(path: str, views: list[View]) -> bool:
    return path == INDEX or path.startswith(f"{FOLDER}/") or any(v.path == path for v in views)


def _walk(checkout: Checkout) -> Iterator[str]:
    for folder, folders, names in os.walk(checkout.root):
        prefix = os.path.relpath(folder, checkout.root).replace(os.sep, "/") + "/"
        folders[:] = sorted(set(folders) - NEVER_WALKED)
        yield from ((prefix + name).removeprefix("./") for name in names)
