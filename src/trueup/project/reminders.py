"""What a brief says about upkeep: skipped closeouts, held journal lines and overdue checks."""

from collections.abc import Callable, Iterator

from ..checks import schedules
from ..errors import BadInput
from ..memory.call import Call
from ..memory.conversations import name_the_unclosed
from ..memory.intake import held_lines
from .workspace import Workspace


def reminders(workspace: Workspace) -> Callable[[Call], Iterator[str]]:
    def due(call: Call) -> Iterator[str]:
        if workspace.has_files and call.ledger.policy.promoted:
            from ..adopt.shadow import kill_rules  # Most projects have nothing promoted.

            yield from kill_rules.reminders(workspace.checkout, call.ledger)
        if not call.session.parent:
            yield from name_the_unclosed(call)
            yield from _upkeep(workspace, call) if workspace.has_files else ()

    return due


def _upkeep(workspace: Workspace, call: Call) -> Iterator[str]:
    # A hook may have been the one to meet them, and a hook reports to nobody.
    if workspace.journal and held_lines(call.ledger.store):
        yield "Some lines of the journal were not taken in. trueup sync lists them."
    try:
        config = workspace.config
    except BadInput:  # Reading goes on while the config is broken.
        return
    yield from schedules.reminders(call.reader, config)
