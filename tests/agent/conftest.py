import pytest
from support.providers import ProviderServer
from support.services import FakeServices

from gofer import Assistant


@pytest.fixture
def model():
    """A loopback provider. A test puts its replies in `model.script`."""
    with ProviderServer() as server:
        yield server
    assert server.refused == []


@pytest.fixture
def services():
    with FakeServices() as fake:
        yield fake


@pytest.fixture
def assistant(model, services, monkeypatch):
    """Makes Assistants on the test's home. Each is as new as another process would be."""
    made = []

    def make(*tools, provider="compatible", **settings):
        model.use(monkeypatch, provider)
        made.append(Assistant(tools=tools, services=services.services, **settings))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send(sent):
    def send(to: str) -> str:
        sent.append(to)
        return f"Sent to {to}"

    return send
