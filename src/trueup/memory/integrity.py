"""Checking that the log is whole, and that the index says what the log says."""

from typing import NamedTuple

import msgspec

from ..kernel import events
from ..kernel.heads import erased, replay
from ..store.log import columns
from .ledger import Ledger

_ADDRESSES_AT_ONCE = 2_000


class Verdict(NamedTuple):
    events: int
    faults: list[str]


def verify(ledger: Ledger) -> Verdict:
    """Faults name positions and never addresses, so anyone may ask."""
    faults = [f"The database reports: {fault}" for fault in ledger.store.database.faults()]
    addresses: set[str] = set()
    count, last, chain = 0, 0, ""
    for pos, indexed, lane, stored_chain, text in ledger.store.log.raw():
        try:
            event = events.decode(text)
        except msgspec.DecodeError:
            faults.append(f"Row {pos} is not an event.")
        else:
            addresses.add(event.address)
            if not events.is_intact(event) or tuple(indexed) != columns(event):
                faults.append(f"Row {pos} was changed: it does not match its id.")
            elif pos != last + 1:
                faults.append(f"Rows are missing between {last} and {pos}.")
            elif stored_chain != events.link(chain, event.id, lane):
                faults.append(f"Row {pos} does not follow the row before: one was put in or moved.")
        count, last, chain = count + 1, pos, stored_chain
    if (last, chain) != (ledger.tip.pos, ledger.tip.chain):
        faults.append(f"The log ends at row {last}, and should end at row {ledger.tip.pos}.")
    return Verdict(count, faults or _index_faults(ledger, addresses))


def _index_faults(ledger: Ledger, logged: set[str]) -> list[str]:
    store, faults = ledger.store, []
    addresses = sorted(logged.union(store.heads.addresses()))
    for start in range(0, len(addresses), _ADDRESSES_AT_ONCE):
        some = addresses[start : start + _ADDRESSES_AT_ONCE]
        histories, indexed = store.log.histories(some), store.heads.of(some)
        former = {}
        for address in some:
            history = histories.get(address, [])
            gone = erased([row.event for row in history])
            faults += [
                f"Row {row.pos} has lost its text, and no erasure accounts for that."
                for row in history
                if row.event.body is None and row.event.id not in gone
            ]
            heads, former[address] = replay([(row.event, row.lane) for row in history])
            if heads != indexed.get(address, ()):
                row = f"row {history[-1].pos}" if history else "an entry that is not in it"
                faults.append(f"The index does not agree with the log about {row}.")
        if any(store.former.differences(former)):
            faults.append("The index of replaced versions does not agree with the log.")
    return faults
