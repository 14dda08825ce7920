"""Reading and replacing files in the work tree."""

import os
import stat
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


def replace_file(path: str | Path, content: bytes, *, expected: bytes | None = None) -> bool:
    """Replace the file in one step. With `expected`, only if it still holds those bytes.

    A link keeps pointing at the file, and the file keeps its mode.
    """
    path = os.path.realpath(path) if os.path.islink(path) else os.fspath(path)
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.{os.getpid()}.trueup-tmp")
    if folder and not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    try:
        with open(draft, "wb") as output:
            output.write(content)
        if os.path.exists(path):
            os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            with open(path, "rb", buffering=0) as current:
                if expected is not None and current.read() != expected:
                    return False
        os.replace(draft, path)
        draft = ""
        return True
    finally:
        if draft and os.path.exists(draft):
            os.unlink(draft)
