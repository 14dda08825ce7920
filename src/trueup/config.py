"""`.trueup/config.toml`: a project's pages and checks. No key in it changes a rule."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from .checkout import CONFIG
from .errors import BadInput
from .files import read_text
from .kernel.address import key_of, parse_address, parse_domain, parse_place
from .kernel.constitution import NAMESPACES

Budget = Annotated[int, msgspec.Meta(ge=1_000)]


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Views(_Table, frozen=True):
    """Where each built-in view goes. An empty path turns it off."""

    now: str = "NOW.md"
    memory: str = "MEMORY.md"
    log: str = "LOG.md"


class Domain(_Table, frozen=True):
    owner: str = ""
    page: str = ""


class Section(_Table, frozen=True):
    title: str
    aliases: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ()
    select: str = ""
    status: Literal["current", "done"] = "current"


class Page(_Table, frozen=True):
    path: str
    title: str = ""
    budget: Budget = 20_000
    sections: tuple[Section, ...] = ()


class Check(_Table, frozen=True):
    ignore: tuple[str, ...] = ()


class Group(StrEnum):
    """The moment at which a control acts."""

    INTAKE = "intake"
    ADMISSION = "admission"
    WRITE = "write"
    CHANGE_CONDUCTION = "change-conduction"
    CLOSEOUT = "closeout"
    PERIODIC = "periodic-checks"
    HUMAN_REVIEW = "human-review"
    DELIVERY = "delivery-self-check"
    FEEDBACK = "feedback"


class Manual(_Table, frozen=True):
    """A control that someone carries out: by the calendar, or when files or entries change."""

    name: str
    group: Group
    why: str
    owner: str
    evidence: str
    every_days: Annotated[int, msgspec.Meta(ge=0)] = 0
    when_files: tuple[str, ...] = ()
    when_entries: tuple[str, ...] = ()


class Habits(_Table, frozen=True):
    """How the project likes to work. `init --interview` asks about each."""

    code: bool = True
    records: Literal["lean", "detailed"] = "lean"
    # About how long INDEX.md gets. With 0 there is none.
    index_rows: Annotated[int, msgspec.Meta(ge=0)] = 70
    facts_per_prompt: Annotated[int, msgspec.Meta(ge=0, le=10)] = 3
    # The shortest schedule that a brief calls overdue. With 0, none.
    check_every_days: Annotated[int, msgspec.Meta(ge=0)] = 1


class Config(_Table, frozen=True):
    default_branch: str = ""
    views: Views = Views()
    domains: dict[str, Domain] = {}
    pages: tuple[Page, ...] = ()
    habits: Habits = Habits()
    # The user's own phrases for a ritual, in place of the usual ones.
    rituals: dict[Literal["closeout", "decision", "failure"], tuple[str, ...]] = {}
    check: Check = Check()
    # Each document, with the facts that it restates.
    documents: dict[str, tuple[str, ...]] = {}
    controls: tuple[Manual, ...] = ()

    def target(self, address: str) -> str:
        """The address that `Title/key` means, for a section's title or one that it once had."""
        for section in (section for page in self.pages for section in page.sections):
            for title in (section.title, *section.aliases):
                if _is_a_place(title, section):
                    continue
                start, rest = address[: len(title)], address[len(title) :]
                # A title that could be a domain's name must be written exactly.
                named = start == title or (" " in title and start.casefold() == title.casefold())
                if named and rest[:1] in ("", "/") and (found := _within(section, rest[1:])):
                    return found
        return address


def load(root: Path) -> Config:
    file = root / CONFIG
    return parse(read_text(file)) if file.exists() else Config()


def parse(text: str) -> Config:
    try:
        config = msgspec.toml.decode(text, type=Config)
        domains = {parse_domain(name): domain for name, domain in config.domains.items()}
        pages = tuple(replace(p, sections=tuple(map(_checked, p.sections))) for p in config.pages)
        documents = {
            Path(path).as_posix(): tuple(map(parse_address, facts))
            for path, facts in config.documents.items()
        }
        controls = tuple(map(_checked_control, config.controls))
        _check_paths(config)
    except (msgspec.DecodeError, BadInput) as error:
        cause = str(error).replace("`$.", "`").rstrip(".")
        raise BadInput(f"{CONFIG}: {cause}. Mend the file, and try again.") from None
    except (RecursionError, ValueError):  # The TOML parser lets these two through.
        cause = "a value is too long or nested too deeply"
        raise BadInput(f"{CONFIG}: {cause}. Mend the file, and try again.") from None
    return replace(config, domains=domains, pages=pages, documents=documents, controls=controls)


def _checked(section: Section) -> Section:
    if bool(section.anchors) == bool(section.select):
        raise BadInput(f"the section {section.title!r} needs either anchors or select")
    select = section.select and str(parse_place(section.select))
    return replace(section, anchors=tuple(map(parse_address, section.anchors)), select=select)


def _checked_control(manual: Manual) -> Manual:
    if not all(part.isalnum() and part == part.lower() for part in manual.name.split("-")):
        raise BadInput(f"the control {manual.name!r} needs a name like restore-drill")
    if not (manual.every_days or manual.when_files or manual.when_entries):
        raise BadInput(f"the control {manual.name} needs every_days, when_files or when_entries")
    return replace(manual, when_entries=tuple(str(parse_place(p)) for p in manual.when_entries))


def _check_paths(config: Config) -> None:
    views = msgspec.structs.astuple(config.views)
    pages = (*(d.page for d in config.domains.values()), *(page.path for page in config.pages))
    paths = [Path(path) for path in (*views, *pages) if path]
    for path in paths:
        if paths.count(path) > 1:
            raise BadInput(f"two views are both written to {path}")
        if path.is_absolute() or {"..", ".git"} & set(path.parts):
            raise BadInput(f"the page {path} is not a path within the project")


def _is_a_place(title: str, section: Section) -> bool:
    """Then an address that starts with it means what it says."""
    own = (part for place in (section.select, *section.anchors) for part in place.split("/")[1:2])
    return title.lower() in NAMESPACES or title in own


def _within(section: Section, key: str) -> str | None:
    if section.select:
        return f"{section.select}/{key}" if key else None
    anchors = [a for a in section.anchors if not key or key_of(a) == key.lower()]
    if len(anchors) == 1:
        return anchors[0]
    if key:
        raise BadInput(
            f"The section {section.title!r} lists {', '.join(section.anchors)}. Write to one of"
            f" those, or add an anchor in {CONFIG}."
        )
    return None
