"""The drafts that a killed process leaves beside the files that it was replacing."""

import os
from collections.abc import Iterable
from contextlib import suppress

from ..checkout import FOLDER, JOURNAL
from ..views.pages import View
from .workspace import Workspace

_SUFFIX = ".trueup-tmp"
DRAFTS = f".*{_SUFFIX}"


def sweep(workspace: Workspace, views: Iterable[View]) -> None:
    checkout = workspace.checkout
    pages = (checkout.root / view.path for view in views)
    folders = {checkout.root, checkout.root / FOLDER, *(checkout.root / JOURNAL).glob("*/")}
    folders |= {file.parent for file in (*pages, *checkout.backups())}
    drafts = [*checkout.store_folder.rglob(DRAFTS)]
    for folder in folders:
        with suppress(OSError):
            # A glob would make a path of every journal file.
            drafts += (folder / name for name in os.listdir(folder) if name.endswith(_SUFFIX))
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
