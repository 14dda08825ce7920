"""Where a project's files and its store are."""

import os
from pathlib import Path

import msgspec

from .errors import BadInput, NotInitialised
from .files import replace_file
from .git import Repository

FOLDER = ".trueup"
CONFIG = f"{FOLDER}/config.toml"
JOURNAL = f"{FOLDER}/journal"
INDEX = "INDEX.md"
# Outside git nothing says what to ignore.
NEVER_WALKED = {".git", ".hg", "node_modules", "__pycache__", ".venv", "venv", ".tox"}
BEFORE_RESTORE = "before-restore-"
_LOCAL_STORE = f"{FOLDER}/local"


class Settings(msgspec.Struct, frozen=True):
    """Kept with the store, where no branch that is checked out can change it."""

    # The first of these that exists is the default branch.
    default_branches: tuple[str, ...] = ()
    untracked: bool = False
    # The backups made so far, so that an erasure can reach them. Those that move with the
    # project are relative to it.
    backups: tuple[str, ...] = ()


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.repository = Repository.around(root)
        # The root's path within the repository: empty, or ending in a slash.
        self.prefix = ""
        self.store_folder = root / _LOCAL_STORE
        if self.repository:
            inside = root.relative_to(self.repository.top).parts
            self.prefix = "".join(f"{part}/" for part in inside)
            subproject = ("projects", "%".join(inside)) if inside else ()
            self.store_folder = self.repository.common_dir.joinpath("trueup", *subproject)

    @classmethod
    def around(cls, start: str | os.PathLike[str]) -> "Checkout | None":
        """The nearest project. Its store is enough: the config may be on another branch."""
        start = Path(start).resolve()
        if not start.exists():
            raise BadInput(f"There is no folder {start}. Give the path of the project.")
        for folder in (start, *start.parents):
            checkout = cls(folder)
            checkout._require_whole()
            signs = (folder / CONFIG, checkout.store_folder / "log.db", folder / JOURNAL)
            if any(map(os.path.exists, signs)):
                return checkout
        return None

    @classmethod
    def find(cls, start: str | os.PathLike[str]) -> "Checkout":
        if checkout := cls.around(start):
            return checkout
        raise NotInitialised(
            f"{Path(start).resolve()} is not in a trueup project. Run trueup init at the"
            " project's root."
        )

    def settings(self) -> Settings:
        try:
            return msgspec.json.decode(self._settings_file.read_bytes(), type=Settings)
        except (FileNotFoundError, msgspec.DecodeError):
            return Settings()

    def save(self, settings: Settings) -> None:
        replace_file(self._settings_file, msgspec.json.encode(settings))

    def backups(self) -> list[Path]:
        """With those that a restore left beside the store."""
        noted = (self._home / path for path in self.settings().backups)
        return [*noted, *sorted(self.store_folder.glob(f"{BEFORE_RESTORE}*"))]

    def note_backup(self, file: Path) -> None:
        home, beside = self._home, set(self.store_folder.glob(f"{BEFORE_RESTORE}*"))
        paths = (
            str(known.relative_to(home)) if known.is_relative_to(home) else str(known)
            for known in dict.fromkeys((*self.backups(), file))
            if known.exists() and known not in beside
        )
        self.save(msgspec.structs.replace(self.settings(), backups=tuple(paths)))

    def bring_store_into_git(self) -> None:
        """Move a store that was made before the folder became a repository."""
        local = self.root / _LOCAL_STORE
        if not (self.repository and local.exists()) or (self.store_folder / "log.db").exists():
            return
        try:
            self.store_folder.parent.mkdir(parents=True, exist_ok=True)
            local.rename(self.store_folder)
        except OSError:
            # Unless another process has just moved it, it cannot move, and is used where it is.
            if local.exists():
                self.store_folder = local

    def inside(self, path: str) -> Path | None:
        """The file at that path, unless a link or `..` leads out of the project or into git."""
        file = os.path.realpath(os.path.join(self.root, path))
        within = file.removeprefix(os.path.join(self.root, ""))
        return None if within == file or ".git" in within.split(os.sep) else Path(file)

    def _require_whole(self) -> None:
        """Git would refuse to add the journal, and the pages would be drawn with no config."""
        repository, config = self.repository, self.root / CONFIG
        if repository and not config.exists() and repository.leaves_out(self.prefix + CONFIG):
            raise BadInput(
                f"This sparse checkout leaves out the project's memory. In {repository.top}, run"
                f" git sparse-checkout add '{self.prefix}{FOLDER}'"
            )

    @property
    def _home(self) -> Path:
        """The project's root, in the main worktree."""
        return self.repository.common_dir.parent / self.prefix if self.repository else self.root

    @property
    def _settings_file(self) -> Path:
        return self.store_folder / "settings.json"
