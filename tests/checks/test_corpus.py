import subprocess
import sys
from collections import Counter
from datetime import date
from pathlib import Path

import pytest

from trueup.checks import running
from trueup.checks.workspace import Workspace

CORPUS = Path(__file__).parents[3] / "shared/corpus"
# Model-labelled: each of these errors was read against its project. The others have none.
ERRORS = {
    "1139030773-cmd__codex-workflow-system": {"dead-index-row": 1},
    "Akram012388__niotebook_v0.2": {"entry-size": 1},
    "Alice-easy__Easy-Comic": {"dead-link": 13},
    "Flalaski__FWDE": {"done-but-in-flight": 1},
    "Hidano-Dev__UniversalCamerawork": {"done-but-in-flight": 1},
    "WaTeR-7__ahc-template": {"entry-size": 1},
    "sengac__mindstrike": {"entry-size": 1, "dead-path": 1},
}


@pytest.mark.parametrize("project", sorted(path.name for path in CORPUS.glob("*__*")))
def test_real_projects_get_their_real_errors_and_few_notes(project, tmp_path):
    subprocess.run([sys.executable, CORPUS / "lay-out", project, tmp_path / "p"], check=True)
    files = Workspace(tmp_path / "p", date(2026, 9, 1))
    findings = running.run(running.chosen(running.ROUTINE), files).findings
    errors = Counter(finding.control for finding in findings if finding.level == "error")
    assert errors == ERRORS.get(project, {})
    assert len(findings) - errors.total() <= 8
