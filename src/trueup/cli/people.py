"""reactivate, erase and restore."""

from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from ..checkout import Checkout
from ..errors import BadInput, Damaged
from ..kernel.address import parse_address
from ..kernel.entry import one_line
from ..kernel.plurals import counted
from ..project.backups import read_backup
from ..project.erasure import Erased
from ..project.rebuilding import set_store_aside
from .common import confirm, is_person, open_project, why_option
from .output import Printer, json_option, say, styled

_COMMITS_NAMED = 10


@click.command()
@click.argument("refs", nargs=-1, metavar="[REF]...")
@click.option("--in", "within", metavar="NAMESPACE[/DOMAIN]", help="Everything frozen here.")
@click.option("--as-fact", is_flag=True, help="Keep it as a fact, which never freezes.")
@click.option("--to", metavar="ADDRESS", help="With --as-fact: where. By default, the same key.")
@why_option
@json_option
@click.pass_obj
def reactivate(
    printer: Printer,
    refs: tuple[str, ...],
    within: str | None,
    as_fact: bool,
    to: str | None,
    why: str,
) -> None:
    """Thaw frozen entries for another window, or keep them as facts.

    \b
    Example:
      trueup reactivate decisions/project/queue@41
      trueup reactivate --in decisions/billing
      trueup reactivate decisions/project/queue@41 --as-fact
    """
    people = open_project().people
    people.require("reactivate")
    if bool(refs) == bool(within):
        raise click.UsageError("Give one or more refs, or --in.")
    entries = people.frozen(within) if within else people.named(refs)
    if not entries:
        raise BadInput("Nothing is frozen there. See trueup recall --in decisions.")
    if to and (not as_fact or entries[1:]):
        raise click.UsageError("--to goes with --as-fact and one ref.")
    for entry in entries:
        say(styled("entry", str(entry)), aside=True)
    these = counted(len(entries), "entry", "entries")
    why = confirm(f"Keep {these} as facts?" if as_fact else f"Reactivate {these}?", why)
    chosen = [entry.ref for entry in entries]
    if as_fact:
        facts = people.keep_as_facts(chosen, to, why)
        printer.done(f"Kept as {', '.join(facts)}.", refs=facts)
    else:
        people.reactivate(chosen, why)
        printer.done(f"Reactivated {these}.", refs=chosen)


@click.command()
@click.argument("address")
@why_option
@json_option
@click.pass_obj
def erase(printer: Printer, address: str, why: str) -> None:
    """Remove the text of every version of an entry, for good.

    It goes from the store, the pages, backups and this checkout's journal. The address stays, and
    the log still verifies. Whatever else holds the text is named.

    \b
    Example:
      trueup erase people/contact --why "personal data"
    """
    project = open_project()
    project.people.require("erase")
    address = parse_address(address)
    events = project.log(address, limit=10)
    if not events:
        raise BadInput(f"There is no {address} in the log. Find its address with trueup recall.")
    say("\n".join(map(str, events)), aside=True)
    why = confirm(f"Erase the text of every version of {address}? This cannot be undone.", why)
    erased = project.people.erase(address, why)
    in_git = bool(project.workspace.checkout.repository)
    lines = _remains(erased, in_git, journaled=bool(project.workspace.journal))
    printer.result(msgspec.structs.asdict(erased), map(one_line, lines))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@why_option
@json_option
@click.pass_obj
def restore(printer: Printer, file: Path, why: str) -> None:
    """Replace the whole store with a backup.

    What is erased or private stays so. What is committed on the default branch is taken in again,
    and so is the rest of this checkout's journal at the next sync.

    \b
    Example:
      trueup restore ~/memory.jsonl
    """
    try:
        open_project().people.require("restore a backup")
    except Damaged:
        if not is_person():
            raise
    events = counted(len(read_backup(file)), "event")
    why = confirm(one_line(f"Replace this project's memory with the {events} in {file}?"), why)
    try:
        before = open_project().people.restore(file, why)
    except Damaged:
        before = set_store_aside(Checkout.find(Path.cwd()))
        open_project().people.restore(file, why)
    printer.done(f"Restored {events}.", f"What was there before is in {before}.", before=before)


def _remains(erased: Erased, in_git: bool, *, journaled: bool) -> Iterator[str]:
    yield f"Erased {counted(erased.versions, 'version')} of {erased.address}."
    if commits := erased.commits:
        more = f" and {len(commits) - _COMMITS_NAMED:,} more" if commits[_COMMITS_NAMED:] else ""
        yield (
            f"Git history still holds it: see {', '.join(commits[:_COMMITS_NAMED])}{more}."
            " Only rewriting history removes that."
        )
        if journaled:
            yield "Commit .trueup/ and merge it, so that other clones erase it too."
    elif in_git:
        yield "Git history holds no page or journal line of it."
    yield from (f"Staged with the text. Run git add on it again: {path}" for path in erased.staged)
    yield from (f"Not erased, and may still hold the text: {path}" for path in erased.files)
    yield from (f"Another entry says the same: {address}" for address in erased.entries)
