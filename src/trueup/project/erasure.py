"""Following erased text into every file that trueup wrote it to."""

import shutil
from collections.abc import Collection

import msgspec

from ..checkout import JOURNAL
from ..errors import BadInput
from ..kernel.address import parse_address
from ..kernel.people import Desk
from ..memory.intake import forget_held
from ..memory.ledger import UNSCRUBBED, Ledger
from . import backups
from .workspace import Workspace

# A shorter text could stand anywhere by chance.
_DISTINCTIVE = 12


class Erased(msgspec.Struct, frozen=True):
    address: str
    versions: int
    # What still holds the text, and is beyond trueup's reach.
    commits: list[str]
    files: list[str]


def erase(workspace: Workspace, address: str, why: str) -> Erased:
    address = parse_address(address)

    def act(ledger: Ledger, desk: Desk) -> dict[str, str]:
        history = ledger.store.log.histories([address]).get(address)
        if not history:
            raise BadInput(f"There is no {address} in the log. Find its address with recall.")
        texts = {r.event.id: r.event.said.text for r in history if r.event.kind == "write"}
        if any(texts.values()):
            desk.erase(address, ledger.store.heads.of([address]).get(address, ()))
        ledger.erased.add(address)
        forget_held(ledger, address)
        return texts

    with workspace.call() as (caller, _):
        texts = workspace.memory.decide(caller, "erase", why, act)
        lines = {line for text in texts.values() for line in text.split("\n")}
        telling = {line for line in lines if len(line) >= _DISTINCTIVE}
        workspace.writer.purge(workspace.views, lambda line: f"`{address}@" in line)
        # A person's own lines in a view are theirs to remove, but the backups are ours.
        workspace.writer.purge((), lambda line: any(text in line for text in telling))
    with workspace.memory.reading() as ledger:
        journal = workspace.journal
        names = journal.folder.names_of(list(texts)).values() if journal else ()
        paths = sorted({f"{JOURNAL}/{name}" for some in names for name in some})
        if journal:
            journal.strip_erased(ledger)
        files = backups.strip_erased(workspace, ledger) + _files_holding(workspace, telling, paths)
    return Erased(address, len(texts), _commits_holding(workspace, address, paths), files)


def scrub(workspace: Workspace) -> None:
    """After text was taken out of the log, by an erasure made here or one that came in."""
    memory = workspace.memory
    addresses, memory.erased = memory.erased, set()
    workspace.writer.purge((), lambda line: any(f"`{address}@" in line for address in addresses))
    for damaged in workspace.checkout.store_folder.glob("damaged-*"):
        shutil.rmtree(damaged)
    memory.store.database.scrub()
    with memory.reading() as ledger:
        backups.strip_erased(workspace, ledger)
        ledger.store.notes.forget(UNSCRUBBED, list(addresses))


def finish_erasures(workspace: Workspace) -> None:
    """Go on with one that was cut short, and strip journal lines that a merge brought back."""
    with workspace.memory.reading() as ledger:
        workspace.memory.erased |= ledger.store.notes.all(UNSCRUBBED).keys()
        if workspace.journal:
            workspace.journal.strip_erased(ledger)


def _files_holding(workspace: Workspace, texts: Collection[str], journal: list[str]) -> list[str]:
    checkout, repository = workspace.checkout, workspace.checkout.repository
    if not (repository and texts):
        return []
    options = "--untracked", "-lzF", "-f", "-"
    found = repository.run("grep", *options, feed=list(texts), allow=[1]).decode(errors="replace")
    worktrees = repository.text("worktree", "list", "--porcelain").splitlines()
    others = {line[9:] for line in worktrees if line.startswith("worktree ")} - {
        str(repository.top)
    }
    copies = (checkout.root / top / checkout.prefix / path for top in others for path in journal)
    return [*filter(None, found.split("\0")), *sorted(str(p) for p in copies if p.exists())]


def _commits_holding(workspace: Workspace, address: str, journal: list[str]) -> list[str]:
    checkout = workspace.checkout
    if not checkout.repository:
        return []
    paths = [
        f":(literal){checkout.prefix}{p}" for p in (*journal, *(v.path for v in workspace.views))
    ]
    search = "log", "--all", "--format=%h", f"-S{address}", "--stdin"
    return checkout.repository.run(*search, feed=["--", *paths]).decode().split()
