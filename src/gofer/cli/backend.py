"""Where a command's work is done."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from gofer.settings import DEFAULT_USER, Settings

if TYPE_CHECKING:
    from gofer.assistant import Assistant as Backend
    from gofer.storage.database import Database
    from gofer.storage.memory import Memory
    from gofer.storage.threads import Threads
else:
    Backend = Any


def open_backend(settings: Settings) -> Backend:
    from gofer.assistant import Assistant

    return Assistant(settings=settings)


def open_threads() -> Threads:
    """Without loading the agent, which takes most of a second."""
    from gofer.storage.threads import Threads

    return Threads(_database(), DEFAULT_USER)


def open_memory() -> Memory:
    from gofer.storage.memory import Memory

    return Memory(_database(), DEFAULT_USER)


def _database() -> Database:
    from gofer.storage.database import Database

    return click.get_current_context().with_resource(closing(Database(Settings.load())))
