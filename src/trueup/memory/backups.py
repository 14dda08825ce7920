"""The whole log as JSON Lines: a header, each event with its lane, and a trailer."""

from collections.abc import Collection, Iterator

import msgspec
from msgspec.structs import replace

from ..errors import BadInput, NewerFormat
from ..kernel.events import FORMAT, Event, encode, is_intact, link
from ..kernel.people import Arrival
from .ledger import Ledger


class _Header(msgspec.Struct):
    trueup_backup: int


class _Row(msgspec.Struct):
    lane: str
    event: Event


class _Trailer(msgspec.Struct):
    events: int
    chain: str


def lines(ledger: Ledger) -> Iterator[bytes]:
    yield encode(_Header(FORMAT)) + b"\n"
    for _, event, lane in ledger.store.log.after():
        yield encode(_Row(lane, event)) + b"\n"
    yield encode(_Trailer(ledger.tip.pos, ledger.tip.chain)) + b"\n"


def parse(content: bytes, name: str) -> list[Arrival]:
    """Every row, if the backup is whole."""
    first, *rest = content.strip().splitlines() or [b""]
    arrivals, chain, number = [], "", 1
    try:
        if (version := msgspec.json.decode(first, type=_Header).trueup_backup) > FORMAT:
            raise NewerFormat(
                f"{name} has format {version}, and this trueup reads up to {FORMAT}."
                " Upgrade trueup. Nothing was changed."
            )
        decode = msgspec.json.Decoder(_Row).decode
        for number, line in enumerate(rest[:-1], 2):
            row = decode(line)
            if not is_intact(row.event):
                raise BadInput(f"{name}:{number}: this event was altered. Use another backup.")
            arrivals.append((row.event, row.lane))
            chain = link(chain, row.event.id, row.lane)
        number = len(rest) + 1
        trailer = msgspec.json.decode(b"".join(rest[-1:]), type=_Trailer)
    except (msgspec.DecodeError, UnicodeDecodeError):
        cause = "this is not a trueup backup" if number == 1 else "it is cut short or damaged here"
        raise BadInput(f"{name}:{number}: {cause}. Give a file that trueup backup made.") from None
    if trailer != _Trailer(len(arrivals), chain):
        raise BadInput(f"{name}: lines are missing or out of order. Use another backup.")
    return arrivals


def restore(ledger: Ledger, arrivals: list[Arrival]) -> Ledger:
    """Replace the log. What has been erased since the backup stays erased."""
    ids = {event.id for event, _ in arrivals}
    erasures = [(row.event, row.lane) for row in ledger.store.log.erasures()]
    ledger.store.database.reset()
    restored = Ledger(ledger.store)
    restored.put([*arrivals, *(erasure for erasure in erasures if erasure[0].id not in ids)])
    return restored


def without_text(content: bytes, ids: Collection[str], erasures: list[Arrival]) -> bytes:
    """The backup with these events' text taken out, and the erasures that account for it."""
    arrivals = parse(content, "backup")
    present = {event.id for event, _ in arrivals}
    if not any(event.id in ids and event.body for event, _ in arrivals):
        return content
    arrivals += (erasure for erasure in erasures if erasure[0].id not in present)
    rows, chain = [encode(_Header(FORMAT))], ""
    for event, lane in arrivals:
        rows.append(encode(_Row(lane, replace(event, body=None) if event.id in ids else event)))
        chain = link(chain, event.id, lane)
    return b"\n".join((*rows, encode(_Trailer(len(arrivals), chain)), b""))
