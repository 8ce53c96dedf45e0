import pytest
from support.toolbench import open_bench


@pytest.fixture
def bench():
    with open_bench() as opened:
        yield opened
