import os
from pathlib import Path

import pytest
from real_clients.harness import Workspace

# Read now: each test runs without the TRUEUP_ variables.
CLIENTS_DIR = os.environ.get("TRUEUP_CLIENTS_DIR")


@pytest.fixture
def workspace(tmp_path):
    if not CLIENTS_DIR:
        pytest.skip("TRUEUP_CLIENTS_DIR does not name an install of the real clients")
    return Workspace(tmp_path, Path(CLIENTS_DIR).resolve())
