"""A plan of file changes, to be shown or applied."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import BadInput
from ..files import replace_file


@dataclass(frozen=True)
class Change:
    """One file, before and after; None stands for a file that is not there."""

    path: str
    before: bytes | None
    after: bytes | None
    # Whether it alters text that a person wrote. Adding beside their text does not.
    needs_consent: bool = False

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "update"

    def diff(self) -> str:
        before, after = (
            (side or b"").decode("utf-8-sig").splitlines() for side in (self.before, self.after)
        )
        # No lines of context: a client's settings often hold other servers' tokens.
        return "\n".join(
            difflib.unified_diff(before, after, self.path, self.path, n=0, lineterm="")
        )


@dataclass
class Plan:
    root: Path
    changes: list[Change] = field(default_factory=list)
    # What is left alone, why, and what to do about it.
    notes: list[str] = field(default_factory=list)
    # What a person still has to do in each client, by the client's title.
    trust_steps: dict[str, str] = field(default_factory=dict)
    # Folders that stay even if the plan empties them.
    kept_folders: frozenset[str] = frozenset()

    def apply(self, consent: Callable[[Change], bool] = lambda _: False) -> list[Change]:
        """Make the changes and return those that were made. Each of the others adds a note."""
        made = []
        for change in self.changes:
            if change.needs_consent and not consent(change):
                self.notes.append(
                    f"{change.path} is left as it is: the change would replace text that someone "
                    "wrote. Run this again in a terminal to see the diff and agree to it."
                )
            elif self._write(change):
                made.append(change)
            else:
                self.notes.append(f"{change.path} changed meanwhile. Run this again.")
        return made

    def _write(self, change: Change) -> bool:
        path = self.root / change.path
        try:
            if (path.read_bytes() if path.exists() else None) != change.before:
                return False
            if change.after is not None:
                return replace_file(path, change.after, expected=change.before)
            path.unlink()
            for folder in Path(change.path).parents[:-1]:
                if folder.as_posix() in self.kept_folders or any((self.root / folder).iterdir()):
                    break
                (self.root / folder).rmdir()
        except OSError as error:
            raise BadInput(
                f"{change.path} cannot be written: {error.strerror}. Fix that and run this again."
            ) from None
        return True
