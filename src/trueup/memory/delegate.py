"""Handing a sub-task a session of its own, with fewer scopes and nothing read."""

from collections.abc import Sequence

from ..errors import BadInput
from ..kernel.constitution import MAX_DELEGATION_DEPTH
from ..kernel.content import check_storable, check_words, recordable
from ..kernel.context import Session, digest
from ..kernel.refusal import Refusal
from ..kernel.reply import Reply
from ..kernel.scopes import parse_scopes
from .call import Call
from .remember import refuse


def delegate(call: Call, task: str, scopes: Sequence[str]) -> Reply:
    parent, ledger = call.session, call.ledger
    task = " ".join(task.split())
    if not task:
        raise BadInput("Name the sub-task, such as 'check the prices'.")
    wanted = parse_scopes(scopes)
    try:
        check_storable({"task": task})
        check_words(task, ledger.policy)
        if lacking := sorted(scope for scope in wanted if not call.access.holds(scope)):
            raise Refusal(
                "out-of-scope",
                f"This session lacks {', '.join(lacking)}, and delegation only narrows."
                " Name scopes that it holds.",
            )
        if len(parent.layers) >= MAX_DELEGATION_DEPTH:
            raise Refusal(
                "too-long", f"Delegation nests {MAX_DELEGATION_DEPTH} deep. Do this task here."
            )
    except Refusal as refusal:
        return refuse(call, refusal, ())
    # The task goes into the journal with each write, so personal data gives way to a digest.
    task = recordable(task, ledger.policy) or f"task {digest(task)[:8]}"
    child = Session(
        id=ledger.entropy().hex()[:12],
        checkout=parent.checkout,
        agent=parent.agent,
        task=task,
        parent=parent.id,
        tasks=(*parent.tasks, task),
        layers=(*parent.layers, wanted),
    )
    started = Call.start(ledger, call.caller, child)
    started.notes.append(
        f"Give the context below to the sub-agent, and keep using your own."
        f" Its scopes: {', '.join(sorted(wanted)) or 'none'}."
    )
    return started.reply()
