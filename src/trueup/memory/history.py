"""The log as people and agents read it: newest first, within scope, frozen text withheld."""

from datetime import datetime

import msgspec
from msgspec.structs import replace

from ..kernel.address import POLICY, domain_of, key_of, namespace_of
from ..kernel.constitution import SCOPES
from ..kernel.entry import one_line, text_of
from ..kernel.events import VERSIONS, Event
from ..kernel.heads import Head, age_counts_from
from ..store.log import Filter
from .reader import Reader


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """One event."""

    seq: int
    ref: str
    address: str
    # `write`, `done`, `propose`, `approve`, or the kind of the event.
    action: str
    at: datetime
    agent: str
    text: str | None
    source: str | None
    # `replaced`, `frozen`, or the status of a version that is still a head. None if no version.
    status: str | None
    id: str
    why: str | None = None
    task: str | None = None
    decided: tuple[str, ...] = ()
    branch: str = ""
    scope: str = ""
    session: str = ""
    # The digest of the writer's context, which cannot be used as one.
    context: str = ""

    def __str__(self) -> str:
        status = f" [{self.status.upper()}]" if self.status in ("replaced", "frozen") else ""
        details = [*self.decided, self.source, self.why and f"why: {self.why}"]
        said = (f": {self.text}" if self.text else "") + (
            f" ({', '.join(filter(None, details))})" if any(details) else ""
        )
        return one_line(
            f"{self.at:%Y-%m-%d %H:%M} {self.agent} {self.action} {self.ref}{status}{said}"
        )


def history(reader: Reader, only: Filter, limit: int) -> list[Record]:
    reach = reader.reach
    if all(layer >= SCOPES for layer in reader.access.layers):
        reach = replace(reach, namespaces=(*reach.namespaces, POLICY))
    events = [row.event for row in reader.store.log.latest(only, reach, reader.output_lane, limit)]
    current = reader.store.heads.of(list({event.address for event in events}))
    heads = {head.event.id: head for some in current.values() for head in some}
    return [
        record_of(reader, event, heads.get(event.id))
        for event in events
        if not _names_private_domain(event, reach.private)
    ]


def record_of(reader: Reader, event: Event, current: Head | None) -> Record:
    head, said = current or Head(event, "", age_counts_from(event), ""), event.said
    frozen = head.is_frozen(reader.now)
    unclassified = "classification" in event.awaits
    withheld = (frozen or unclassified) and not reader.person
    is_version = event.kind in VERSIONS
    status = "frozen" if frozen and head.live else head.status if current else "replaced"
    text = said.text if event.kind == "retire" or not is_version else text_of(head)
    if namespace_of(event.address) == POLICY:
        text = " ".join(filter(None, (text, said.owner, *event.data.values())))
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
        task=said.task or None,
        decided=event.decided or event.awaits,
        branch=event.branch,
        scope=event.scope,
        session=event.session,
        context=event.context,
    )


def _action(event: Event) -> str:
    if event.awaits:
        return "propose"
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
