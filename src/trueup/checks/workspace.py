"""All that a scan of files may look at, each part read once."""

import os
import posixpath
import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from pathlib import Path, PurePosixPath

import msgspec

from ..adopt.markdown.framing import without_views
from ..client_facts import Client, clients_in_use, entry_files
from ..config import Config
from ..errors import BadInput
from ..files import read_text
from .documents import Document
from .roles import (
    MARKDOWN,
    Role,
    is_kept_as_memory,
    is_memory_folder,
    role_as_memory,
    role_by_name,
    sample_folder,
)
from .tree import Tree

MAX_MARKDOWN_BYTES = 512 * 1024
MAX_BYTES = 8 * 1024 * 1024
_TEXT = (*MARKDOWN, ".json", ".jsonl", ".txt")
_READABLE = (*_TEXT, "rules")


class NotScanned(msgspec.Struct, frozen=True):
    path: str
    reason: str


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def _other_role(path: str) -> Role:
    return Role.NOTE if path.endswith((*MARKDOWN, ".mdx", ".rst")) else Role.DATA


class Workspace:
    """`scope` is the file or folder that was asked about, or "" for everything."""

    def __init__(
        self, root: Path, today: date, scope: str = "", config: Config | None = None
    ) -> None:
        self.root = root
        self.config = config or Config()
        self.today = today
        self.scope = scope
        self.tree = Tree(root)
        self.not_scanned: set[NotScanned] = set()
        # The files with a view that has no end.
        self.unclosed: set[str] = set()
        self.opened: dict[str, Document | None] = {}

    @cached_property
    def clients(self) -> dict[Client, list[str]]:
        """The clients in use, each with the files that it loads when it starts in the root."""
        return {client: entry_files(client, self.root) for client in clients_in_use(self.root)}

    @cached_property
    def memory_folders(self) -> list[str]:
        children = {folder: set(names) for folder, names in self.tree.children.items()}
        for path in self.tree.private:
            while path:
                path, _, name = path.rpartition("/")
                children.setdefault(path, set()).add(name)
        return [
            folder
            for folder, names in children.items()
            if is_memory_folder(posixpath.basename(folder) or self.root.name)
            and is_kept_as_memory(folder or self.root.name, names)
        ]

    @cached_property
    def roles(self) -> dict[str, Role]:
        """Every memory and entry file, in scope or not."""
        roles = {}
        memory = tuple(folder and f"{folder}/" for folder in self.memory_folders)
        paths = [path for path in self.tree.files | self.tree.private if path.endswith(_READABLE)]
        for path in sorted(paths):
            role = role_by_name(path)
            if role is not Role.ENTRY and path.startswith(memory) and path.endswith(_TEXT):
                role = role_as_memory(path)
            if not role or path.startswith(".trueup/"):
                continue
            sample = sample_folder(path)
            if sample and not is_within(self.scope, sample):
                self._skip(f"{sample}/", "samples or copies; name the folder to check it")
            else:
                roles[path] = role
        for loaded in self.clients.values():
            for path in loaded:
                roles.setdefault(path, Role.ENTRY if path.endswith(MARKDOWN) else Role.DATA)
        if (self.root / self.scope).is_file():
            roles.setdefault(self.scope, role_as_memory(self.scope))
        return roles

    @cached_property
    def documents(self) -> list[Document]:
        """Those in scope. A file with two names is here once, under its real one."""
        found = (self.document(path) for path in self.roles if is_within(path, self.scope))
        return list(dict.fromkeys(filter(None, found)))

    def pages(self, *roles: Role) -> Iterator[Document]:
        """The Markdown documents in scope, or only those with one of the roles."""
        for document in self.documents:
            if document.role in roles if roles else document.role is not Role.DATA:
                yield document

    def real_path(self, path: str) -> str:
        """Where a path leads, links followed."""
        if path in self.tree.files and not os.path.islink(f"{self.root}/{path}"):
            return path
        return Path(os.path.relpath(os.path.realpath(self.root / path), self.root)).as_posix()

    def document(self, path: str) -> Document | None:
        real = self.real_path(path)
        if self.tree.is_outside(real):
            self._skip(path, "a link that leads out of the project")
            return None
        if real not in self.opened:
            role = self.roles.get(real) or self.roles.get(path) or _other_role(path)
            self.opened[real] = self._read(real, role)
        return self.opened[real]

    def _read(self, path: str, role: Role) -> Document | None:
        file = self.root / path
        try:
            if not file.is_file():
                return None
            size = file.stat().st_size
            if size > MAX_BYTES:
                self._skip(path, f"larger than {MAX_BYTES // 2**20} MiB")
                return None
            text = read_text(file)
        except OSError as error:
            self._skip(path, f"cannot be read: {error.strerror}")
            return None
        except BadInput:
            self._skip(path, "not UTF-8 text; save it as UTF-8 to have it checked")
            return None
        if text.count("\0") > len(text) // 20:
            self._skip(path, "a binary file")
            return None
        text = re.sub(r"\r\n?", "\n", text).replace("\0", "").replace("\xa0", " ")
        if role is Role.DATA:
            reason = "not Markdown"
        elif size > MAX_MARKDOWN_BYTES:
            reason = f"larger than {MAX_MARKDOWN_BYTES // 1024} KiB"
        else:
            try:
                handwritten = without_views(text.split("\n"), PurePosixPath(path))
                return Document(path, role, text, "\n".join(handwritten))
            except BadInput:
                self.unclosed.add(path)
                reason = "a generated view has lost its `<!-- trueup:end -->` line"
        if path in self.roles:
            self._skip(path, f"read for secrets only ({reason})")
        elif role is not Role.DATA:
            self._skip(path, reason)
        return Document(path, Role.DATA, text, "")

    def _skip(self, path: str, reason: str) -> None:
        if is_within(path, self.scope):
            self.not_scanned.add(NotScanned(path, reason))
