import os
import sys
from datetime import UTC, datetime
from io import StringIO

import pytest
import time_machine
from hypothesis import HealthCheck, settings
from support import Repo

from trueup.client_facts import CLIENTS

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No test sees the user's home, git settings or terminal, or the agent that runs it."""
    markers = [marker for client in CLIENTS.values() for marker in client.shell_markers]
    ours = [name for name in os.environ if name.startswith(("GIT_", "TRUEUP_"))]
    for name in (*markers, *ours, "NO_COLOR", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    monkeypatch.setattr(sys, "stdin", StringIO())


@pytest.fixture
def repo(tmp_path, isolated):
    return Repo.new(tmp_path / "shop")


@pytest.fixture
def memory(repo):
    with repo.open() as opened:
        yield opened


@pytest.fixture
def clock():
    """Stands still at noon until it is shifted. Other processes keep the real time."""
    with time_machine.travel(datetime(2030, 3, 10, 12, tzinfo=UTC), tick=False) as traveller:
        yield traveller
