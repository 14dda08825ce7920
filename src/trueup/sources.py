"""Fingerprints of the lines that a fact cites, and whether this checkout still has those lines.

Lines are compared without their indentation and blank lines, wherever in the file they now are.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple
from zlib import crc32

from .checkout import Checkout
from .files import signature
from .kernel.events import CITED, Event

_CITATION = re.compile(r"(?<![^\s(\[`'\"])([^\s(\[`'\":]+?)(?::|#L)(\d{1,7})(?:[-–]L?(\d{1,7}))?\b")
_MAX_FILE_BYTES = 20_000_000
_FILES_KEPT = 2_000


class _Text(NamedTuple):
    signature: str
    lines: list[bytes]
    # The lines that are not blank, and the checksum of each.
    filled: list[bytes]
    checksums: list[int]

    def places(self, checksum: int) -> Iterator[int]:
        place = -1
        with suppress(ValueError):
            while True:
                yield (place := self.checksums.index(checksum, place + 1))


class Sources:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._texts: dict[str, _Text] = {}

    def fingerprint(self, source: str) -> str:
        """One mark for each `path:lines` in the source that names lines of this checkout."""
        marks = []
        for number, (path, first, last) in enumerate(_CITATION.findall(source)):
            cited = self._text(path).lines[max(int(first) - 1, 0) : int(last or first)]
            if lines := list(filter(None, cited)):
                marks.append(f"{number}:{len(lines)}:{crc32(lines[0]):x}:{_digest(lines)}")
        return " ".join(marks)

    def has_changed(self, event: Event) -> bool:
        paths = [path for path, _, _ in _CITATION.findall(event.said.source)]
        for mark in re.findall(r"(\d+):(\d+):([0-9a-f]+):(\w+)", event.data.get(CITED, "")):
            number, count, first, digest = int(mark[0]), int(mark[1]), int(mark[2], 16), mark[3]
            if number < len(paths):
                text = self._text(paths[number])
                runs = (text.filled[start : start + count] for start in text.places(first))
                if digest not in map(_digest, runs):
                    return True
        return False

    def _text(self, path: str) -> _Text:
        mark = signature(os.path.join(self._checkout.root, path)) if "\0" not in path else ""
        if path in self._texts and self._texts[path].signature == mark:
            return self._texts[path]
        file = self._checkout.inside(path) if mark else None
        readable = file and file.is_file() and os.access(file, os.R_OK)
        small = file and readable and file.stat().st_size <= _MAX_FILE_BYTES
        content = file.read_bytes() if file and small else b""
        lines = [*map(bytes.strip, content.removeprefix(b"\xef\xbb\xbf").splitlines())]
        filled = [*filter(None, lines)]
        if len(self._texts) >= _FILES_KEPT:
            self._texts.clear()
        text = self._texts[path] = _Text(mark, lines, filled, [*map(crc32, filled)])
        return text


def _digest(lines: list[bytes]) -> str:
    return sha256(b"\n".join(lines)).hexdigest()[:16]
