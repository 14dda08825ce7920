"""The `trueup` command: finds the subcommand, and turns failures into messages and exit codes."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import click

from ..errors import Damaged, TrueupError
from . import output

# Each command's module, loaded only when it is run. In the order in which help lists them.
COMMANDS = {
    "Every day": {
        "brief": "reading",
        "recall": "reading",
        "remember": "writing",
        "delegate": "writing",
        "closeout": "closeout",
    },
    "Finding rot": {
        "check": "checking",
        "receipts": "checking",
        "contradiction": "contradiction",
        "controls": "controls",
    },
    "Looking back": {
        "log": "reading",
        "why": "lineage",
        "impact": "lineage",
        "bisect": "lineage",
    },
    "Set-up and upkeep": {
        "init": "setup",
        "uninstall": "setup",
        "import": "importing",
        "shadow": "shadow",
        "sync": "upkeep",
        "verify": "upkeep",
        "backup": "upkeep",
        "mcp": "serving",
        "serve": "serving",
        "hook": "hook",
    },
    "For people": {
        "review": "review",
        "reactivate": "people",
        "grant": "grant",
        "words": "words",
        "undo": "lineage",
        "erase": "people",
        "restore": "people",
    },
}
_MODULES = {name: module for some in COMMANDS.values() for name, module in some.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        found = vars(import_module(f".{_MODULES[cmd_name]}", __package__)).values()
        return next(c for c in found if isinstance(c, click.Command) and c.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in COMMANDS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:10}", c.get_short_help_str(66)) for c in commands])


# click suggests a name for a mistyped one from `commands`.
@click.group(
    cls=_Commands,
    commands=[click.Command(name) for name in _MODULES],
    context_settings={"max_content_width": 100},
)
@click.version_option(package_name="trueup", message="trueup %(version)s")
@output.json_option
def trueup() -> None:
    """Governed memory for coding agents.

    \b
    Example:
      trueup init
      trueup remember finance/pricing 'Pro is $20 a month' --source docs/pricing.md
      trueup brief "plan the spring campaign"

    Exit codes: 0 fine, 1 findings, 2 bad usage or input, 3 refused by a rule.
    """


def run(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    printer = output.Printer(as_json="--json" in options, options=options)
    try:
        return trueup.main(arguments, "trueup", standalone_mode=False, obj=printer) or 0
    except TrueupError as error:
        if isinstance(error, Damaged):
            _doubt_store()
        printer.failure(error)
        return error.exit_code
    except click.ClickException as error:
        if printer.as_json:
            printer.error("usage", error.format_message())
        else:
            error.show()
    except click.Abort:
        printer.error("interrupted", "Interrupted.")
        return 130
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        printer.error("file", f"{where}{error.strerror or error}. Check that, and try again.")
    return 2


def _doubt_store() -> None:
    """The message says to run sync, which may not read the damaged part itself."""
    from ..checkout import Checkout
    from ..project.rebuilding import doubt_store

    if checkout := Checkout.around(Path.cwd()):
        doubt_store(checkout)
