import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support.providers import ProviderServer
from support.services import FakeServices

GOFER = str(Path(sys.executable).with_name("gofer"))


class Shell:
    """Runs the real `gofer` in a folder of its own."""

    program = GOFER

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, stdin="", code=0, **variables):
        piped = stdin if isinstance(stdin, bytes) else stdin.encode()
        done = subprocess.run(
            [GOFER, *arguments],
            input=piped,
            capture_output=True,
            cwd=self.folder,
            env=os.environ | variables,
            timeout=120,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        return done

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([GOFER, *arguments], cwd=self.folder, **pipes | options)

    def script(self, line):
        """A line as a user would type it in bash."""
        path = f"{Path(GOFER).parent}{os.pathsep}{os.environ['PATH']}"
        options = {"cwd": self.folder, "env": os.environ | {"PATH": path}, "stdin": subprocess.DEVNULL, "timeout": 120}
        return subprocess.run(["bash", "-c", line], capture_output=True, text=True, **options)


@pytest.fixture
def shell(home, tmp_path, monkeypatch):
    """With the engine off. Its home is short enough to hold a socket, and engines leave when it goes."""
    short = Path(tempfile.mkdtemp(prefix="gofer-", dir="/tmp"))
    monkeypatch.setenv("GOFER_HOME", str(short / "home"))
    (tmp_path / "work").mkdir()
    runner = Shell(tmp_path / "work")
    runner.home = short / "home"
    with FakeServices() as runner.services:
        for name, url in runner.services.environment.items():
            monkeypatch.setenv(name, url)
        yield runner
    shutil.rmtree(short)


@pytest.fixture
def with_engine(shell, monkeypatch):
    monkeypatch.delenv("GOFER_ENGINE")
    return shell


@pytest.fixture(params=["shell", "with_engine"], ids=["in process", "engine"])
def gofer(request):
    """Runs the test both ways."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def model(home, monkeypatch):
    with ProviderServer() as server:
        server.use(monkeypatch)
        yield server
    assert server.refused == []
