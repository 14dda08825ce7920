"""The whole log as JSON Lines: a header, each event with its lane, and a trailer."""

from codecs import BOM_UTF8
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from ..errors import BadInput, NewerFormat
from ..kernel.address import POLICY
from ..kernel.events import FORMAT, Event, encode, is_intact, link
from ..kernel.people import Arrival
from ..kernel.policy import private_address
from ..kernel.tokens import TOKENS
from ..kernel.travel import loses_text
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
    first, *rest = content.removeprefix(BOM_UTF8).strip().splitlines() or [b""]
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
    """Replace the log. What is erased, private or revoked stays so, and tokens go on working."""
    decided = {head.event.address for head in ledger.store.heads.in_namespace(POLICY)}
    tokens = sorted(address for address in decided if address.startswith(TOKENS))
    private = map(private_address, ledger.policy.private)
    marks = ledger.store.log.histories([*private, *tokens]).values()
    kept = [(row.event, row.lane) for history in marks for row in history]
    rows = _erasing(_with(arrivals, kept), ledger)
    ledger.store.database.reset()
    restored = Ledger(ledger.store)
    restored.put(rows)
    return restored


def without_erased(content: bytes, ledger: Ledger) -> bytes:
    """The backup without erased text, and with the erasures that account for that."""
    arrivals = parse(content, "backup")
    after = _erasing(arrivals, ledger)
    if after[: len(arrivals)] == arrivals:
        return content
    rows, chain = [encode(_Header(FORMAT))], ""
    for event, lane in after:
        rows.append(encode(_Row(lane, event)))
        chain = link(chain, event.id, lane)
    return b"\n".join((*rows, encode(_Trailer(len(after), chain)), b""))


def is_of(content: bytes, ledger: Ledger) -> bool:
    """Whether the backup has any event in common with the log."""
    return bool(ledger.store.log.known([event.id for event, _ in parse(content, "backup")]))


def _erasing(arrivals: list[Arrival], ledger: Ledger) -> list[Arrival]:
    """With the ledger's erasures, and the versions that join one erasure to the next."""
    log = ledger.store.log
    histories = log.histories([row.event.address for row in log.erasures()]).values()
    rows = (row for history in histories for row in history)
    arrivals = _with(
        arrivals, [(r.event, r.lane) for r in rows if r.event.kind == "erase" or not r.event.body]
    )
    gone = loses_text(event for event, _ in arrivals)
    return [(replace(e, body=None) if e.id in gone else e, lane) for e, lane in arrivals]


def _with(arrivals: list[Arrival], more: list[Arrival]) -> list[Arrival]:
    present = {event.id for event, _ in arrivals}
    return [*arrivals, *(arrival for arrival in more if arrival[0].id not in present)]
