"""Shadow runs in a checkout, and people's decisions about a promoted file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from ..adopt.files import gather, holds_view
from ..adopt.shadow import kill_rules, records
from ..adopt.shadow.comparison import Difference
from ..adopt.shadow.copies import Copies
from ..adopt.shadow.generated import compare_view, moved_below
from ..adopt.shadow.promotion import Plan, changed_meanwhile, install
from ..adopt.shadow.rollback import RolledBack, generated, roll_back
from ..adopt.shadow.runs import Run, record, recorded
from ..adopt.shadow.trial import Trial, Unparsed
from ..errors import BadInput
from ..files import replace_file
from ..kernel.context import Caller
from ..kernel.events import Event
from ..kernel.people import Desk, require_person
from ..memory.call import access_of
from ..memory.ledger import Ledger
from ..memory.reader import Reader
from ..views.block import BEGIN, END, Document, Unclosed
from ..views.pages import views_of
from ..views.promoted import Promotion, promotions
from ..views.typed import note_headings
from .workspace import Workspace

PROMOTE, ROLL_BACK = "promote a view", "roll back a view"
DISPUTE, RECORD_UPKEEP = "record a dispute", "record upkeep time"

File = str | os.PathLike[str]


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
    # The rows of a promoted view that count toward its rollback.
    drift_cases: int = 0


class Shadow:
    """Relative paths start at the project's root."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._memory = workspace, workspace.memory
        self._checkout = workspace.checkout

    def diff(self, path: File) -> Diff:
        """Compare the file with the log and record the run. The file is never changed."""
        name, file = self._locate(path)
        with self._reading() as reader:
            if holds_view(content := file.read_bytes()):
                return _diff_of_view(reader, name, content)
            trial = self._trial(reader, name, file)
            view = None if self._memory.read_only else Copies(self._checkout, name).shadow_view
            if view:
                replace_file(view, trial.candidate.content())
            trend = record(reader.ledger, name, len(trial.rows), trial.differences)
            ready = not trial.objection()
            return Diff(trend[-1], trial.differences, trial.unparsed, trend, view, ready)

    def runs(self) -> dict[str, list[Run]]:
        """The recorded runs of each file, the oldest first."""
        with self._memory.reading() as ledger:
            return recorded(ledger.store)

    def promoted(self) -> dict[str, str]:
        """Each promoted file, with the kill rule that has fired for it or else nothing."""
        with self._reading() as reader:
            found = promotions(reader.ledger.policy)
            return {path: kill_rules.fired(reader.ledger, some) for path, some in found.items()}

    def plan(self, path: File) -> Plan:
        """Refused unless the file can be promoted with nothing lost."""
        with self._reading(PROMOTE) as reader:
            name, file = self._locate(path)
            if holds_view(file.read_bytes()):
                raise BadInput(
                    f"{name} is a view already. To compare it: trueup shadow diff {name}"
                )
            return Plan.of(self._trial(reader, name, file))

    def promote(self, plan: Plan, why: str = "", *, baseline: int | None = None) -> Path:
        """Returns the rollback copy. `baseline` is the minutes a week that upkeep by hand took."""
        name, file = self._locate(plan.path)

        def begin(ledger: Ledger, desk: Desk) -> Path:
            if file.read_bytes() != plan.before:
                raise changed_meanwhile(name)
            trial = self._trial(reader := _reader(ledger, caller), name, file)
            if Plan.of(trial) != plan:
                raise changed_meanwhile("The log")
            note_headings(reader, {line for line in trial.candidate.block if line[:1] == "#"})
            records.begin(ledger, desk, trial.layout, plan.before, baseline)
            return Copies(self._checkout, name).keep_handwritten(plan.before, trial.spans)

        def take_back(ledger: Ledger, desk: Desk) -> None:
            records.end(ledger, desk, name)

        # The copy and the record come first: wherever this is cut short, a rollback works.
        with self._workspace.call() as (caller, _):
            copy = self._memory.decide(caller, PROMOTE, why, begin)
            try:
                with self._memory.reading():  # So that a refusal is recorded like any other.
                    install(plan, file)
            finally:
                if not generated(self._checkout, name):
                    self._memory.decide(caller, PROMOTE, "", take_back)
        return copy

    def require_promoted(self, path: File, action: str, *, baseline: int | None = None) -> str:
        """Refuse now, before a question is asked. Returns the file's name."""
        with self._reading(action) as reader:
            if action == ROLL_BACK:
                return self._record(reader.ledger, path).said.text
            return self._amendable(reader.ledger, path, action, baseline).layout.path

    def rollback(self, path: File, why: str = "") -> RolledBack:
        """Put the handwritten file back. No entry of the log changes."""

        def act(ledger: Ledger, desk: Desk) -> RolledBack:
            last = self._record(ledger, path)
            shared = any(view.path == last.said.text for view in views_of(self._workspace.config))
            done = roll_back(self._checkout, _reader(ledger, caller), last, shared=shared)
            records.end(ledger, desk, done.path)
            return done

        with self._workspace.call() as (caller, _):
            return self._memory.decide(caller, ROLL_BACK, why, act)

    def dispute(self, path: File, why: str = "") -> list[str]:
        """Record a dispute over whether the log or the view is authoritative. Returns notes."""
        return self._amend(path, DISPUTE, why, {"dispute": "recorded"})

    def upkeep(self, path: File, minutes: int, *, baseline: int | None = None) -> list[str]:
        """Record the minutes a week that the view takes to keep up. Returns notes."""
        return self._amend(path, RECORD_UPKEEP, "", {"upkeep": str(minutes)}, baseline)

    def _amendable(
        self, ledger: Ledger, path: File, action: str, baseline: int | None
    ) -> Promotion:
        promotion = self._promotion(ledger, path)
        if reason := kill_rules.fired(ledger, promotion):
            raise BadInput(
                f"A kill rule has fired already: {reason}."
                f" Run trueup shadow rollback {promotion.layout.path}."
            )
        if action == RECORD_UPKEEP and baseline is None and "baseline" not in promotion.data:
            raise BadInput(
                "There is no baseline to compare that with. Add --baseline MINUTES: what the"
                " handwritten file took a week."
            )
        return promotion

    def _amend(
        self, path: File, action: str, why: str, data: dict[str, str], baseline: int | None = None
    ) -> list[str]:
        def act(ledger: Ledger, desk: Desk) -> str:
            promotion = self._amendable(ledger, path, action, baseline)
            given = {} if baseline is None else {"baseline": str(baseline)}
            records.amend(ledger, desk, promotion, data | given)
            return promotion.layout.path

        with self._workspace.call() as (caller, notes):
            name = self._memory.decide(caller, action, why, act)
        if (reason := self.promoted().get(name)) and generated(self._checkout, name):
            notes.append(f"{name} is due for a rollback: {reason}. Here, trueup sync does it.")
        return notes

    @contextmanager
    def _reading(self, persons_action: str = "") -> Iterator[Reader]:
        with self._workspace.call(refresh=False) as (caller, _), self._memory.reading() as ledger:
            if persons_action:
                require_person(caller, persons_action)
            yield _reader(ledger, caller)

    def _trial(self, reader: Reader, name: str, file: Path) -> Trial:
        config = self._workspace.config
        return Trial(self._checkout, reader, name, file, views_of(config), config.views)

    def _record(self, ledger: Ledger, path: File) -> Event:
        """A branch or a clone may still have the view of a promotion that has ended."""
        name = self._name(path)
        if generated(self._checkout, name) and (last := records.latest(ledger, name)):
            return last
        return self._promotion(ledger, path).records[-1].event

    def _promotion(self, ledger: Ledger, path: File) -> Promotion:
        name, promoted = self._name(path), promotions(ledger.policy)
        if name not in promoted:
            others = f"These are: {', '.join(promoted)}." if promoted else "No file is."
            raise BadInput(f"{name} is not promoted. {others}")
        return promoted[name]

    def _name(self, path: File) -> str:
        root = self._checkout.root
        return Path(os.path.relpath(os.path.realpath(root / path), root)).as_posix()

    def _locate(self, path: File) -> tuple[str, Path]:
        if (file := self._checkout.root / path).is_dir():
            raise BadInput(f"{file} is a folder. Name one file in it.")
        return gather(self._checkout.root, [file]).popitem()


def _reader(ledger: Ledger, caller: Caller) -> Reader:
    return Reader(ledger, access_of(caller, ledger.policy), caller.lane, person=caller.person)


def _diff_of_view(reader: Reader, name: str, content: bytes) -> Diff:
    document, fired, cases = None, "", set[str]()
    with suppress(Unclosed):
        document = Document.parse(content)
    if not document:
        raise BadInput(f"{name} must have both {BEGIN} and {END}. Put the missing one back.")
    compared = list(compare_view(reader, document))
    if promotion := promotions(reader.ledger.policy).get(name):
        lines = [*document.block, *(line for _, line in moved_below(document))]
        cases = kill_rules.record_drift(reader, promotion, lines)
        fired = kill_rules.fired(reader.ledger, promotion, cases)
    differences = list(filter(None, compared))
    trend = record(reader.ledger, name, len(compared), differences)
    return Diff(trend[-1], differences, [], trend, fired=fired, drift_cases=len(cases))
