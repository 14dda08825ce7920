"""Closing a session out: every write, and the end of its scratch, in one transaction."""

from collections.abc import Mapping
from typing import NamedTuple

from ..kernel.closeout import Account, sort_out
from ..kernel.constitution import DRIFT
from ..kernel.context import Caller, digest
from ..kernel.heads import wording_of
from ..kernel.refusal import Refusal
from ..kernel.reply import Refused, Reply
from ..kernel.shelves import Shelf
from ..kernel.writes import Write
from . import Memory
from .call import Call
from .conversations import mark_closed
from .reader import Listing
from .remember import refuse, remember

_NAMED = 5


class Closed(NamedTuple):
    reply: Reply
    scratch_deleted: int
    in_flight: Listing
    awaiting_review: Listing


def closeout(
    memory: Memory, caller: Caller, account: Account, missing: Mapping[str, str], context: str
) -> Closed:
    with memory.writing() as ledger:
        call = Call.resume(ledger, caller, context)
        try:
            writes = sort_out(account, missing, _drift(call, account))
        except Refusal as refusal:
            reply = refuse(call, refusal, ())
        else:
            reply = remember(call, writes, quiet=True)
        if reply.ok:
            sessions, reader = ledger.store.sessions, call.reader
            scratch = len(sessions.scratch(call.session.id))
            sessions.forget_scratch(call.session.id)
            mark_closed(call)
            waiting = reader.marked("pending", _NAMED)
            return Closed(reply, scratch, reader.shelf(Shelf("work"), _NAMED), waiting)
    # Raised out here, so that the session's record of the refusal is kept.
    raise Refused(reply)


def _drift(call: Call, account: Account) -> Write:
    """Its key does not depend on the context, so that a retry is the same write."""
    line = " ".join(account.plan_vs_outcome.split())
    key = f"{call.ledger.now.date()}-{digest(call.session.id + line)[:6]}"
    address = f"{DRIFT}/{key}"
    alike = (other for other, _ in call.ledger.store.heads.worded([wording_of(line)]))
    # The same drift in another session is news, and no duplicate.
    again = any(other.startswith(f"{DRIFT}/") and other != address for other in alike)
    return Write(address, f"{line} (again, {key})" if again else line)
