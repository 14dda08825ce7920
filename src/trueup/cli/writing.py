"""remember and delegate."""

import sys
from typing import Any

import click
from msgspec.structs import replace

from ..kernel.constitution import MAX_TEXT
from ..kernel.reply import Refused, Reply
from ..kernel.writes import Write
from ..project import Project
from .common import FREE_TEXT, agrees, confirm, context_option, free_text, open_project
from .output import Printer, json_option, say, styled


@click.command(context_settings=FREE_TEXT)
@click.argument("address")
@click.argument("text", required=False)
@click.argument("extra", nargs=-1, metavar="")
@click.option("--source", metavar="S", help="The evidence: a path, commit, URL or person.")
@click.option("--until", metavar="DATE", help="The last day it holds, YYYY-MM-DD, or 'never'.")
@click.option("--based-on", multiple=True, metavar="REF", help="A version that it rests on.")
@click.option("--replace", multiple=True, metavar="REF", help="The current ref, if you have it.")
@click.option("--pin/--no-pin", default=None, help="Show the fact in every brief.")
@click.option("--rule", is_flag=True, help="Make it an iron rule. A person must approve.")
@click.option("--done", is_flag=True, help="The work is done. Needs --source.")
@click.option("--retire", is_flag=True, help="It no longer holds. The log keeps it.")
@click.option("--successor", metavar="ADDRESS", help="With --retire: what takes its place.")
@click.option("--why", metavar="TEXT", help="The reason for the change.")
@click.option("--owner", metavar="NAME", help="Whose work it is. By default, yours.")
@context_option
@json_option
@click.pass_obj
def remember(
    printer: Printer, /, extra: tuple[str, ...], context: str | None, **fields: Any
) -> None:
    """Write an entry.

    ADDRESS is KEY or DOMAIN/KEY for a fact, or starts with decisions/, work/, sensors/, output/ or
    scratch/. TEXT is the conclusion; '-' reads it from standard input. Without it, the text stays.

    To replace an entry you must have seen it: pass the context of the reply that showed it.

    \b
    Example:
      trueup remember finance/pricing 'Pro is $20 a month' --source docs/pricing.md
      trueup remember work/checkout --done --source 4f2a91c --context 9f2c41d07be3a655
    """
    free_text(printer, (fields["address"], fields["text"], *extra))
    if extra:
        raise click.UsageError("There is more than one TEXT. Put the whole text in quotes.")
    if fields["text"] == "-":
        fields["text"] = sys.stdin.read(100 * MAX_TEXT).removeprefix("\ufeff")
    project = open_project()
    write = Write(**fields)
    if project.workspace.person:
        printer.reply(_as_a_person(project, write, context))
    else:
        printer.reply(project.remember_all([write], context=context))


@click.command()
@click.argument("task")
@click.option("--scope", "scopes", multiple=True, help="read: or write:, a namespace, any /domain.")
@click.option("--context", required=True, metavar="C", help="Your own context.")
@json_option
@click.pass_obj
def delegate(printer: Printer, task: str, scopes: tuple[str, ...], context: str) -> None:
    """Get a narrower context for a sub-agent.

    It has only the scopes that you name, and has read nothing.

    \b
    Example:
      trueup delegate "check the prices" --scope read:facts/finance --context 9f2c41d07be3a655
    """
    printer.reply(open_project().delegate(task, scopes, context=context))


def _as_a_person(project: Project, write: Write, context: str | None) -> Reply:
    """Show what would be replaced and ask, and offer to approve a proposal on the spot."""
    try:
        reply = project.remember_all([write], context=context)
    except Refused as refused:
        if refused.code != "unseen-version" or not refused.reply.entries:
            raise
        for entry in refused.reply.entries:
            say(styled("entry", str(entry)), aside=True)
        why = confirm("Retire it?" if write.retire else "Replace it?", write.why or "")
        reply = project.remember_all([replace(write, why=why)], context=refused.reply.context)
    (entry,) = reply.entries
    if not entry.awaits:
        return reply
    for line in (styled("entry", str(entry)), *reply.notes):
        say(line, aside=True)
    yes, why = agrees("Approve it now?")
    if not yes:
        return reply
    project.people.approve(entry.ref, why)
    return project.recall(entry.address, context=context and reply.context)
