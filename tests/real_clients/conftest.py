import os
from pathlib import Path

import pytest
from real_clients.harness import Workspace


@pytest.fixture
def workspace(tmp_path):
    clients_dir = os.environ.get("TRUEUP_CLIENTS_DIR")
    if not clients_dir:
        pytest.skip("TRUEUP_CLIENTS_DIR does not name an install of the real clients")
    return Workspace(tmp_path, Path(clients_dir).resolve())
