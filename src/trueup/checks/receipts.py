"""Receipts: for each fact that changed or was retired, whether all that depends on it followed.

Nothing is stored but waivers. A receipt is worked out from the log and the files as they are.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from ..kernel.constitution import FAILURES
from ..kernel.events import Event
from ..kernel.heads import Head
from ..kernel.shelves import Shelf
from ..memory.lookups import dependents
from ..memory.reader import ALL
from ..store.log import Logged
from . import git
from .mentions import Line, Statement
from .scene import Scene

Tie = Literal["based-on", "old-text", "old-value", "old-ref", "cites", "registered"]
TIES: dict[Tie, str] = {
    "based-on": "is based on it",
    "old-text": "still has the old text",
    "old-value": "seems to have the old value",
    "old-ref": "cites an old version",
    "cites": "cites it",
    "registered": "is registered for it",
}
# How many of a fact's earlier texts are searched for, the latest first.
_OLD_TEXTS = 200


class Dependent(msgspec.Struct, frozen=True):
    # An entry's address or a document's path: what a waiver names.
    name: str
    tie: Tie
    state: Literal["open", "updated", "waived"]
    path: str
    line: int


class Receipt(msgspec.Struct, frozen=True):
    address: str
    ref: str
    change: Literal["changed", "retired"]
    was: str
    now: str  # empty once it is retired
    open: bool
    dependents: list[Dependent]


def receipts(scene: Scene) -> list[Receipt]:
    """Those with any dependent, the latest first. A disputed fact has none until it is settled."""
    states = (*scene.facts, *scene.reader.shelf(Shelf("facts", status="retired"), ALL).states)
    heads = [s.distinct[0] for s in states if not s.disputed and s.distinct[0].event.parents]
    histories = scene.reader.store.log.histories([head.event.address for head in heads])
    found = []
    for head in sorted(heads, key=lambda head: head.event.seq, reverse=True):
        change = _Change(scene, head, histories[head.event.address])
        if change.old and (tied := [*change.entries(), *change.documents()]):
            kind: Literal["changed", "retired"] = "changed" if head.live else "retired"
            is_open = any(each.state == "open" for each in tied)
            texts = change.old[0].said.text, change.text
            found.append(Receipt(head.event.address, head.ref, kind, *texts, is_open, tied))
    return found


class _Change:
    def __init__(self, scene: Scene, head: Head, history: Sequence[Logged]) -> None:
        self._scene, self._head, self._address = scene, head, head.event.address
        versions = _ancestry(head.event, history)
        self.text = head.event.said.text if head.live else ""
        self.old = [v for v in versions if v.kind == "write" and v.said.text != self.text]
        last = max((version.seq for version in self.old), default=0)
        self._at = min((v.at for v in versions if v.seq > last), default=head.event.at)

    def entries(self) -> Iterator[Dependent]:
        reader = self._scene.reader
        for other in dependents(reader, self._address):
            if other.status == "current" and not other.is_frozen(reader.now):
                address = other.event.address
                behind = any(
                    now.event.address == self._address for now in reader.changed_bases(other)
                )
                followed = not (behind or reader.is_waived(self._head, address))
                yield self._dependent(address, "based-on", followed, *self._scene.place(other))

    def documents(self) -> Iterator[Dependent]:
        """One for each line, by its strongest tie."""
        lines = dict(reversed([*self._carrying(), *self._citing()]))
        for line in sorted(lines, key=lambda line: (line.document.path, line.number)):
            path = line.document.path
            yield self._dependent(path, *lines[line], path, line.number)
        behind = {line.document.path for line, (_, followed) in lines.items() if not followed}
        for path, facts in self._scene.config.documents.items():
            if self._address in facts and path not in behind:
                yield self._dependent(path, "registered", self._has_followed(path), path, 1)

    def _carrying(self) -> Iterator[tuple[Line, tuple[Tie, bool]]]:
        if self._address.startswith(f"{FAILURES}/"):
            return  # Each recurrence is told in its own words, and none makes the last untrue.
        heir = self._scene.reader.states(filter(None, [self._head.event.said.successor])).values()
        new = self.text or " ".join(head.event.said.text for s in heir for head in s.live)
        for text in [*dict.fromkeys(version.said.text for version in self.old)][:_OLD_TEXTS]:
            old, now = Statement(self._address, text, new), Statement(self._address, new, text)
            # With every figure and name kept, the fact may only have been reworded.
            reworded = Statement(self._address, text).values and not old.values
            for line in self._scene.prose.saying(old):
                if not now.has_value_in(line.text):
                    certain = old.is_quoted_in(line.text) and not reworded
                    yield line, ("old-text" if certain else "old-value", False)

    def _citing(self) -> Iterator[tuple[Line, tuple[Tie, bool]]]:
        for line, seq in self._scene.prose.citing(self._address):
            if any(version.seq == seq for version in self.old):
                yield line, ("old-ref", False)
            else:
                followed = bool(seq) or self._is_new(line.text) or self._was_written_since(line)
                yield line, ("cites", self._head.live and followed)

    def _was_written_since(self, line: Line) -> bool:
        written = git.line_written(self._scene.checkout.root, line.document.path, line.number)
        return int(written) > self._at.timestamp()

    def _has_followed(self, path: str) -> bool:
        """An edit elsewhere in the document proves nothing: it must have the new value or ref."""
        document = self._scene.files.document(path)
        cited = (line.document for line, seq in self._scene.prose.citing(self._address) if seq)
        return bool(document and (document in cited or any(map(self._is_new, document.lines))))

    def _is_new(self, text: str) -> bool:
        return Statement(self._address, self.text, self.old[0].said.text).has_value_in(text)

    def _dependent(self, name: str, tie: Tie, followed: bool, path: str, line: int) -> Dependent:
        if followed:
            return Dependent(name, tie, "updated", path, line)
        waived = self._scene.reader.is_waived(self._head, name)
        return Dependent(name, tie, "waived" if waived else "open", path, line)


def _ancestry(event: Event, history: Sequence[Logged]) -> list[Event]:
    """The version and all that it replaces, the latest first."""
    wanted, found = {event.id}, []
    for version in sorted((row.event for row in history), key=lambda e: e.seq, reverse=True):
        if version.id in wanted:
            wanted.update(version.parents)
            found.append(version)
    return found
