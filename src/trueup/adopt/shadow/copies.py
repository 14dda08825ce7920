"""The files that are kept beside the store for one handwritten file."""

import os
from collections.abc import Collection
from datetime import datetime
from hashlib import sha256
from itertools import count
from pathlib import Path

import msgspec

from ...checkout import Checkout
from ...files import replace_file

# For each address, the first and last line of each passage that says it.
Spans = dict[str, list[tuple[int, int]]]

_COMMITS_SEARCHED = 500


class Copies:
    """They lie among the views' backups, where an erasure looks for generated rows."""

    def __init__(self, checkout: Checkout, path: str) -> None:
        self._checkout, self._path = checkout, path
        whose = sha256(path.encode()).hexdigest()[:12]
        self._folder = checkout.store_folder / "views" / f"shadow-{whose}"
        self.shadow_view = self._folder / f"shadow-{Path(path).name}"

    def keep_handwritten(self, content: bytes, spans: Spans) -> Path:
        file = self._handwritten(sha256(content).hexdigest())
        replace_file(file.with_suffix(".lines"), msgspec.json.encode(spans))
        return _kept(file, content)

    def handwritten(self, digest: str) -> bytes | None:
        """Another clone than the one that promoted the file finds it in git's history."""
        if (file := self._handwritten(digest)).exists():
            return file.read_bytes()
        if not (repository := self._checkout.repository):
            return None
        path = self._checkout.prefix + self._path
        search = "rev-list", "--all", f"--max-count={_COMMITS_SEARCHED}", "--", f":(literal){path}"
        ids = repository.object_ids([f"{c}:{path}" for c in repository.text(*search).split()])
        for blob in repository.blobs(list(dict.fromkeys(filter(None, ids)))):
            # Git may have changed its line ends on the way in.
            for content in (blob, blob.replace(b"\n", b"\r\n")):
                if sha256(content).hexdigest() == digest:
                    return content
        return None

    def keep_generated(self, content: bytes, now: datetime) -> Path:
        names = (self._folder / f"generated-{now:%Y-%m-%d}-{n}.md" for n in count(1))
        file = next(name for name in names if not name.exists() or name.read_bytes() == content)
        return _kept(file, content)

    def last_generated(self, since: datetime) -> Path | None:
        kept = self._folder.glob("generated-*.md")
        files = (file for file in kept if file.name >= f"generated-{since:%Y-%m-%d}")
        return max(files, key=lambda file: file.stat().st_mtime_ns, default=None)

    def _handwritten(self, digest: str) -> Path:
        return self._folder / f"handwritten-{sha256(digest.encode()).hexdigest()[:12]}.md"


def _kept(file: Path, content: bytes) -> Path:
    """On disk before the original is replaced, as it may be the only copy."""
    replace_file(file, content)
    with file.open("rb+") as written:
        os.fsync(written.fileno())
    return file


def forget_erased(checkout: Checkout, addresses: Collection[str]) -> None:
    """An erasure outranks a byte-for-byte rollback. Lines are emptied, so that none moves."""
    folder = checkout.store_folder / "views"
    for view in folder.glob("shadow-*/shadow-*"):
        view.unlink()
    for index in folder.glob("shadow-*/handwritten-*.lines"):
        spans = msgspec.json.decode(index.read_bytes(), type=Spans)
        doomed = {n for at in addresses for a, b in spans.get(at, ()) for n in range(a, b + 1)}
        if doomed and (file := index.with_suffix(".md")).exists():
            lines = enumerate(file.read_bytes().splitlines(keepends=True), 1)
            kept = (line[len(line.rstrip(b"\r\n")) :] if n in doomed else line for n, line in lines)
            replace_file(file, b"".join(kept))
