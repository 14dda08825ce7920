"""The drafts that a killed process leaves beside the files that it was replacing."""

import os
from collections.abc import Iterable
from contextlib import suppress

from ..checkout import FOLDER, JOURNAL
from ..views.pages import View
from .workspace import Workspace

_DRAFTS = ".*.trueup-tmp"


def sweep(workspace: Workspace, views: Iterable[View]) -> None:
    checkout = workspace.checkout
    pages = (checkout.root / view.path for view in views)
    folders = {checkout.root, checkout.root / FOLDER}
    folders |= {file.parent for file in (*pages, *checkout.backups())}
    drafts = [draft for folder in folders for draft in folder.glob(_DRAFTS)]
    drafts += checkout.store_folder.rglob(_DRAFTS)
    if workspace.journal:
        drafts += (checkout.root / JOURNAL / name for name in workspace.journal.folder.drafts())
    for draft in drafts:
        writer = draft.name.split(".")[-2]
        if writer.isdecimal() and not _is_running(int(writer)):
            with suppress(OSError):  # Another sync was first, or the folder is read-only.
                draft.unlink()


def _is_running(process: int) -> bool:
    # On Windows this would signal it. There an open file cannot be deleted anyway.
    if os.name != "posix":
        return False
    try:
        os.kill(process, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True
