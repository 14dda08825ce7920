"""The examples of the rules and of the scans of the log, run through the command line."""

import io
import os
import re
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from datetime import UTC, datetime, time, timedelta
from unittest import mock

import pytest
import time_machine
from support import Repo, Result

from trueup import Refused
from trueup.checks.controls import EXAMPLE_DAY
from trueup.checks.registry import LOG_CONTROLS, RULES
from trueup.cli.app import run

each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda control: control.name)
each_scan = pytest.mark.parametrize("scan", LOG_CONTROLS, ids=lambda control: control.name)


class Stream(io.TextIOWrapper):
    def __init__(self, text="", *, terminal=False, before_reading=lambda: None):
        super().__init__(io.BytesIO(text.encode()), encoding="utf-8")
        self.isatty, self.before_reading = lambda: terminal, before_reading

    def readline(self, *size):
        self.before_reading()
        return super().readline(*size)


class Stage:
    def __init__(self, repo, clock):
        self.repo, self.clock, self.context = repo, clock, ""
        self.put_off = []

    def play(self, *scripts):
        """Every step but the last must succeed. Returns the result of the last."""
        *first, last = "\n".join(filter(None, scripts)).split("\n")
        for step in first:
            result = self.step(step)
            assert result.code == 0, (step, result.text)
        return self.step(last)

    def step(self, step):
        who, step = re.fullmatch(r"(?:(\w+): )?(.*)", step).groups()
        if who == "meanwhile":
            self.put_off.append(step)
            return Result(0, "")
        if wait := re.fullmatch(r"wait (\d+) days", step):
            self.clock.shift(timedelta(days=int(wait[1])))
            return Result(0, "")
        if step.startswith("approve "):
            return self.approve(step.split()[1])
        if ours := re.fullmatch(r"(?:(.*) \| )?trueup (.*)", step):
            arguments = self.shell(f"printf '%s\\0' {ours[2]}").split("\0")[:-1]
            return self.trueup(who, arguments, self.shell(ours[1]) if ours[1] else "y\n" * 3)
        return Result(0, self.shell(step))

    def shell(self, command):
        path = os.pathsep.join((os.path.dirname(sys.executable), os.environ["PATH"]))
        environment = os.environ | {"C": self.context, "PATH": path}
        return subprocess.check_output(
            ["sh", "-c", command], cwd=self.repo.root, env=environment, text=True
        )

    def catch_up(self):
        while self.put_off:
            self.shell(self.put_off.pop())

    def trueup(self, who, arguments, typed):
        person = who == "person"
        agent = {"TRUEUP_AGENT": who} if who and not person else {"NO_COLOR": "1"}
        screen = Stream(terminal=person)
        keyboard = Stream(typed, terminal=person, before_reading=self.catch_up)
        with (
            chdir(self.repo.root),
            mock.patch.dict(os.environ, agent),
            mock.patch.object(sys, "stdin", keyboard),
            redirect_stdout(screen),
            redirect_stderr(screen),
        ):
            code = run(arguments)
        screen.seek(0)
        said = screen.read()
        if arguments[0] in ("brief", "recall", "delegate"):
            self.context = "".join(re.findall(r"context: (\w+)", said)[-1:])
        return Result(code, said)

    def approve(self, ref):
        with self.repo.as_person() as project:
            try:
                project.people.approve(ref)
            except Refused as refusal:
                return Result(refusal.exit_code, str(refusal))
        return Result(0, "")

    def row(self, control):
        return self.repo.ok("controls", control.name)["controls"][0]


@pytest.fixture
def stage(tmp_path, isolated):
    with time_machine.travel(datetime.combine(EXAMPLE_DAY, time(12), UTC), tick=False) as clock:
        yield Stage(Repo.new(tmp_path / "shop"), clock)
    subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)


@each_rule
def test_a_rule_stops_its_bad_example(stage, rule):
    if rule.code == "read-only" and os.geteuid() == 0:
        pytest.skip("root can write anywhere")
    result = stage.play(rule.given, rule.flags)
    if rule.shows:
        assert rule.shows in result.text
        return
    if rule.code:
        assert (result.code, f"refused ({rule.code})" in result.text) == (3, True), result.text
    if rule.code != "read-only":
        assert stage.row(rule)["last_caught"], result.text


@each_rule
def test_a_rule_passes_its_good_example(stage, rule):
    result = stage.play(rule.given, rule.passes)
    assert result.code == 0, result.text
    assert not (rule.shows and rule.shows in result.text)
    assert stage.row(rule)["last_caught"] is None


@each_scan
def test_a_scan_of_the_log_flags_its_bad_example(stage, scan):
    result = stage.play(scan.given, scan.flags, f"trueup check --json --schedule {scan.schedule}")
    assert scan.name in [finding["control"] for finding in result.json["findings"]]
    assert stage.row(scan)["light"] in ("error", "note")


@each_scan
def test_a_scan_of_the_log_passes_its_good_example(stage, scan):
    result = stage.play(scan.given, scan.passes, f"trueup check --json --schedule {scan.schedule}")
    assert scan.name not in [finding["control"] for finding in result.json["findings"]]
    assert stage.row(scan)["never_caught"]
