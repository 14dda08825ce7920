import postgres
import pytest
from servers import Server
from support import Repo


@pytest.fixture
def cluster():
    return postgres.shared_cluster()


@pytest.fixture
def team(cluster, monkeypatch, tmp_path):
    """A checkout that goes straight to its project in PostgreSQL."""
    for name, value in cluster.environment().items():
        monkeypatch.setenv(name, value)
    return Repo.new(tmp_path / "team")


@pytest.fixture
def nowhere(tmp_path):
    """A folder that is in no checkout."""
    (tmp_path / "nowhere").mkdir()
    return tmp_path / "nowhere"


@pytest.fixture
def server(repo):
    with Server(repo) as started:
        yield started


@pytest.fixture
def on_postgres(team, nowhere):
    with Server(team, folder=nowhere) as started:
        yield started


@pytest.fixture(params=["server", "on_postgres"], ids=["sqlite", "postgres"])
def either(request):
    return request.getfixturevalue(request.param)
