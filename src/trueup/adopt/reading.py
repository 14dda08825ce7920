"""Read memory files of any known form. Pure: texts in, a `Reading` of each out."""

from msgspec.structs import replace

from ..errors import BadInput
from .items import Reading
from .markdown import close_finished, read_markdown
from .markdown.naming import _digest


def read_files(texts: dict[str, str]) -> dict[str, Reading]:
    """`texts` maps each POSIX path, relative to the project root, to the file's text."""
    readings = {path: _read(text, path) for path, text in texts.items()}
    return _with_own_addresses(close_finished(readings))


def _read(text: str, path: str) -> Reading:
    text = text.removeprefix("\ufeff")
    if "\0" in text:
        raise BadInput(f"{path} is not text. Save it as UTF-8, or leave it out.")
    if text.lstrip().startswith('{"'):
        raise BadInput(f"{path} is JSON of an unknown shape. Leave it out.")
    return read_markdown(text, path)


def _with_own_addresses(readings: dict[str, Reading]) -> dict[str, Reading]:
    owners: dict[tuple[str, str, str], str] = {}
    for path in sorted(readings):
        found = readings[path].found
        for index, entry in enumerate(found):
            if owners.setdefault((entry.namespace, entry.domain, entry.key), path) != path:
                found[index] = replace(entry, key=f"{entry.key[:52]}_{_digest(path)}")
    return readings
