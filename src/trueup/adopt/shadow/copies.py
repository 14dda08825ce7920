"""The files that are kept beside the store for one handwritten file."""

from collections.abc import Collection, Mapping
from datetime import datetime
from hashlib import sha256
from itertools import count
from pathlib import Path

import msgspec

from ...checkout import Checkout
from ...files import replace_file

# For each address, the first and last line of each passage that says it.
Spans = Mapping[str, list[tuple[int, int]]]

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
        replace_file(file, content)
        return file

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
        replace_file(file, content)
        return file

    def last_generated(self) -> Path | None:
        files = self._folder.glob("generated-*.md")
        return max(files, key=lambda file: file.stat().st_mtime_ns, default=None)

    def _handwritten(self, digest: str) -> Path:
        return self._folder / f"handwritten-{sha256(digest.encode()).hexdigest()[:12]}.md"


def forget_erased(checkout: Checkout, addresses: Collection[str]) -> None:
    """An erasure outranks a byte-for-byte rollback. Lines are emptied, so that none moves."""
    folder = checkout.store_folder / "views"
    for view in folder.glob("shadow-*/shadow-*"):
        view.unlink()
    for index in folder.glob("shadow-*/handwritten-*.lines"):
        spans = msgspec.json.decode(index.read_bytes(), type=dict[str, list[tuple[int, int]]])
        doomed = {n for at in addresses for a, b in spans.get(at, ()) for n in range(a, b + 1)}
        if doomed and (file := index.with_suffix(".md")).exists():
            lines = enumerate(file.read_bytes().splitlines(keepends=True), 1)
            kept = (line[len(line.rstrip(b"\r\n")) :] if n in doomed else line for n, line in lines)
            replace_file(file, b"".join(kept))
