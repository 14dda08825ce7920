"""A closeout in a checkout: its evidence is looked for, and its loose ends are counted."""

import os
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from ..checkout import Checkout
from ..errors import BadInput, TrueupError
from ..kernel.citations import citations
from ..kernel.closeout import Account, parse_account, writes_of
from ..kernel.context import Caller
from ..kernel.entry import one_line
from ..kernel.refusal import Refusal
from ..kernel.reply import Refused, Reply, Role
from ..memory.closeout import Closed, closeout
from . import index, worktree
from .index import some
from .workspace import Workspace


class Receipt(Reply, frozen=True):
    """At most eight lines of text. The entries themselves are in the JSON form."""

    def lines(self) -> Iterator[tuple[Role, str]]:
        first, *rest = map(one_line, self.notes)
        yield "heading", first
        yield from (("note", line) for line in rest)
        yield "context", f"context: {self.context}"


def close_out(workspace: Workspace, given: object, context: str) -> Reply:
    account = account_for(workspace, given)
    missing = cited_in_vain(workspace.checkout, account)
    with workspace.call() as (caller, notes):
        closed = closeout(workspace.memory, caller, account, missing, context)
    return receipt(closed, tidy_up(workspace, caller, notes), notes)


def tidy_up(workspace: Workspace, caller: Caller, notes: list[str]) -> str:
    """Returns a line on the loose files, and adds to the notes."""
    try:
        if workspace.journal and (written := workspace.journal.write_missing()):
            notes.append(f"Events written to the journal again: {written:,}.")
        # Like any tracked page, the map is rewritten by itself on the default branch only.
        write = workspace.is_on_default_branch(caller)
        notes += index.keep_up(workspace.checkout, workspace.config, write=write)
        return _loose_files(workspace)
    except (OSError, TrueupError) as error:
        notes.append(f"Stored, but the files could not be accounted for: {error}")
        return ""


def receipt(closed: Closed, loose: str, notes: list[str]) -> Receipt:
    reply = closed.reply
    lines = [*_stored(closed), *_open(closed), loose, " ".join((*reply.notes, *notes))]
    return Receipt(context=reply.context, sections=reply.sections, notes=list(filter(None, lines)))


def account_for(workspace: Workspace, given: object) -> Account:
    """A fact may be addressed by a section's title, as in `remember`."""
    try:
        account = parse_account(given)
    except Refusal as refusal:
        raise Refused(Reply(code=refusal.code, message=refusal.message)) from None
    target = workspace.config.target
    return replace(
        account, facts=tuple(replace(f, address=target(f.address)) for f in account.facts)
    )


def rehearse(workspace: Workspace, given: object) -> None:
    """Raise what a closeout would for these entries' addresses and evidence. Nothing is stored."""
    account = account_for(workspace, given)
    try:
        writes_of(account, cited_in_vain(workspace.checkout, account))
    except Refusal as refusal:
        raise BadInput(refusal.message) from None


def cited_in_vain(checkout: Checkout, account: Account) -> dict[str, str]:
    repository = checkout.repository
    files = cache(lambda: "".join(f"/{path}\0" for path in worktree.files(checkout)))

    def in_git(*names: str) -> bool:
        return bool(repository and all(map(str.isprintable, names))) and any(
            repository.object_ids(names) if repository else ()
        )

    def exists(path: str) -> bool:
        """On disk, by the end of its path, as a branch, or deleted and not yet committed."""
        return (
            os.path.exists(os.path.join(checkout.root, os.path.expanduser(path)))
            or f"/{path}\0" in files()
            or (".." not in path and in_git(f"HEAD:{checkout.prefix}{path}", path))
        )

    missing = {}
    for source in {item.source for item in account.items if item.source}:
        if os.path.exists(os.path.join(checkout.root, source.strip())):
            continue  # A path with spaces in it is no sentence.
        paths, commits = citations(source)
        absent = [path for path in paths if not exists(path)]
        absent += (commit for commit in commits if not in_git(f"{commit}^{{commit}}"))
        if absent:
            missing[source] = absent[0]
    return missing


def _stored(closed: Closed) -> Iterator[str]:
    entries = [entry for entry in closed.reply.entries if not entry.awaits]
    facts, decisions = (
        some([entry.ref for entry in entries if entry.address.startswith(namespace)])
        for namespace in ("facts/", "decisions/")
    )
    done = some([entry.ref for entry in entries if entry.status == "done"])
    scratch = closed.scratch_deleted
    yield "Closed out." + (f" Scratch notes deleted: {scratch:,}." if scratch else "")
    yield facts and f"Facts: {facts}"
    yield decisions and f"Decisions and drift: {decisions}"
    in_flight = some([state.address for state in closed.in_flight.states], closed.in_flight.beyond)
    work = done and f"Done: {done}", in_flight and f"Still in flight: {in_flight}"
    yield ". ".join(filter(None, work))


def _open(closed: Closed) -> Iterator[str]:
    states, beyond = closed.awaiting_review
    if states:
        yield f"Waits for a person (trueup review): {some([s.address for s in states], beyond)}"


def _loose_files(workspace: Workspace) -> str:
    if not workspace.config.habits.code:
        return ""
    _, uncommitted, untracked = worktree.status(workspace.checkout, workspace.views)
    kinds = {"Uncommitted": uncommitted, "Untracked": untracked}
    return ". ".join(f"{kind}: {some(paths)}" for kind, paths in kinds.items() if paths)
