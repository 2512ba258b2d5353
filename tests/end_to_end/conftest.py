import pytest
from harness import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with default settings, shared by the tests that need no more."""
    with Server(tmp_path_factory.mktemp("store")) as running:
        yield running


@pytest.fixture
def fresh(tmp_path):
    with Server(tmp_path / "data", "--log-level", "debug") as running:
        yield running
