"""Which branch is trusted."""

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


def resolve(repository: Repository, recorded: tuple[str, ...]) -> tuple[str, list[str]]:
    """The first recorded branch that exists, or one in its place, and the refs to take in from."""
    refs = repository.refs(*(ref for name in recorded for ref in refs_of(name))) if recorded else {}
    for name in recorded:
        if not refs.keys().isdisjoint(refs_of(name)):
            # The branch that it tracks is the same branch, whatever the remote is called.
            upstream = refs.get(f"refs/heads/{name}", "")
            tracked = [upstream] if upstream.endswith(f"/{name}") else []
            return name, list(dict.fromkeys((*refs_of(name), *tracked)))
    name = detect(repository)
    return name, refs_of(name)
