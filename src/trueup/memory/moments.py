"""What memory has to say at each moment of a conversation, as a client's hooks report them.

A `Moment` holds all that only the agent's machine knows, so the store may be on a server.
"""

import json
from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import partial
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from ..client_facts import CLIENTS
from ..kernel.context import Caller, digest
from ..kernel.refusal import Refusal
from ..kernel.reply import Reply
from . import Memory, conversations, hints
from .brief import brief
from .call import Call
from .conversations import Tree
from .ledger import Ledger

Reminders = Callable[[Call], Iterable[str]]
Event = Literal["session-start", "prompt", "before-tool", "subagent-start", "stop"]
Short = Annotated[str, msgspec.Meta(max_length=200)]

LONGEST_QUERY, LONGEST_PATH, MOST_NAMED = 2_000, 1_000, 50
# Within this time, the same call again is the same hook, run from two settings files.
_ECHO = timedelta(seconds=3)
_FILES_KEPT = 200

_OPENING = "Project memory (trueup). Pass the latest context to its tools."
_TOO_LONG = "Project memory (trueup) has more to say than fits here. Call its `brief` tool."
_SUBAGENT = (
    "You are a sub-agent. For trueup's tools, use the context that your task gives you. If it gives"
    " none, you have only this one, which can read and write nothing: report what you learn."
)
NOT_DELEGATED = (
    "A sub-agent calls trueup only with a context that its parent got from `delegate`. Pass the one"
    " in your task, or report back and let the parent call."
)
# No ritual word may stand in this: Gemini CLI hands it to the prompt hook.
REMINDER = (
    "Files have changed, and that work has no closeout. If the task is finished, call trueup's"
    " `closeout` tool now. If it is not, just end your turn. This is said only once."
)


class Moment(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    event: Event
    client: str
    conversation: Short
    by_subagent: bool = False
    # What tells this call from an echo of the last: why the session starts, or the prompt's digest.
    said: Short = ""
    tree: Tree = Tree()
    # Of a prompt: what its ritual word asks for, what to search for, and how many facts to show.
    ritual: Short = ""
    query: Annotated[str, msgspec.Meta(max_length=LONGEST_QUERY)] = ""
    facts: Annotated[int, msgspec.Meta(ge=0, le=10)] = 0
    # Of a tool call: the files that it edits, or the contexts with which it calls trueup.
    paths: Annotated[
        tuple[Annotated[str, msgspec.Meta(max_length=LONGEST_PATH)], ...],
        msgspec.Meta(max_length=MOST_NAMED),
    ] = ()
    contexts: Annotated[tuple[Short, ...], msgspec.Meta(max_length=MOST_NAMED)] = ()
    # Of a stop: whether a hook has just sent the agent back.
    sent_back: bool = False

    def __post_init__(self) -> None:
        if self.client not in CLIENTS:
            raise ValueError("the client is not known")


class Response(msgspec.Struct, frozen=True):
    action: Literal["inject", "deny", "keep_working"] = "inject"
    text: str = ""


class _DoesNotFit(Exception):
    """Undoes the hook's transaction, so that the session gets no credit for what would be cut."""


def respond(memory: Memory, caller: Caller, moment: Moment, reminders: Reminders) -> Response:
    def attempt(*, brief_only_by_tool: bool) -> Response:
        with memory.reading() as ledger:
            responder = _Responder(moment, ledger, caller, reminders, brief_only_by_tool)
            response = _RESPONSES[moment.event](responder)
            conversations.keep(ledger, responder.conversation)
            return response

    if memory.read_only:
        return Response()
    try:
        return attempt(brief_only_by_tool=False)
    except _DoesNotFit:
        return attempt(brief_only_by_tool=True)


class _Responder:
    def __init__(
        self,
        moment: Moment,
        ledger: Ledger,
        caller: Caller,
        reminders: Reminders,
        brief_only_by_tool: bool,
    ) -> None:
        self._moment, self._ledger, self._caller = moment, ledger, caller
        self._reminders, self._brief_only_by_tool = reminders, brief_only_by_tool
        self._client = CLIENTS[moment.client]
        self._can_inject = moment.event in self._client.injects_at
        self.conversation = conversations.find(ledger, caller, moment.conversation)

    def session_start(self) -> Response:
        if self._is_echo():
            return Response()
        if not self.conversation.tree:
            conversations.notice_interrupted(self._ledger, self._caller, self._moment.tree)
            self.conversation.tree = self._moment.tree
        if not self._can_inject:
            self.conversation.context = ""  # The first prompt brings the brief.
            return Response()
        earlier = self._resume()
        call = earlier if earlier and self._moment.said == "resume" else self._start(earlier)
        return self._inject(self._shown(call, self._brief))

    def prompt(self) -> Response:
        if self._is_echo():
            return Response()
        self.conversation.in_turn = True
        ritual, query, limit = self._moment.ritual, self._moment.query, self._moment.facts
        if call := self._resume():
            shown = self._shown(call, lambda call: hints.for_prompt(call, query, limit))
        elif self.conversation.sent_for_brief:
            shown = ""
        else:
            shown = self._shown(self._start(None), partial(self._brief, prompt=query, limit=limit))
        asked = ritual and f"The user has said a ritual word. With trueup, {ritual}."
        return self._inject(asked, shown)

    def before_tool(self) -> Response:
        if self._moment.contexts:
            allowed = all(map(self._follow, self._moment.contexts))
            return Response() if allowed else Response("deny", NOT_DELEGATED)
        call = self._resume()
        # A sub-agent sees only what was delegated to it.
        if self._moment.by_subagent and not (call and call.session.parent):
            return Response()
        paths, notes = self._moment.paths, self._ledger.store.notes
        told = json.loads(notes.get(conversations.FILES_TOLD, self.conversation.key) or "{}")
        told |= dict.fromkeys(paths, self._ledger.tip.pos)
        latest = json.dumps(dict(list(told.items())[-_FILES_KEPT:]))
        call = call or self._start(None)
        notes.put(conversations.FILES_TOLD, {self.conversation.key: latest})
        return self._inject(self._shown(call, lambda call: hints.for_files(call, paths)))

    def subagent_start(self) -> Response:
        if self._is_echo():
            return Response()
        from .delegate import delegate  # It brings in all that a write needs.

        empty = delegate(Call.resume(self._ledger, self._caller, None), "sub-agent", ())
        return self._inject(_SUBAGENT, f"context: {empty.context}")

    def stop(self) -> Response:
        conversation = self.conversation
        conversation.end_turn(self._moment.tree)
        if self._moment.sent_back or conversation.reminded or not conversation.owes_closeout:
            return Response()
        conversation.reminded = conversation.in_turn = True
        return Response("keep_working", REMINDER)

    def _follow(self, context: str) -> bool:
        """Follow the model to the session that it works in, unless that is not its to use."""
        try:
            call = Call.resume(self._ledger, self._caller, context)
        except Refusal:
            return True  # The tool will refuse it, and say why.
        if bool(call.session.parent) != self._moment.by_subagent:
            return not self._moment.by_subagent
        self.conversation.session = call.session.id
        self.conversation.context = call.context_digest
        return True

    def _brief(self, call: Call, prompt: str = "", limit: int = 0) -> Reply:
        matches = hints.matching(call, prompt, limit)
        reply = brief(call, "", self._reminders(call), beside=matches)
        if not (unseen := call.unseen(matches)):
            return reply
        more = hints.showing(call, unseen)
        return replace(reply, sections=[*reply.sections, *more.sections], context=more.context)

    def _shown(self, call: Call, ask: Callable[[Call], Reply | None]) -> str:
        if self._brief_only_by_tool:
            self.conversation.sent_for_brief = True
            return _TOO_LONG
        if not (self._can_inject and (reply := ask(call))):
            return ""
        self.conversation.session = call.session.id
        self.conversation.context = digest(reply.context or "")
        return f"{_OPENING}\n{reply}"

    def _inject(self, *parts: str) -> Response:
        text = "\n".join(filter(None, parts))
        if not self._client.takes_whole(text):
            raise _DoesNotFit
        return Response("inject", text)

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

    def _is_echo(self) -> bool:
        answered, now, moment = self.conversation.answered, self._ledger.now, self._moment
        last = answered.get(moment.event)
        answered[moment.event] = moment.said, now
        return last is not None and last[0] == moment.said and now - last[1] <= _ECHO


_RESPONSES: dict[Event, Callable[[_Responder], Response]] = {
    "session-start": _Responder.session_start,
    "prompt": _Responder.prompt,
    "before-tool": _Responder.before_tool,
    "subagent-start": _Responder.subagent_start,
    "stop": _Responder.stop,
}
