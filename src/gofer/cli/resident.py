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
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

from gofer.home import SETTINGS_FILE, default_home

if TYPE_CHECKING:
    from io import BufferedIOBase

    from gofer.cli.options import Options

OPTIONS_VARIABLE = "GOFER_ENGINE_OPTIONS"
MOST_ENGINES = 3
_START_SECONDS = 30
_WAITING_CLIENTS = 1024
_PREFIXES = ("GOFER_", "OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "OLLAMA_", "TAVILY_", "FINNHUB_", "HF_")
_LIBRARY_PREFIXES = ("LANGSMITH_", "LANGCHAIN_", "PG", "SSL_", "WN", "PYTHONPATH", "XDG_CACHE_", "TZ", "HOME")


def engines_folder() -> Path:
    return default_home() / "engines"


class Socket:
    """To the engine that listens there. Only its user can enter the folder, so the name can serve as the token."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.timeout: float | None = None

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
            connection.settimeout(self.timeout)
            connection.sendall(f"{method} {target} HTTP/1.0\r\n{head}\r\n".encode() + body)
            status = response.readline().split()[1:2]
            if not status:
                raise ConnectionError("it closed the connection")
            while response.readline().strip():
                pass
            yield int(status[0]), response

    def answers(self) -> bool:
        self.timeout = _START_SECONDS
        try:
            with self.exchange("GET", "/health", {}, b"") as (status, _):
                return status == 200
        except OSError:
            return False
        finally:
            self.timeout = None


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
        others = sorted(self.path.parent.glob("[!.]*"), key=_last_used, reverse=True)
        for oldest in others[MOST_ENGINES - 1 :]:
            oldest.unlink(missing_ok=True)  # An engine with no socket finishes its turns and leaves.
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self.path))
            self.path.chmod(0o600)
            listener.listen(_WAITING_CLIENTS)
            subprocess.Popen(
                [sys.executable, "-P", "-m", "gofer", "engine", "run"],
                env=os.environ | {OPTIONS_VARIABLE: json.dumps(self._options), "GOFER_HOME": str(default_home())},
                stdin=listener.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=None if _depends_on_folder(self._options) else "/",
                start_new_session=True,
            )
            return super().connect()

    def _socket_path(self) -> Path:
        settings = _settings_text()
        named = {*re.findall(r"\$\{?(\w+)", settings), *(["PATH"] if "mcp" in settings else [])}
        variables = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(_PREFIXES + _LIBRARY_PREFIXES) or name.upper().endswith("_PROXY") or name in named
        }
        folder = os.getcwd() if _depends_on_folder(self._options) else None  # noqa: PTH109
        code = sys.executable, _last_change(os.path.dirname(os.path.dirname(__file__)))  # noqa: PTH120
        fingerprint = json.dumps([code, settings, self._options, variables, folder], sort_keys=True)
        return engines_folder() / blake2b(fingerprint.encode(), digest_size=6).hexdigest()


def _settings_text() -> str:
    """Unparsed, because checking it needs pydantic. An engine that finds a fault in it does not start."""
    try:
        return (default_home() / SETTINGS_FILE).read_text("latin-1")
    except OSError as error:
        return str(error.errno)


def _depends_on_folder(options: Mapping[str, object]) -> bool:
    """A model's path and an MCP server's command may be relative."""
    written = f"{options.get('model')} {os.environ.get('GOFER_MODEL')} {_settings_text()}"
    return "local:" in written or "mcp" in written


def _last_change(folder: str) -> int:
    """Of gofer's own files, whose version number does not move with every `git pull`."""
    with os.scandir(folder) as entries:
        own = [entry for entry in entries if entry.name != "__pycache__"]
    return max((_last_change(each.path) if each.is_dir() else each.stat().st_mtime_ns for each in own), default=0)


def _last_used(path: Path) -> float:
    with suppress(FileNotFoundError):
        return path.stat().st_mtime
    return 0
