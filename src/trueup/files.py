"""Reading and replacing files in the work tree."""

import os
from pathlib import Path

from .errors import BadInput


def read_text(path: Path) -> str:
    """The file's text, without a byte order mark and with its line ends as they are."""
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8 and try again."
        ) from None


def signature(path: str | Path) -> str:
    """Changes when the file does, and costs no read. Empty if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"


def replace_file(path: Path, content: bytes, *, expected: bytes | None = None) -> bool:
    """Replace the file in one step. With `expected`, only if it still holds those bytes.

    A link keeps pointing at the file, and the file keeps its mode.
    """
    if path.is_symlink():
        path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.trueup-tmp")
    try:
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
            if expected is not None and path.read_bytes() != expected:
                return False
        draft.replace(path)
        return True
    finally:
        draft.unlink(missing_ok=True)
