"""Keeping a branch's facts with it when it is renamed, and from the next one of its name."""

from ..git import Repository
from ..kernel.events import Event
from ..kernel.heads import DROPPED, MAINLINE
from ..kernel.scopes import Access
from ..kernel.travel import travels
from ..memory.intake import carry
from ..memory.ledger import Ledger
from ..memory.reader import Reader
from .folder import Folder


def follow(ledger: Ledger, repository: Repository, folder: Folder, lane: str) -> None:
    """For the branch that is checked out."""
    states = Reader(ledger, Access(), MAINLINE).marked("branched").states if lane else ()
    lanes = {head.lane for state in states for head in state.unmerged}

    def events_where(some: set[str]) -> list[Event]:
        at = [s.address for s in states if any(head.lane in some for head in s.unmerged)]
        return [row.event for rows in ledger.store.log.histories(at).values() for row in rows]

    # What is older than the branch, and in none of its files, was a deleted namesake's.
    created = repository.created(lane)
    older = (e for e in events_where({lane}) if e.at.timestamp() < created)
    inherited = folder.lacking([event.id for event in older if travels(event, ledger.policy)])
    carry(ledger, inherited, f"{lane}~deleted", stays=lambda other: other != lane)
    if not lanes - {lane}:
        return
    former, branches = repository.former_names(lane), repository.branches() | {DROPPED}
    ids = [event.id for event in events_where(former)]
    carry(ledger, ids, lane, stays=lambda other: other not in former)
    # It also takes over from a branch that is gone, if it has the files.
    ids = [event.id for event in events_where(lanes - branches)]
    carry(ledger, set(ids) - set(folder.lacking(ids)), lane, branches.__contains__)
