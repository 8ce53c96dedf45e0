"""The resident engine: the server on a private Unix socket, for as long as it is wanted."""

import asyncio
import os
import socket
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from starlette.types import Receive, Scope, Send

from gofer.assistant import Assistant
from gofer.errors import UsageError
from gofer.server.app import create_app
from gofer.server.process import Server, collect_garbage_steadily
from gofer.settings import Settings

_IDLE_SECONDS = 15 * 60
_LOOK_SECONDS = 0.5
_SECONDS_TO_REPORT_A_FAULT = 2
_MOST_ENGINES = 3


def serve(settings: Settings) -> None:
    listener, path = _inherited_socket()
    identity = path.stat().st_ino
    # Its one user may run as much at once as they could without it, and `gofer engine stop` means now.
    assistant = Assistant(settings=settings, server=replace(settings.server, runs_per_user=10**6, grace_seconds=1))
    app = create_app(assistant, token=path.name)
    server = Server(app)
    idle_seconds = float(os.environ.get("GOFER_ENGINE_IDLE_SECONDS", _IDLE_SECONDS))
    try:
        model = assistant.describe_model()["spec"]
        _retire_others(path)
    except UsageError:  # It stays only to tell its command what is wrong, and displaces no engine that works.
        model, idle_seconds = "no usable model", _SECONDS_TO_REPORT_A_FAULT
    last_used, requests = time.monotonic(), 0

    def is_busy() -> bool:
        return bool(requests or app.state.local.active)

    def has_its_socket() -> bool:
        with suppress(OSError):
            return path.stat().st_ino == identity
        return False

    def leave() -> None:
        if has_its_socket():
            path.unlink()
        server.should_exit = True

    @app.get("/engine")
    async def describe() -> dict[str, Any]:
        return {"pid": os.getpid(), "model": model, "runs": app.state.local.active}

    @app.delete("/engine")
    async def stop() -> dict[str, Any]:
        leave()
        return await describe()

    async def counting(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal requests, last_used
        if scope["type"] != "http":
            return await app(scope, receive, send)
        requests += 1
        try:
            await app(scope, receive, send)
        finally:
            requests, last_used = requests - 1, time.monotonic()
            with suppress(OSError):
                os.utime(path)  # Tells which engine to retire first.
            if not is_busy():
                assistant.database.rest()

    async def run() -> None:
        serving = asyncio.create_task(server.serve([listener]))
        warming_up = True
        while not (await asyncio.wait([serving], timeout=_LOOK_SECONDS))[0]:
            if is_busy():
                continue
            if warming_up:  # Any sooner would slow the first question's imports.
                collect_garbage_steadily()
                warming_up = False
            if time.monotonic() - last_used > idle_seconds or not has_its_socket():
                leave()

    server.config.app = counting
    asyncio.run(run())
    os._exit(0)  # A download's thread would otherwise keep the process.


def _retire_others(own: Path) -> None:
    """An engine with no socket finishes its turns and leaves."""
    last_used = {}
    for other in set(own.parent.glob("[!.]*")) - {own}:
        with suppress(FileNotFoundError):
            last_used[other] = other.stat().st_mtime
    for oldest in sorted(last_used, key=last_used.__getitem__, reverse=True)[_MOST_ENGINES - 1 :]:
        oldest.unlink(missing_ok=True)


def _inherited_socket() -> tuple[socket.socket, Path]:
    try:
        listener = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    except OSError:
        raise UsageError("The engine starts by itself with a question. `gofer serve` runs a server.") from None
    with open(os.devnull) as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), sys.stdin.fileno())  # So that no child process keeps the socket open.
    return listener, Path(listener.getsockname())
