"""Keeping INDEX.md in step with the checkout."""

import codecs
from collections.abc import Iterator

from ..checkout import INDEX, Checkout
from ..config import Config
from ..errors import BadInput
from ..files import read_text, replace_file
from ..views import project_map
from ..views.project_map import MapUpdate
from . import worktree

_NAMED = 5


def keep_up(checkout: Checkout, config: Config, *, write: bool, create: bool = False) -> list[str]:
    """Follow the tree, and return what there is to say. A handwritten map is only read."""
    file, rows = checkout.inside(INDEX), config.habits.index_rows
    if not (file and rows and (is_there(checkout) or (create and not file.is_dir()))):
        return []
    before = file.read_bytes() if file.exists() else None
    try:
        text = read_text(file) if before and before.strip() else None
        in_git = bool(checkout.repository)
        files = project_map.to_map(worktree.files(checkout), config, in_git=in_git)
        if text is not None and project_map.is_handwritten(text):
            missing = project_map.missing_from_index(text, files)
            return [f"{INDEX} lacks {some(missing)}."] if missing else []
        peek = project_map.peek_in(checkout.root)
        update = project_map.update_index(text, files, {}, peek, rows)
        if update.dropped or update.renamed:  # Only then is history worth reading.
            moved = worktree.renames(checkout, INDEX)
            update = project_map.update_index(text, files, moved, peek, rows)
    except BadInput as error:
        return [str(error)]
    if update.text == text:
        return []
    # Where nothing is to be committed, a map that git tracks is someone else's.
    write = write and not (checkout.settings().untracked and INDEX in worktree.tracked(checkout))
    encoding = "utf-8-sig" if before and before.startswith(codecs.BOM_UTF8) else "utf-8"
    if write and replace_file(file, update.text.encode(encoding), expected=before):
        return list(_done(update)) if text else []
    behind = [*update.added, *update.renamed, *update.dropped]
    return [f"{INDEX} is behind on {some(behind)}. Run trueup sync."] if behind else []


def is_there(checkout: Checkout) -> bool:
    file = checkout.inside(INDEX)
    return bool(file and file.is_file() and file.read_bytes().strip())


def is_as_generated(checkout: Checkout) -> bool:
    """Whether there is a map, and it holds no word of a person's."""
    file = checkout.inside(INDEX)
    if not (file and file.is_file()):
        return False
    text, peek = file.read_bytes().decode(errors="replace"), project_map.peek_in(checkout.root)
    return project_map.is_as_generated(text, worktree.files(checkout), peek)


def some(names: list[str], beyond: int = 0) -> str:
    more = len(names[_NAMED:]) + beyond
    return ", ".join(names[:_NAMED]) + (f" and {more:,} more" if more else "")


def _done(update: MapUpdate) -> Iterator[str]:
    if update.added:
        yield f"{INDEX} now lists {some(update.added)}."
    if update.renamed:
        yield f"{INDEX} follows {some([f'{old} to {new}' for old, new in update.renamed.items()])}."
    # In full, as a person may have written these.
    yield from (f"{INDEX} drops {path}, which is gone: {it}" for path, it in update.dropped.items())
