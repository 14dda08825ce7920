"""Putting the handwritten file back, and saying what it lacks."""

from pathlib import Path

import msgspec

from ...checkout import Checkout
from ...errors import BadInput
from ...files import replace_file
from ...kernel.address import domain_of, namespace_of
from ...kernel.constitution import JOURNALED
from ...kernel.events import Event
from ...memory.history import Record, records
from ...memory.reader import Reader
from ...views.block import HINT, NOT_IN_THE_LOG
from ...views.promoted import promotions
from ...views.typed import is_computed
from ..files import holds_view
from .copies import Copies


class RolledBack(msgspec.Struct, frozen=True):
    path: str
    # False if the file was handwritten again already.
    restored: bool
    generated: Path | None
    # The lines typed into the generated page, which it keeps.
    typed: list[str]
    # What was written since the promotion that the page showed and the handwritten file lacks.
    lacks: list[Record]


def roll_back(checkout: Checkout, reader: Reader, record: Event, *, shared: bool) -> RolledBack:
    """`record` is the promotion's. A `shared` page showed more than its own entries."""
    path = record.said.text
    copies, content = Copies(checkout, path), generated(checkout, path)
    restoring = bool(content) or not (checkout.root / path).exists()
    if restoring:
        kept = restore(checkout, reader, record, content)
    else:
        kept = copies.last_generated(record.at)
    typed = _typed(reader, kept, copies.handwritten(record.data.get("sha256", ""))) if kept else []
    return RolledBack(path, restoring, kept, typed, _written_since(reader, record, shared=shared))


def generated(checkout: Checkout, path: str) -> bytes:
    """The file's content, if it holds a view."""
    file = checkout.inside(path)
    content = file.read_bytes() if file and file.is_file() else b""
    return content if holds_view(content) else b""


def restore(checkout: Checkout, reader: Reader, record: Event, content: bytes) -> Path | None:
    """Put the handwritten file in place of `content`, and return where that is kept."""
    path = record.said.text
    copies, file = Copies(checkout, path), checkout.inside(path)
    handwritten = copies.handwritten(record.data.get("sha256", ""))
    if handwritten is None or file is None:
        raise BadInput(
            f"Neither this clone nor its git history has the handwritten {path}."
            " Roll it back in the clone where it was promoted."
        )
    kept = copies.keep_generated(content, reader.now) if content else None
    if not replace_file(file, handwritten, expected=content):
        raise BadInput(f"{path} changed meanwhile, and was left as it is. Try again.")
    return kept


def _typed(reader: Reader, page: Path, handwritten: bytes | None) -> list[str]:
    """Inside the block or around it."""
    known = {HINT, NOT_IN_THE_LOG, *_lines(handwritten or b"")}
    lines = _lines(page.read_bytes())
    return [line for line in lines if line not in known and not is_computed(reader, line)]


def _lines(content: bytes) -> list[str]:
    return [line.decode("utf-8-sig", "replace").strip() for line in content.splitlines()]


def _written_since(reader: Reader, record: Event, *, shared: bool) -> list[Record]:
    promotion = promotions(reader.ledger.policy).get(record.said.text)
    anchors = promotion.layout.anchors if promotion else ()
    since, domain = int(record.data.get("since", 0)), record.data.get("domain")
    rows = [
        row
        for row in reader.store.log.after()
        if (event := row.event).seq > since
        and event.kind in ("write", "retire")
        and namespace_of(event.address) in JOURNALED
        and (shared or event.address in anchors or domain_of(event.address) == domain)
        and reader.access.allows("read", event.address)
    ]
    return records(reader, rows)
