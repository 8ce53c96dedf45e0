import os

import pytest
from support.postgres import Postgres

from gofer.settings import Settings
from gofer.storage.database import Database
from gofer.text import KEY_VARIABLES


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home of its own, and none of the developer's keys or settings."""
    prefixes = ("GOFER_", "OPENAI_", "ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_", "OLLAMA_")
    for name in list(os.environ):
        if name.startswith(prefixes) or name in KEY_VARIABLES:
            monkeypatch.delenv(name)
    monkeypatch.setenv("GOFER_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GOFER_ENGINE", "off")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def postgres():
    if not Postgres.programs and not os.environ.get("CI"):
        pytest.skip("Postgres is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def either_database(request, home, monkeypatch):
    """Runs the test on each database, by way of the environment."""
    if request.param == "postgres":
        monkeypatch.setenv("GOFER_DATABASE_URL", request.getfixturevalue("postgres").new_database())
    return request.param


@pytest.fixture
def database(either_database):
    opened = Database(Settings.load())
    yield opened
    opened.close()
