"""The answers as lines of text, for the command line and MCP. Print each through `one_line`."""

from collections.abc import Iterator

from msgspec.structs import replace

from ..kernel.plurals import counted
from ..kernel.reply import Reply, Role
from ..memory.history import Record
from ..store.sessions import Refused
from .bisect import Bisection
from .changes import Diff
from .impact import Derived, Impact, Served
from .undo import Undo
from .why import Evidence, Version, Why

# A line with no role is plain.
Line = tuple[Role | None, str]

RECORDS = "Session records last 30 days and are not in clones"
_UNSHOWN: dict[Evidence, str] = {
    "recorded": "nothing that you can read",
    "nothing": "nothing: it wrote without a context",
    "missing": f"not known. {RECORDS}",
    "person": "not recorded for a person's decision",
}
_NAMED = 10


def why_reply(answer: Why) -> Reply:
    """As a reply like any other, with the account in its notes."""
    reply = answer.reply
    return replace(reply, notes=[*(line for _, line in _account(answer)), *reply.notes])


def why_lines(answer: Why) -> Iterator[Line]:
    yield from replace(answer.reply, notes=[], context=None).lines()
    yield from _account(answer)
    yield from replace(answer.reply, changed=[]).lines()


def _account(answer: Why) -> Iterator[Line]:
    found, reply = answer.origins, answer.reply
    asked, others = found.versions[: len(found.refs)], found.versions[len(found.refs) :]
    yield from _versions("# Asked about" if reply.changed else "", asked)
    yield from _versions(f"# What it rests on, to depth {found.depth}", found.basis)
    if found.not_followed:
        more = "ask why of each, or raise the depth"
        yield "note", f"(not followed: {_some(found.not_followed)}; {more})"
    yield from _versions("# Other versions", others)
    if found.versions_left_out:
        yield "note", f"({found.versions_left_out:,} more versions left out: raise the limit)"


def impact_lines(found: Impact) -> Iterator[Line]:
    yield from (("entry", _headline(record)) for record in found.versions)
    yield "heading", "# Cited: what rests on it"
    yield from _derived(found.derived)
    if not found.derived:
        yield None, "Nothing that you can read cites it."
    if found.derived_left_out:
        yield "note", f"({found.derived_left_out:,} more left out: raise --limit)"
    yield "heading", "# Seen: other sessions that were shown it"
    for served in found.served:
        yield from _served(served)
    if not found.served:
        yield None, "None on record here."
    if found.served_left_out:
        yield "note", f"({found.served_left_out:,} more sessions left out: raise --limit)"
    if found.more_writes:
        yield "note", "(their earlier writes are left out: raise --limit, or use log --session)"
    expired = "This version is older than its first records. " * found.records_expired
    yield "note", f"{expired}{RECORDS}, and reading a page's file leaves none."


def refusal_lines(refusals: list[Refused]) -> Iterator[Line]:
    for refused in refusals:
        place = f" in {refused.place}" if refused.place else ""
        words = f": {', '.join(map(repr, refused.words))}" if refused.words else ""
        when = f"{refused.at:%Y-%m-%d %H:%M}"
        yield (
            None,
            f"{when} {refused.agent} {refused.code}{place}{words} (session {refused.session})",
        )
    if not refusals:
        yield None, "No refusals on record here."
    yield "note", f"{RECORDS}."


def diff_lines(found: Diff) -> Iterator[Line]:
    for change in found.changes:
        yield from ((None, f"- {entry}") for entry in change.before)
        yield from ((None, f"+ {entry}") for entry in change.after)
    if not found.changes:
        yield None, "No differences."
    if found.more:
        yield "note", "(more left out: raise --limit, or narrow with --in)"


def bisection_lines(found: Bisection) -> Iterator[Line]:
    runs = counted(len(found.runs), "run")
    if found.outcome == "never":
        yield (
            None,
            f"The command passes at {found.bad}, the bad point, so there is nothing to find.",
        )
    elif found.outcome == "always":
        cause = "Check the command, or give a --good at which it passes."
        yield None, f"The command fails at {found.good} too, the good point. {cause}"
    else:
        title = "One of these is the first bad event" if found.events[1:] else "The first bad event"
        skipped = ", since points around it were skipped" * (found.outcome == "skipped")
        yield "heading", f"# {title}{skipped} ({runs})"
        yield from ((None, str(event)) for event in found.events[:_NAMED])
        if found.events[_NAMED:]:
            yield "note", f"(all of them: trueup log --since {found.good + 1} --until {found.bad})"
        if len(found.events) == 1:
            ref = found.events[0].ref
            yield "note", f"Next: trueup why {ref}, and trueup impact {ref}"


def undo_lines(plan: Undo) -> Iterator[Line]:
    for reversal in plan.reversals:
        yield None, f"- {reversal.undone}"
        yield from ((None, f"+ back to {entry}") for entry in reversal.back_to)
        if not reversal.back_to:
            pending = reversal.undone.status == "pending"
            yield None, "+ rejected" if pending else "+ retired: there is no value to go back to"
    if plan.superseded:
        yield "note", f"No longer in effect, so left alone: {_some(plan.superseded)}"
    if plan.dependents:
        yield "heading", "# These rest on it, and stay as they are. Check each"
        yield from _derived(plan.dependents)


def _versions(title: str, versions: list[Version]) -> Iterator[Line]:
    if title and versions:
        yield "heading", title
    for version in versions:
        yield "entry", _headline(version.record)
        yield from ((None, f"  {label}: {said}") for label, said in _facts(version) if said)


def _facts(version: Version) -> Iterator[tuple[str, str | None]]:
    record, writer = version.record, version.proposal or version.record
    delegated = writer.delegated_by and f"delegated by {writer.delegated_by}"
    under = (writer.scope, writer.branch and f"on {writer.branch}")
    session = (writer.session and f"session {writer.session}", delegated)
    digest = writer.context and f"context digest {writer.context}"
    verb = "proposed" if writer.action == "propose" else "written"
    yield verb, ", ".join(filter(None, (_who(writer), *under, *session, digest)))
    yield "task", " > ".join(version.delegations) or writer.task
    yield "source", record.source
    yield "reason", record.why
    if version.proposal:
        yield "approved", f"{_who(record)} ({', '.join(record.decided)}), from {writer.ref}"
    yield "undoes", record.undoes and f"{record.address}@{record.undoes}"
    yield "replaces", ", ".join(version.replaces)
    yield "based on", ", ".join(version.based_on)
    more = f" and {version.shown_left_out:,} more" if version.shown_left_out else ""
    yield "had been shown", ", ".join(version.shown) + more or _UNSHOWN[version.evidence]
    yield "checks passed", ", ".join(version.checks)
    for later in version.later:
        yield later.action, _who(later) + (f" ({later.why})" if later.why else "")
    yield "now", ", ".join(version.now)


def _served(served: Served) -> Iterator[Line]:
    task = f" ({served.task})" if served.task else ""
    last = f"last active {served.last_active:%Y-%m-%d %H:%M}"
    yield None, f"{served.agent}{task}, session {served.session}, {last}"
    if served.cited:
        yield None, f"  cited it in: {_some(served.cited)}"
    if served.uncited:
        yield None, f"  then wrote, without citing it: {_some([r.ref for r in served.uncited])}"


def _derived(derived: list[Derived]) -> Iterator[Line]:
    for one in derived:
        through = f"through {', '.join(one.through)}" if one.depth > 1 else "directly"
        yield "entry", f"{_headline(one.record)} ({one.record.agent}, {through})"


def _headline(record: Record) -> str:
    status = f" [{record.status.upper()}]" if record.status not in (None, "current") else ""
    return record.ref + status + (f": {record.text}" if record.text else "")


def _who(record: Record) -> str:
    return f"{record.at:%Y-%m-%d %H:%M} by {record.agent}"


def _some(refs: list[str]) -> str:
    return ", ".join(refs[:_NAMED]) + (f" and {len(refs) - _NAMED:,} more" if refs[_NAMED:] else "")
