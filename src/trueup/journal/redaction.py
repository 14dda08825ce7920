"""The only changes ever made to a journal file: taking out what must not be in it."""

from msgspec.structs import replace

from ..kernel.events import Event
from ..kernel.travel import loses_text, malformed, travels
from ..memory.intake import erased_histories
from ..memory.ledger import Ledger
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


def withdraw(ledger: Ledger, folder: Folder, dropped: frozenset[str]) -> int:
    tracked, beyond_reach = folder.tracked("--cached"), set()

    def kept(name: str, event: Event) -> Event | None:
        if event.kind == "erase" or malformed(event):
            return event
        if travels(event, ledger.policy) and event.id not in dropped:
            return event
        if name in tracked:
            beyond_reach.add(event.id)
            return event
        return None

    folder.rewrite(folder.names(), kept)
    return len(beyond_reach)
