import pytest
from support.providers import ProviderServer


@pytest.fixture
def server():
    with ProviderServer() as server:
        yield server
