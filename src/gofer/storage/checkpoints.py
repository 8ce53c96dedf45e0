"""Where a paused turn waits for its approval: LangGraph's own saver, in gofer's database."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, column, delete, inspect, table

from gofer.storage.database import Database

if TYPE_CHECKING:  # Listing threads should not wait for LangGraph to load.
    from langchain_core.runnables import RunnableConfig
    from langgraph.checkpoint.base import BaseCheckpointSaver
    from langgraph.checkpoint.serde.base import SerializerProtocol

    Saver = BaseCheckpointSaver[Any]

_TABLES = {"sqlite": ("checkpoints", "writes"), "postgresql": ("checkpoints", "checkpoint_blobs", "checkpoint_writes")}


def serializer() -> SerializerProtocol:
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

    # By default, loading a checkpoint imports and calls whatever it names.
    return JsonPlusSerializer(allowed_msgpack_modules=None)


@contextmanager
def open_saver(database: Database) -> Iterator[Saver]:
    with database.read(), database.explaining_faults():
        if database.is_sqlite:
            from langgraph.checkpoint.sqlite import SqliteSaver

            with closing(sqlite3.connect(database.path, timeout=60)) as connection:
                yield SqliteSaver(connection, serde=serializer())
        else:
            from langgraph.checkpoint.postgres import PostgresSaver

            with PostgresSaver.from_conn_string(database.conninfo) as saver:
                saver.serde = serializer()
                # Its set-up builds indexes concurrently, which deadlocks with a session that waits for a lock.
                with database.locks.exclusively("", "checkpoint set-up", seconds=60):
                    saver.setup()
                yield saver


def copy_checkpoints(source: Saver, name: str, target: Saver, new_name: str) -> None:
    """Copies a graph's checkpoints, its specialists' included."""
    for saved in reversed(list(source.list({"configurable": {"thread_id": name}}))):
        parent = saved.parent_config["configurable"]["checkpoint_id"] if saved.parent_config else None
        where: RunnableConfig = {
            "configurable": {**saved.config["configurable"], "thread_id": new_name, "checkpoint_id": parent}
        }
        where = target.put(where, saved.checkpoint, saved.metadata, saved.checkpoint["channel_versions"])
        for task, writes in groupby(sorted(saved.pending_writes or [], key=_task), key=_task):
            target.put_writes(where, [(channel, value) for _, channel, value in writes], task)


def drop_checkpoints(connection: Connection, name: str) -> None:
    """In the caller's transaction, which the saver's own `delete_thread` cannot join."""
    for each in _TABLES[connection.dialect.name]:
        if inspect(connection).has_table(each):  # The saver makes them when the first turn pauses.
            connection.execute(delete(table(each, column("thread_id"))).filter_by(thread_id=name))


def _task(write: tuple[str, str, Any]) -> str:
    return write[0]
