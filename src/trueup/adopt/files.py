"""Finding and reading the files that an import or a shadow run is given."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from ..checkout import Checkout
from ..errors import BadInput
from ..files import read_text
from ..memory.reader import Reader
from ..views.block import Document, Unclosed
from .items import Reading
from .names import domain_of
from .reading import read_files

MAX_FILE_BYTES = 20_000_000
_SUFFIXES = (".md", ".markdown", ".mdc", ".jsonl")
_LINKED = re.compile(r"\]\((?:\./)?([^()\s/]+\.md)\)")


def gather(root: Path, paths: Iterable[Path]) -> dict[str, Path]:
    """Each file under the name that it is cited by. One outside the project keeps two parts."""
    files: dict[str, Path] = {}
    for file in paths:
        if not file.is_file():
            raise BadInput(f"There is no file or folder {file}. Check the path.")
        if file.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{file} is over {MAX_FILE_BYTES // 10**6} MB. Split it, and try again.")
        real = file.resolve()
        name = real.relative_to(root) if real.is_relative_to(root) else Path(*real.parts[-2:])
        if (other := files.setdefault(name.as_posix(), real)) != real:
            raise BadInput(f"{other} and {real} would both be cited as {name}. Rename one.")
    return files


def ignored_by_git(checkout: Checkout, paths: Iterable[Path]) -> set[Path]:
    """The files at or under these paths."""
    repository = checkout.repository
    inside = [f":(literal){path}" for path in paths if path.is_relative_to(checkout.root)]
    if not (repository and inside):
        return set()
    listing = "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *inside
    return {repository.top / name for name in repository.text(*listing).split("\0") if name}


def opened(paths: Sequence[Path], ignored: set[Path]) -> tuple[list[Path], list[Path]]:
    """With each folder's files in its place, and the ignored ones that are left out of those.

    What git ignores is private or built. It is taken if it is named, or is all that a folder has.
    """
    taken, left_out = list[Path](), list[Path]()
    for path in paths:
        files = list(_files_in(path)) if path.is_dir() else [path]
        shared = [file for file in files if file not in ignored]
        taken += shared or files
        left_out += (file for file in files if file in ignored) if shared else ()
    return taken, sorted(set(left_out) - set(taken))


def read(reader: Reader, files: Mapping[str, Path], texts: Mapping[str, str]) -> dict[str, Reading]:
    """A file reads the same alone as it did with its folder: imported neighbours have a say."""
    beside = {}
    for name, file in _imported_neighbours(reader, files, texts).items():
        try:
            beside[name] = read_text(file)
        except (BadInput, OSError):  # Only the files that were asked for must be readable.
            continue
    # Somewhere it is tomorrow already.
    today = reader.now.date() + timedelta(days=1)
    return {name: _as_of(r, today) for name, r in read_files(dict(texts), beside).items()}


def holds_view(content: bytes) -> bool:
    """Whether a file has a generated block, or what is left of one. An example does not count."""
    try:
        return b"<!-- trueup:" in content and Document.parse(content) is not None
    except Unclosed:
        return True


def _as_of(reading: Reading, today: date) -> Reading:
    """A day that is still to come is not when a row was written, so it stays in the text."""
    found = [
        replace(row, text=row.as_planned, dated=None) if row.dated and row.dated > today else row
        for row in reading.found
    ]
    return replace(reading, found=found)


def _files_in(path: Path) -> Iterator[Path]:
    found: list[Path] = []
    for folder, folders, files in os.walk(path):
        folders[:] = (name for name in folders if name[0] != "." and name != "node_modules")
        found += (Path(folder, name) for name in files if name.lower().endswith(_SUFFIXES))
    if not found:
        raise BadInput(f"{path} holds no Markdown or JSON Lines files. Name the files to import.")
    yield from sorted(file for file in found if file.is_file())


def _imported_neighbours(
    reader: Reader, files: Mapping[str, Path], texts: Mapping[str, str]
) -> dict[str, Path]:
    """Those that may have finished a task, and the notes that an index points to."""
    finishing = reader.counts("work", "done")
    found = {}
    for folder, on_disk in {PurePosixPath(n).parent: f.parent for n, f in files.items()}.items():
        for file in on_disk.glob("*.md") if finishing else ():
            if domain_of(folder / file.name) in finishing:
                found[str(folder / file.name)] = file
    for index in (PurePosixPath(name) for name in files):
        linked = _LINKED.findall(texts[str(index)]) if index.name.lower() == "memory.md" else ()
        notes = {index.parent / link for link in linked}
        domains = {domain_of(note.parent if note.parent.name else note) for note in notes}
        places = (f"{namespace}/{d}" for namespace in ("facts", "work") for d in domains)
        sources = {row.event.said.source for at in places for row in reader.store.log.under(at)}
        found |= {str(n): files[str(index)].parent / n.name for n in notes if str(n) in sources}
    return {name: file for name, file in found.items() if name not in files}
