import pytest
from agent.conftest import assistant, model, send, sent, services  # noqa: F401


@pytest.fixture
def effects(tmp_path):
    """Where the errands' tools write what they did."""
    (tmp_path / "effects").touch()
    return tmp_path / "effects"
