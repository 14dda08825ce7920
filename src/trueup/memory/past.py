"""Memory as of an earlier point. Scopes, private domains and freezing stay as they are today."""

from datetime import UTC, datetime, time, timedelta

from ..errors import BadInput
from ..kernel.address import quoted
from ..kernel.context import Sight
from ..kernel.heads import State
from ..kernel.writes import parse_date
from ..store.point import Point
from .ledger import Ledger
from .reader import Reader, Row


class _PastReader(Reader):
    def __init__(self, present: Reader, point: Point) -> None:
        ledger, lane = ledger_at(present.ledger, point), present.output_lane
        super().__init__(
            ledger, present.access, present.lane, output_lane=lane, person=present.person
        )
        self._present = present

    def row(self, state: State) -> Row:
        """Seeing an old version says nothing about the value now, unless it is that value."""
        row, now = super().row(state), self._present.states([state.address]).get(state.address)
        if now and now.ids == state.ids:
            return row
        return row._replace(sight=row.sight and Sight(None, row.sight.read))


def parse_point(text: str, *, day_ends: bool = True) -> Point:
    """A seq, a time, or a day in UTC: its end, or else its start."""
    text = text.strip().removeprefix("@")
    if text.isascii() and text.isdigit() and len(text) < 16:
        return Point("seq", int(text))
    day, _, hour = text.upper().replace(" ", "T", 1).partition("T")
    try:
        clock = time.fromisoformat(hour) if hour else time.max if day_ends else time.min
        moment = datetime.combine(parse_date(day), clock, clock.tzinfo or UTC)
    except (BadInput, ValueError):
        raise BadInput(
            f"{quoted(text)} is not a point in the log. Give a seq such as 412, a date such as"
            " 2030-01-31, or a time such as 2030-01-31T14:00Z."
        ) from None
    return Point("at", int(moment.replace(microsecond=0).timestamp()))


def as_of(reader: Reader, point: Point) -> Reader:
    """The same reader, looking at the past. Whatever takes a reader works on it."""
    return _PastReader(reader, point)


def ledger_at(present: Ledger, point: Point) -> Ledger:
    from copy import copy  # Few calls look back.

    from ..store.past import PastHeads

    log, now = present.store.log, int(present.now.timestamp())
    last = log.last_position(point)
    if present.point and last >= present.tip.pos:
        return present
    then = point.reading
    if point.clock == "seq":
        then = log.time_of(point.reading) if point.reading < log.tip().seq else now
    ago = timedelta(seconds=max(0, now - max(0, then)))
    past = copy(present)
    past.point, past.tip, past.store = point, present.tip._replace(pos=last), copy(present.store)
    past.store.heads = PastHeads(present.store.database, point, last, ago)
    return past
