"""Which edits are denied: those of the journal, and those that change a generated block."""

import os

from ..shapes import Edit

_MOST_BYTES = 4_000_000


def objection(edit: Edit) -> str:
    """Why the edit must not be made, or nothing. It needs no store, so a broken one is no gap."""
    path = os.path.realpath(edit.path).replace(os.sep, "/")
    if "/.trueup/journal/" in f"{path.lower()}/":
        return (
            "The journal is written by trueup alone. Use its `remember` tool to add, change or"
            " retire an entry."
        )
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, "rb") as file:
        content = file.read(_MOST_BYTES)
    if b"trueup:begin" not in content or not _changes_block(edit, content):
        return ""
    return (
        f"This part of {os.path.basename(path)} is computed from trueup's log. Use its `remember`"
        " tool to change an entry, or run `trueup sync` to write the page again. Text outside the"
        " trueup:begin and trueup:end markers may be edited."
    )


def _changes_block(edit: Edit, content: bytes) -> bool:
    text = content.decode(errors="replace").replace("\r\n", "\n")
    old, new = (side and side.replace("\r\n", "\n") for side in (edit.old, edit.new))
    if not (block := _block(text)) or old == "":
        return False
    if old is None:
        return _block(new or "") != block
    if old in text:
        return _block(text.replace(old, new or "")) != block
    # Clients forgive small differences, so go by the lines that would go.
    kept = {line.strip() for line in (new or "").split("\n")}
    return any(line.strip() in block and line.strip() not in kept for line in old.split("\n"))


def _block(text: str) -> list[str]:
    from ...views.block import Document, Unclosed

    try:
        document = Document.parse(text.encode(errors="replace"))
    except Unclosed:
        return []
    return [line.strip() for line in document.block if line.strip()] if document else []
