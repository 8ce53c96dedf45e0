"""Finds the resident engine for this command's settings, and starts it if there is none.

An engine's socket is named for everything that decides its behaviour, so after any change a command simply looks
for another socket. The command that starts an engine makes the socket and hands it over, so nobody polls: requests
wait in its queue until the engine is up.
"""

from __future__ import annotations

import json
import os
import re
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import source_hash
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gofer.cli.remote import LONGEST_SILENCE
from gofer.home import SETTINGS_FILE, default_home

if TYPE_CHECKING:
    from io import BufferedIOBase

    from gofer.cli.options import Options

OPTIONS_VARIABLE = "GOFER_ENGINE_OPTIONS"
_START_SECONDS = 30
_ANSWER_SECONDS = 5
_WAITING_CLIENTS = 1024
# The beginnings of the variables that gofer or its libraries read.
_VARIABLES = (
    *("GOFER_", "OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "OLLAMA_", "TAVILY_", "FINNHUB_", "PG", "WN"),
    *("LANGSMITH_", "LANGCHAIN_", "LANGGRAPH_", "HF_", "HUGGING", "XDG_CACHE_", "HOME", "TZ", "PYTHONTZPATH"),
    *("SSL_", "REQUESTS_CA_", "CURL_CA_", "NETRC", "PYTHONPATH", "LD_LIBRARY_", "CUDA_", "GGML_", "LLAMA_", "OMP_"),
)
_NAMES_A_PATH = ("DIR", "FILE", "HOME", "PATH", "CACHE", "BUNDLE", "CERT", "NETRC")


def engines_folder() -> Path:
    return default_home() / "engines"


class Socket:
    """To the engine that listens there. Only its user can enter the folder, so the name can serve as the token."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._timeout = LONGEST_SILENCE

    def __str__(self) -> str:
        return "gofer's engine"

    def connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(str(self.path))
        except OSError:
            connection.close()
            raise
        return connection

    @contextmanager
    def exchange(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes
    ) -> Iterator[tuple[int, BufferedIOBase]]:
        # HTTP/1.0, whose response is simply all that follows. Importing http.client would add a third to a command.
        fields = {**headers, "Authorization": f"Bearer {self.path.name}", "Content-Length": len(body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        with self.connect() as connection, connection.makefile("rb") as response:
            connection.settimeout(self._timeout)
            connection.sendall(f"{method} {target} HTTP/1.0\r\n{head}\r\n".encode() + body)
            status = response.readline().split()[1:2]
            if not status:
                raise ConnectionError("it closed the connection")
            while response.readline().strip():
                pass
            yield int(status[0]), response

    def answers(self) -> bool:
        """A frozen engine loses its socket, so the next command starts another. If it wakes, it leaves."""
        self._timeout = _ANSWER_SECONDS
        try:
            while True:
                with suppress(TimeoutError), self.exchange("GET", "/health", {}, b"") as (status, _):
                    return status == 200
                if self.path.stat().st_mtime < time.time():  # It is not merely still starting.
                    self.path.unlink()
                    return False
        except OSError:
            return False
        finally:
            self._timeout = LONGEST_SILENCE


class Engine(Socket):
    """Starts the engine whenever it finds none."""

    def __init__(self, options: Options) -> None:
        # Instructions travel with each question, so they need no engine of their own.
        self._options = {name: value for name, value in options.given.items() if name != "system"}
        super().__init__(self._socket_path())

    @staticmethod
    def suits(options: Options) -> bool:
        """The user's Python tools run in the caller's process, where they see its folder and environment."""
        wanted = os.environ.get("GOFER_ENGINE", "").lower() not in ("off", "0", "false", "no")
        return wanted and os.name == "posix" and "tool_files" not in f"{list(options.given)}{_settings_text()}"

    def connect(self) -> socket.socket:
        with suppress(FileNotFoundError, ConnectionRefusedError):
            return super().connect()
        import fcntl

        self.path = self._socket_path()  # A chat may have outlived its settings.
        self.path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        self.path.parent.chmod(0o700)
        (self.path.parent / ".lock").touch(mode=0o600)
        with (self.path.parent / ".lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with suppress(FileNotFoundError, ConnectionRefusedError):
                return super().connect()
            return self._start()

    def _start(self) -> socket.socket:
        import subprocess

        self.path.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self.path))
            self.path.chmod(0o600)
            os.utime(self.path, (time.time() + _START_SECONDS,) * 2)  # Until then, or until its first answer.
            listener.listen(_WAITING_CLIENTS)
            subprocess.Popen(
                [sys.executable, "-P", "-m", "gofer", "engine", "run"],
                env=os.environ | {OPTIONS_VARIABLE: json.dumps(self._options), "GOFER_HOME": str(default_home())},
                stdin=listener.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=self._fingerprint()["folder"] or "/",
                start_new_session=True,
            )
            return super().connect()

    def _socket_path(self) -> Path:
        # Python's own hash for source files. hashlib would load OpenSSL, which takes a twentieth of a command.
        return engines_folder() / source_hash(json.dumps(self._fingerprint(), sort_keys=True).encode()).hex()[:12]

    def _fingerprint(self) -> dict[str, Any]:
        settings = _settings_text()
        named = {*re.findall(r"\$\{?(\w+)", settings), *(["PATH"] if "mcp" in settings else [])}
        variables = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(_VARIABLES) or name.upper().endswith("_PROXY") or name in named
        }
        # A model's path, an MCP server's command and a variable's path may all be relative.
        written = f"{self._options.get('model')} {variables.get('GOFER_MODEL')} {settings}"
        paths = [value for name, value in variables.items() if name.endswith(_NAMES_A_PATH) and name != "GOFER_HOME"]
        relative = "local:" in written or "mcp" in settings or any(path[:1] not in "/~" for path in paths)
        return {
            "code": (sys.executable, _last_change(os.path.dirname(os.path.dirname(__file__)))),  # noqa: PTH120
            "settings": settings,
            "options": self._options,
            "variables": variables,
            "folder": os.getcwd() if relative else None,  # noqa: PTH109
        }


def _settings_text() -> str:
    """Unparsed, because checking it needs pydantic. An engine that finds a fault in it does not start."""
    try:
        return (default_home() / SETTINGS_FILE).read_text("latin-1")
    except OSError as error:
        return str(error.errno)


def _last_change(folder: str) -> int:
    """Of gofer's own files, whose version number does not move with every `git pull`."""
    with os.scandir(folder) as entries:
        own = [entry for entry in entries if entry.name != "__pycache__"]
    return max((_last_change(each.path) if each.is_dir() else each.stat().st_mtime_ns for each in own), default=0)
