"""Shadow runs in a checkout, and people's decisions about a promoted file."""

import os
from collections.abc import Callable
from difflib import unified_diff
from hashlib import sha256
from pathlib import Path

import msgspec

from ..adopt.files import gather
from ..adopt.shadow import kill_rules, records
from ..adopt.shadow.comparison import LAG, Difference, Why, compare_view
from ..adopt.shadow.copies import Copies
from ..adopt.shadow.runs import Run, record, recorded
from ..adopt.shadow.trial import Trial, Unparsed
from ..errors import BadInput
from ..files import read_text, replace_file
from ..kernel.context import Caller
from ..kernel.people import Desk, require_person
from ..kernel.refusal import Refusal
from ..memory.call import access_of
from ..memory.history import Record
from ..memory.ledger import Ledger
from ..memory.reader import Reader
from ..views.block import BEGIN, HINT, NOT_IN_THE_LOG, Document
from ..views.pages import views_of
from ..views.promoted import Promotion, promotions
from ..views.typed import is_computed, note_headings
from ..views.writer import reader_for_views
from .workspace import Workspace

PROMOTE, ROLL_BACK = "promote a view", "roll back a view"
DISPUTE, RECORD_UPKEEP = "record a dispute", "record upkeep time"


class Diff(msgspec.Struct, frozen=True):
    run: Run
    differences: list[Difference]
    unparsed: list[Unparsed]
    # The runs of this file, this one last.
    trend: list[Run]
    # None for a file that is a view already, or where nothing can be written.
    shadow_view: Path | None = None
    promotable: bool = False
    # The kill rule that has fired, if one has.
    fired: str = ""


class Plan(msgspec.Struct, frozen=True):
    """What a promotion will do."""

    path: str
    before: bytes
    after: bytes
    required: int
    present: int
    # Rows that leave the page and stay in the log.
    finished: int
    domain: str

    @property
    def sha256(self) -> str:
        return sha256(self.after).hexdigest()

    @property
    def diff(self) -> list[str]:
        before, after = (content.decode().splitlines() for content in (self.before, self.after))
        return list(unified_diff(before, after, self.path, self.path, n=1, lineterm=""))


class RolledBack(msgspec.Struct, frozen=True):
    path: str
    # False if the file was handwritten again already.
    restored: bool
    generated: Path | None
    # The lines typed into the generated page, which it keeps.
    typed: list[str]
    # What was written since the promotion that the page showed and the handwritten file lacks.
    lacks: list[Record]


class Shadow:
    """Relative paths start at the project's root."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._memory = workspace, workspace.memory
        self._checkout = workspace.checkout

    def diff(self, path: str | os.PathLike[str]) -> Diff:
        """Compare the file with the log and record the run. The file is never changed."""
        name, file = self._locate(path)
        with self._workspace.call(refresh=False) as (caller, _), self._memory.reading() as ledger:
            if BEGIN in (text := read_text(file)):
                return _diff_of_view(_reader(ledger, caller), name, text)
            trial = Trial(self._checkout, _reader(ledger, caller), name, file)
            candidate = self._candidate(ledger, caller, trial)
            view = None if ledger.store.database.read_only else self._copies(name).shadow_view
            if view:
                replace_file(view, candidate.content())
            differences = trial.differences
            trend = _recorded(ledger, name, len(trial.rows), differences)
            ready = not self._objection(trial, candidate)
            return Diff(trend[-1], differences, trial.unparsed, trend, view, ready)

    def runs(self) -> dict[str, list[Run]]:
        """The recorded runs of each file, the oldest first."""
        with self._memory.reading() as ledger:
            return recorded(ledger.store)

    def promoted(self) -> dict[str, str]:
        """Each promoted file, with the kill rule that has fired for it or else nothing."""
        with self._workspace.call(refresh=False), self._memory.reading() as ledger:
            found = promotions(ledger.policy)
            return {path: kill_rules.fired(ledger, some) for path, some in found.items()}

    def plan(self, path: str | os.PathLike[str]) -> Plan:
        """Refused unless the file can be promoted with nothing lost."""
        with self._workspace.call(refresh=False) as (caller, _), self._memory.reading() as ledger:
            require_person(caller, PROMOTE)
            return self._planned(ledger, caller, path)[0]

    def promote(self, plan: Plan, why: str = "", *, baseline: int | None = None) -> Path:
        """Returns the rollback copy. `baseline` is the minutes a week that upkeep by hand took."""
        file = self._checkout.root / plan.path

        def act(ledger: Ledger, desk: Desk) -> Path:
            if file.read_bytes() != plan.before:
                raise _changed(plan.path)
            fresh, trial = self._planned(ledger, caller, plan.path)
            if fresh != plan:
                raise _changed("The log")
            copy = self._copies(plan.path).keep_handwritten(plan.before, trial.spans)
            records.begin(ledger, desk, trial.layout, plan.before, baseline)
            headings = (line for line in plan.after.decode().splitlines() if line[:1] == "#")
            handwritten = set(plan.before.decode().splitlines())
            note_headings(_reader(ledger, caller), set(headings) - handwritten)
            if not replace_file(file, plan.after, expected=plan.before):
                raise _changed(plan.path)
            if sha256(file.read_bytes()).hexdigest() != plan.sha256:
                raise Refusal(
                    "not-installed",
                    f"{plan.path} does not have the candidate's SHA-256, so it is not promoted."
                    f" See what else writes to it. The handwritten file is kept in {copy}.",
                )
            return copy

        with self._workspace.call() as (caller, _):
            try:
                return self._memory.decide(caller, PROMOTE, why, act)
            except BaseException:
                # The decision is not in the log, so the page must not stay.
                if file.exists() and file.read_bytes() == plan.after:
                    replace_file(file, plan.before, expected=plan.after)
                raise

    def require_promoted(self, path: str | os.PathLike[str], action: str) -> str:
        """Refuse now, before a question is asked. Returns the file's name."""
        with self._workspace.call(refresh=False) as (caller, _), self._memory.reading() as ledger:
            require_person(caller, action)
            return self._promotion(ledger, path).layout.path

    def rollback(self, path: str | os.PathLike[str], why: str = "") -> RolledBack:
        """Put the handwritten file back. No entry of the log changes."""

        def act(ledger: Ledger, desk: Desk) -> RolledBack:
            promotion, reader = self._promotion(ledger, path), _reader(ledger, caller)
            name = promotion.layout.path
            kept = self._copies(name).last_generated()
            content = kill_rules.generated(self._checkout, name)
            restoring = bool(content) or not (self._checkout.root / name).exists()
            if restoring:
                kept = kill_rules.restore(self._checkout, ledger, promotion, content)
            records.end(ledger, desk, name)
            typed = self._typed(reader, promotion, kept) if kept else []
            shared = any(view.path == name for view in views_of(self._workspace.config))
            lacks = records.written_since(reader, promotion, everywhere=shared)
            return RolledBack(name, restoring, kept, typed, lacks)

        with self._workspace.call() as (caller, _):
            return self._memory.decide(caller, ROLL_BACK, why, act)

    def dispute(self, path: str | os.PathLike[str], why: str = "") -> list[str]:
        """Record a dispute over whether the log or the view is authoritative. Returns notes."""
        return self._amend(path, DISPUTE, why, lambda _: {"dispute": "recorded"})

    def upkeep(
        self, path: str | os.PathLike[str], minutes: int, *, baseline: int | None = None
    ) -> list[str]:
        """Record the minutes a week that the view takes to keep up. Returns notes."""

        def change(data: dict[str, str]) -> dict[str, str]:
            if baseline is None and "baseline" not in data:
                raise BadInput(
                    "There is no baseline to compare that with. Add --baseline MINUTES: what the"
                    " handwritten file took a week."
                )
            return {
                "upkeep": str(minutes),
                "baseline": data["baseline"] if baseline is None else str(baseline),
            }

        return self._amend(path, RECORD_UPKEEP, "", change)

    def _amend(
        self,
        path: str | os.PathLike[str],
        action: str,
        why: str,
        change: Callable[[dict[str, str]], dict[str, str]],
    ) -> list[str]:
        def act(ledger: Ledger, desk: Desk) -> None:
            promotion = self._promotion(ledger, path)
            name = promotion.layout.path
            if reason := kill_rules.fired(ledger, promotion):
                raise BadInput(
                    f"A kill rule has fired already: {reason}. Run trueup shadow rollback {name}."
                )
            records.amend(ledger, desk, promotion, change(promotion.data))

        with self._workspace.call() as (caller, notes):
            self._memory.decide(caller, action, why, act)
        return notes

    def _planned(
        self, ledger: Ledger, caller: Caller, path: str | os.PathLike[str]
    ) -> tuple[Plan, Trial]:
        name, file = self._locate(path)
        if BEGIN in read_text(file):
            raise BadInput(f"{name} is a view already. To compare it: trueup shadow diff {name}")
        trial = Trial(self._checkout, _reader(ledger, caller), name, file)
        candidate = self._candidate(ledger, caller, trial)
        if objection := self._objection(trial, candidate):
            raise objection
        required, finished = len(trial.required), len(trial.rows) - len(trial.required)
        counts = required, required - len(trial.absent(candidate)), finished
        return Plan(name, trial.content, candidate.content(), *counts, trial.layout.domain), trial

    def _objection(self, trial: Trial, candidate: Document) -> BadInput | Refusal | None:
        name = trial.name
        if self._checkout.inside(name) != trial.file:
            return BadInput(f"{trial.file} is outside the project. Move it in to promote it.")
        if not trial.is_page:
            return BadInput(f"{name} is no Markdown page, so it cannot be a view. Import it.")
        if not trial.rows:
            return BadInput(f"{name} has no list items, table rows or records to compute.")
        if unexplained := sum(d.explanation is Why.UNEXPLAINED for d in trial.differences):
            return Refusal(
                "unexplained",
                f"{name} differs from the log with no explanation: {unexplained:,} to settle."
                f" See them with trueup shadow diff {name}.",
            )
        if absent := trial.absent(candidate):
            required, first = len(trial.required), absent[0]
            return Refusal(
                "missing-rows",
                f"The view would hold {required - len(absent):,} of {required:,} required rows."
                f" The first missing one, {name}:{first.row.line}, "
                + (
                    f"{first.why}. See trueup shadow diff {name}."
                    if first.why and first.why not in LAG
                    else "is in a private domain, which no view may show."
                ),
            )
        return None

    def _candidate(self, ledger: Ledger, caller: Caller, trial: Trial) -> Document:
        config = self._workspace.config
        return trial.candidate(
            reader_for_views(ledger, caller.lane), views_of(config), config.views
        )

    def _typed(self, reader: Reader, promotion: Promotion, generated: Path) -> list[str]:
        """Inside the block or around it."""
        content = generated.read_bytes()
        handwritten = self._copies(promotion.layout.path).handwritten(promotion.data["sha256"])
        known = {HINT, NOT_IN_THE_LOG, *map(str.strip, (handwritten or b"").decode().splitlines())}
        lines = map(str.strip, content.decode("utf-8-sig", "replace").splitlines())
        return [line for line in lines if line not in known and not is_computed(reader, line)]

    def _promotion(self, ledger: Ledger, path: str | os.PathLike[str]) -> Promotion:
        root = self._checkout.root
        name = Path(os.path.relpath(os.path.realpath(root / path), root)).as_posix()
        if promotion := promotions(ledger.policy).get(name):
            return promotion
        others = ", ".join(promotions(ledger.policy))
        raise BadInput(
            f"{name} is not promoted. " + (f"These are: {others}." if others else "No file is.")
        )

    def _locate(self, path: str | os.PathLike[str]) -> tuple[str, Path]:
        if (file := self._checkout.root / path).is_dir():
            raise BadInput(f"{file} is a folder. Name one file in it.")
        return gather(self._checkout.root, [file]).popitem()

    def _copies(self, name: str) -> Copies:
        return Copies(self._checkout, name)


def _reader(ledger: Ledger, caller: Caller) -> Reader:
    return Reader(ledger, access_of(caller, ledger.policy), caller.lane, person=caller.person)


def _changed(what: str) -> Refusal:
    return Refusal(
        "changed-meanwhile", f"{what} has changed since the diff was shown. Run the command again."
    )


def _diff_of_view(reader: Reader, name: str, text: str) -> Diff:
    compared, fired = list(compare_view(reader, text)), ""
    if promotion := promotions(reader.ledger.policy).get(name):
        kill_rules.record_drift(reader, promotion, text.splitlines())
        fired = kill_rules.fired(reader.ledger, promotion)
    differences = list(filter(None, compared))
    trend = _recorded(reader.ledger, name, len(compared), differences)
    return Diff(trend[-1], differences, [], trend, fired=fired)


def _recorded(ledger: Ledger, name: str, rows: int, found: list[Difference]) -> list[Run]:
    reasons = [difference.explanation for difference in found]
    matched = rows - reasons.count(Why.NEVER_ENTERED)
    coverage, lag = matched / rows if rows else 1.0, sum(reason in LAG for reason in reasons)
    counts = len(found), lag, reasons.count(Why.UNEXPLAINED)
    return record(ledger.store, Run(name, ledger.now, rows, matched, coverage, *counts))
