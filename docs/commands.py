"""Print commands.md from the command line's own help: python docs/commands.py > docs/commands.md"""

import click

from trueup.cli.app import COMMANDS, trueup

OPENING = """\
# Commands

This page is made from each command's `--help`. See [interfaces](interfaces.md) for JSON, exit codes
and shell completion.
"""


def described(command, parent):
    context = click.Context(command, parent, command.name, terminal_width=96)
    yield f"### `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from described(command.get_command(context, name), context)


def page():
    top, parts = click.Context(trueup, info_name="trueup"), [OPENING]
    for title, names in COMMANDS.items():
        parts.append(f"## {title}\n")
        parts += (part for name in names for part in described(trueup.get_command(top, name), top))
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")
