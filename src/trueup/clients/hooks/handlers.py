"""What each hook does, once it is worth opening memory for."""

import json
from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ...checkout import Checkout
from ...kernel.context import Caller, digest
from ...kernel.refusal import Refusal
from ...kernel.reply import Reply
from ...memory import conversations, hints
from ...memory.brief import brief
from ...memory.call import Call
from ...memory.delegate import delegate
from ...memory.ledger import Ledger
from ...project import worktree
from ...project.callers import client_name
from ...project.reminders import reminders
from ...project.workspace import Workspace
from ..shapes import HookCall
from .glance import LOCK_WAIT_SECONDS, Place, conversation_of

# Within this time, the same call again is the same hook, run from two settings files.
_ECHO = timedelta(seconds=3)
_PROMPT_SEARCHED = 2_000
_FILES_KEPT = 200

_OPENING = "Project memory (trueup). Pass the latest context to its tools."
_TOO_LONG = "Project memory (trueup) has more to say than fits here. Call its `brief` tool."
_SUBAGENT = (
    "You are a sub-agent. For trueup's tools, use the context that your task gives you. If it gives"
    " none, you have only this one, which can read and write nothing: report what you learn."
)
_NOT_DELEGATED = (
    "A sub-agent calls trueup only with a context that its parent got from `delegate`. Pass the one"
    " in your task, or report back and let the parent call."
)
# No ritual word may stand in this: Gemini CLI hands it to the prompt hook.
_REMINDER = (
    "Files have changed and this session has no closeout. If the task is finished, call trueup's"
    " `closeout` tool now. If it is not, just end your turn. This is said only once."
)


class _DoesNotFit(Exception):
    """Undoes the hook's transaction, so that the session gets no credit for what would be cut."""


def handle(hook: HookCall, place: Place) -> str:
    if hook.subagent_id and hook.mcp_tool and not hook.mcp_arguments.get("context"):
        return hook.deny(_NOT_DELEGATED)
    checkout, agent = Checkout(Path(place.root)), client_name(hook.client)
    with (
        closing(Workspace(checkout, agent, lock_wait=LOCK_WAIT_SECONDS)) as workspace,
        workspace.call(refresh=hook.event == "session-start") as (caller, _),
    ):
        if workspace.memory.read_only:
            return ""
        # Git is asked first, so that no other session waits for it.
        asks_git = hook.event in ("session-start", "stop")
        tree = worktree.fingerprint(checkout, workspace.views) if asks_git else ""

        def run(*, brief_only_by_tool: bool) -> str:
            with workspace.memory.reading() as ledger:
                handler = _Handler(hook, place, workspace, ledger, caller, tree, brief_only_by_tool)
                answer = _HANDLERS[hook.event](handler)
                conversations.keep(ledger, handler.conversation)
                return answer

        try:
            return run(brief_only_by_tool=False)
        except _DoesNotFit:
            return run(brief_only_by_tool=True)


class _Handler:
    def __init__(
        self,
        hook: HookCall,
        place: Place,
        workspace: Workspace,
        ledger: Ledger,
        caller: Caller,
        tree: str,
        brief_only_by_tool: bool,
    ) -> None:
        self._hook, self._place, self._workspace = hook, place, workspace
        self._ledger, self._caller, self._tree = ledger, caller, tree
        self._brief_only_by_tool = brief_only_by_tool
        self.conversation = conversations.find(ledger, caller, conversation_of(hook))

    def session_start(self) -> str:
        source = self._hook.source if self._hook.source in ("resume", "compact", "clear") else ""
        if self._is_echo(source):
            return ""
        if not self.conversation.tree:
            self._notice_interrupted()
            self.conversation.tree = self._tree
        if not self._hook.can_inject:
            self.conversation.context = ""  # The first prompt brings the brief.
            return ""
        earlier = self._resume()
        call = earlier if earlier and source == "resume" else self._start(earlier)
        return self._inject(self._shown(call, self._brief))

    def prompt(self) -> str:
        from ..rituals import RITUALS, ritual_in, words_of

        prompt, config = self._hook.prompt, self._workspace.config
        if self._is_echo(digest(prompt)) or prompt.strip() == _REMINDER:
            return ""
        self.conversation.in_turn = True
        ritual = ritual_in(prompt, words_of(config))
        asked = (
            f"The user has said a ritual word. With trueup, {RITUALS[ritual]}." if ritual else ""
        )
        query, limit = prompt[:_PROMPT_SEARCHED], 0 if ritual else config.habits.facts_per_prompt
        if call := self._resume():
            shown = self._shown(call, lambda call: hints.for_prompt(call, query, limit))
        elif self.conversation.sent_for_brief:
            shown = ""
        else:
            shown = self._shown(self._start(None), partial(self._brief, prompt=query, limit=limit))
        return self._inject(asked, shown)

    def before_tool(self) -> str:
        if self._hook.mcp_tool:
            return self._before_our_tool()
        call = self._resume()
        # A sub-agent sees only what was delegated to it.
        if self._hook.subagent_id and not (call and call.session.parent):
            return ""
        edited = (self._place.relative(edit.path) for edit in self._hook.edits)
        paths, notes = list(dict.fromkeys(filter(None, edited))), self._ledger.store.notes
        told = json.loads(notes.get(conversations.FILES_TOLD, self.conversation.key) or "{}")
        told |= dict.fromkeys(paths, self._ledger.tip.pos)
        latest = json.dumps(dict(list(told.items())[-_FILES_KEPT:]))
        call = call or self._start(None)
        notes.put(conversations.FILES_TOLD, {self.conversation.key: latest})
        return self._inject(self._shown(call, lambda call: hints.for_files(call, paths)))

    def subagent_start(self) -> str:
        if self._is_echo(""):
            return ""
        empty = delegate(Call.resume(self._ledger, self._caller, None), "sub-agent", ())
        return self._inject(_SUBAGENT, f"context: {empty.context}")

    def stop(self) -> str:
        conversation = self.conversation
        conversation.in_turn = False
        conversation.tree = conversation.tree or self._tree
        conversation.changed_files = conversation.tree != self._tree
        if not conversation.changed_files or conversation.closed or conversation.reminded:
            return ""
        answer = self._hook.keep_working(_REMINDER)
        conversation.reminded = conversation.in_turn = bool(answer)
        return answer

    def _before_our_tool(self) -> str:
        """Follow the model to the session that it works in, which it may have opened itself."""
        context = str(self._hook.mcp_arguments.get("context") or "")
        try:
            call = Call.resume(self._ledger, self._caller, context)
        except Refusal:
            return ""  # The tool will refuse it, and say why.
        if bool(call.session.parent) == bool(self._hook.subagent_id):
            self.conversation.session = call.session.id
            self.conversation.context = call.context_digest
        elif self._hook.subagent_id:
            return self._hook.deny(_NOT_DELEGATED)
        return ""

    def _brief(self, call: Call, prompt: str = "", limit: int = 0) -> Reply:
        matches = hints.matching(call, prompt, limit)
        reply = brief(call, "", reminders(self._workspace)(call))
        if not (unseen := call.unseen(matches)):
            return reply
        more = hints.showing(call, unseen)
        return replace(reply, sections=[*reply.sections, *more.sections], context=more.context)

    def _shown(self, call: Call, ask: Callable[[Call], Reply | None]) -> str:
        if self._brief_only_by_tool:
            self.conversation.sent_for_brief = True
            return _TOO_LONG
        if not (self._hook.can_inject and (reply := ask(call))):
            return ""
        self.conversation.session = call.session.id
        self.conversation.context = digest(reply.context or "")
        return f"{_OPENING}\n{reply}"

    def _inject(self, *parts: str) -> str:
        text = "\n".join(filter(None, parts))
        if not self._hook.fits(text):
            raise _DoesNotFit
        return self._hook.inject(text)

    def _resume(self) -> Call | None:
        return conversations.resume(self._ledger, self._caller, self.conversation)

    def _start(self, forgotten: Call | None) -> Call:
        """A model that has lost its history gets no credit for it, but keeps its scratch."""
        call, store = Call.resume(self._ledger, self._caller, None), self._ledger.store
        store.notes.forget(conversations.FILES_TOLD, [self.conversation.key])
        if forgotten:
            for head in store.sessions.scratch(forgotten.session.id):
                store.sessions.put_scratch(call.session.id, head)
            store.sessions.forget_scratch(forgotten.session.id)
        return call

    def _notice_interrupted(self) -> None:
        """A client that was killed in mid-turn never ran its stop hook."""
        for other in conversations.unclosed(self._ledger, self._caller):
            if other.in_turn:
                other.in_turn, other.changed_files = False, other.tree != self._tree
                conversations.keep(self._ledger, other)

    def _is_echo(self, said: str) -> bool:
        answered, now = self.conversation.answered, self._ledger.now
        last = answered.get(self._hook.event)
        answered[self._hook.event] = said, now
        return last is not None and last[0] == said and now - last[1] <= _ECHO


_HANDLERS: dict[str, Callable[[_Handler], str]] = {
    "session-start": _Handler.session_start,
    "prompt": _Handler.prompt,
    "before-tool": _Handler.before_tool,
    "subagent-start": _Handler.subagent_start,
    "stop": _Handler.stop,
}
