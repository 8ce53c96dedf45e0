"""Opens the database, brings it up to date, and turns its faults into sentences."""

import asyncio
import errno
import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, partial
from typing import Any, ParamSpec, TypeVar

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from gofer.blocking import to_its_end
from gofer.errors import StorageError, UsageError
from gofer.settings import Settings
from gofer.storage import migrations
from gofer.storage.locks import AdvisoryLocks, FileLocks, ThreadLocks
from gofer.text import clean, hide_secrets_of

P = ParamSpec("P")
T = TypeVar("T")

_CONNECTIONS = 8
_BUSY_SECONDS = 60
_MIGRATION_LOCK = 0x676F666572
_ADVICE = {
    ("SQLITE_FULL", "ENOSPC", "EDQUOT"): "Free some disk space and try again.",
    ("SQLITE_IOERR", "EFBIG"): "Check that the disk has room and works.",
    ("SQLITE_READONLY", "SQLITE_CANTOPEN", "EACCES", "EROFS"): (
        "Make its folder and the files in it writable, or set GOFER_HOME to another folder."
    ),
    ("SQLITE_CORRUPT", "SQLITE_NOTADB"): (
        "It is damaged and was left as it is. Restore a backup, or move it away to start afresh."
    ),
}


class Database:
    """SQLite in gofer's home, or the Postgres that the settings name. Nothing is opened until it is needed."""

    def __init__(self, settings: Settings) -> None:
        self.path = settings.home / "gofer.db"
        self.is_sqlite = settings.database_url is None
        self.url = _postgres_url(settings.database_url) if settings.database_url else None
        self._is_open = False
        self._opening = threading.Lock()
        # SQLite's own waiting is a sleep and a retry; within a process a queue is faster.
        self._one_writer: AbstractContextManager[Any] = threading.RLock() if self.is_sqlite else nullcontext()
        self._workers = ThreadPoolExecutor(_CONNECTIONS, thread_name_prefix="gofer-database")

    def __str__(self) -> str:
        return str(self.path if self.url is None else self.url.set(drivername="postgresql", query={}))

    @property
    def conninfo(self) -> str:
        """The Postgres URL as psycopg takes it, password and all."""
        assert self.url is not None
        return self.url.set(drivername="postgresql").render_as_string(hide_password=False)

    @cached_property
    def locks(self) -> ThreadLocks:
        return ThreadLocks(self, FileLocks(self.path.with_name("locks")) if self.is_sqlite else AdvisoryLocks(self))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.explaining_faults(), self._open().connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, on disk when the block ends."""
        with self._one_writer, self.read() as connection:
            if self.is_sqlite:
                # A transaction that reads first and then asks for the write lock fails at once when it is taken.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs blocking storage code off the event loop. A cancelled caller still waits for it to end."""
        work = asyncio.get_running_loop().run_in_executor(self._workers, partial(function, *args, **kwargs))
        return await to_its_end(work, cancel=False)

    def scrub(self) -> None:
        """Leaves no trace of deleted text in SQLite's files: the search index, free pages and the log."""
        if not self.is_sqlite:
            return
        try:
            with self._one_writer, self.read() as connection:
                connection.exec_driver_sql("INSERT INTO messages_search (messages_search) VALUES ('optimize')")
                connection.exec_driver_sql("VACUUM")
                deadline = time.monotonic() + _BUSY_SECONDS
                # SQLite waits for readers and writers here, but not for another process that is doing the same.
                while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    if time.monotonic() > deadline:
                        raise StorageError(f"Another program is reading {self}.")
                    time.sleep(0.01)
        except StorageError as error:
            raise StorageError(f"Deleted, but traces may stay in the files until the next deletion. {error}") from error

    def rest(self) -> None:
        """Lets go of SQLite's file, which then holds everything, and can be copied, restored or deleted."""
        if self.is_sqlite:
            self.close()

    def close(self) -> None:
        """It opens again when it is next needed."""
        if "locks" in vars(self):
            self.locks.close()
        with self._opening:
            if self._is_open:
                self._is_open = False
                self._engine.dispose()

    @contextmanager
    def explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if not (cause and (explanation := _explain(cause))):
                raise
            raise StorageError(f"Cannot use the database {self}: {clean(explanation)}") from cause

    def _open(self) -> Engine:
        with self._opening:
            if not self._is_open:
                try:
                    self._bring_up_to_date()
                except BaseException:
                    self._engine.dispose()
                    raise
                self._is_open = True
            return self._engine

    @cached_property
    def _engine(self) -> Engine:
        options: dict[str, Any] = {
            "pool_size": _CONNECTIONS,
            "max_overflow": -1,
            "hide_parameters": True,
            "json_serializer": partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
        }
        if self.url:
            # A frozen process must not hold its row locks for ever.
            session = {"connect_timeout": 5, "options": "-c idle_in_transaction_session_timeout=15000"}
            try:
                return create_engine(self.url, pool_pre_ping=True, connect_args=session, **options)
            except ImportError:
                raise UsageError(
                    "Postgres needs gofer's `postgres` extra. In gofer's clone, run: pip install '.[postgres]'"
                ) from None
        driver = {"timeout": _BUSY_SECONDS, "isolation_level": None}
        engine = create_engine(URL.create("sqlite", database=str(self.path)), connect_args=driver, **options)
        event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA foreign_keys = ON"))
        return engine

    def _bring_up_to_date(self) -> None:
        if not self.is_sqlite or self.path.exists():
            with self._engine.connect() as connection:
                if migrations.is_current(connection, str(self)):
                    return
        # Switching a new file to write-ahead logging fails at once if another process is doing it too.
        with self._setting_up() if self.is_sqlite else nullcontext(), self._engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            if not migrations.is_current(connection, str(self)):
                migrations.upgrade(connection)
            connection.commit()

    @contextmanager
    def _setting_up(self) -> Iterator[None]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.path.with_name("setup.lock"), mode=0o600):
            if not self.path.exists():
                self.path.touch(mode=0o600)
            yield


def _explain(fault: BaseException) -> str | None:
    """None if the fault is not the database's."""
    reason = str(fault).partition("\n")[0].rstrip(".")
    match fault:
        case OSError(errno=int(number)):
            reason, code = fault.strerror or reason, errno.errorcode.get(number, "")
        case sqlite3.Error(sqlite_errorname=name):
            code = "_".join(name.split("_")[:2])
        # SQLite checks the structure of its pages, but not the text in them.
        case json.JSONDecodeError() | sqlite3.OperationalError():
            reason, code = "a stored message is unreadable", "SQLITE_CORRUPT"
        case _ if isinstance(fault, OSError | sqlite3.Error) or type(fault).__module__.startswith("psycopg"):
            code = ""
        case _:
            return None
    return " ".join([f"{reason}.", *(advice for codes, advice in _ADVICE.items() if code in codes)])


def _postgres_url(given: str) -> URL:
    hide_secrets_of(given)
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise UsageError("The database URL must look like postgresql://USER:PASSWORD@HOST/DATABASE.")
    if "@" in f"{url.host}{url.database}":  # The rest of the password would be shown as the host, and looked up.
        raise UsageError("Write an @ in the database's password as %40.")
    return url.set(drivername="postgresql+psycopg")
