"""The log as people and agents read it: newest first, within scope, frozen text withheld."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from msgspec.structs import replace

from ..kernel.address import POLICY, domain_of, key_of, namespace_of
from ..kernel.constitution import SCOPES
from ..kernel.entry import one_line, text_of
from ..kernel.events import VERSIONS, Event
from ..kernel.heads import Head, age_counts_from
from ..kernel.tokens import TOKENS
from ..store import remarks
from ..store.log import Filter, Logged
from ..store.trail import Lens, Trail
from .reader import Reader


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """One event."""

    seq: int
    ref: str
    address: str
    # `write`, `done`, `propose`, `approve`, `undo`, or the kind of the event.
    action: str
    at: datetime
    agent: str
    text: str | None
    source: str | None
    # `replaced`, `closed` for a proposal, `frozen`, or the status of a head. None if no version.
    status: str | None
    id: str
    why: str | None = None
    task: str | None = None
    decided: tuple[str, ...] = ()
    branch: str = ""
    scope: str = ""
    session: str = ""
    delegated_by: str = ""
    # The digest of the writer's context, which cannot be used as one.
    context: str = ""
    # A version that is no longer in effect, frozen or not.
    replaced: bool = False
    # The seq of the version that it takes back.
    undoes: str | None = None

    def __str__(self) -> str:
        status = (
            f" [{self.status.upper()}]" if self.status in ("replaced", "closed", "frozen") else ""
        )
        details = [
            self.undoes and f"undoes @{self.undoes}",
            *self.decided,
            self.source,
            self.why and f"why: {self.why}",
        ]
        said = (f": {self.text}" if self.text else "") + (
            f" ({', '.join(filter(None, details))})" if any(details) else ""
        )
        return one_line(
            f"{self.at:%Y-%m-%d %H:%M} {self.agent} {self.action} {self.ref}{status}{said}"
        )


def trail_of(reader: Reader, *, policy: bool = False) -> Trail:
    """With `policy`, people's standing decisions too, for a caller who has every scope."""
    reach = reader.reach
    if policy and all(layer >= SCOPES for layer in reader.access.layers):
        reach = replace(reach, namespaces=(*reach.namespaces, POLICY))
    # People answer for what every agent does, so they can trace any agent's output.
    all_output = reader.person and "output" in reach.namespaces
    lens = Lens(reach, None if all_output else reader.output_lane, reader.ledger.point)
    return Trail(reader.store.database, lens)


def history(reader: Reader, only: Filter, limit: int) -> list[Record]:
    trail, private, wanted = trail_of(reader, policy=True), reader.reach.private, limit
    while True:
        rows = trail.latest(only, wanted)
        visible = [row for row in rows if not _names_private_domain(row.event, private)]
        if not reader.person:
            visible = [row for row in visible if not row.event.address.startswith(TOKENS)]
        # A page that came up short would tell that something was left out of it.
        if len(visible) >= limit or len(rows) < wanted:
            return records(reader, visible[:limit])
        wanted *= 2


def records(reader: Reader, rows: Sequence[Logged]) -> list[Record]:
    positions = [row.pos for row in rows]
    current = reader.store.heads.at(positions)
    former = {head.event.id: head for head in reader.store.former.at(positions)}
    return [
        record_of(reader, row.event, current[row.pos].head)
        if row.pos in current
        else record_of(reader, row.event, None, former.get(row.event.id))
        for row in rows
    ]


def record_of(
    reader: Reader, event: Event, current: Head | None, former: Head | None = None
) -> Record:
    head, said = current or former or Head(event, "", age_counts_from(event), ""), event.said
    frozen = head.is_frozen(reader.now)
    unclassified = "classification" in event.awaits
    withheld = not reader.person and (frozen or unclassified or _tells_of_unread(reader, event))
    is_version = event.kind in VERSIONS
    ended = "closed" if event.awaits else "replaced"
    status = "frozen" if frozen and head.live else head.status if current else ended
    text = said.text if event.kind == "retire" or not is_version else text_of(head)
    if namespace_of(event.address) == POLICY:
        settings = (f"{name}={value}" for name, value in event.data.items() if name != "sha256")
        text = " ".join(filter(None, (text, said.owner, *settings)))
    return Record(
        seq=event.seq,
        ref=head.ref,
        address=event.address,
        action=_action(event),
        at=event.at,
        agent=event.agent,
        text=None if withheld else text or None,
        source=None if withheld else said.source or None,
        status=status if is_version else None,
        id=event.id,
        why=None if withheld else said.why or None,
        task=None if withheld else said.task or None,
        decided=event.decided or event.awaits,
        branch=event.branch,
        scope=event.scope,
        session=event.session,
        delegated_by=event.delegated_by,
        context=event.context,
        replaced=is_version and not current,
        undoes=event.data.get("undoes"),
    )


def _tells_of_unread(reader: Reader, event: Event) -> bool:
    """A contradiction's reason is about both entries, so it takes leave to read both."""
    if not (pair := event.data.get("pair")):
        return False
    halves = remarks.contradictions(reader.store.database)
    sides = {half.address for half in halves if half.data.get("pair") == pair}
    return sum(reader.access.allows("read", side) for side in sides) < 2


def _action(event: Event) -> str:
    if event.awaits:
        return "propose"
    if "undoes" in event.data:
        return "undo"
    if event.about and event.kind in VERSIONS:
        return "approve"
    return "done" if event.done else event.kind


def _names_private_domain(event: Event, private: tuple[str, ...]) -> bool:
    if namespace_of(event.address) != POLICY:
        return False
    key = key_of(event.address)
    granted = event.said.text.split() if domain_of(event.address) == "scopes" else ()
    named = {key, key.rpartition(".")[0], *(scope.partition("/")[2] for scope in granted)}
    return not named.isdisjoint(private)
