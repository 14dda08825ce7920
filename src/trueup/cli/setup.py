"""init."""

import os
from pathlib import Path

import click

from ..kernel.entry import one_line
from ..project import setup
from .common import caller_name
from .output import Printer, json_option


@click.command()
@click.option("--untracked", is_flag=True, help="Commit nothing: memory stays in this clone.")
@click.option("--default-branch", metavar="NAME", help="The trusted branch, if not the usual one.")
@click.option("--here", is_flag=True, help="Start a project in this folder, even inside another.")
@click.option("--dry-run", is_flag=True, help="List the files, and write nothing.")
@json_option
@click.pass_obj
def init(
    printer: Printer, untracked: bool, default_branch: str | None, here: bool, dry_run: bool
) -> None:
    """Set trueup up in this project.

    It is safe to run again: it adds what is missing and overwrites nothing.

    \b
    Example:
      trueup init
    """
    plan = setup.plan(Path.cwd(), here=here, untracked=untracked, branch=default_branch)
    root = plan.checkout.root
    files = {os.path.relpath(some.file, root): some.purpose for some in plan.additions}
    handwritten: list[str] = []
    if not dry_run:
        workspace, views, handwritten = setup.apply(plan, caller_name())
        workspace.close()
        files |= dict.fromkeys(views, "a page computed from the log")
    width = max(map(len, files), default=0)
    lines = [
        f"{'Would set' if dry_run else 'Set'} up trueup in {root}" + (":" if files else "."),
        *(f"  {path:{width}}  {purpose}" for path, purpose in files.items()),
        *(
            f"{path} is yours, and was left alone. To bring it in: trueup import {path}"
            for path in handwritten
        ),
        'Next: trueup remember KEY "what is true" --source FILE, then trueup brief',
    ]
    data = {"root": root, "default_branch": plan.default_branch or None, "files": list(files)}
    printer.result({**data, "handwritten": handwritten}, map(one_line, lines))
