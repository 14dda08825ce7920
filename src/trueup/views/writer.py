"""Keeping the views' files up to date, without ever losing what a person wrote in them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from ..checkout import CONFIG, Checkout
from ..files import replace_file, signature
from ..memory.ledger import Ledger
from ..memory.reader import Reader
from .block import BEGIN, END, Document, Unclosed
from .pages import View
from .typed import BANNER, may_stay, note_headings, typed_lines
from .warm import ViewReader

_BACKUPS = 5
_ATTEMPTS = 3
_IGNORED = "ignored"


class Update(NamedTuple):
    """What a view's file holds, and what it should."""

    path: str
    state: Literal["fresh", "outdated", "absent", "handwritten", "broken"]
    before: bytes = b""
    after: bytes = b""
    problem: str = ""
    # How many lines that were typed into the block move below it.
    moved: int = 0
    handwritten: Sequence[str] = ()

    @property
    def notice(self) -> str:
        """What whoever caused the update should be told."""
        lines = "A line" if self.moved == 1 else f"{self.moved} lines"
        moved = f'{lines} typed into {self.path} moved under "Not in the log".' * bool(self.moved)
        return " ".join(filter(None, (self.problem, moved)))


def reader_for_views(ledger: Ledger, lane: str) -> Reader:
    return ViewReader(ledger, lane)


class ViewWriter:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._reader: ViewReader | None = None
        # Each file as the last redraw left it: its view, its signature and its block.
        self._left: dict[str, tuple[View, str, list[str]]] = {}
        # A file that still holds what was last planned for it has no typed line to look for.
        self._planned: dict[str, tuple[bytes, Document]] = {}
        self._headings: set[str] = set()

    def redraw(self, reader: ViewReader, views: Iterable[View]) -> list[Update]:
        """Refresh those that may have changed. `reader` comes from `warm_reader`."""
        left, self._left, self._reader = self._left, {}, reader
        updates = []
        for view in views:
            file = f"{self._checkout.root}/{view.path}"
            drawn, mark, block = left.get(view.path, (None, "", []))
            untouched = drawn is view and mark == signature(file)
            if not untouched or not reader.changed.isdisjoint(view.shows):
                rendered = view.render(reader)
                if not untouched or rendered != (block, []):
                    updates.append(self.refresh(reader, view._replace(rendered=rendered)))
                    mark, block = signature(file), rendered.lines
                    if updates[-1].problem:
                        continue
            self._left[view.path] = view, mark, block
        return updates

    def warm_reader(self, ledger: Ledger, lane: str) -> ViewReader:
        """What it has read is kept for the next one only once `redraw` has used it."""
        earlier, self._reader = self._reader, None
        return ViewReader(ledger, lane, earlier)

    def plan(self, reader: Reader, view: View) -> Update:
        file = self._checkout.inside(view.path)
        if file is None:
            problem = f"{view.path} is a link out of the project. Remove it, or change {CONFIG}."
            return Update(view.path, "broken", problem=problem)
        try:
            before = file.read_bytes()
        except FileNotFoundError:
            before = b""
        return self.plan_from(reader, view, before)

    def plan_from(self, reader: Reader, view: View, before: bytes) -> Update:
        """For a file with this content. It touches no file."""
        content, document = self._planned.get(view.path, (None, None))
        try:
            if content != before:
                document = Document.parse(before) if before.strip() else Document.new()
        except Unclosed:
            problem = f"{view.path} must have both {BEGIN} and {END}. Put the missing one back."
            return Update(view.path, "broken", problem=problem)
        if document is None:
            return Update(view.path, "handwritten")
        block, missing = view.render(reader)
        typed = [] if content == before else typed_lines(reader, document.block, block)
        problem = ""
        if missing:
            block = _failed_closed(reader, view, document.block, set(typed) - {""}, missing)
            problem = (
                f"{view.path} is out of date: the anchor {', '.join(missing)} has no value."
                f" Write it with trueup remember, or take it out of {CONFIG}."
            )
        if headings := {line for line in block if line[:1] == "#"} - self._headings:
            note_headings(reader, headings)
            self._headings |= headings
        planned = document._replace(block=block).with_typed(typed)
        after = planned.content()
        self._planned[view.path] = after, planned
        if after == before:
            return Update(view.path, "fresh", problem=problem)
        state: Literal["outdated", "absent"] = "outdated" if before else "absent"
        return Update(view.path, state, before, after, problem, len(typed), document.handwritten)

    def refresh(self, reader: Reader, view: View) -> Update:
        """Returns the update that was made. A file that changes meanwhile is read again."""
        for _ in range(_ATTEMPTS):
            update = self.plan(reader, view)
            if not update.after:
                return update
            self._back_up(update)
            if replace_file(
                f"{self._checkout.root}/{view.path}", update.after, expected=update.before
            ):
                return update
        return Update(view.path, "broken", problem=f"{view.path} keeps changing. Run trueup sync.")

    def ignored(self, reader: Reader, views: Iterable[View]) -> set[str]:
        """The views that git will not see change."""
        checkout, paths = self._checkout, [view.path for view in views]
        if not (repository := checkout.repository):
            return set(paths)
        rules = checkout.root / ".gitignore", repository.common_dir / "info/exclude"
        question = str([*map(signature, (*rules, repository.git_dir / "index")), *paths])
        key, notes = str(checkout.root), reader.store.notes
        asked, *answer = (notes.get(_IGNORED, key) or "").split("\n")
        if asked != question:
            inside = [checkout.prefix + path for path in paths if checkout.inside(path)]
            found = repository.text("check-ignore", "--", *inside, allow=[1, 128]) if inside else ""
            answer = [path.removeprefix(checkout.prefix) for path in found.splitlines()]
            notes.put(_IGNORED, {key: "\n".join((question, *answer))})
        return set(answer)

    def purge(self, views: Iterable[View], doomed: Callable[[str], bool]) -> None:
        """Take lines out of these views and of every backup, wherever in the file they are."""
        files = (self._checkout.inside(view.path) for view in views)
        for file in (*files, *(self._checkout.store_folder / "views").glob("*/*")):
            content = file.read_bytes() if file and file.is_file() else b""
            if file and BEGIN.encode() in content:
                lines = content.decode("utf-8", "surrogateescape").split("\n")
                kept = "\n".join(line for line in lines if not doomed(line))
                if (after := kept.encode("utf-8", "surrogateescape")) != content:
                    replace_file(file, after)

    def backups(self, path: str) -> list[Path]:
        """The newest first."""
        whose = sha256(str(self._checkout.root / path).encode()).hexdigest()[:12]
        folder = self._checkout.store_folder / "views" / whose
        return [folder / f"{Path(path).name}.{age}" for age in range(1, _BACKUPS + 1)]

    def _back_up(self, update: Update) -> None:
        """Only when the handwriting is new, or five writes would push out all that matters."""
        handwritten = update.handwritten
        if not (handwritten or update.moved):
            return
        files = self.backups(update.path)
        newest = files[0].read_bytes() if files[0].exists() else b""
        if not update.moved and _handwriting(newest) == handwritten:
            return
        for newer, older in reversed(list(pairwise(files))):
            if newer.exists():
                newer.replace(older)
        replace_file(files[0], update.before)


def _handwriting(content: bytes) -> list[str]:
    document = Document.parse(content)
    return document.handwritten if document else []


def _failed_closed(
    reader: Reader, view: View, old: list[str], typed: set[str], missing: Collection[str]
) -> list[str]:
    """The old rows under a banner. An anchor out of the views' reach is not named in a file."""
    named = [f"`{a}`" if reader.access.allows("read", a) else "a private entry" for a in missing]
    opening = view.opening()
    start = next((i for i, line in enumerate(old) if line.startswith("## ")), len(old))
    rows = [line for line in old[start:] if line not in typed and may_stay(reader, line)]
    banner = f"{BANNER} {', '.join(named)}, so the rows below are as they last were."
    return [*opening, "", banner, *([""] if rows else []), *rows]
