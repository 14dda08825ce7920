"""Read memory files of any known form. Pure: texts in, a `Reading` of each out."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from msgspec.structs import replace

from ..errors import BadInput
from .items import Reading
from .jsonl import read_jsonl
from .keeping import Addresses
from .markdown import close_finished, read_markdown, skip_index_rows

_OPENS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_PROSE_SUFFIXES = {".md", ".markdown", ".mdc", ".mdx", ".txt"}
_CONFLICT = re.compile(r"^<{7} .*\n", re.M)


def read_files(texts: dict[str, str], beside: dict[str, str] | None = None) -> dict[str, Reading]:
    """`texts` maps each POSIX path, relative to the project root, to the file's text.

    The files `beside` them are read only for what they say about those.
    """
    readings = {path: _read(text, PurePosixPath(path)) for path, text in texts.items()}
    for path, text in (beside or {}).items():
        with suppress(BadInput):
            readings[path] = _read(text, PurePosixPath(path))
    readings = skip_index_rows(close_finished(readings))
    readings = {path: readings[path] for path in texts}
    addresses = Addresses()
    for path in sorted(readings):
        readings[path] = replace(readings[path], found=addresses.claim(readings[path].found))
    return readings


def _read(text: str, path: PurePosixPath) -> Reading:
    if "\0" in text:
        raise BadInput(
            f"{path} is not text: it holds NUL bytes. Save it as UTF-8, or leave it out."
        )
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    lines = text.removesuffix("\n").split("\n") if text else []
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if _OPENS_AS_JSON.match(text) or path.suffix.lower() in _JSON_SUFFIXES:
        return read_jsonl(lines, path)
    if suffixes and not suffixes & _PROSE_SUFFIXES:
        raise BadInput(
            f"{path} is neither Markdown nor JSON Lines. Leave it out, or name it .md if it is"
            " Markdown."
        )
    if (conflict := _CONFLICT.search(text)) and "\n>>>>>>> " in text:
        line = text.count("\n", 0, conflict.start()) + 1
        raise BadInput(f"{path}:{line} opens a merge conflict. Resolve it, then import again.")
    return read_markdown(lines, path)
