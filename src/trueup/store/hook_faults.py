"""The last fault that a hook met. It is a file beside the store, which may be what is broken."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from ..files import replace_file

_FILE = "hook-fault.json"
_REPORTED_FOR = timedelta(days=1)


class Fault(msgspec.Struct, frozen=True):
    at: datetime
    hook: str
    cause: str

    def __str__(self) -> str:
        return f"The hook {self.hook} failed at {self.at:%Y-%m-%d %H:%M} UTC: {self.cause}"


def record(store_folder: Path, hook: str, cause: str) -> None:
    replace_file(store_folder / _FILE, msgspec.json.encode(Fault(datetime.now(UTC), hook, cause)))


def recent(store_folder: Path) -> Fault | None:
    try:
        fault = msgspec.json.decode((store_folder / _FILE).read_bytes(), type=Fault)
    except (OSError, msgspec.DecodeError):
        return None
    return fault if datetime.now(UTC) - fault.at < _REPORTED_FOR else None
