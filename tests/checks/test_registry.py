import re
from pathlib import Path

import pytest

from trueup.checks import CONTROLS, FILE_CONTROLS, FileControl, registry
from trueup.errors import BadInput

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


@each_control
def test_the_manual_describes_every_control(control):
    manual = (Path(__file__).parents[2] / "docs/check.md").read_text(encoding="utf-8")
    assert re.search(rf"^\| `{control.name}` \|", manual, re.M)


def test_every_control_that_is_written_is_registered_under_its_own_name():
    scans = Path(registry.__file__).with_name("scans").glob("*.py")
    written = sum(scan.read_text(encoding="utf-8").count("= FileControl(") for scan in scans)
    assert written == sum(isinstance(control, FileControl) for control in CONTROLS.values())


def test_ignoring_an_unknown_control_is_refused_with_the_nearest_name(repo):
    with pytest.raises(BadInput, match="Did you mean dead-link"):
        repo.check(ignore=["dead-links"])
