"""One turn at a time on a thread, across tasks and processes. A lock goes with the process that held it."""

from __future__ import annotations

import asyncio
import hashlib
import json
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakValueDictionary

from filelock import BaseFileLock, FileLock, Timeout

from gofer.errors import BusyError
from gofer.events import Notice
from gofer.progress import report

if TYPE_CHECKING:
    from psycopg import Connection

    from gofer.storage.database import Database

_POLL_SECONDS = 0.02


class ProcessLocks(Protocol):
    blocks: bool
    """Whether taking a lock waits on a network."""

    def acquire(self, key: int) -> bool: ...
    def release(self, key: int) -> None: ...
    def close(self) -> None: ...


class ThreadLocks:
    def __init__(self, database: Database, across_processes: ProcessLocks) -> None:
        self._database = database
        self._across_processes = across_processes
        self._queues: WeakValueDictionary[tuple[object, int], asyncio.Lock] = WeakValueDictionary()
        self._holders: dict[int, object] = {}
        self._guard = threading.Lock()

    @asynccontextmanager
    async def waiting_for(self, user: str, thread: str) -> AsyncIterator[None]:
        key, holder = _key(user, thread), object()
        async with self._queues.setdefault((asyncio.get_running_loop(), key), asyncio.Lock()):
            try:
                polls = 0
                while not await self._run(self._acquire, key, holder):
                    if (polls := polls + 1) == 25:
                        report(Notice(f"Waiting for another turn on thread {thread} to end."))
                    await asyncio.sleep(_POLL_SECONDS)
                yield
            finally:
                await self._run(self._release, key, holder)

    @contextmanager
    def exclusively(self, user: str, thread: str, seconds: float = 0.2) -> Iterator[None]:
        key, holder, deadline = _key(user, thread), object(), time.monotonic() + seconds
        while not self._acquire(key, holder):
            if time.monotonic() > deadline:
                raise BusyError(f"A turn is running on thread {thread}. Try again when it has ended.")
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            self._release(key, holder)

    def close(self) -> None:
        self._across_processes.close()

    async def _run(self, function: Any, key: int, holder: object) -> Any:
        if self._across_processes.blocks:
            return await self._database.call(function, key, holder)
        return function(key, holder)

    def _acquire(self, key: int, holder: object) -> bool:
        with self._guard, self._database.explaining_faults():
            if key in self._holders or not self._across_processes.acquire(key):
                return False
            self._holders[key] = holder
            return True

    def _release(self, key: int, holder: object) -> None:
        with self._guard:
            if self._holders.get(key) is holder:
                del self._holders[key]
                self._across_processes.release(key)


def _key(user: str, thread: str) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps([user, thread]).encode()).digest()[:7])


class FileLocks:
    blocks = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[int, BaseFileLock] = {}

    def acquire(self, key: int) -> bool:
        if not self._folder.is_dir():
            for folder in (self._folder.parent, self._folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self._folder / f"{key:x}", mode=0o600, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._held[key] = lock
        return True

    def release(self, key: int) -> None:
        lock = self._held.pop(key)
        # Removed while held, so that files do not pile up; filelock starts over when it has locked a removed file.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()

    def close(self) -> None:
        """Each lock is released by its holder."""


class AdvisoryLocks:
    """All of a process's locks on one Postgres session, which the server ends when the process stops pinging."""

    blocks = True
    _SILENCE_SECONDS = 12

    def __init__(self, database: Database) -> None:
        self._database = database
        self._session: Connection[Any] | None = None
        self._closed = threading.Event()

    def acquire(self, key: int) -> bool:
        with self._database.read():  # Names a missing driver or server as every other use does.
            import psycopg

        query = "SELECT pg_try_advisory_lock(%s)"
        if self._session:
            with suppress(psycopg.Error):
                return self._session.execute(query, [key]).fetchall() == [(True,)]
        timeout = f"-c idle_session_timeout={self._SILENCE_SECONDS}s"
        self._session = psycopg.connect(self._database.conninfo, autocommit=True, connect_timeout=5, options=timeout)
        self._closed.clear()
        threading.Thread(target=self._ping, args=[self._session], daemon=True).start()
        return self._session.execute(query, [key]).fetchall() == [(True,)]

    def release(self, key: int) -> None:
        import psycopg

        if self._session:
            with suppress(psycopg.Error):  # The lock went with the session.
                self._session.execute("SELECT pg_advisory_unlock(%s)", [key])

    def close(self) -> None:
        self._closed.set()
        if self._session:
            self._session.close()

    def _ping(self, session: Connection[Any]) -> None:
        import psycopg

        with suppress(psycopg.Error):
            while not self._closed.wait(self._SILENCE_SECONDS / 4):
                session.execute("SELECT 1")
