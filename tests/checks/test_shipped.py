"""The commands of the cron line, the CI job and the pre-commit hook, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from trueup.checks.schedules import DAYS, TITLES

ROOT = Path(__file__).parents[2]
PROGRAM = Path(sys.executable).with_name("trueup")
JOB = (ROOT / "examples/scheduled-checks.yml").read_text(encoding="utf-8")


def shell(command, folder, **variables):
    """With as little in the environment as cron gives."""
    variables = {"PATH": os.defpath, **variables}
    return subprocess.run(
        ["sh", "-ec", command], cwd=folder, env=variables, capture_output=True, text=True
    )


def test_the_cron_line_runs_what_is_due_once(shop, tmp_path):
    home = tmp_path / "someone"
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/trueup").symlink_to(PROGRAM)
    (home / "my-project").symlink_to(shop.root)
    line = (ROOT / "examples/crontab").read_text(encoding="utf-8").splitlines()[-1]
    first, second = (shell(line.split(None, 5)[5], home, HOME=str(home)) for _ in range(2))
    assert f"Schedules run: {', '.join(TITLES.values())}." in first.stdout, first.stderr
    assert second.stdout == "No schedule is due.\n"


@pytest.mark.parametrize(
    ("cron", "schedule"), list(zip(re.findall(r'- cron: "(.*)"', JOB), DAYS, strict=True))
)
def test_each_trigger_of_the_ci_job_runs_its_own_schedule(shop, tmp_path, cron, schedule):
    shop.write("AGENTS.md", "[Setup](gone.md)\n")
    shop.commit()
    shop.git("clone", "-q", ".", tmp_path / "runner")
    script = re.search(r"case .*esac", JOB, re.S)[0]
    path = f"{PROGRAM.parent}:{os.defpath}"
    done = shell(script, tmp_path / "runner", PATH=path, CRON=cron, GITHUB_ACTIONS="true")
    assert f"Schedules run: {TITLES[schedule]}." in done.stdout, done.stderr
    assert (
        ("::error file=AGENTS.md" in done.stdout) == bool(done.returncode) == (schedule == "daily")
    )


def test_the_hook_stops_a_commit_that_breaks_a_link(shop):
    entry = re.search(r"entry: trueup (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())[1]
    shop.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec '{PROGRAM}' {entry}\n")
    (shop.root / ".git/hooks/pre-commit").chmod(0o755)
    shop.write("AGENTS.md", "Start with the [overview](README.md).\n")
    shop.commit()
    shop.git("rm", "README.md")
    with pytest.raises(AssertionError, match=r"The link to README\.md is dead"):
        shop.commit()
