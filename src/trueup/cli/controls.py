"""controls."""

from collections.abc import Iterator, Sequence

import click
import msgspec

from ..checks import trial as trials
from ..checks.controls import QUESTIONS, Group
from ..checks.map import ControlMap, Row
from ..checks.registry import CONTROLS, unknown
from ..checks.schedules import TITLES, Schedule
from ..kernel.entry import one_line
from ..kernel.plurals import counted
from .checking import open_checking
from .common import context_option
from .output import Printer, json_option, styled

_COLOURS = {"error": "red", "note": "yellow", "clear": "green"}
_FINDINGS_SHOWN = 3


class _ShowsByDefault(click.Group):
    """A word that is no subcommand is a group or a control to show."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        return super().resolve_command(ctx, args if args[0] in self.commands else ["show", *args])


@click.group(cls=_ShowsByDefault, invoke_without_command=True, subcommand_metavar="[GROUP|COMMAND]")
@click.option("--flat/--grouped", default=None, help="Every control, or the nine groups.")
@json_option
@click.pass_context
def controls(context: click.Context, flat: bool | None) -> None:
    """Show the map of all that guards memory.

    \b
    Example:
      trueup controls
      trueup controls change-conduction
      trueup controls find "a document still gives the old price"
    """
    if not context.invoked_subcommand:
        whole = open_checking().control_map()
        flat = whole.flat if flat is None else flat
        data = {**msgspec.structs.asdict(whole), "flat": flat}
        context.obj.result(data, [*(_flat if flat else _lights)(whole), *_due(whole.schedules)])


@controls.command(hidden=True)
@click.argument("words", nargs=-1, required=True, metavar="GROUP|CONTROL")
@json_option
@click.pass_obj
def show(printer: Printer, words: tuple[str, ...]) -> None:
    """Show one group's controls, or one control.

    \b
    Example:
      trueup controls intake
    """
    name, lamps = _name(" ".join(words)), open_checking().control_map().groups
    for lamp in lamps:
        if rows := [row for row in lamp.controls if name in (lamp.group, row.name)]:
            title = styled("heading", f"{lamp.group}: {lamp.question}")
            data = {**msgspec.structs.asdict(lamp), "controls": rows}
            return printer.result(data, [title, *(line for row in rows for line in _row(row))])
    names = (row.name for lamp in lamps for row in lamp.controls)
    raise unknown("group or control", name, [*Group, *names])


@controls.command()
@click.argument("symptom", nargs=-1, required=True)
@json_option
@click.pass_obj
def find(printer: Printer, symptom: tuple[str, ...]) -> int:
    """Go from a failure to its group and control.

    \b
    Example:
      trueup controls find "the agent overwrote a newer value"
    """
    found = open_checking().find(" ".join(symptom))
    lines = [
        one_line(line)
        for control in found
        for line in (f"{control.group} > {control.name}", f"  {control.why}")
    ]
    questions = [f"  {group}: {question}" for group, question in QUESTIONS.items()]
    matches = [{"group": c.group, "control": c.name, "why": c.why} for c in found]
    none = ["No control has those words. Which question would have caught it?", *questions]
    printer.result({"ok": bool(found), "matches": matches}, lines or none)
    return int(not found)


@controls.command()
@click.argument("name")
@click.option("--evidence", required=True, metavar="SOURCE", help="A path, commit or URL.")
@click.option("--caught", is_flag=True, help="It found a problem this time.")
@context_option
@json_option
@click.pass_obj
def sign(printer: Printer, name: str, evidence: str, caught: bool, context: str | None) -> None:
    """Sign off one of the project's own controls.

    \b
    Example:
      trueup controls sign restore-drill --evidence docs/drills/2030-03.md
    """
    printer.reply(open_checking().sign(name, evidence, caught=caught, context=context))


@controls.command()
@click.option("--start", is_flag=True, help="Begin the two weeks, in place of any earlier trial.")
@click.option("--sample", is_flag=True, help="Show a sample failure, and start the clock.")
@click.option("--answer", metavar="GROUP", help="The group that the sample belongs to.")
@json_option
@click.pass_obj
def trial(printer: Printer, start: bool, sample: bool, answer: str | None) -> None:
    """Test for two weeks whether the nine groups help.

    \b
    Example:
      trueup controls trial --start --sample
      trueup controls trial --answer intake
    """
    lines: list[str] = []
    checking = open_checking()
    if not (start or sample or answer):
        checking.note_missed_runs()
    with checking.reader() as reader:
        if start:
            trials.start(reader)
        if answer:
            if (group := _name(answer)) not in list(Group):
                raise unknown("group", group, Group, f"Choose from {', '.join(Group)}.")
            given = trials.answer(reader, Group(group))
            right = f"{CONTROLS[given.control].group} > {given.control}"
            lines.append(f"It is {right}. You answered {group} in {given.seconds} s.")
        symptom = trials.ask(reader).symptom if sample else None
        status = trials.status(reader)
    if symptom:
        lines += (
            f"Sample: {symptom}",
            f"Within {trials.SECONDS} s: trueup controls trial --answer GROUP",
        )
    else:
        lines += _trial(status) if status else ["No trial has run. Begin one with --start."]
    printer.result({"trial": status, "sample": symptom}, lines)


def _name(words: str) -> str:
    """A group may be named by one of its words: `periodic`, `review`."""
    name = "-".join(words.lower().replace("_", " ").split())
    groups = [group for group in Group if f"-{name}-" in f"-{group}-"]
    return groups[0] if len(groups) == 1 else name


def _light(light: str) -> str:
    return click.style(f"{light:5}", fg=_COLOURS.get(light))


def _lights(whole: ControlMap) -> Iterator[str]:
    for lamp in whole.groups:
        yield f"{_light(lamp.light)}  {lamp.group:19} {len(lamp.controls):2}  {lamp.question}"
    rows = [row for lamp in whole.groups for row in lamp.controls]
    never = sum(row.never_caught for row in rows)
    idle = f", of which {never} have never caught anything here" if never else ""
    yield f"\n{counted(len(rows), 'control')}{idle}. See trueup controls GROUP, or --flat."
    if not whole.schedules:
        yield "Only the scans of files are on: the rest run where the project's log is."


def _flat(whole: ControlMap) -> Iterator[str]:
    for row in (row for lamp in whole.groups for row in lamp.controls):
        columns = f"{row.name:22} {row.group:19} {row.kind:6} {_caught(row)}"
        yield f"{_light(row.light)}  {columns.rstrip()}"


def _row(row: Row) -> Iterator[str]:
    yield ""
    yield f"{_light(row.light)}  {row.name} ({', '.join(filter(None, (row.kind, _caught(row))))})"
    found = [f"{f.path}:{f.line}  {f.message}" for f in row.findings[:_FINDINGS_SHOWN]]
    if more := len(row.findings) - len(found):
        found.append(f"and {more:,} more: trueup check")
    about = f"When: {row.trigger}. Owner: {row.owner}.", f"Evidence: {row.evidence}."
    yield from (f"       {one_line(line)}" for line in (row.why, *about, *found))


def _caught(row: Row) -> str:
    if row.last_caught:
        return f"last caught {row.last_caught}"
    return "never caught anything" if row.never_caught else ""


def _due(schedules: Sequence[Schedule]) -> Iterator[str]:
    yield from [""] if schedules else ()
    for each in schedules:
        state = "overdue" if each.overdue else "due" if each.due else ""
        ran = f"last run {each.last_run}" if each.last_run else "never run"
        yield f"{TITLES[each.name]:22} {', '.join(filter(None, (ran, state)))}"
    if any(each.due for each in schedules):
        yield "Run what is due with trueup check --due."


def _trial(status: trials.Trial) -> Iterator[str]:
    yield {
        "running": f"The trial runs until {status.ends.date()}.",
        "passed": "The trial has passed: the nine groups stay.",
        "failed": "The trial has failed: trueup controls now shows the flat map.",
    }[status.verdict]
    yield f"  Samples traced in time (--sample): {status.traced} of {trials.SAMPLES}"
    yield f"  Missed conditional runs: {', '.join(status.missed) or 'none'}"
    yield f"  Closeouts or reviews with the map: {status.occasions} of {trials.OCCASIONS}"
