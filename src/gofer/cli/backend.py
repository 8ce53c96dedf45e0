"""Where a command's work is done: on the server that GOFER_SERVER names, in the resident engine, or right here."""

from __future__ import annotations

import os
from contextlib import closing
from typing import TYPE_CHECKING, TypeAlias

import click

from gofer.cli.options import Options
from gofer.cli.remote import Internet, Remote, RemoteMemory, RemoteThreads
from gofer.cli.resident import Engine, Socket
from gofer.errors import UsageError

if TYPE_CHECKING:
    from gofer.assistant import Assistant
    from gofer.storage.database import Database
    from gofer.storage.memory import Memory
    from gofer.storage.threads import Threads

Backend: TypeAlias = "Assistant | Remote"
AnyThreads: TypeAlias = "Threads | RemoteThreads"


def open_backend(options: Options) -> Backend:
    if remote := named_server(options):
        return remote
    if Engine.suits(options) and (engine := Engine(options)).answers():
        return Remote(engine, options.given.get("system"))
    return in_this_process(options)


def named_server(options: Options) -> Remote | None:
    if not (url := os.environ.get("GOFER_SERVER")):
        return None
    if options.given.keys() - {"system"}:
        raise UsageError("With GOFER_SERVER set, the server's settings choose the model, tools and approvals.")
    return Remote(Internet(url), options.given.get("system"))


def in_this_process(options: Options) -> Assistant:
    settings = options.settings()  # First, so that a wrong setting is reported without waiting for the imports.
    from gofer.assistant import Assistant

    return Assistant(settings=settings)


def open_threads() -> AnyThreads:
    if remote := _already_running():
        return remote.threads
    from gofer.settings import DEFAULT_USER
    from gofer.storage.threads import Threads

    return Threads(open_database(), DEFAULT_USER)


def open_memory(*, may_download: bool = False) -> Memory | RemoteMemory:
    """Outside a turn, the engine has no way to report a download's progress or its failure."""
    if remote := named_server(Options()) if may_download else _already_running():
        return remote.memory
    from gofer.settings import DEFAULT_USER
    from gofer.storage.memory import Memory

    return Memory(open_database(), DEFAULT_USER)


def open_database() -> Database:
    """Until the command ends."""
    from gofer.storage.database import Database

    return click.get_current_context().with_resource(closing(Database(Options().settings())))


def _already_running() -> Remote | None:
    """Opening the database here is quicker than starting an engine, but slower than asking one."""
    options = Options()
    if remote := named_server(options):
        return remote
    if Engine.suits(options) and (running := Socket(Engine(options).path)).answers():
        return Remote(running)
    return None
