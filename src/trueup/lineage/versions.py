"""Finding the versions and the sessions that a question names."""

import re
from collections import defaultdict
from datetime import UTC, datetime

from ..errors import BadInput
from ..kernel.address import Ref, quoted
from ..kernel.events import VERSIONS
from ..kernel.heads import names
from ..memory.history import trail_of
from ..memory.reader import Reader
from ..store.log import Logged


def versions_named(reader: Reader, ref: Ref) -> list[Logged]:
    """With no seq, the entry's values now or, if it has none here, its latest version.

    What is out of scope gets the same answer as what does not exist.
    """
    trail = trail_of(reader)
    if ref.seq is not None:
        rows = [row for row in trail.numbered(ref.address, ref.seq) if names(ref, row.event)]
        # A reactivation or a remark has a ref in the log, and stands for what it is about.
        if not (found := [row for row in rows if row.event.kind in VERSIONS]):
            found = list(trail.by_id([i for row in rows for i in row.event.about]).values())
    elif (state := reader.states([ref.address]).get(ref.address)) and state.values:
        found = list(trail.by_id([head.event.id for head in state.distinct]).values())
    else:
        found = trail.versions(ref.address, 1)[0]
    if not found:
        raise BadInput(f"There is no {ref} that you can read. Find its ref with recall.")
    return found


def with_delegates(reader: Reader, session: str) -> tuple[str, ...]:
    """The session and those that it delegated to, at any depth."""
    if not re.fullmatch("[0-9a-f]{12}", session := session.strip().lower()):
        raise BadInput(f"{quoted(session)} is not a session id. Copy one from trueup why REF.")
    recorded = reader.store.sessions.active_since(datetime.fromtimestamp(0, UTC))
    children = defaultdict(set)
    for child, parent in (*trail_of(reader).delegations(), *((s.id, s.parent) for s in recorded)):
        children[parent].add(child)
    family = [session]
    for member in family:
        family += children.pop(member, ())
    return tuple(family)
