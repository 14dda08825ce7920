"""What `init` puts in a project. Running it again adds what is missing and changes nothing else."""

import json
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from .. import config
from ..checkout import CONFIG, FOLDER, Checkout
from ..errors import BadInput
from ..files import replace_file
from ..journal import default_branch
from ..views.pages import views_of
from .sync import sync
from .workspace import Workspace

_CONFIG = """\
# Which pages trueup writes. Nothing here changes a rule.
{default_branch}
# [views]
# now = "NOW.md"        # an empty path turns a view off
# memory = "MEMORY.md"
# log = "LOG.md"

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
    untracked, loaded = untracked or settings.untracked, config.load(root)
    if repository and branch:
        if branch != repository.branch() and not repository.refs(*default_branch.refs_of(branch)):
            raise BadInput(f"There is no branch {branch}. Name one that exists.")
    elif repository:
        recorded = settings.default_branches or tuple(filter(None, [loaded.default_branch]))
        branch = default_branch.resolve(repository, recorded)[0]
    named = f"default_branch = {json.dumps(branch, ensure_ascii=False)}\n" if branch else ""
    additions = []
    if not (root / CONFIG).exists():
        content = _CONFIG.format(default_branch=named).encode()
        additions.append(Addition(root / CONFIG, content, "which pages to write"))
    ours = [view.path for view in views_of(loaded) if not _is_handwritten(root / view.path)]
    local = [path for path in ours if path in (loaded.views.now, loaded.views.log)]
    if untracked and repository:
        patterns = [f"/{checkout.prefix}{_pattern(path)}" for path in (f"{FOLDER}/", *ours)]
        additions += _lines(repository.common_dir / "info/exclude", patterns, "commit nothing")
    else:
        ignored = [f"/{_pattern(path)}" for path in local]
        merged = [f"/{_pattern(p).replace(' ', '?')} merge=union" for p in ours if p not in local]
        additions += _lines(root / ".gitignore", ignored, "pages that stay out of git")
        additions += _lines(root / ".gitattributes", merged, "computed pages merge without a stop")
        additions += _lines(root / FOLDER / ".ignore", ["journal/"], "keep it out of text search")
    return Setup(checkout, untracked, branch or "", additions)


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
    workspace = Workspace(checkout, agent)
    if workspace.journal:
        workspace.journal.look_again()
    # Unlike sync, init takes nothing from another branch's journal into a store that exists.
    written = sync(workspace, journal=False).views
    handwritten = [v.path for v in workspace.views if _is_handwritten(checkout.root / v.path)]
    return workspace, written, handwritten


def _top(checkout: Checkout) -> Path | None:
    return checkout.repository.top if checkout.repository else None


def _is_handwritten(file: Path) -> bool:
    content = file.read_bytes() if file.is_file() else b""
    return bool(content.strip()) and b"<!-- trueup:begin" not in content


def _pattern(path: str) -> str:
    return "".join(f"\\{char}" if char in "*?[\\" else char for char in path)


def _lines(file: Path, wanted: list[str], purpose: str) -> list[Addition]:
    content = file.read_bytes() if file.exists() else b""
    present = {line.strip().lstrip(b"/") for line in content.splitlines()}
    missing = [line for line in wanted if line.encode().lstrip(b"/") not in present]
    if not missing:
        return []
    end = b"\r\n" if b"\r\n" in content else b"\n"
    gap = b"" if not content else end if content.endswith(b"\n") else end * 2
    block = end.join(line.encode() for line in (f"# trueup: {purpose}", *missing, ""))
    return [Addition(file, content + gap + block, purpose)]
