"""How a file's rows differ from the log, and the mechanical reason for each difference."""

from collections.abc import Callable, Iterator
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

import msgspec

from ...kernel.events import Event
from ...kernel.heads import Head, State
from ...memory.reader import Reader
from ...views.block import BEGIN, END, HINT, NOT_IN_THE_LOG
from ...views.typed import is_computed, versions_in
from ..importer import is_missed
from ..items import Found, Reading
from .matching import Evidence, Match, extract, match, says

_EXCERPT = 100


class Why(StrEnum):
    NEVER_ENTERED = "never entered the log"
    OTHER_WORDS = "its task is in the log, but not these words"
    PENDING = "awaits review"
    UNMERGED = "is in the log on another branch only"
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
    def difference(self) -> Difference | None:
        ref, by = self.head.ref if self.head else None, self.match.by if self.match else None
        return self.why and Difference(self.row.line, self.why, excerpt(self.row.own_text), ref, by)


def excerpt(text: str) -> str:
    line = " ".join(text[: 4 * _EXCERPT].split())
    return line if len(line) <= _EXCERPT else f"{line[: _EXCERPT - 1]}…"


def compare(
    reader: Reader, name: str, reading: Reading, changed_at: Callable[[Found], datetime]
) -> tuple[list[Compared], list[Difference]]:
    """Each passage of a handwritten file, and the entries that have lost theirs."""
    versions = extract(reader)
    matches = match(reading.found, versions)
    claimed = {found.address for found in matches.values()}
    orphans = [
        address
        for address, events in versions.items()
        if address not in claimed and any(e.imported and e.said.source == name for e in events)
    ]
    states = reader.states([*claimed, *orphans])
    compared = []
    for index, row in enumerate(reading.found):
        if (found := matches.get(index)) and (state := states.get(found.address)):
            head, why = _judged(name, row, found, state, versions[found.address], changed_at)
            compared.append(Compared(row, found, head, why))
        else:
            compared.append(Compared(row))
    heads = (head for address in orphans if address in states for head in states[address].live)
    missed = (head for head in heads if is_missed(head, name, reader.now))
    return compared, [Difference(None, Why.UNEXPLAINED, ref=head.ref) for head in missed]


def _judged(
    name: str,
    row: Found,
    found: Match,
    state: State,
    versions: list[Event],
    changed_at: Callable[[Found], datetime],
) -> tuple[Head, Why | None]:
    def agrees(event: Event) -> bool:
        return (event.done == row.done or not event.address.startswith("work/")) and says(
            row, event
        )

    for heads, why in (
        (state.live, None),
        (state.proposals, Why.PENDING),
        (state.unmerged, Why.UNMERGED),
    ):
        if same := next((head for head in heads if agrees(head.event)), None):
            return same, why
    if not state.values:
        return (*state.proposals, *state.unmerged)[0], Why.UNEXPLAINED
    head = state.values[-1]
    closed = not head.live or (head.event.done and not row.done)
    imports = [event for event in versions if event.imported and event.said.source == name]
    if head.event.kind == "erase":
        ahead = True
    elif imports:
        # Unless the row is as it was last imported, it was changed by hand since.
        later = [event for event in versions if event.seq >= imports[-1].seq]
        ahead = any(map(agrees, later)) or (closed and row.done and says(row, imports[-1]))
    else:
        ahead = closed or any(map(agrees, versions)) or changed_at(row) < head.event.at
    if ahead and not (row.done and says(row, head.event) and not any(map(agrees, versions))):
        return head, Why.CLOSED if closed else Why.REPLACED
    if found.by == "task id" and head.event.done == row.done:
        return head, Why.OTHER_WORDS
    return head, Why.UNEXPLAINED


def compare_view(reader: Reader, text: str) -> Iterator[Difference | None]:
    """For each row of a generated page, and each line typed into it, how it differs if it does."""
    inside, block_ends = False, text.count("\n", 0, text.rfind(END)) + 1
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line in (BEGIN, END, NOT_IN_THE_LOG):
            inside = line != END
        elif not inside or line == HINT:
            continue
        elif versions := versions_in(reader, line):
            yield _row_of_view(reader, number, line, versions)
        elif line.startswith(("# ", "## ")):
            inside = number < block_ends
        elif not is_computed(reader, line):
            yield Difference(number, Why.NEVER_ENTERED, excerpt(line.removeprefix("- ")))


def _row_of_view(reader: Reader, number: int, line: str, shown: list[Head]) -> Difference | None:
    address, text = shown[0].event.address, excerpt(line.partition("` ")[2])
    state = reader.states([address]).get(address, State(address))
    if not is_computed(reader, line):
        return Difference(number, Why.UNEXPLAINED, text, shown[0].ref, "ref")
    heads = {head.event.id for head in (*state.values, *state.unmerged, *state.proposals)}
    if not state.values or any(head.event.id in heads for head in shown):
        return None
    head = state.values[-1]
    why = Why.REPLACED if head.status == "current" else Why.CLOSED
    return Difference(number, why, text, head.ref, "ref")
