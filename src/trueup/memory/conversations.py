"""What hooks keep about each conversation in a client. Losing it costs a reminder at most."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

import msgspec

from ..kernel.context import Caller, context_hash
from .call import Call
from .ledger import Ledger

_TOPIC = "conversations"
# Under the same keys: the files whose facts a conversation was shown.
FILES_TOLD = "files-told"
_KEPT = 100


class Tree(msgspec.Struct, frozen=True):
    """A work tree at one moment, as digests of where it is and of its commit and loose files."""

    place: Annotated[str, msgspec.Meta(max_length=16)] = ""
    state: Annotated[str, msgspec.Meta(max_length=16)] = ""
    # When a file that is not committed was last written, by that machine's clock.
    last_edit: int = 0


class Conversation(msgspec.Struct, omit_defaults=True):
    agent: str
    checkout: str
    # The client's id for it.
    name: str
    active: datetime
    # The session that it works in, and the digest of one of that session's contexts.
    session: str = ""
    context: str = ""
    # The work tree as it was found, and as it stood at the end of the turn that closed out.
    tree: Tree | None = None
    closed_on: Tree | None = None
    # The last thing that each hook answered, and when.
    answered: dict[str, tuple[str, datetime]] = {}
    # The brief did not fit in a hook's answer, so the model was told to call for it.
    sent_for_brief: bool = False
    in_turn: bool = False
    changed_files: bool = False
    closed: bool = False
    # Whether the lack of a closeout was pointed out to it, and to a later session.
    reminded: bool = False
    named: bool = False

    @property
    def key(self) -> str:
        return f"{self.checkout} {self.name}"

    @property
    def owes_closeout(self) -> bool:
        return self.changed_files and not self.closed

    def end_turn(self, tree: Tree) -> None:
        """After a closeout, a commit of that work is no change, and a later edit is."""
        self.in_turn, self.tree = False, self.tree or tree
        if self.closed:
            self.closed_on = self.closed_on or tree
            self.closed = tree.last_edit <= self.closed_on.last_edit
        self.changed_files = self.tree != tree


_decode = msgspec.json.Decoder(Conversation).decode


def find(ledger: Ledger, caller: Caller, name: str) -> Conversation:
    """The conversation of that name, new if need be."""
    new = Conversation(caller.agent, caller.checkout, name, ledger.now)
    notes = ledger.store.notes
    if noted := notes.get(_TOPIC, new.key):
        return msgspec.structs.replace(_decode(noted), active=ledger.now)
    oldest = [old.key for old in _latest_first(ledger)[_KEPT - 1 :]]
    for topic in (_TOPIC, FILES_TOLD):
        notes.forget(topic, oldest)
    return new


def keep(ledger: Ledger, conversation: Conversation) -> None:
    ledger.store.notes.put(_TOPIC, {conversation.key: msgspec.json.encode(conversation).decode()})


def resume(ledger: Ledger, caller: Caller, conversation: Conversation) -> Call | None:
    """A call with the newest context of the conversation's session, whichever way it was got."""
    found = ledger.store.sessions.find(conversation.context, ledger.now)
    if not found:
        return None
    return Call.resume(ledger, caller, context_hash(ledger.tip.key, found[1].record))


def unclosed(ledger: Ledger, caller: Caller) -> list[Conversation]:
    """Those of this checkout that changed files and have no closeout for it, the latest first."""
    return [some for some in _in_checkout(ledger, caller) if some.owes_closeout]


def notice_interrupted(ledger: Ledger, caller: Caller, tree: Tree) -> None:
    """A client that was killed in mid-turn never ran its stop hook."""
    for other in _in_checkout(ledger, caller):
        # One token may serve several work trees.
        if other.in_turn and other.tree and other.tree.place == tree.place:
            other.end_turn(tree)
            keep(ledger, other)


def mark_closed(call: Call) -> None:
    """A session that no hook has seen counts for its client's latest conversation."""
    if call.session.parent:
        return
    here = _in_checkout(call.ledger, call.caller)
    linked = [c for c in here if c.session == call.session.id]
    for conversation in linked or [c for c in here if c.agent == call.caller.agent][:1]:
        conversation.closed, conversation.closed_on = True, None
        keep(call.ledger, conversation)


def name_the_unclosed(call: Call) -> Iterator[str]:
    """Each is named to one agent's session."""
    for other in unclosed(call.ledger, call.caller):
        ours = other.session == call.session.id or (
            other.in_turn and other.agent == call.caller.agent
        )
        if not (other.named or ours):
            other.named = not call.caller.person
            keep(call.ledger, other)
            yield (
                f"The {other.agent} session {other.name[:8]} changed files and stopped without a"
                f" closeout ({other.active:%Y-%m-%d %H:%M} UTC). Check git for work that memory"
                " lacks."
            )


def _in_checkout(ledger: Ledger, caller: Caller) -> list[Conversation]:
    """The latest first. A sub-agent's has no work tree of its own, and is left out."""
    return [c for c in _latest_first(ledger) if c.checkout == caller.checkout and c.tree]


def _latest_first(ledger: Ledger) -> list[Conversation]:
    kept = map(_decode, ledger.store.notes.all(_TOPIC).values())
    return sorted(kept, key=lambda conversation: conversation.active, reverse=True)
