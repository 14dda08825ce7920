"""Answering a client's hook. Whatever goes wrong, the client goes on.

Most edits need no answer, and finding that out loads neither the kernel nor a config.
"""

import os
import sys

from ...client_facts import CLIENTS
from ...startup import import_msgspec_alone
from ..shapes import HookCall
from .glance import Place, locate, may_be_cited

EVENTS = ("session-start", "prompt", "before-tool", "subagent-start", "stop")


def answer(client: str, event: str, stdin: bytes | str) -> str:
    """What to print: the client's own form of an answer, or nothing."""
    place = None
    try:
        hook = HookCall(client, event, stdin)
        place = locate(hook.cwd if os.path.isdir(hook.cwd) else os.getcwd())
        if client not in CLIENTS or event not in EVENTS or not place:
            return ""
        if not (hook.session_id or hook.tool or hook.prompt or hook.cwd):
            _note_fault(place, f"{client} {event}", "Its input was not a client's JSON.")
            return ""
        return _answer(hook, place)
    except Exception as error:
        from ...errors import TrueupError

        # Another error's text might quote the prompt.
        cause = str(error) if isinstance(error, TrueupError | OSError) else type(error).__name__
        if place:
            _note_fault(place, f"{client} {event}", cause)
        return ""


def _answer(hook: HookCall, place: Place) -> str:
    if hook.event == "before-tool" and not hook.contexts:
        if not hook.edits:
            return ""
        from .guard import objection

        if reason := next(filter(None, map(objection, hook.edits)), ""):
            return hook.deny(reason)
        if not (hook.can_inject and may_be_cited(place, hook)):
            return ""
    import_msgspec_alone()
    from .handlers import handle

    return handle(hook, place)


def _note_fault(place: Place, hook: str, cause: str) -> None:
    from pathlib import Path

    from ...store.hook_faults import record

    try:
        record(Path(place.store), hook, cause)
    except OSError:
        print(f"trueup hook {hook}: {cause}", file=sys.stderr)
