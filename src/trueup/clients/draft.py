"""Edits gathered in memory on their way to a plan.

Uninstalling removes whatever it leaves empty. So that a user's own empty folder, file or
`"hooks": {}` comes back, an install that fills one notes it in a receipt, which is committed
with the settings. Most projects have no such thing, and no receipt.
"""

import codecs
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ..errors import BadInput
from ..files import read_text
from ..project.setup import case_twin
from .changes import Change, Plan

RECEIPT = ".trueup/found-empty.json"
_OWN_SERVER = " Add trueup to that client's user settings instead: the server is `trueup mcp`."


class _Receipt(msgspec.Struct, omit_defaults=True):
    folders: list[str] = []
    files: dict[str, str] = {}
    # By file, then by dotted key: the container as it was written.
    containers: dict[str, dict[str, str]] = {}


@dataclass
class File:
    path: str
    before: bytes | None
    text: str
    empties: dict[str, str]
    blank: str | None = None
    needs_consent: bool = False
    notes: list[str] = field(default_factory=list)

    def remember_as_blank(self) -> None:
        """The file was there with nothing in it, and is to be so again after an uninstall."""
        if self.before is not None:
            self.blank = self.text

    def note_changed(self, key: str) -> None:
        self.notes.append(
            f"{self.path}: trueup's entry under {key} has been changed by hand, so it stays. "
            "Delete it if you no longer want it."
        )

    def encode(self, text: str) -> bytes:
        marked = (self.before or b"").startswith(codecs.BOM_UTF8)
        return text.encode("utf-8-sig" if marked else "utf-8")


class Draft:
    def __init__(self, root: Path, off_limits: Collection[str] = ()) -> None:
        self.root, self.off_limits = root.resolve(), off_limits
        self.notes: list[str] = []
        self._files: dict[str, File] = {}
        self._found_blank = False
        self._receipt_file = self._open(RECEIPT, {})
        try:
            self._receipt = msgspec.json.decode(self._receipt_file.text or "{}", type=_Receipt)
        except msgspec.DecodeError as error:
            raise BadInput(
                f"{RECEIPT} is damaged: {error}. Restore it from git or delete it."
            ) from None

    def real(self, path: str) -> Path:
        return Path(os.path.realpath(self.root / path))

    def note_blank(self, paths: Iterable[str]) -> None:
        """Of these, which something else is about to fill, those that are there and empty."""
        for path in paths:
            if (file := self.root / path).is_file() and not file.is_symlink():
                content = file.read_bytes()
                if not content.strip():
                    self._receipt.files[path] = content.decode()
                    self._found_blank = True

    def blank(self, path: str) -> bytes | None:
        """What the file held if an install found it there and empty."""
        text = self._receipt.files.get(path)
        return None if text is None else text.encode()

    def edit(self, path: str, change: Callable[[File], str], *, only_if_holding: str = "") -> bool:
        """Give the file the text that `change` returns, or leave it alone with a note."""
        real = self.real(path)
        try:
            if only_if_holding and not (
                real.is_file() and only_if_holding.encode() in real.read_bytes()
            ):
                return False
            if not real.is_relative_to(self.root):
                raise ValueError("it is a link to a place outside the project")
            name = real.relative_to(self.root).as_posix()
            file = self._files.get(name) or self._open(name, self._receipt.containers.get(name, {}))
            if not file.text:
                file.remember_as_blank()
            text = change(file)
            if name in self.off_limits and text != file.text:
                raise BadInput(
                    f"{path} is tracked by git, so --untracked leaves it alone."
                    + (_OWN_SERVER if not path.endswith(".md") else "")
                )
            file.text = text
        except BadInput as error:
            note = str(error).removeprefix(f"{self.root}/")
        except (ValueError, OSError, RecursionError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            verb = "left as it is" if os.path.lexists(self.root / path) else "not written"
            note = f"{path} is {verb}: {cause}. Fix that and run this again."
        else:
            self._files[name] = file
            return True
        if note not in self.notes:
            self.notes.append(note)
        return False

    def holds(self, path: str, find: Callable[[str], object]) -> bool:
        """Whether `find` finds something in a file that has been edited."""
        name = self.real(path).relative_to(self.root).as_posix()
        return bool(find(self._files[name].text))

    def as_install(self) -> Plan:
        receipt = self._receipt
        for file in self._files.values():
            if file.blank is not None:
                receipt.files[file.path] = file.blank
            if file.empties:
                receipt.containers[file.path] = file.empties
            for folder in Path(file.path).parents[:-1]:
                if (self.root / folder).is_dir() and not any((self.root / folder).iterdir()):
                    receipt.folders = sorted({*receipt.folders, folder.as_posix()})
        contents = {path: file.encode(file.text) for path, file in self._files.items()}
        changes = self._changes(contents)
        if (changes or self._found_blank) and (noted := msgspec.to_builtins(receipt)):
            written = (json.dumps(noted, indent=2) + "\n").encode()
            if written != self._receipt_file.before:
                changes.insert(0, Change(RECEIPT, self._receipt_file.before, written))
        return self._plan(changes)

    def as_uninstall(self, others: Iterable[Change]) -> Plan:
        contents = {}
        for path, file in self._files.items():
            text = file.text or self._receipt.files.get(path)
            contents[path] = None if text is None else file.encode(text)
        changes = [*self._changes(contents), *others]
        # A file that had to be left alone will need the receipt at the next attempt.
        if self._receipt_file.before is not None and not self.notes:
            changes.append(Change(RECEIPT, self._receipt_file.before, None))
        return self._plan(changes)

    def _open(self, path: str, empties: dict[str, str]) -> File:
        real = self.root / path
        if not os.path.lexists(real):
            if blocker := next((p for p in real.parents if p.is_file()), None):
                raise ValueError(f"{blocker.relative_to(self.root)} is a file, and not a folder")
            if twin := case_twin(real):
                raise ValueError(f"{twin} differs from it only in case, and needs renaming")
            return File(path, None, "", dict(empties))
        return File(path, real.read_bytes(), read_text(real), dict(empties))

    def _changes(self, contents: Mapping[str, bytes | None]) -> list[Change]:
        return [
            Change(path, file.before, contents[path], file.needs_consent)
            for path, file in self._files.items()
            if contents[path] != file.before
        ]

    def _plan(self, changes: list[Change]) -> Plan:
        notes = self.notes + [note for file in self._files.values() for note in file.notes]
        return Plan(self.root, changes, notes, kept_folders=frozenset(self._receipt.folders))
