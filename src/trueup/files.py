"""Reading and replacing files in the work tree."""

import os
import stat
from pathlib import Path
from typing import IO

from .errors import BadInput

MAX_FILE_BYTES = 64 * 2**20


def read_text(path: Path) -> str:
    """The file's text, without a byte order mark and with its line ends as they are."""
    with open(path, "rb") as file:
        return text_of(file, str(path))


def text_of(stream: IO[bytes], name: str) -> str:
    content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise BadInput(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f"{name}:{line}: this is not UTF-8 text. Save the file as UTF-8 and try again."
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
