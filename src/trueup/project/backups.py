"""Backup files: making one, restoring from one, and keeping erased text out of them."""

import os
from pathlib import Path

from msgspec.structs import replace

from ..errors import BadInput, NewerFormat
from ..files import replace_file
from ..kernel.address import POLICY
from ..kernel.heads import erased
from ..kernel.people import Arrival, require_person
from ..memory import backups
from ..memory.ledger import Ledger
from ..memory.lookups import policy_state
from .workspace import Workspace


def back_up(workspace: Workspace, file: Path) -> int:
    """The file is for its owner only, since it holds private domains too."""
    file, checkout = file.resolve(), workspace.checkout
    if file.exists() and not _is_backup(file):
        raise BadInput(f"{file} exists and is not a trueup backup. Give another name.")
    draft = file.with_name(f".{file.name}.{os.getpid()}.trueup-tmp")
    try:
        with (
            open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as output,
            workspace.call(),
            workspace.memory.reading() as ledger,
        ):
            output.writelines(backups.lines(ledger))
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)
    except FileNotFoundError:
        raise BadInput(
            f"There is no folder {file.parent}. Make it, or give another path."
        ) from None
    finally:
        draft.unlink(missing_ok=True)
    if not workspace.memory.store.database.read_only:
        settings = checkout.settings()
        known = (path for path in (*settings.backups, str(file)) if os.path.exists(path))
        checkout.save(replace(settings, backups=tuple(dict.fromkeys(known))))
    return ledger.tip.pos


def read_backup(file: Path) -> list[Arrival]:
    return backups.parse(file.read_bytes(), str(file))


def restore(workspace: Workspace, arrivals: list[Arrival], why: str) -> Path:
    """Returns a backup of what was there before."""
    memory, action = workspace.memory, "restore a backup"
    with workspace.call() as (caller, _):
        with memory.writing() as ledger:
            require_person(caller, action)
            stamp = f"{ledger.now:%Y%m%dt%H%M%Sz}-{ledger.entropy().hex()[:4]}"
            before = workspace.checkout.store_folder / f"before-restore-{stamp}.jsonl"
            back_up(workspace, before)
            ledger.erased |= backups.restore(ledger, arrivals).erased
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
    return before


def strip_erased(workspace: Workspace, ledger: Ledger) -> list[str]:
    """Rewrite the backups made from this store. Returns those that could not be."""
    erasures = ledger.store.log.erasures()
    histories = ledger.store.log.histories([row.event.address for row in erasures]).values()
    gone = {i for history in histories for i in erased([row.event for row in history])}
    failed = []
    for path in workspace.checkout.settings().backups:
        try:
            content = Path(path).read_bytes()
            after = backups.without_text(content, gone, [(r.event, r.lane) for r in erasures])
            if after != content:
                replace_file(Path(path), after)
        except (OSError, BadInput, NewerFormat):
            failed.append(path)
    return failed


def _is_backup(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as content:
        return content.read(16) in (b"", b'{"trueup_backup"')
