"""Following erased text into every file that trueup wrote it to."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path

import msgspec

from ..adopt.shadow.copies import forget_erased
from ..checkout import JOURNAL
from ..errors import BadInput
from ..git import Repository
from ..kernel.address import parse_address
from ..kernel.events import Body
from ..kernel.people import Desk
from ..memory.intake import forget_held
from ..memory.ledger import UNSCRUBBED, Ledger
from ..store.quoting import forget_quotes
from . import backups, drafts
from .workspace import Workspace

# A shorter text could stand anywhere by chance.
_DISTINCTIVE = 12


class Erased(msgspec.Struct, frozen=True):
    address: str
    versions: int
    # What still holds the text, and is beyond trueup's reach.
    commits: list[str]
    staged: list[str]
    files: list[str]
    # Other entries that say the same.
    entries: list[str]


def erase(workspace: Workspace, address: str, why: str) -> Erased:
    address = parse_address(address)

    def act(ledger: Ledger, desk: Desk) -> dict[str, str]:
        history = ledger.store.log.histories([address]).get(address)
        if not history:
            raise BadInput(f"There is no {address} in the log. Find its address with recall.")
        texts = {r.event.id: r.event.said.text for r in history if r.event.kind == "write"}
        if any(row.event.body and row.event.kind != "erase" for row in history):
            desk.erase(address, ledger.store.heads.of([address]).get(address, ()))
        ledger.erased.add(address)
        forget_held(ledger, address)
        forget_quotes(ledger.store.database, _telling(texts.values()))
        return texts

    with workspace.call() as (caller, _):
        # A fault in the config must stop it before it starts, and not halfway.
        views = workspace.views
        texts = workspace.memory.decide(caller, "erase", why, act)
        telling = _telling(texts.values())
        workspace.writer.purge(views, lambda line: f"`{address}@" in line)
        # A person's own lines in a view are theirs to remove, but the backups are ours.
        workspace.writer.purge((), lambda line: any(text in line for text in telling))
    with workspace.memory.reading() as ledger:
        journal = workspace.journal
        if journal:
            journal.strip_erased(ledger, unread_too=True)
        names = journal.folder.names_of(list(texts)).values() if journal else ()
        ours = sorted({f"{JOURNAL}/{name}" for some in names for name in some})
        ours += (view.path for view in views)
        unreached = backups.strip_erased(workspace, ledger)
        entries = {
            row.event.address
            for row in ledger.store.log.after()
            if row.event.body and _quotes(row.event.body, telling)
        }
    files = dict.fromkeys((*unreached, *_files_holding(workspace, telling, address, ours)))
    commits, staged = _in_git(workspace, address, ours)
    return Erased(address, len(texts), commits, staged, list(files), sorted(entries))


def scrub(workspace: Workspace) -> None:
    """After text was taken out of the log, by an erasure made here or one that came in."""
    memory = workspace.memory
    addresses, memory.erased = memory.erased, set()
    workspace.writer.purge((), lambda line: any(f"`{address}@" in line for address in addresses))
    forget_erased(workspace.checkout, addresses)
    for damaged in workspace.checkout.store_folder.glob("damaged-*"):
        if any(_holds(file, addresses) for file in damaged.iterdir()):
            shutil.rmtree(damaged)
    memory.store.database.scrub()
    with memory.reading() as ledger:
        backups.strip_erased(workspace, ledger)
        drafts.sweep(workspace, workspace.views_under(ledger.policy))
        ledger.store.notes.forget(UNSCRUBBED, list(addresses))


def finish_erasures(workspace: Workspace) -> None:
    """Go on with one that was cut short, and strip journal lines that a merge brought back."""
    with workspace.memory.reading() as ledger:
        workspace.memory.erased |= ledger.store.notes.all(UNSCRUBBED).keys()
        if workspace.journal:
            workspace.journal.strip_erased(ledger)


def _telling(texts: Iterable[str]) -> set[str]:
    return {line for text in texts for line in text.split("\n") if len(line) >= _DISTINCTIVE}


def _quotes(body: Body, texts: Collection[str]) -> bool:
    said = "\n".join(msgspec.structs.astuple(body))
    return any(text in said for text in texts)


def _marks(address: str) -> tuple[str, str]:
    """How a journal line that has its text begins, and a page's row."""
    return f'"address":"{address}","body"', f"`{address}@"


def _files_holding(
    workspace: Workspace, texts: Collection[str], address: str, ours: Sequence[str]
) -> Iterator[str]:
    """In every worktree, and beside the store. Of files that git ignores, only trueup's own."""
    checkout, repository = workspace.checkout, workspace.checkout.repository
    found = [
        file
        for file in _files_in(checkout.store_folder if repository else checkout.root)
        # To close a file of the open store would give up this process's locks on it.
        if file.parent != checkout.store_folder or ".db" not in file.name
        if _holds(file, texts)
    ]
    for top in repository.worktrees() if repository else ():
        found += _grepped(Repository.around(top), texts)
        if top / checkout.prefix != checkout.root:
            copies = (top / checkout.prefix / path for path in ours)
            found += (copy for copy in copies if _holds(copy, _marks(address)))
    return (str(file).removeprefix(os.path.join(checkout.root, "")) for file in sorted(found))


def _grepped(repository: Repository | None, texts: Collection[str]) -> list[Path]:
    if not (repository and texts):
        return []
    listing = repository.run("grep", "--untracked", "-lzF", "-f", "-", feed=list(texts), allow=[1])
    return [repository.top / os.fsdecode(path) for path in listing.split(b"\0") if path]


def _in_git(workspace: Workspace, address: str, ours: Sequence[str]) -> tuple[list[str], list[str]]:
    """The commits that added or removed a line of it, and the files that are staged with one."""
    checkout, repository = workspace.checkout, workspace.checkout.repository
    if not repository:
        return [], []
    paths = [f":(literal){checkout.prefix}{path}" for path in ours]
    commits, staged = [], []
    for mark in _marks(address):
        search = "log", "--all", "--reflog", "--format=%h", f"-S{mark}", "--stdin"
        commits += repository.run(*search, feed=["--", *paths]).decode().split()
        staged += repository.text("grep", "--cached", "-lzF", "-e", mark, allow=[1]).split("\0")
    changed = set(repository.text("diff", "--cached", "--name-only", "-z").split("\0")) - {""}
    return list(dict.fromkeys(commits)), sorted(changed.intersection(staged))


def _files_in(folder: Path) -> Iterator[Path]:
    return (Path(within, name) for within, _, names in os.walk(folder) for name in names)


def _holds(file: Path, texts: Collection[str]) -> bool:
    # An empty file cannot be mapped.
    with suppress(OSError, ValueError):
        if file.is_file():
            with file.open("rb") as opened, mmap(opened.fileno(), 0, access=ACCESS_READ) as content:
                return any(content.find(text.encode()) >= 0 for text in texts)
    return False
