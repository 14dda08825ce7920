"""Finding and reading the files that an import or a shadow run is given."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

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
    for file in (file for path in paths for file in _files_at(Path(os.path.abspath(path)))):
        if file.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{file} is over {MAX_FILE_BYTES // 10**6} MB. Split it, and try again.")
        real = file.resolve()
        name = real.relative_to(root) if real.is_relative_to(root) else Path(*real.parts[-2:])
        if (other := files.setdefault(name.as_posix(), real)) != real:
            raise BadInput(f"{other} and {real} would both be cited as {name}. Rename one.")
    return files


def read(reader: Reader, files: Mapping[str, Path], texts: Mapping[str, str]) -> dict[str, Reading]:
    """A file reads the same alone as it did with its folder: imported neighbours have a say."""
    beside = {}
    for name, file in _imported_neighbours(reader, files, texts).items():
        try:
            beside[name] = read_text(file)
        except (BadInput, OSError):  # Only the files that were asked for must be readable.
            continue
    return read_files(dict(texts), beside)


def holds_view(content: bytes) -> bool:
    """Whether a file has a generated block, or what is left of one. An example does not count."""
    try:
        return b"<!-- trueup:" in content and Document.parse(content) is not None
    except Unclosed:
        return True


def _files_at(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    if not path.is_dir():
        raise BadInput(f"There is no file or folder {path}. Check the path.")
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
