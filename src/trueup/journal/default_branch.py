"""Which branch is trusted."""

from contextlib import suppress

from msgspec.structs import replace

from ..checkout import Checkout
from ..config import load
from ..git import Repository

_USUAL = ("main", "master", "trunk", "develop")
_ORIGIN = "refs/remotes/origin/"


def refs_of(branch: str) -> list[str]:
    return [f"refs/heads/{branch}", f"{_ORIGIN}{branch}"]


def detect(repository: Repository) -> str:
    """What the remote calls its default, else a usual name, else the branch that is checked out."""
    refs = repository.refs(f"{_ORIGIN}HEAD", *(ref for name in _USUAL for ref in refs_of(name)))
    if remote_head := refs.get(f"{_ORIGIN}HEAD"):
        return remote_head.removeprefix(_ORIGIN)
    current = repository.branch()
    existing = [name for name in _USUAL if not refs.keys().isdisjoint(refs_of(name))]
    if ":" in current:
        local = [ref.removeprefix("refs/heads/") for ref in repository.refs("refs/heads")]
        return [*existing, *local, _USUAL[0]][0]
    return current if not existing or current in _USUAL[:2] else existing[0]


def resolve(repository: Repository, names: tuple[str, ...]) -> tuple[str, list[str]]:
    """The first of these that exists, or one in its place, and the refs to take in from."""
    refs = repository.refs(*(ref for name in names for ref in refs_of(name))) if names else {}
    for name in names:
        local = f"refs/heads/{name}"
        if local not in refs and (renamed := repository.new_name(name)):
            return resolve(repository, (renamed,))
        pruned = refs.get(local) == f"{_ORIGIN}{name}" and f"{_ORIGIN}{name}" not in refs
        if pruned and (renamed := _on_origin(repository)):
            return renamed, refs_of(renamed)
        if not refs.keys().isdisjoint(refs_of(name)):
            # The branch that it tracks is the same branch, whatever the remote is called.
            upstream = refs.get(local, "")
            tracked = [upstream] if upstream.endswith(f"/{name}") else []
            return name, list(dict.fromkeys((*refs_of(name), *tracked)))
    name = detect(repository)
    if names and name not in _USUAL[:2]:
        remote = repository.refs("refs/remotes")
        # A clone of one other branch lacks the default branch, and is not on it for that.
        if remote and not remote.get(f"{_ORIGIN}HEAD"):
            name = names[0]
    return name, refs_of(name)


def recorded(checkout: Checkout, repository: Repository) -> tuple[str, list[str], list[str]]:
    """The default branch, the refs to take in from, and those whose change calls for a new look.

    Only a store that has no record yet asks the config, which a branch can change.
    """
    settings = checkout.settings()
    names = settings.default_branches or tuple(filter(None, [load(checkout.root).default_branch]))
    default, trusted = resolve(repository, names)
    names = tuple(dict.fromkeys((*names, default)))
    if names != settings.default_branches:
        with suppress(OSError):  # The store may be read-only.
            checkout.save(replace(settings, default_branches=names))
    watched = (*(ref for name in names for ref in refs_of(name)), *trusted, f"{_ORIGIN}HEAD")
    return default, trusted, list(dict.fromkeys(watched))


def _on_origin(repository: Repository) -> str | None:
    """The default branch there, once the one that was recorded has been renamed or deleted."""
    refs = repository.refs(*(f"{_ORIGIN}{name}" for name in ("HEAD", *_USUAL)))
    usual = (ref for name in _USUAL if (ref := f"{_ORIGIN}{name}") in refs)
    return (refs.get(f"{_ORIGIN}HEAD") or next(usual, "")).removeprefix(_ORIGIN) or None
