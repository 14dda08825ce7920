"""Putting a hook's call to memory, here or on a server, once it is worth opening memory for."""

from contextlib import closing
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from ... import config
from ...checkout import Checkout
from ...errors import BadInput
from ...kernel.context import digest
from ...memory.moments import (
    LONGEST_PATH,
    LONGEST_QUERY,
    MOST_NAMED,
    NOT_DELEGATED,
    REMINDER,
    Event,
    Moment,
    Response,
)
from ...project.callers import client_name
from ...project.link import Link, link_of
from ...project.moments import respond, tree_of
from ...project.workspace import Workspace
from ...views.pages import views_of
from ..shapes import HookCall
from .glance import LOCK_WAIT_SECONDS, Place, conversation_of, edited, questions

_SERVER_WAIT_SECONDS = 2
_ASK_GIT = ("session-start", "stop")
_LONGEST_CONTEXT = 64


def handle(hook: HookCall, place: Place) -> str:
    if not all(hook.contexts):
        return hook.deny(NOT_DELEGATED) if hook.subagent_id else ""
    if hook.prompt.strip() == REMINDER:
        return ""
    checkout = Checkout(Path(place.root))
    moment = _moment(hook, place, checkout)
    if place.is_served:
        _note_asked(hook, place)
    link = link_of(checkout)
    response = _ask_server(link, checkout, moment) if link else _ask_store(checkout, moment)
    shapes = {"inject": hook.inject, "deny": hook.deny, "keep_working": hook.keep_working}
    return shapes[response.action](response.text)


def _moment(hook: HookCall, place: Place, checkout: Checkout) -> Moment:
    paths = [path for path in edited(place, hook) if len(path) <= LONGEST_PATH]
    moment = Moment(
        cast(Event, hook.event),
        hook.client,
        _storable(conversation_of(hook)),
        by_subagent=bool(hook.subagent_id),
        said=hook.source if hook.source in ("resume", "compact", "clear") else "",
        paths=tuple(map(_storable, paths[:MOST_NAMED])),
        contexts=tuple(_storable(c[:_LONGEST_CONTEXT]) for c in hook.contexts[:MOST_NAMED]),
        sent_back=hook.stop_hook_active,
    )
    if hook.event != "prompt":
        return moment
    from ..rituals import RITUALS, ritual_in, words_of

    prompt, loaded = _storable(hook.prompt), _config(checkout)
    moment = replace(moment, said=digest(prompt))
    if ritual := ritual_in(prompt, words_of(loaded)):
        return replace(moment, ritual=RITUALS[ritual])
    facts = loaded.habits.facts_per_prompt
    return replace(moment, query=prompt[: LONGEST_QUERY if facts else 0], facts=facts)


def _ask_store(checkout: Checkout, moment: Moment) -> Response:
    agent = client_name(moment.client)
    with closing(Workspace(checkout, agent, lock_wait=LOCK_WAIT_SECONDS)) as workspace:
        if moment.event in _ASK_GIT:
            try:
                views = workspace.views
            except BadInput:
                views = views_of(config.Config())
            moment = replace(moment, tree=tree_of(checkout, views))
        return respond(workspace, moment)


def _ask_server(link: Link, checkout: Checkout, moment: Moment) -> Response:
    from ...kernel.secrets import find_secret
    from ...project import connection, wire

    if moment.event in _ASK_GIT:
        moment = replace(moment, tree=tree_of(checkout, views_of(_config(checkout))))
    if moment.query and find_secret(moment.query):
        moment = replace(moment, query="")
    response = connection.call(link, wire.Hook(moment), Response, wait=_SERVER_WAIT_SECONDS)
    if moment.event == "session-start":
        from ...project.remote import Away

        with closing(Away(checkout, connection.Connection(link, _SERVER_WAIT_SECONDS))) as away:
            away.keep_pages_up(after_writing=False)
    return response


def _note_asked(hook: HookCall, place: Place) -> None:
    """Before asking, so that a server that is down delays one edit of a file and not all."""
    file = Path(place.asked)
    if hook.edits:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with file.open("a") as asked:
            asked.writelines(f"{line}\n" for line in questions(place, hook))
    elif hook.event in ("session-start", "prompt"):
        file.unlink(missing_ok=True)


def _config(checkout: Checkout) -> config.Config:
    """Hooks go on while the config is broken, as reading does."""
    try:
        return config.load(checkout.root)
    except BadInput:
        return config.Config()


def _storable(text: str) -> str:
    """JSON can carry half a character, and a NUL."""
    return text.encode(errors="replace").decode().replace("\0", " ")
