"""Files that a session left behind."""

import re
from collections.abc import Iterator

from ..controls import FileControl, Group, Hit, Level
from ..wording import listed
from ..workspace import Workspace

_STRAY = re.compile(
    r"(?:te?mp|scratch|untitled|asdf)\d*(?:[ ._-].*)?|nul|(?:debug|out|output|test)\d*\.txt"
    r"|.*(?:[ _-]copy| \(\d\)|[_-](?:old|backup|final))(?:\.\w+)?|.*\.(?:bak|old|orig|rej|tmp)"
    r"|(?:debug|fix|quick|try)[_-].*\.(?:py|[cm]?js|ts|sh)|screen ?shot[ _-]?\d.*"
    r"|.+(?:[ _-](?:summary|report|complete|completed|fix|fixes|results)"
    r"|报告|总结|報告)\.(?:md|txt)",
    re.I,
)
_OUTPUT_FOLDERS = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".ipynb_checkpoints"),
    *("node_modules", ".next", ".nyc_output", ".gradle", "htmlcov", "playwright-report"),
    *("test-results", ".playwright-mcp"),
}
_OUTPUT_ENDINGS = (".DS_Store", "Thumbs.db", ".pyc", ".swp", ".tsbuildinfo", "nohup.out")
_OUTPUT_IN_ROOT = re.compile(
    r".*\.log|\.coverage|coverage\.xml|test-results\.\w+|repomix-output\..*"
)
_KEPT_ON_PURPOSE = re.compile(r"(?:^|/)(?:_*(?:tests?|fixtures?)_*|testdata|vendor|examples?)/")


def _strays(workspace: Workspace) -> Iterator[Hit]:
    tree = workspace.tree
    names = [name for name in tree.children.get("", ()) if _STRAY.fullmatch(name)]
    if not names:
        return
    texts = [page.text for page in workspace.pages()]
    names = sorted(
        name
        for name in names
        if name in tree.files and name not in workspace.roles
        if not any(name in text for text in texts)
    )
    if names:
        problem = "This looks like a session's leftover, and no memory file mentions it."
        if names[1:]:
            problem += f" Likewise {listed(names[1:], 4)}."
        yield Hit(Level.NOTE, names[0], 1, problem, "File it in a folder, or delete it.")


STRAY_FILE = FileControl(
    name="stray-file",
    group=Group.ADMISSION,
    symptom="Leftover drafts and copies pile up in the repository's root.",
    why="Reports and scratch files in the root pass for the project's own documents.",
    owner="whoever made the file",
    evidence="the file's name, and that no memory file mentions it",
    flags={"README.md": "", "REFACTOR_SUMMARY.md": ""},
    passes={"README.md": "", "docs/REFACTOR_SUMMARY.md": ""},
    scan=_strays,
)


def _artifacts(workspace: Workspace) -> Iterator[Hit]:
    tree = workspace.tree
    found = [name for name in tree.children.get("", ()) if _OUTPUT_IN_ROOT.fullmatch(name)]
    # Without git there is no telling what is kept from what merely lies there.
    if tree.in_git:
        folders = [path for path in tree.children if path.rpartition("/")[2] in _OUTPUT_FOLDERS]
        found += [f"{path}/" for path in folders]
        found += [path for path in tree.files if path.endswith(_OUTPUT_ENDINGS)]
    by_kind: dict[str, list[str]] = {}
    for path in sorted(found):
        *above, name = path.rstrip("/").split("/")
        if _OUTPUT_FOLDERS.isdisjoint(above) and not _KEPT_ON_PURPOSE.search(path):
            by_kind.setdefault(name.rpartition(".")[2], []).append(path)
    for first, *others in by_kind.values():
        problem = "This looks like a tool's output, lying among the project's files."
        if others:
            problem += f" Likewise {listed(others, 2)}."
        yield Hit(Level.NOTE, first.rstrip("/"), 1, problem, "Remove it, and have git ignore it.")


LOOSE_ARTIFACT = FileControl(
    name="loose-artifact",
    group=Group.ADMISSION,
    symptom="A build log or test report was committed by accident.",
    why="Old logs and reports turn up in an agent's searches as if they were current.",
    owner="whoever ran the tool",
    evidence="the file's name, and that git does not ignore it",
    flags={"build.log": ""},
    passes={"build.log": "", ".gitignore": "*.log\n"},
    scan=_artifacts,
)
