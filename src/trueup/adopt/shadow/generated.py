"""How a generated page differs from the log: rows that lag, and lines that people typed."""

from collections.abc import Iterator

from ...kernel.heads import Head, State
from ...memory.reader import Reader
from ...views.block import HINT, NOT_IN_THE_LOG, Document
from ...views.typed import is_computed, versions_in
from .comparison import Difference, Why


def compare_view(reader: Reader, document: Document) -> Iterator[Difference | None]:
    """For each row, and each line typed among the rows, how it differs if it does."""
    block = enumerate(document.block, len(document.before) + 2)
    for number, line in (*block, *moved_below(document)):
        if shown := versions_in(reader, line):
            yield _row(reader, number, line.strip(), shown)
        elif not is_computed(reader, line):
            yield Difference(number, Why.NEVER_ENTERED, line.strip().removeprefix("- "))


def moved_below(document: Document) -> Iterator[tuple[int, str]]:
    """The lines under "Not in the log", each with its number in the file."""
    inside = False
    first = len(document.before) + len(document.block) + 3
    for number, line in enumerate(map(str.strip, document.after), first):
        if line.startswith(("# ", "## ")):
            inside = line == NOT_IN_THE_LOG
        elif inside and line != HINT:
            yield number, line


def _row(reader: Reader, number: int, line: str, shown: list[Head]) -> Difference | None:
    address, text = shown[0].event.address, line.partition("` ")[2]
    if not is_computed(reader, line):
        return Difference(number, Why.UNEXPLAINED, text, shown[0].ref, "ref")
    state = reader.states([address]).get(address, State(address))
    heads = {head.event.id for head in (*state.values, *state.unmerged, *state.proposals)}
    if not state.values or any(head.event.id in heads for head in shown):
        return None
    head = state.values[-1]
    why = Why.REPLACED if head.status == "current" else Why.CLOSED
    return Difference(number, why, text, head.ref, "ref")
