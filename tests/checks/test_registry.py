import re
import runpy
from pathlib import Path
from typing import get_args

import pytest

from trueup.checks import registry
from trueup.checks.controls import FileControl, Group, LogControl
from trueup.checks.registry import CONTROLS, FILE_CONTROLS, LOG_CONTROLS, RULES
from trueup.errors import BadInput
from trueup.kernel.events import Decision
from trueup.kernel.refusal import Code

each_control = pytest.mark.parametrize("control", FILE_CONTROLS, ids=lambda control: control.name)


@each_control
def test_a_control_flags_its_bad_example(repo, control):
    assert repo.write(control.flags).found(control.name)


@each_control
def test_a_control_passes_its_good_example(repo, control):
    assert repo.write(control.passes).found(control.name) == []


@each_control
def test_an_ignored_control_does_not_run(repo, control):
    assert repo.write(control.flags).found(control.name, ignore=[control.name]) == []


@each_control
def test_a_byte_order_mark_and_crlf_change_no_finding(repo, control):
    clean = repo.write(control.flags).found()
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in control.flags.items()}
    assert repo.write(saved).found() == clean


@pytest.mark.parametrize("control", [*FILE_CONTROLS, *LOG_CONTROLS], ids=lambda c: c.name)
def test_the_manual_describes_every_scan(control):
    manual = (Path(__file__).parents[2] / "docs/check.md").read_text(encoding="utf-8")
    assert re.search(rf"^\| `{control.name}` \|", manual, re.M)


@pytest.mark.parametrize("kind", [FileControl, LogControl])
def test_every_scan_that_is_written_is_registered_under_its_own_name(kind):
    scans = Path(registry.__file__).parent.glob("*scans/*.py")
    written = sum(scan.read_text(encoding="utf-8").count(f"= {kind.__name__}(") for scan in scans)
    assert written == sum(isinstance(control, kind) for control in CONTROLS.values())


def test_every_refusal_and_every_kind_of_review_is_a_control():
    assert {rule.code for rule in RULES if rule.code} == set(get_args(Code))
    assert set(get_args(Decision)) - {"upkeep"} <= set(CONTROLS)


def test_every_group_has_controls_and_no_two_share_a_name():
    assert {control.group for control in CONTROLS.values()} == set(Group)
    assert len(CONTROLS) == len(RULES) + len(FILE_CONTROLS) + len(LOG_CONTROLS)


def test_the_reference_page_is_current():
    reference = runpy.run_path(str(Path(__file__).with_name("reference.py")))
    assert reference["PAGE"].read_text(encoding="utf-8") == reference["page"](), (
        "run python tests/checks/reference.py"
    )


def test_ignoring_an_unknown_control_is_refused_with_the_nearest_name(repo):
    with pytest.raises(BadInput, match="Did you mean dead-link"):
        repo.check(ignore=["dead-links"])
