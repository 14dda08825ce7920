"""A new store in place of a damaged one, from what can still be read and from the journal."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp

from ..checkout import Checkout
from ..errors import Damaged
from ..kernel.travel import loses_text
from ..store.choose import URL
from ..store.salvage import Salvage, salvage
from ..store.sqlite import LOG_FILE, SESSIONS_FILE
from . import Project
from .link import link_of
from .sync import Report

# A file that asks the next sync to verify the log, which takes too long to do every time.
SUSPECT = "suspect"


def sync_or_rebuild(checkout: Checkout, open_project: Callable[[], Project]) -> Report:
    if not _keeps_its_store(checkout):
        return open_project().sync()
    suspect = checkout.store_folder / SUSPECT
    try:
        project = open_project()
        if not (suspect.exists() and project.verify().faults):
            report = project.sync()
            suspect.unlink(missing_ok=True)
            return report
    except Damaged:
        pass
    aside = set_store_aside(checkout)
    project, found = open_project(), salvage(aside / LOG_FILE)
    memory = project.workspace.memory
    with memory.writing() as ledger:
        # With a row missing, an erasure could seem to cover other versions than it does.
        erased = loses_text(event for event, _ in found.sound)
        known = ledger.store.log.known([event.id for event, _ in found.sound])
        rows = [(e, lane) for e, lane in found.sound if (e.id in erased) == (e.body is None)]
        ledger.put([row for row in rows if row[0].id not in known])
    report = project.sync()
    with memory.reading() as ledger:
        ids = [*found.spoiled, *(event.id for event, _ in found.sound)]
        lost = len(ids) - len(ledger.store.log.known(ids))
    report.notes.append(_account(found, lost, bool(project.workspace.journal)))
    report.notes.append(f"The damaged files are in {aside}. Every session needs a new brief.")
    return report


def doubt_store(checkout: Checkout) -> bool:
    """Returns whether the next sync can do something about it."""
    if own := _keeps_its_store(checkout) and os.access(checkout.store_folder, os.W_OK):
        (checkout.store_folder / SUSPECT).touch()
    return own


def set_store_aside(checkout: Checkout) -> Path:
    """Keep a damaged store's files, and leave room for a new one."""
    folder, now = checkout.store_folder, time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    aside = Path(mkdtemp(prefix=f"damaged-{now}-", dir=folder))
    for name in (SESSIONS_FILE, LOG_FILE):
        for file in folder.glob(f"{name}*"):
            file.replace(aside / file.name)
    (folder / SUSPECT).unlink(missing_ok=True)
    return aside


def _keeps_its_store(checkout: Checkout) -> bool:
    return not (os.environ.get(URL, "").strip() or link_of(checkout))


def _account(found: Salvage, lost: int, journaled: bool) -> str:
    sources = ["the journal"] * journaled + ["what could be read of it"] * bool(found.sound)
    done = f"is rebuilt from {' and '.join(sources)}" if sources else "starts again empty"
    if found.complete and not lost:
        return f"The store was damaged, and {done}. No event was lost."
    read = len(found.sound) + len(found.spoiled)
    since = f" after event {read:,}" if read else ""
    if found.complete:
        outcome = f"{lost:,} of its events could not be rebuilt."
    elif journaled:
        outcome = (
            f"The old log could not be read{since}, so any readings, output and private domains"
            f"{' from then on' * bool(read)} are lost. Run trueup sync on each other branch and"
            " worktree that has writes of its own."
        )
    else:
        outcome = f"The old log could not be read{since}, and this project keeps no journal."
    return f"The store was damaged, and {done}. {outcome} If you have a backup, run trueup restore."
