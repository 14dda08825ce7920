"""shadow diff, promote, rollback, dispute and upkeep."""

from collections.abc import Iterator
from pathlib import Path

import click
from msgspec.structs import asdict

from ..adopt.shadow.comparison import Difference, Why
from ..adopt.shadow.kill_rules import one_case_warning
from ..adopt.shadow.promotion import Plan
from ..adopt.shadow.rollback import RolledBack
from ..kernel.entry import one_line
from ..kernel.plurals import counted
from ..project.shadow import DISPUTE, RECORD_UPKEEP, ROLL_BACK, Diff
from .common import confirm, open_project, why_option
from .output import Printer, json_option, say

_LISTED, _TREND, _EXCERPT = 20, 6, 100
_MINUTES = click.IntRange(0, 7 * 24 * 60)
_NO_ROW = "came from this file, and has no row in it any more"

file_argument = click.argument(
    "file", type=click.Path(path_type=Path), callback=lambda _c, _p, file: file.absolute()
)
baseline_option = click.option(
    "--baseline", type=_MINUTES, metavar="MINUTES", help="What upkeep by hand took, a week."
)


@click.group()
@json_option
def shadow() -> None:
    """Run the log beside a handwritten file, and switch on evidence.

    \b
    Example:
      trueup import NOW.md
      trueup shadow diff NOW.md
      trueup shadow promote NOW.md
    """


@shadow.command()
@file_argument
@json_option
@click.pass_obj
def diff(printer: Printer, file: Path) -> int:
    """Compare a file with the log, without changing it.

    Exits with 1 if a difference has no explanation.

    \b
    Example:
      trueup shadow diff NOW.md
    """
    found = open_project().shadow.diff(file)
    data = asdict(found)
    printer.result({**asdict(data.pop("run")), **data}, map(one_line, _diff_lines(found)))
    return 1 if found.run.unexplained else 0


@shadow.command()
@file_argument
@baseline_option
@why_option
@json_option
@click.pass_obj
def promote(printer: Printer, file: Path, baseline: int | None, why: str) -> None:
    """Make a handwritten file a view of the log. For people.

    It needs no unexplained difference, and every row that still holds must be in the view.

    \b
    Example:
      trueup shadow promote NOW.md --baseline 30
    """
    shadows = open_project().shadow
    plan = shadows.plan(file)
    say("\n".join([*map(_coloured, plan.diff), "", *_plan_lines(plan)]), aside=True)
    why = confirm(one_line(f"Replace the rows of {plan.path} with this view?"), why)
    copy = shadows.promote(plan, why, baseline=baseline)
    printer.done(
        f"Promoted {plan.path}, and verified its SHA-256 ({plan.sha256[:12]}).",
        f"It shows what is written to facts/{plan.domain}/KEY and work/{plan.domain}/KEY.",
        f"The handwritten file is kept. To go back: trueup shadow rollback {plan.path}",
        path=plan.path,
        sha256=plan.sha256,
        required=plan.required,
        present=plan.present,
        finished=plan.finished,
        before=_size(plan.before),
        after=_size(plan.after),
        rollback_copy=copy,
    )


@shadow.command()
@file_argument
@why_option
@json_option
@click.pass_obj
def rollback(printer: Printer, file: Path, why: str) -> None:
    """Put the handwritten file back, byte for byte. For people.

    The generated page is kept, with any lines typed into it, and no entry changes.

    \b
    Example:
      trueup shadow rollback NOW.md
    """
    shadows = open_project().shadow
    name = shadows.require_promoted(file, ROLL_BACK)
    why = confirm(one_line(f"Go back to keeping {name} by hand?"), why)
    done = shadows.rollback(file, why)
    printer.result(asdict(done), map(one_line, _rollback_lines(done)))


@shadow.command()
@file_argument
@why_option
@json_option
@click.pass_obj
def dispute(printer: Printer, file: Path, why: str) -> None:
    """Record a dispute over whether log or view rules. For people.

    One dispute rolls the view back.

    \b
    Example:
      trueup shadow dispute NOW.md --why "the team goes by the page"
    """
    shadows = open_project().shadow
    name = shadows.require_promoted(file, DISPUTE)
    why = confirm(one_line(f"Record a dispute, which rolls {name} back?"), why)
    printer.done("Recorded the dispute.", *shadows.dispute(file, why), path=name)


@shadow.command()
@file_argument
@click.argument("minutes", type=_MINUTES)
@baseline_option
@json_option
@click.pass_obj
def upkeep(printer: Printer, file: Path, minutes: int, baseline: int | None) -> None:
    """Record the minutes a week that a view takes. For people.

    More than the handwritten file took rolls the view back.

    \b
    Example:
      trueup shadow upkeep NOW.md 10 --baseline 30
    """
    shadows = open_project().shadow
    name = shadows.require_promoted(file, RECORD_UPKEEP, baseline=baseline)
    time = f"{counted(minutes, 'minute')} a week"
    confirm(one_line(f"Record {time}? Above the baseline, {name} is rolled back."), "")
    notes = shadows.upkeep(file, minutes, baseline=baseline)
    printer.done(f"Recorded {time} for {name}.", *notes, path=name, minutes=minutes)


def _diff_lines(found: Diff) -> Iterator[str]:
    run, path = found.run, found.run.path
    for why in reversed(Why):
        some = [difference for difference in found.differences if difference.explanation is why]
        if some:
            yield f"{why.capitalize()} ({len(some):,}):"
            yield from _listed([_described(path, difference) for difference in some], "--json")
    if found.unparsed:
        yield f"Not read as rows, and kept ({len(found.unparsed):,}):"
        yield from _listed([f"{path}:{u.line}: {u.reason}" for u in found.unparsed], "--json")
    matched = f"{run.matched:,} of {counted(run.rows, 'row')} matched ({_percent(run.coverage)})"
    drift = f"{counted(run.drift, 'difference')}: lag {run.lag:,}, unexplained {run.unexplained:,}"
    if run.rows or run.drift:
        yield f"{path}: {matched}. {drift if run.drift else 'No drift'}."
    else:
        yield f"{path} has no rows to compare: no list items, table rows or records."
    if found.trend[1:]:
        yield f"Coverage by run: {' → '.join(_percent(r.coverage) for r in found.trend[-_TREND:])}"
    if found.shadow_view:
        yield f"Shadow view: {_short(found.shadow_view)}"
    yield from _next_steps(found)


def _next_steps(found: Diff) -> Iterator[str]:
    path, differences = found.run.path, found.differences
    importable = Why.NEVER_ENTERED, Why.OTHER_WORDS, Why.FROZEN, Why.UNEXPLAINED
    if found.drift_cases and not found.fired:
        yield one_case_warning(path)
    if found.fired:
        yield f"The next write or trueup sync rolls it back: {found.fired}."
    elif found.promotable:
        yield f"Ready for a person to promote: trueup shadow promote {path}"
    elif any(d.line and d.explanation in importable for d in differences):
        yield f"Where the file is right: trueup import {path}"
    if any(d.explanation is Why.UNEXPLAINED for d in differences):
        yield "To change or retire an entry: trueup remember ADDRESS [TEXT|--retire] --replace REF"


def _described(path: str, difference: Difference) -> str:
    if difference.line is None:
        return f"{difference.ref} {_NO_ROW}"
    ref = f" (the log has {difference.ref})" if difference.ref else ""
    text = " ".join(difference.text.split())
    return f"{path}:{difference.line}: {text[:_EXCERPT]}{'…' * bool(text[_EXCERPT:])}{ref}"


def _listed(lines: list[str], where: str) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_LISTED])
    if lines[_LISTED:]:
        yield f"  and {len(lines) - _LISTED:,} more: see {where}"


def _percent(share: float) -> str:
    """Never 100% while a row is missing."""
    return "100%" if share == 1 else f"{min(share, 0.999):.1%}"


def _short(file: Path) -> Path:
    return file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file


def _size(content: bytes) -> dict[str, int]:
    return {"bytes": len(content), "lines": len(content.splitlines())}


def _plan_lines(plan: Plan) -> Iterator[str]:
    yield f"Required rows present: {plan.present:,} of {plan.required:,}."
    if plan.finished:
        yield f"Finished or frozen, so in the log only: {counted(plan.finished, 'row')}."
    before, after = _size(plan.before), _size(plan.after)
    for unit, size in before.items():
        yield f"{unit.capitalize()}: {size:,} → {after[unit]:,} ({after[unit] / size - 1:+.0%})"


def _coloured(line: str) -> str:
    return click.style(one_line(line), fg={"+": "green", "-": "red"}.get(line[:1]))


def _rollback_lines(done: RolledBack) -> Iterator[str]:
    if done.restored:
        yield f"Restored the handwritten {done.path}."
    else:
        yield f"{done.path} is handwritten here already, and is no longer promoted."
    if done.generated:
        yield f"The generated page is kept in {_short(done.generated)}"
    if done.typed:
        yield f"Typed since the promotion, and kept there ({len(done.typed):,}):"
        yield from _listed(done.typed, "that file")
    if done.lacks:
        yield f"Events that the handwritten file lacks ({len(done.lacks):,}):"
        yield from _listed(list(map(str, done.lacks)), "trueup log")
