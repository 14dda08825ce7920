"""init and uninstall."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import click

from ..checkout import CONFIG, FOLDER, Checkout
from ..client_facts import CLIENTS, Client
from ..clients import onboarding
from ..clients.changes import Change
from ..clients.install import choose_clients, clients_on_this_machine
from ..errors import BadInput
from ..kernel.entry import one_line
from ..memory.grants import Grant
from ..project import Project, setup
from ..project.link import MARKER, link_of
from ..project.workspace import Workspace
from . import interview as questions
from .common import agrees, caller_name, is_person
from .output import Printer, json_option, say
from .serving import join_server

dry_run_option = click.option("--dry-run", is_flag=True, help="List the files, and write nothing.")


@click.command()
@click.option("--client", "names", multiple=True, metavar="NAME", help=f"{', '.join(CLIENTS)}.")
@click.option("--interview", is_flag=True, help="Ask how you work, and set up for that.")
@click.option("--untracked", is_flag=True, help="Commit nothing: memory stays in this clone.")
@click.option("--default-branch", metavar="NAME", help="The trusted branch, if not the usual one.")
@click.option("--here", is_flag=True, help="Start a project in this folder, even inside another.")
@click.option("--server", metavar="URL", help="Keep memory there. The token is in TRUEUP_TOKEN.")
@dry_run_option
@json_option
@click.pass_obj
def init(
    printer: Printer,
    names: tuple[str, ...],
    interview: bool,
    untracked: bool,
    default_branch: str | None,
    here: bool,
    server: str | None,
    dry_run: bool,
) -> None:
    """Set trueup up in this project, and in its agent clients.

    It finds the clients in use by itself. It is safe to run again, and that is the upgrade: it
    adds what is missing and overwrites nothing.

    \b
    Example:
      trueup init
      trueup init --client claude --client cursor
      trueup init --server https://memory.example.com
    """
    plan = setup.plan(Path.cwd(), here=here, untracked=untracked, branch=default_branch)
    root, trust_period = plan.checkout.root, False
    clients = choose_clients(root, names)
    if interview:
        if dry_run or not is_person():
            raise BadInput(
                "--interview needs a person at a terminal, and cannot be a dry run. Leave it out,"
                f" and set [habits] and [rituals] in {CONFIG}."
            )
        may_hide = bool(plan.checkout.repository) and not (plan.untracked or Checkout.around(root))
        has_store = server is None and not link_of(plan.checkout)
        answers = questions.interview(
            root, clients, plan.config, may_hide=may_hide and has_store, has_store=has_store
        )
        clients, trust_period = answers.clients, answers.trust_period
        untracked = untracked or answers.untracked
        plan = setup.plan(Path.cwd(), here=here, untracked=untracked, branch=default_branch)
        plan = setup.configure(plan, answers.habits, answers.rituals)
    joined = [] if server is None else join_server(plan.checkout, server, dry_run=dry_run)
    done = onboarding.initialise(plan, clients, caller_name(), _consent, dry_run=dry_run)
    done.notes.extend(joined)
    if trust_period:
        with Project(Workspace(plan.checkout, caller_name(), person=True)) as project:
            done.notes.extend(project.people.grant(Grant(trust_period=True), "init --interview"))
    heading = f"{'Would set' if dry_run else 'Set'} up trueup in {root}"
    lines = [
        *_listing(heading if done.files else f"There is nothing to add in {root}", done.files),
        *(
            f"{path} is yours, and was left alone. To bring it in: trueup import {path}"
            for path in done.handwritten
        ),
        *done.notes,
        *(() if names or interview else _left_out(clients)),
        *_listing("Each client needs one step from you", dict(done.trust_steps)),
        'Next: trueup remember KEY "what is true" --source FILE, then trueup brief',
    ]
    data = {"root": root, "default_branch": plan.default_branch or None, "files": list(done.files)}
    data |= {"clients": [client.name for client in clients], "notes": done.notes}
    more = {"handwritten": done.handwritten, "trust_steps": dict(done.trust_steps)}
    printer.result(data | more, map(one_line, lines))


@click.command()
@dry_run_option
@json_option
@click.pass_obj
def uninstall(printer: Printer, dry_run: bool) -> None:
    """Take out what init put in, and keep the memory.

    \b
    Example:
      trueup uninstall
    """
    checkout = Checkout.find(Path.cwd())
    done = onboarding.uninstall(checkout, _consent, dry_run=dry_run)
    heading = f"{'Would take' if dry_run else 'Took'} trueup out of {checkout.root}"
    store = setup.shown_path(checkout, checkout.store_folder)
    kept = f"in {FOLDER}/" + ("" if store.startswith(FOLDER) else f" and {store}/")
    if (checkout.root / MARKER).exists():
        kept = "on its server"
    lines = [
        *_listing(heading if done.files else "There is nothing to take out", done.files),
        *done.notes,
        f"The memory stays {kept}. trueup init brings the rest back.",
    ]
    printer.result({"files": list(done.files), "notes": done.notes}, map(one_line, lines))


def _left_out(chosen: Sequence[Client]) -> Iterator[str]:
    if others := [client for client in clients_on_this_machine() if client not in chosen]:
        options = " ".join(f"--client {client.name}" for client in others)
        titles = ", ".join(client.title for client in others)
        yield f"On this machine, but with no files here: {titles}. To add: trueup init {options}"


def _consent(change: Change) -> bool:
    if not is_person():
        return False
    say("\n".join(map(one_line, change.diff().split("\n"))), aside=True)
    return agrees(f"This changes text that someone wrote in {one_line(change.path)}. Go on?")[0]


def _listing(heading: str, rows: Mapping[str, str]) -> Iterator[str]:
    yield heading + (":" if rows else ".")
    width = max(map(len, rows), default=0)
    yield from (f"  {name:{width}}  {words}" for name, words in rows.items())
