"""Whether a checkout's memory is on a server, and which.

The URL is kept with its token, under git's common directory. No committed file names a server, so
no branch can send the token, or memory, anywhere else.
"""

import os
from contextlib import closing
from pathlib import Path

import msgspec

from ..checkout import FOLDER, Checkout
from ..errors import BadInput, NotInitialised, StoreUnavailable
from ..kernel.address import POLICY
from ..kernel.tokens import TOKENS
from ..store import Store
from ..store.choose import URL, url_given
from ..store.sqlite import LOG_FILE, SQLite

# Committed, so that another clone does not start a memory of its own unawares.
MARKER = f"{FOLDER}/on-server"


class NeedsStore(StoreUnavailable):
    code = "needs-store"

    def __init__(self, url: str) -> None:
        super().__init__(
            f"This checkout's memory is on {url}, and this needs the store itself. Use the console"
            f" there, or run the command where the store is, or with {URL} set."
        )


class Link(msgspec.Struct, frozen=True):
    url: str
    token: str

    def __repr__(self) -> str:
        return f"Link({self.url!r})"


def link_file(checkout: Checkout) -> Path:
    """Not in the store's folder, since a committed `.trueup/local` can be moved in as that."""
    if not checkout.repository:
        return checkout.store_folder / "server.json"
    return checkout.repository.common_dir / f"{checkout.prefix.replace('/', '%')}trueup-server.json"


def link_of(checkout: Checkout) -> Link | None:
    """Whoever has the database's own URL goes straight to it."""
    file = link_file(checkout)
    if url_given() or not file.exists():
        return None
    try:
        return msgspec.json.decode(file.read_bytes(), type=Link)
    except msgspec.DecodeError:
        raise BadInput(f"{file} is damaged. Run trueup init --server URL again.") from None


def save(checkout: Checkout, link: Link) -> None:
    file = link_file(checkout)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not checkout.repository:
        (file.parent / ".gitignore").write_text("*\n")  # In case the folder becomes a repository.
    draft = file.with_suffix(f".{os.getpid()}")
    with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
        output.write(msgspec.json.encode(link))
    draft.replace(file)


def is_elsewhere(checkout: Checkout) -> bool:
    """Whether memory is on a server, whether or not this clone has a token for it."""
    if url_given():
        return False
    marked = (checkout.root / MARKER).exists()
    return link_file(checkout).exists() or (marked and not _is_the_server(checkout))


def require_own_store(checkout: Checkout) -> None:
    """Refuse to keep a second memory beside the server's."""
    if link := link_of(checkout):
        raise NeedsStore(link.url)
    if is_elsewhere(checkout):
        raise NotInitialised(
            f"This project's memory is on a server, as {MARKER} says. Ask a person for its URL and"
            " a token, and run trueup init --server URL."
        )


def _is_the_server(checkout: Checkout) -> bool:
    """Tokens never travel, so only the store that is served has any."""
    if not (checkout.store_folder / LOG_FILE).exists():
        return False
    with closing(SQLite(checkout.store_folder)) as database:
        heads = Store(database).heads.in_namespace(POLICY)
        return any(head.event.address.startswith(TOKENS) for head in heads)
