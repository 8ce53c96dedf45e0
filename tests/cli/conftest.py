import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
from support import forked
from support.providers import ProviderServer
from support.services import FakeServices

GOFER = str(Path(sys.executable).with_name("gofer"))


class Shell:
    """Runs the real `gofer` in a folder of its own."""

    program = GOFER

    def __init__(self, folder, home, services):
        self.folder, self.home, self.services = folder, home, services

    def __call__(self, *arguments, stdin="", code=0, **variables):
        piped = stdin if isinstance(stdin, bytes) else stdin.encode()
        env = os.environ | variables
        run = self._forked if env.get("GOFER_ENGINE") == "off" else self._spawned
        done = run(arguments, piped, env)
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        return done

    def _spawned(self, arguments, piped, env):
        options = {"input": piped, "capture_output": True, "cwd": self.folder, "env": env, "timeout": 120}
        done = subprocess.run([GOFER, *arguments], **options)
        return subprocess.CompletedProcess(arguments, done.returncode, done.stdout.decode(), done.stderr.decode())

    def _forked(self, arguments, piped, env):
        """Without an engine, each command would spend two seconds on the same imports."""
        with tempfile.NamedTemporaryFile() as stdin, patch.dict(os.environ, env):
            Path(stdin.name).write_bytes(piped)
            done = forked.gofer(*arguments, first=(os.chdir, self.folder), stdin=stdin.name)
        return subprocess.CompletedProcess(arguments, done.code, done.stdout, done.stderr)

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([GOFER, *arguments], cwd=self.folder, **pipes | options)

    def script(self, line):
        """A line as a user would type it in bash."""
        path = f"{Path(GOFER).parent}{os.pathsep}{os.environ['PATH']}"
        options = {"cwd": self.folder, "env": os.environ | {"PATH": path}, "stdin": subprocess.DEVNULL, "timeout": 120}
        return subprocess.run(["bash", "-c", line], capture_output=True, text=True, **options)


@contextmanager
def short_home():
    """Short enough to hold a socket. Engines leave when it goes."""
    folder = Path(tempfile.mkdtemp(prefix="gofer-", dir="/tmp"))
    yield folder / "home"
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def lasting():
    """A home and servers that keep their addresses, so that one engine can serve many tests."""
    with short_home() as home, FakeServices() as services, ProviderServer() as model:
        yield home, services, model


@pytest.fixture
def model(home, lasting, monkeypatch):
    server = lasting[2]
    server.script, server.requests, server.refused = [], [], []
    server.use(monkeypatch)
    yield server
    assert server.refused == []


@pytest.fixture
def shell(home, lasting, tmp_path, monkeypatch):
    """With the engine off, and a home of its own."""
    services = lasting[1]
    services.requests.clear()
    for name, url in services.environment.items():
        monkeypatch.setenv(name, url)
    (tmp_path / "work").mkdir()
    with short_home() as own:
        monkeypatch.setenv("GOFER_HOME", str(own))
        yield Shell(tmp_path / "work", own, services)


@pytest.fixture
def own_engine(shell, monkeypatch):
    """None is running yet."""
    monkeypatch.delenv("GOFER_ENGINE")
    return shell


@pytest.fixture
def with_engine(own_engine, lasting, model, monkeypatch):
    """An earlier test's engine, if there is one, with an empty database and no settings."""
    home = own_engine.home = lasting[0]
    monkeypatch.setenv("GOFER_HOME", str(home))
    yield own_engine
    for _ in range(100):  # An engine lets go of the file just after its last answer.
        if not (home / "gofer.db-wal").exists():
            break
        time.sleep(0.01)
    else:
        own_engine("engine", "stop")
    for file in [*home.glob("gofer.db*"), *home.glob("settings.toml")]:
        file.unlink()


@pytest.fixture(params=["shell", "with_engine"], ids=["in process", "engine"])
def gofer(request):
    """Runs the test both ways."""
    return request.getfixturevalue(request.param)
