"""What a brief says about upkeep: closeouts that were skipped, and checks that are due."""

from collections.abc import Callable, Iterator
from datetime import date

from ..checks import schedules
from ..errors import BadInput
from ..memory.call import Call
from ..memory.conversations import name_the_unclosed
from .workspace import Workspace

_CHECK_ASKED = "check-asked"


def reminders(workspace: Workspace) -> Callable[[Call], Iterator[str]]:
    def due(call: Call) -> Iterator[str]:
        if workspace.has_files and call.ledger.policy.promoted:
            from ..adopt.shadow import kill_rules  # Most projects have nothing promoted.

            yield from kill_rules.reminders(workspace.checkout, call.ledger)
        if not call.session.parent:
            yield from name_the_unclosed(call)
            yield from _check_due(workspace, call) if workspace.has_files else ()

    return due


def _check_due(workspace: Workspace, call: Call) -> Iterator[str]:
    try:
        config = workspace.config
    except BadInput:  # Reading goes on while the config is broken.
        return
    yield from schedules.reminders(call.reader, config.controls)
    if not (days := config.habits.check_every_days):
        return
    notes, today = call.ledger.store.notes, call.ledger.now.date()
    asked = notes.get(_CHECK_ASKED)
    if not asked or (today - date.fromisoformat(asked)).days >= days:
        notes.put(_CHECK_ASKED, {"": str(today)})
        yield "The periodic check is due. Run trueup check, and tell the user what it finds."
