"""A project's own controls. A sign-off is finished work in the log, and its source the evidence."""

from datetime import date
from fnmatch import fnmatchcase
from hashlib import sha256

from ..config import Manual
from ..kernel.address import parse_place
from ..kernel.shelves import Shelf
from ..kernel.writes import Write
from ..memory.reader import ALL, Reader
from .controls import Control
from .scene import Scene
from .schedules import last_sign_off, sign_off_address
from .workspace import is_within

_CAUGHT = ", and caught a problem"


def as_control(manual: Manual) -> Control:
    watched = ", ".join((*manual.when_files, *manual.when_entries))
    triggers = (
        manual.every_days and f"every {manual.every_days} days",
        watched and f"a change in {watched}",
    )
    return Control(
        name=manual.name,
        group=manual.group,
        why=manual.why,
        trigger=", or ".join(str(trigger) for trigger in triggers if trigger),
        owner=manual.owner,
        evidence=manual.evidence,
    )


def sign_off(scene: Scene, manual: Manual, evidence: str, *, caught: bool) -> Write:
    address = sign_off_address(manual.name)
    current = (head.ref for s in scene.reader.states([address]).values() for head in s.values)
    text = f"{manual.name} was carried out on {scene.reader.now.date()}"
    text += _CAUGHT * caught + _state(scene, manual)
    return Write(address, text, evidence, replace=tuple(current), done=True, owner=manual.owner)


def runs(reader: Reader, manual: Manual) -> list[tuple[date, bool]]:
    """The day of each sign-off, and whether it caught something."""
    history = reader.store.log.histories(list(reader.states([sign_off_address(manual.name)])))
    events = (row.event for rows in history.values() for row in rows if row.event.done)
    return [(event.at.date(), _CAUGHT in event.said.text) for event in events]


def was_missed(scene: Scene, manual: Manual) -> bool:
    """Whether what it watches is not as it was at the last sign-off."""
    places = (*manual.when_entries, "work/controls")
    if not all(scene.reader.access.holds(f"read:{place}") for place in places):
        return False
    state, signed = _state(scene, manual), last_sign_off(scene.reader, manual.name)
    return bool(state) and not (signed and signed.event.said.text.endswith(state))


def _state(scene: Scene, manual: Manual) -> str:
    """A digest of all that the control watches. Unlike a commit's id, it survives a rebase."""
    parts = []
    for pattern in (pattern.strip("/").removeprefix("./") for pattern in manual.when_files):
        for path in scene.files.tree.files:
            if is_within(path, pattern) or fnmatchcase(path, pattern):
                file = scene.checkout.inside(path)
                content = file.read_bytes() if file and file.is_file() else b""
                parts.append(ascii(path) + sha256(content.replace(b"\r\n", b"\n")).hexdigest())
    for place in manual.when_entries:
        states = scene.reader.shelf(Shelf(*parse_place(place)), ALL).states
        parts += (event_id for state in states for event_id in state.ids)
    digest = sha256(" ".join(sorted(parts)).encode()).hexdigest()[:10]
    return f" (state {digest})" if parts else ""
