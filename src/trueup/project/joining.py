"""Pointing a checkout at a server, and ending that."""

from collections.abc import Iterator
from contextlib import closing

from ..checkout import Checkout
from ..errors import BadInput
from ..files import replace_file
from ..kernel.context import digest
from ..kernel.reply import Refused
from ..store import Store
from ..store.choose import URL, url_given
from ..store.sqlite import LOG_FILE, SQLite
from . import wire
from .backups import back_up
from .connection import Connection, call
from .link import MARKER, Link, link_file, save
from .remote import Away
from .remote_pages import sync
from .workspace import Workspace

_EXPLANATION = """\
This project's memory is on a trueup server. Ask for its URL and a token, and run:

    trueup init --server URL
"""


def join(checkout: Checkout, link: Link, *, dry_run: bool) -> list[str]:
    """Nothing is changed unless the server takes the token. Returns what to tell the user."""
    if url_given():
        raise BadInput(f"{URL} is set, and takes this checkout to the database itself. Unset it.")
    store, last = _own_log(checkout)
    greeting = call(link, wire.Hello(last), wire.Greeting)
    if store == greeting.store:
        raise BadInput("That server serves this very checkout. Run this in another clone.")
    notes = [f"Memory is on {link.url}, where this checkout is the agent {greeting.agent}."]
    if not dry_run:
        had_left = link_file(checkout).exists() or (checkout.root / MARKER).exists()
        if last and not (had_left or greeting.continues):
            notes += _keep_own_log(checkout)
        save(checkout, link)
        replace_file(checkout.root / MARKER, _EXPLANATION.encode())
    return notes


def first_pages(checkout: Checkout, link: Link) -> tuple[Workspace, list[str]]:
    """The open checkout, and the pages written. A token that cannot read them all gets none."""
    workspace = Away(checkout, Connection(link))
    try:
        return workspace, sync(workspace).views
    except Refused:
        return workspace, []


def leave(checkout: Checkout, *, dry_run: bool) -> Iterator[str]:
    if (file := link_file(checkout)).exists():
        if not dry_run:
            file.unlink()
        yield "The token goes from this clone, and works until a person revokes it on the server."


def _own_log(checkout: Checkout) -> tuple[str, tuple[int, str] | None]:
    """What tells its store from another, and the position and id of its last event."""
    if not (checkout.store_folder / LOG_FILE).exists():
        return "", None
    with closing(SQLite(checkout.store_folder)) as database:
        log = Store(database).log
        tip = log.tip()
        last = next(log.after(tip.pos - 1), None)
    return digest(tip.key), (last.pos, last.event.id) if last else None


def _keep_own_log(checkout: Checkout) -> Iterator[str]:
    file = checkout.store_folder / "before-server.jsonl"
    with closing(Workspace(checkout, "init")) as workspace:
        back_up(workspace, file)
    yield (
        f"This clone had a log of its own, which is no longer read. If the server is to have it in"
        f" place of its own, run this there: trueup restore {file}"
    )
