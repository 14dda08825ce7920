"""How a file's rows differ from the log, and the mechanical reason for each difference."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

import msgspec

from ...kernel.events import Event
from ...kernel.heads import Head, State
from ...memory.reader import Reader
from ..ages import Ages
from ..items import Found
from .matching import Evidence, Match, Versions, match, says


class Why(StrEnum):
    NEVER_ENTERED = "never entered the log"
    OTHER_WORDS = "its task is in the log, but not these words"
    PENDING = "awaits review"
    UNMERGED = "is in the log on another branch only"
    FROZEN = "is in the log as a frozen decision only"
    CLOSED = "closed since"
    REPLACED = "replaced since"
    UNEXPLAINED = "unexplained"


# The log is ahead of the row, so the row can go and nothing is lost.
LAG = (Why.CLOSED, Why.REPLACED)


class Difference(msgspec.Struct, frozen=True):
    # None for an entry that came from the file, and has no row in it any more.
    line: int | None
    explanation: Why
    # The row's own words. The log's are for `recall` to show.
    text: str = ""
    ref: str | None = None
    matched_by: Evidence | None = None


class Compared(NamedTuple):
    """A row, or a passage of prose, with what the log has for it."""

    row: Found
    match: Match | None = None
    head: Head | None = None
    why: Why | None = Why.NEVER_ENTERED

    @property
    def is_held(self) -> bool:
        """Whether the log has the row, or a later word on it."""
        return self.why is None or self.why in LAG

    @property
    def difference(self) -> Difference | None:
        if self.why is None:
            return None
        ref, by = self.head.ref if self.head else None, self.match.by if self.match else None
        return Difference(self.row.line, self.why, self.row.own_text, ref, by)


def compare(
    reader: Reader, name: str, rows: Sequence[Found], versions: Versions, ages: Ages
) -> list[Compared]:
    matches = match(rows, versions)
    states = reader.states({found.address for found in matches.values()})
    compared = []
    for index, row in enumerate(rows):
        if (found := matches.get(index)) and (state := states.get(found.address)):
            head, why = _judged(name, row, found, state, versions[found.address], ages)
            if row.namespace != "decisions" and head.live and head.is_frozen(reader.now):
                why = Why.FROZEN
            compared.append(Compared(row, found, head, why))
        else:
            compared.append(Compared(row))
    return compared


def orphans(
    reader: Reader, name: str, compared: Sequence[Compared], versions: Versions
) -> list[Difference]:
    """The entries that came from the file and still hold, though their rows are gone."""
    claimed = {row.match.address for row in compared if row.match}
    left = (at for at in versions if at not in claimed and came_from(versions[at][-1], name))
    heads = (head for state in reader.states(left).values() for head in state.live)
    missed = (head for head in heads if is_missed(head, name, reader.now))
    return [Difference(None, Why.UNEXPLAINED, ref=head.ref) for head in missed]


def is_missed(head: Head, name: str, now: datetime) -> bool:
    """Whether the file's lacking this version matters. Finished items may well be cleared away."""
    return came_from(head.event, name) and head.status == "current" and not head.is_frozen(now)


def came_from(event: Event, name: str) -> bool:
    return event.imported and event.said.source == name


def _judged(
    name: str, row: Found, found: Match, state: State, versions: list[Event], ages: Ages
) -> tuple[Head, Why | None]:
    for heads, why in (
        (state.live, None),
        (state.proposals, Why.PENDING),
        (state.unmerged, Why.UNMERGED),
    ):
        for head in heads:
            if _agrees(row, head.event):
                return head, why
    if not state.values:
        return (*state.proposals, *state.unmerged)[0], Why.UNEXPLAINED
    head = state.values[-1]
    if _is_ahead(head, name, row, found, versions, ages):
        return head, Why.REPLACED if head.status == "current" else Why.CLOSED
    if found.by == "task id" and head.event.done == row.done:
        return head, Why.OTHER_WORDS
    return head, Why.UNEXPLAINED


def _is_ahead(
    head: Head, name: str, row: Found, found: Match, versions: list[Event], ages: Ages
) -> bool:
    """Whether the log's word is later than the row's. In doubt it is not, and the row stays."""
    if head.event.kind == "erase":
        return True
    imports = [number for number, event in enumerate(versions) if came_from(event, name)]
    # A row that went back to what it said before its last import was changed by hand.
    since = versions[imports[-1] :] if imports else versions
    if any(_agrees(row, event) for event in since):
        return True
    if row.done and head.status == "current":
        return False
    if any(says(row, event) for event in since):
        return row.done  # Ticked off in the file, and closed in the log in other words.
    return not imports and found.strong and ages.is_older(row, head.event.at)


def _agrees(row: Found, event: Event) -> bool:
    same_status = event.done == row.done or not event.address.startswith("work/")
    return same_status and says(row, event)
