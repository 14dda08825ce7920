"""The only changes ever made to a journal file: taking out what must not be in it."""

from msgspec.structs import replace

from ..kernel.events import Event
from ..kernel.travel import loses_text, malformed, travels
from ..memory.intake import erased_histories
from ..memory.ledger import Ledger
from .committed import Committed
from .folder import Folder


def strip_erased(ledger: Ledger, folder: Folder, *, unread_too: bool) -> None:
    logged = erased_histories(ledger)
    if not logged:
        return
    addresses = {event.address for event in logged}
    names = folder.names() if unread_too else folder.holding([event.id for event in logged])
    filed = [event for event in folder.events(names) if event.address in addresses]
    gone = loses_text(logged, filed)
    if any(event.body and event.id in gone for event in filed):
        folder.rewrite(names, lambda _, e: replace(e, body=None) if e.body and e.id in gone else e)


def withdraw(ledger: Ledger, folder: Folder, committed: Committed, dropped: frozenset[str]) -> int:
    names, beyond_reach = folder.names(), set()
    in_git = folder.tracked("--cached") | committed.among(names)
    with_erasures = set()

    def kept(name: str, event: Event) -> Event | None:
        if event.kind == "erase":
            with_erasures.add(name)
            return event
        if malformed(event) or (travels(event, ledger.policy) and event.id not in dropped):
            return event
        if name in in_git:
            beyond_reach.add(event.id)
            return event
        return None

    folder.rewrite(names, kept)
    # Only now is it known which erasures have nothing left to follow.
    folder.rewrite(
        with_erasures - in_git,
        lambda _, e: e if e.kind != "erase" or malformed(e) or folder.takes(ledger, e) else None,
    )
    return len(beyond_reach)
