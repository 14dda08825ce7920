"""Backup files: making one, restoring from one, and keeping erased text out of them."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..checkout import BEFORE_RESTORE, JOURNAL
from ..errors import BadInput, NewerFormat
from ..files import replace_file
from ..git import Repository
from ..kernel.address import POLICY
from ..kernel.people import Arrival, require_person
from ..memory import backups
from ..memory.ledger import Ledger
from ..memory.lookups import policy_state
from ..views.block import Document, Unclosed
from ..views.typed import typed_lines
from ..views.writer import reader_for_views
from .workspace import Workspace


def back_up(workspace: Workspace, file: Path) -> int:
    file = file.resolve()
    if file.exists() and not _is_backup(file):
        raise BadInput(f"{file} exists and is not a trueup backup. Give another name.")
    if not file.parent.is_dir():
        raise BadInput(f"There is no folder {file.parent}. Make it, or give another path.")
    if file.is_relative_to(workspace.checkout.root / JOURNAL):
        raise BadInput(f"{JOURNAL} is committed, and a backup is private. Give another folder.")
    with workspace.call(), workspace.memory.reading() as ledger:
        _write(workspace, ledger, file)
        return ledger.tip.pos


def read_backup(file: Path) -> list[Arrival]:
    return backups.parse(file.read_bytes(), str(file))


def restore(workspace: Workspace, arrivals: list[Arrival], why: str) -> Path:
    """Returns a backup of what was there before."""
    memory, action = workspace.memory, "restore a backup"
    with workspace.call(refresh=False) as (caller, _):
        with memory.writing() as ledger:
            require_person(caller, action)
            stamp = f"{ledger.now:%Y%m%dt%H%M%Sz}-{ledger.entropy().hex()[:4]}"
            before = workspace.checkout.store_folder / f"{BEFORE_RESTORE}{stamp}.jsonl"
            _write(workspace, ledger, before)
            _empty_views(workspace, ledger, caller.lane)
            backups.restore(ledger, arrivals)
            # The backup may bring erasures of its own, of text that the old pages still hold.
            ledger.erased |= {row.event.address for row in ledger.store.log.erasures()}
        memory.decide(
            caller,
            action,
            why,
            lambda ledger, desk: desk.set_policy(
                policy_state(ledger, f"{POLICY}/restore/{stamp}"), "irreversible"
            ),
        )
        if workspace.journal:
            workspace.journal.look_again()
            workspace.journal.catch_up()
        with memory.reading() as ledger:
            reader = reader_for_views(ledger, caller.lane)
            for view in workspace.views:
                workspace.writer.refresh(reader, view)
    return before


def strip_erased(workspace: Workspace, ledger: Ledger) -> list[str]:
    """Rewrite the backups made from this store. Returns those that could not be."""
    failed = []
    for file in workspace.checkout.backups():
        try:
            content = file.read_bytes()
            if (after := backups.without_erased(content, ledger)) == content:
                continue
            # Another project may since have made its own backup under the same name.
            if file.parent == workspace.checkout.store_folder or backups.is_of(content, ledger):
                _put(file, [after])
            else:
                failed.append(str(file))
        except (OSError, BadInput, NewerFormat):
            failed.append(str(file))
    return failed


def _write(workspace: Workspace, ledger: Ledger, file: Path) -> None:
    checkout = workspace.checkout
    _put(file, backups.lines(ledger))
    # With a read-only store, git's folder is read-only too.
    if not workspace.memory.store.database.read_only:
        _hide_from_git(checkout.repository, file)
        checkout.note_backup(file)


def _put(file: Path, content: Iterable[bytes]) -> None:
    """On disk before it replaces an older backup, and for its owner only."""
    draft = file.with_name(f".{file.name}.{os.getpid()}.trueup-tmp")
    try:
        with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
            output.writelines(content)
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _hide_from_git(repository: Repository | None, file: Path) -> None:
    """A backup holds private domains, which `git add -A` must not pick up."""
    if not repository or file.is_relative_to(repository.common_dir):
        return
    # It may lie in another worktree, which has the same list.
    around = Repository.around(file.parent)
    if around and around.common_dir == repository.common_dir:
        path = file.relative_to(around.top).as_posix()
        pattern = os.fsencode("/" + re.sub(r"[*?[\\ ]", r"\\\g<0>", path))
        rules = repository.common_dir / "info/exclude"
        lines = rules.read_bytes().splitlines() if rules.exists() else []
        if pattern not in lines:
            replace_file(rules, b"\n".join((*lines, b"# trueup: a backup", pattern, b"")))


def _empty_views(workspace: Workspace, ledger: Ledger, lane: str) -> None:
    """Rows of versions that the restored log lacks would pass for lines typed by hand."""
    reader = reader_for_views(ledger, lane)
    for view in workspace.views:
        file = workspace.checkout.inside(view.path)
        with suppress(FileNotFoundError, Unclosed):
            if file and (document := Document.parse(file.read_bytes())):
                typed = typed_lines(reader, document.block, view.render(reader).lines)
                replace_file(file, document._replace(block=typed).content())


def _is_backup(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as content:
        return content.read(16) in (b"", b'{"trueup_backup"')
