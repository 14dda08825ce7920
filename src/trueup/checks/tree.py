"""The files under the root, and whether a path that a document names is among them."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from ..checkout import FOLDER, NEVER_WALKED
from . import git
from .references import has_extension
from .roles import may_hold_memory


class Tree:
    """Paths are POSIX and relative to the root. Those above it start with `..`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        top = git.top_of(root)
        self.in_git = top is not None
        self.top = top or root
        self.private: set[str] = set()  # ignored by git, in places where memory is kept
        self._removed: set[str] = set()  # tracked, but gone from the disk
        self.files = self._listed_by_git() if top else set(self._walk(""))

    def _listed_by_git(self) -> set[str]:
        listing = ("ls-files", "-z", "--others", "--exclude-standard")
        tagged = git.names(self.root, *listing, "-t", "--cached", "--deleted")
        self._removed = {name[2:] for name in tagged if name[0] == "R"}
        for name in git.names(self.root, *listing, "--ignored", "--directory"):
            if not name.endswith("/"):
                self.private.add(name)
            elif may_hold_memory(name[:-1]):
                self.private.update(self._walk(name))
        files = {name[2:].rstrip("/") for name in tagged} - self._removed
        self.private -= files
        return files

    def _walk(self, start: str) -> Iterator[str]:
        for folder, folders, files in os.walk(self.root / start):
            prefix = Path(folder).relative_to(self.root).as_posix() + "/"
            if prefix == "./":
                prefix = ""
            elif ".git" in folders or ".git" in files:
                folders.clear()
                continue
            folders[:] = [name for name in folders if name not in NEVER_WALKED | {FOLDER}]
            yield from (prefix + name for name in files)

    @cached_property
    def children(self) -> dict[str, set[str]]:
        """The names in each folder."""
        children: dict[str, set[str]] = defaultdict(set)
        for path in self.files:
            while path:
                path, _, name = path.rpartition("/")
                known = path in children
                children[path].add(name)
                if known:
                    break
        return dict(children)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for folder, names in self.children.items():
            for name in names:
                by_name[name.lower()].append(f"{folder}/{name}" if folder else name)
        return dict(by_name)

    def namesakes(self, path: str) -> list[str]:
        """Files and folders of the same name anywhere, in any case."""
        return self._by_name.get(posixpath.basename(path).lower(), [])

    def has_ending(self, path: str) -> bool:
        return any(f"/{other}".endswith(f"/{path}") for other in self.namesakes(path))

    def exists(self, path: str) -> bool:
        if path in self.files or path in self.children:
            return True
        # Some systems store an accent apart from its letter.
        spellings = {path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)}
        return any(os.path.exists(f"{self.root}/{spelling}") for spelling in spellings)

    @cached_property
    def _height(self) -> int:
        return len(self.root.parts) - len(self.top.parts)

    def folders_above(self, path: str) -> list[str]:
        """From a file's own folder up to the top of the repository."""
        folders = []
        while path:
            path = posixpath.dirname(path)
            folders.append(path)
        return folders + ["/".join([".."] * (step + 1)) for step in range(self._height)]

    def is_outside(self, path: str) -> bool:
        return path.split("/").count("..") > self._height

    def is_opaque(self, path: str) -> bool:
        """Whether a path leads through a submodule or a link, whose inside is not listed."""
        return any(folder in self.files for folder in self.folders_above(path))

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Those that git would ignore, as a file or as a folder."""
        if not self.in_git or not paths:
            return set()
        # Git refuses the whole list over one path that leads through a link.
        asked = [
            f"./{path}{end}"
            for path in paths
            if not any(os.path.islink(self.root / folder) for folder in self.folders_above(path))
            for end in (("",) if has_extension(path) else ("", "/"))
        ]
        return {path[2:].rstrip("/") for path in git.ignored(self.root, asked)}

    @cached_property
    def once_tracked(self) -> dict[str, str]:
        """What git has lately seen deleted or renamed, with the last commit that had it."""
        gone = dict.fromkeys(self._removed, "HEAD")
        for path, commit in git.deleted_lately(self.root).items() if self.in_git else ():
            gone.setdefault(path, commit)
        for path, commit in list(gone.items()):
            while (path := posixpath.dirname(path)) and path not in gone:
                gone[path] = commit
        return gone
