"""All that `init` does to a project, and all that `uninstall` takes back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..checkout import INDEX, Checkout
from ..client_facts import Client
from ..project import index, joining, setup, worktree
from .changes import Change
from .install import plan_install, plan_uninstall
from .rituals import words_of

Consent = Callable[[Change], bool]


class Outcome(NamedTuple):
    # What was done to each file, or would be.
    files: dict[str, str]
    notes: list[str]
    handwritten: Sequence[str] = ()
    trust_steps: Sequence[tuple[str, str]] = ()


def initialise(
    plan: setup.Setup, clients: Sequence[Client], agent: str, consent: Consent, *, dry_run: bool
) -> Outcome:
    checkout, root = plan.checkout, plan.checkout.root
    loaded = plan.config
    tracked = worktree.tracked(checkout) if plan.untracked else None
    files = {setup.shown_path(checkout, some.file): some.purpose for some in plan.additions}
    filled = [path for path in (*files, *setup.pages(loaded)) if checkout.inside(path)]
    install = plan_install(root, clients, words_of(loaded), loaded.habits, tracked, filled)
    install.notes[:0] = plan.notes
    changes = install.changes if dry_run else install.apply(consent)
    files |= {change.path: _purpose(change, clients) for change in changes}
    steps, had_index = list(install.trust_steps.items()), index.is_there(checkout)
    if dry_run:
        pages = [page for page in setup.pages(loaded) if not (root / page).exists()]
        return Outcome(files | {page: _page(page) for page in pages}, install.notes, (), steps)
    workspace, pages, handwritten = setup.apply(plan, agent)
    workspace.close()
    if plan.untracked:
        setup.exclude(checkout, [change.path for change in changes if change.before is None])
    notes = [] if had_index else index.keep_up(checkout, loaded, write=True, create=True)
    pages += [INDEX] * (not had_index and index.is_there(checkout))
    files |= {page: _page(page) for page in pages}
    if not plan.untracked:
        notes += setup.ignored_by_git(checkout, [change.path for change in changes])
    return Outcome(files, [*install.notes, *notes], handwritten, steps)


def uninstall(checkout: Checkout, consent: Consent, *, dry_run: bool) -> Outcome:
    removals, notes = setup.removals(checkout)
    plan = plan_uninstall(checkout.root, removals)
    changes = plan.changes if dry_run else plan.apply(consent)
    if not dry_run:
        setup.stop_excluding(checkout)
    notes += joining.leave(checkout, dry_run=dry_run)
    verbs = {"delete": "deleted", "update": "trueup's part taken out"}
    return Outcome({change.path: verbs[change.verb] for change in changes}, plan.notes + notes)


def _page(path: str) -> str:
    return "the project map" if path == INDEX else "a page computed from the log"


def _purpose(change: Change, clients: Sequence[Client]) -> str:
    if change.path.endswith(".md"):
        return "the protocol for agents"
    if change.path.startswith(".trueup/"):
        return "what uninstall must put back"
    path = change.path.replace(".local.", ".").replace(".jsonc", ".json")
    uses = {
        "MCP server": [client.title for client in clients if client.mcp_file == path],
        "hooks": [client.title for client in clients if client.hooks_file == path],
    }
    titles = dict.fromkeys(title for some in uses.values() for title in some)
    what = " and ".join(use for use, some in uses.items() if some)
    return f"{what} for {', '.join(titles)}" if what else "a client's settings"
