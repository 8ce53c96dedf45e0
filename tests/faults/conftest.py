import pytest
from agent.conftest import assistant, model, services  # noqa: F401


@pytest.fixture
def effects(tmp_path):
    """Where the errands' tools write what they did."""
    (tmp_path / "effects").touch()
    return tmp_path / "effects"


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send(sent):
    def send(to: str) -> str:
        sent.append(to)
        return f"Sent to {to}"

    return send
