"""Checks, receipts and the control map of a folder, with its log if it has one."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from .. import config
from ..checkout import CONFIG, FOLDER, JOURNAL, Checkout
from ..checks import git, manual, running, trial
from ..checks import workspace as files
from ..checks.catches import note_caught
from ..checks.controls import Control
from ..checks.map import ControlMap, control_map
from ..checks.receipts import Receipt, receipts
from ..checks.registry import CONTROLS, controls_of, unknown
from ..checks.report import Report
from ..checks.scene import LOOKS_BACK, Scene
from ..checks.schedules import DAYS, Name, note_run, schedules, sign_off_address
from ..checks.symptoms import find
from ..errors import BadInput, NotInitialised
from ..kernel.address import parse_ref
from ..kernel.heads import MAINLINE
from ..kernel.refusal import Refusal
from ..kernel.remarks import Remark
from ..kernel.reply import Reply
from ..memory.call import Call
from ..memory.reader import Reader
from ..store.choose import URL
from ..store.sqlite import LOG_FILE
from ..views.pages import EMPTY
from ..views.writer import Update, reader_for_views
from .link import is_elsewhere, require_own_store
from .workspace import Workspace


def checkout_for(path: Path, here: Path) -> Checkout:
    """The project that the path is in; else its repository; else `here`, or its own folder."""
    if not os.path.lexists(path):
        raise BadInput(f"{path} does not exist. Name a file or folder.")
    folder = (path if path.is_dir() else path.parent).resolve()
    top, project = git.top_of(folder), Checkout.around(folder)
    if project and (not top or project.root.is_relative_to(top)):
        return project
    return Checkout(top or (here if folder.is_relative_to(here) else folder))


def has_log(checkout: Checkout) -> bool:
    """A config alone, as for ignoring a control, is no reason to make a store."""
    if is_elsewhere(checkout):
        return False
    in_postgres = os.environ.get(URL) and (checkout.root / FOLDER).exists()
    signs = (
        checkout.store_folder / LOG_FILE,
        checkout.root / JOURNAL,
        checkout.root / FOLDER / "local",
    )
    return bool(in_postgres) or any(sign.exists() for sign in signs)


class Checking:
    """With no workspace there is no log: the files are scanned, and nothing is written."""

    def __init__(self, checkout: Checkout, workspace: Workspace | None = None) -> None:
        self._checkout, self._workspace = checkout, workspace
        self._config = config.load(checkout.root)
        controls_of(self._config)  # A name that is taken could never be signed off.

    def check(
        self,
        path: Path | None = None,
        *,
        ignore: Collection[str] = (),
        schedule: Collection[Name] = (),
    ) -> Report:
        """A plain check runs all but the monthly audit, and counts as the daily scan alone."""
        scans = self._scans(schedule or running.ROUTINE, ignore)
        scope = running.scope_of(self._checkout.root, path) if path else ""
        with self._scene(scope) as (seen, scene):
            if schedule and "daily" not in schedule and not (scene or is_elsewhere(self._checkout)):
                seen.not_scanned.add(files.NotScanned(".", "the log: trueup init starts one"))
            report = running.run(scans, seen, scene)
            if scene:
                _note(scene, report)
                if not (scope or ignore):
                    note_run(scene.reader, [*schedule] or ["daily"])
        return report

    def due(self) -> list[Name]:
        if not self._workspace:
            return ["daily"]
        with self.reader() as reader:
            return [each.name for each in schedules(reader) if each.due]

    def control_map(self) -> ControlMap:
        """As things are now: it runs every scan, though that counts for no schedule."""
        with self._scene() as (seen, scene):
            report = running.run(self._scans(DAYS), seen, scene)
            if scene:
                _note(scene, report)
                trial.note_use(scene.reader)
            return control_map(self._config, report, scene)

    def note_missed_runs(self) -> None:
        with self._log_scene() as scene:
            trial.note_missed(scene)

    def find(self, symptom: str) -> list[Control]:
        if self._workspace:
            with self.reader() as reader:
                trial.note_use(reader)
        return find(self._config, symptom)

    def receipts(self, address: str | None = None, context: str | None = None) -> list[Receipt]:
        """With a context, only what its scopes reach."""
        wanted = address and parse_ref(address).address
        with self._log_scene(context=context) as scene:
            if wanted and not scene.reader.states([wanted]):
                raise BadInput(f"There is no {wanted}. Find its address with recall.")
            return [each for each in receipts(scene) if wanted in (None, each.address)]

    def waive(self, address: str, dependent: str, why: str, context: str | None = None) -> Reply:
        """`dependent` is an entry's address, or a document's path from the root."""
        tied = (each for receipt in self.receipts(address, context) for each in receipt.dependents)
        names = list(dict.fromkeys(each.name for each in tied if each.state == "open"))
        if not (name := _among(dependent, names)):
            advice = f"Name one of {', '.join(names[:5])}." if names else "It has none."
            raise BadInput(f"{dependent} is not an open dependent of {address}. {advice}")
        with self._log.call() as (caller, _):
            return self._log.memory.remark(caller, Remark("waive", address, name, why), context)

    def sign(
        self, name: str, evidence: str, *, caught: bool = False, context: str | None = None
    ) -> Reply:
        own = {control.name: control for control in self._config.controls}
        if name in CONTROLS:
            raise BadInput(f"{name} runs by itself. Only a control in the config is signed off.")
        if name not in own:
            raise unknown("manual control", name, own, f"Add it to {CONFIG} as [[controls]].")
        _require_evidence(self._checkout, own[name], evidence)
        with self._log_scene() as scene:
            write = manual.sign_off(scene, own[name], evidence, caught=caught)
        with self._log.call() as (caller, _):
            return self._log.memory.remember(caller, [write], context)

    @contextmanager
    def reader(self, context: str | None = None) -> Iterator[Reader]:
        with (
            self._log.call(refresh=False) as (caller, _),
            self._log.memory.looking(caller) as reader,
        ):
            yield reader if context is None else Call.resume(reader.ledger, caller, context).reader

    @property
    def _log(self) -> Workspace:
        if not self._workspace:
            require_own_store(self._checkout)
            raise NotInitialised(f"{self._checkout.root} has no log. Run trueup init there.")
        return self._workspace

    def _scans(self, names: Collection[Name], ignore: Collection[str] = ()) -> list[running.Scan]:
        asked_for = running.chosen(names, ignore)
        try:
            wanted = running.chosen(names, self._config.check.ignore)
        except BadInput as error:
            raise BadInput(f"{CONFIG}, under [check]: {error}") from None
        return [scan for scan in asked_for if scan in wanted]

    @contextmanager
    def _scene(self, scope: str = "") -> Iterator[tuple[files.Workspace, Scene | None]]:
        if self._workspace:
            with self._log_scene(scope) as scene:
                yield scene.files, scene
        else:
            seen = self._files(scope)
            if is_elsewhere(self._checkout):
                seen.not_scanned.add(files.NotScanned(".", "the log: check it on its server"))
            yield seen, None

    @contextmanager
    def _log_scene(self, scope: str = "", context: str | None = None) -> Iterator[Scene]:
        log = self._log
        with self.reader(context) as reader:
            for_views = reader_for_views(reader.ledger, reader.lane)
            views = [log.writer.plan(for_views, view) for view in log.views]
            # Any read rewrites an untracked view, and a branch leaves the tracked ones behind.
            kept_up = reader.lane == MAINLINE and not log.untracked
            ignored = log.writer.ignored(for_views, log.views)
            lagging = (v.path for v in views if kept_up and v.after and not self._is_needless(v))
            behind = [path for path in lagging if path not in ignored]
            seen, since = self._files(scope), reader.now - LOOKS_BACK
            yield Scene(
                log.checkout, self._config, reader, seen, views, behind, bool(log.journal), since
            )

    def _files(self, scope: str) -> files.Workspace:
        return files.Workspace(self._checkout.root, datetime.now(UTC).date(), scope, self._config)

    def _is_needless(self, view: Update) -> bool:
        """A missing page that would never be committed or has no row, as `uninstall` leaves it."""
        local = self._config.views.now, self._config.views.log
        is_empty = f"\n{EMPTY}\n".encode() in view.after
        return view.state == "absent" and (view.path in local or is_empty)


def _require_evidence(checkout: Checkout, control: config.Manual, evidence: str) -> None:
    """A sign-off is a claim that work is done, and is held to what a closeout asks of one."""
    from ..kernel.closeout import parse_account, writes_of
    from .closeout import cited_in_vain  # It brings in all that a write needs.

    account = parse_account(
        {"done": [{"address": sign_off_address(control.name), "source": evidence}]}
    )
    missing = cited_in_vain(checkout, account)
    try:
        writes_of(account, missing)
    except Refusal as refusal:
        lacking = f"{control.name} needs its evidence: {control.evidence}."
        raise BadInput(
            refusal.message if missing else f"{lacking} Give its path, commit or URL."
        ) from None


def _note(scene: Scene, report: Report) -> None:
    note_caught(scene.reader, {finding.control for finding in report.findings})
    trial.note_missed(scene)


def _among(dependent: str, names: Collection[str]) -> str | None:
    """A path may be given with its line, and an entry in short or by its ref."""
    path = Path(re.sub(r":\d+$", "", dependent)).as_posix()
    with suppress(BadInput):
        if path not in names:
            path = parse_ref(dependent).address
    return path if path in names else None
