"""What `init` puts in a project. Running it again adds what is missing and changes nothing else."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from .. import config
from ..checkout import CONFIG, FOLDER, INDEX, Checkout
from ..errors import BadInput, StoreUnavailable
from ..files import read_text, replace_file
from ..journal import default_branch
from ..views.block import Document, Unclosed
from ..views.pages import EMPTY, views_of
from ..views.writer import reader_for_views
from . import index, worktree
from .git_lists import pattern, with_lines, without_lines
from .joining import first_pages
from .link import link_of
from .sync import sync
from .workspace import Workspace

_IGNORED, _MERGED = "pages that stay out of git", "computed pages merge without a stop"
_CLIENT_FILES = "client files of this clone"
# What a write that is killed leaves beside its file.
_DRAFTS = ".*.trueup-tmp"
_GIT_LISTS = {
    *(".gitignore", ".gitattributes"),
    *(f"{FOLDER}/{name}" for name in (".gitignore", ".gitattributes", ".ignore")),
}
# Each page's table and line in a new config, and the line that turns it off.
_TURNED_OFF = {
    "NOW.md": ("[views]", 'now = "NOW.md"', 'now = ""'),
    "MEMORY.md": ("[views]", 'memory = "MEMORY.md"', 'memory = ""'),
    "LOG.md": ("[views]", 'log = "LOG.md"', 'log = ""'),
    INDEX: ("[habits]", "index_rows = 70", "index_rows = 0"),
}

_CONFIG = """\
# Which pages trueup writes. Nothing here changes a rule.
{default_branch}
# [views]
# now = "NOW.md"        # an empty path turns a view off
# memory = "MEMORY.md"
# log = "LOG.md"

# [habits]
# index_rows = 70       # about how long INDEX.md gets; 0 for none
# facts_per_prompt = 3

# [rituals]
# closeout = ["wrap up"]    # also: decision, failure. Run trueup init after a change.

# [domains.finance]
# owner = "billing team"
# page = "docs/finance.md"

# [[pages]]
# path = "docs/pricing.md"
# title = "Pricing"
#
# [[pages.sections]]
# title = "Plans"
# aliases = ["Price list"]
# anchors = ["finance/pricing"]    # or: select = "facts/finance"
"""


class Addition(NamedTuple):
    file: Path
    content: bytes
    purpose: str


class Setup(NamedTuple):
    checkout: Checkout
    untracked: bool
    default_branch: str
    additions: list[Addition]
    # As it will be once the additions are made.
    config: config.Config
    notes: list[str]


def plan(
    folder: Path, *, here: bool = False, untracked: bool = False, branch: str | None = None
) -> Setup:
    """For the project that the folder is in, else for a new one there."""
    checkout = Checkout(folder.resolve())
    around = None if here else Checkout.around(folder)
    if around and _top(around) == _top(checkout):
        checkout = around
    repository, settings, root = checkout.repository, checkout.settings(), checkout.root
    if untracked and not repository:
        raise BadInput("--untracked is for a git repository, and this folder is not in one.")
    if not checkout.inside(CONFIG):
        raise BadInput(f"{FOLDER} links to a place outside the project. Remove the link.")
    untracked, loaded = untracked or settings.untracked, config.load(root)
    if repository and branch:
        if branch != repository.branch() and not repository.refs(*default_branch.refs_of(branch)):
            raise BadInput(f"There is no branch {branch}. Name one that exists.")
    elif repository:
        recorded = settings.default_branches or tuple(filter(None, [loaded.default_branch]))
        branch = default_branch.resolve(repository, recorded)[0]
    named = f"default_branch = {json.dumps(branch, ensure_ascii=False)}\n" if branch else ""
    additions, notes = list[Addition](), list[str]()
    if not (root / CONFIG).exists():
        text, notes = _new_config(checkout, named, untracked=untracked)
        loaded = msgspec.toml.decode(text, type=config.Config)
        additions.append(Addition(root / CONFIG, text.encode(), "which pages to write"))
    ours = [path for path in pages(loaded) if not _is_handwritten(root / path)]
    local = [path for path in ours if path in (loaded.views.now, loaded.views.log)]
    if untracked and repository:
        patterns = [pattern(checkout.prefix + path) for path in (f"{FOLDER}/", *ours)]
        patterns.append(_DRAFTS)
        additions += _lines(repository.common_dir / "info/exclude", patterns, "commit nothing")
    else:
        ignored = [*map(pattern, local), _DRAFTS]
        merged = [_merged(path) for path in ours if path not in local]
        additions += _lines(root / ".gitignore", ignored, _IGNORED)
        additions += _lines(root / ".gitattributes", merged, _MERGED)
        additions += _lines(root / FOLDER / ".ignore", ["journal/"], "keep it out of text search")
        # Many repositories ignore *.jsonl, or hand such files to Git LFS.
        kept, plain = ["!journal/", "!journal/**/*.jsonl"], ["*.jsonl !filter diff merge=union"]
        additions += _lines(root / FOLDER / ".gitignore", kept, "the journal is committed")
        additions += _lines(root / FOLDER / ".gitattributes", plain, "the journal is plain text")
    for addition in list(additions):
        if (path := shown_path(checkout, addition.file)) in _GIT_LISTS and (
            addition.file.is_symlink() or addition.file.is_dir()
        ):
            additions.remove(addition)
            notes.append(f"{path} is left as it is: git reads it only if it is a plain file.")
    return Setup(checkout, untracked, branch or "", additions, loaded, notes)


def case_twin(file: Path) -> str:
    """For a file that is not there, the neighbour whose name differs only in case, if any."""
    names = os.listdir(file.parent) if file.parent.is_dir() and not os.path.lexists(file) else ()
    return next((name for name in names if name.casefold() == file.name.casefold()), "")


def ignored_by_git(checkout: Checkout, client_files: Sequence[str]) -> list[str]:
    """What to say if the project's own ignore rules keep ours from teammates."""
    if not (repository := checkout.repository):
        return []
    asked = "-C", str(checkout.root), "check-ignore", "--stdin"
    paths = [FOLDER, *client_files]
    ignored = repository.run(*asked, feed=paths, allow=(1,)).decode().splitlines()
    notes = []
    if FOLDER in ignored:
        ignored.remove(FOLDER)
        notes.append(f"Git ignores {FOLDER}/, so memory stays in this clone until you change that.")
    if ignored:
        notes.append(f"Git ignores {', '.join(ignored)}, so each clone needs its own trueup init.")
    return notes


def apply(setup: Setup, agent: str) -> tuple[Workspace, list[str], list[str]]:
    """Returns the open project, the views written, and those left alone as handwritten."""
    checkout = setup.checkout
    for addition in setup.additions:
        replace_file(addition.file, addition.content)
    checkout.bring_store_into_git()
    checkout.store_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    branches = (setup.default_branch,) if setup.default_branch else ()
    checkout.save(
        replace(checkout.settings(), default_branches=branches, untracked=setup.untracked)
    )
    if link := link_of(checkout):
        workspace, written = first_pages(checkout, link)
    else:
        workspace = Workspace(checkout, agent)
        if workspace.journal:
            workspace.journal.look_again()
        # Unlike sync, init takes nothing from another branch's journal into a store that exists.
        written = sync(workspace, journal=False).views
    handwritten = [v.path for v in workspace.views if _is_handwritten(checkout.root / v.path)]
    return workspace, written, handwritten


def configure(setup: Setup, habits: config.Habits, rituals: Mapping[str, Sequence[str]]) -> Setup:
    """Write these into the config now, keeping its comments. Returns what is left to do."""
    import tomlkit  # Only an interview needs it.

    file = setup.checkout.root / CONFIG
    new = next((some.content.decode() for some in setup.additions if some.file == file), None)
    document, now = tomlkit.parse(new or read_text(file)), setup.config.habits
    changed = {key: value for key, value in asdict(habits).items() if value != getattr(now, key)}
    for table, values in (("habits", changed), ("rituals", rituals)):
        if values:
            document.setdefault(table, tomlkit.table()).update(values)
    written = Addition(file, tomlkit.dumps(document).encode(), "your answers")
    replace_file(file, written.content)
    additions = [written, *(some for some in setup.additions if some.file != file)]
    return setup._replace(additions=additions, config=config.load(setup.checkout.root))


def pages(loaded: config.Config) -> list[str]:
    return [*(view.path for view in views_of(loaded)), *[INDEX] * bool(loaded.habits.index_rows)]


def shown_path(checkout: Checkout, file: Path) -> str:
    return Path(os.path.relpath(file, checkout.root)).as_posix()


def exclude(checkout: Checkout, paths: Sequence[str]) -> None:
    """Hide clients' files from git, in this clone only."""
    if checkout.repository:
        patterns = [pattern(checkout.prefix + path) for path in paths]
        file = checkout.repository.common_dir / "info/exclude"
        for addition in _lines(file, patterns, _CLIENT_FILES):
            replace_file(file, addition.content)


def stop_excluding(checkout: Checkout) -> None:
    """Those of them that are gone."""
    if repository := checkout.repository:
        file, top = repository.common_dir / "info/exclude", repository.top
        before = _content(file)
        after = without_lines(
            before,
            _CLIENT_FILES,
            lambda line: line.startswith("/") and not (top / line[1:].replace("\\", "")).exists(),
        )
        if after != before:
            replace_file(file, after)


def removals(checkout: Checkout) -> tuple[list[tuple[str, bytes, bytes | None]], list[str]]:
    """What `uninstall` does to pages and git's lists, as path, before and after; and what stays.

    A committed page that has rows is memory, and stays readable without trueup.
    """
    root, loaded = checkout.root, config.load(checkout.root)
    local, ours = (loaded.views.now, loaded.views.log), pages(loaded)
    there = [path for path in ours if _content(root / path) and not _is_handwritten(root / path)]
    gone = [path for path in there if _is_all_ours(checkout, path, if_empty=path not in local)]
    kept = [path for path in there if path not in gone]
    changes: dict[str, bytes | None] = dict.fromkeys(gone)
    lists = [(".gitattributes", _MERGED, set(map(_merged, ours)))]
    if set(kept).isdisjoint(local):
        lists.append((".gitignore", _IGNORED, {*map(pattern, local), _DRAFTS}))
    for name, purpose, lines in lists:
        before = _content(root / name)
        after = without_lines(before, purpose, lines.__contains__)
        if after != before and not (root / name).is_symlink():
            changes[name] = after or None
    notes = [f"Kept, for the memory or the handwriting in them: {', '.join(kept)}."] if kept else []
    return [(path, _content(root / path), after) for path, after in changes.items()], notes


def _new_config(checkout: Checkout, branch: str, *, untracked: bool) -> tuple[str, list[str]]:
    """Its text, and a note on each page that it turns off because the name is taken."""
    text, notes = _CONFIG.format(default_branch=branch), []
    tracked = worktree.tracked(checkout) if untracked else ()
    for page, (table, usual, off) in _TURNED_OFF.items():
        file = checkout.root / page
        if twin := case_twin(file):
            cause = f"on macOS and Windows it would be the same file as your {twin}"
        elif file.is_dir():
            cause = "a folder has that name"
        elif page in tracked and not _is_handwritten(file):
            cause = "git tracks it"
        else:
            continue
        text = text.replace(f"# {table}", table).replace(f"# {usual}", off)
        notes.append(f"{page} is turned off in {CONFIG}: {cause}.")
    return text, notes


def _top(checkout: Checkout) -> Path | None:
    return checkout.repository.top if checkout.repository else None


def _is_handwritten(file: Path) -> bool:
    content = file.read_bytes() if file.is_file() else b""
    return bool(content.strip()) and not any(
        marker in content for marker in (b"<!-- trueup:begin", b"<!-- trueup:index")
    )


def _merged(path: str) -> str:
    return f"{pattern(path).replace(' ', '?')} merge=union"


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def _lines(file: Path, wanted: list[str], purpose: str) -> list[Addition]:
    content = with_lines(before := _content(file), wanted, purpose)
    return [Addition(file, content, purpose)] if content != before else []


def _is_all_ours(checkout: Checkout, path: str, *, if_empty: bool) -> bool:
    if path == INDEX:
        return index.is_as_generated(checkout)
    try:
        page = Document.parse(_content(checkout.root / path))
    except Unclosed:
        return False
    if not page or page.handwritten or not checkout.inside(path):
        return False
    if if_empty:
        return [line for line in page.block if line][2:] == [EMPTY]
    try:
        return not _has_typed_lines(checkout, path)
    except StoreUnavailable:
        return False


def _has_typed_lines(checkout: Checkout, path: str) -> bool:
    """Inside the block, where only the log can tell them from its own."""
    with closing(Workspace(checkout, "uninstall")) as workspace:
        lane, views = workspace.caller().lane, [v for v in workspace.views if v.path == path]
        with workspace.memory.reading() as ledger:
            return any(
                workspace.writer.plan(reader_for_views(ledger, lane), v).moved for v in views
            )
