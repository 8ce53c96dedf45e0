"""Export and import. An export is a gofer database in one SQLite file, so migrations keep old ones readable."""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, insert, select, true

from gofer.errors import StorageError, UsageError
from gofer.settings import Settings
from gofer.storage import schema
from gofer.storage.checkpoints import copy_checkpoints, open_saver
from gofer.storage.database import Database
from gofer.storage.schema import facts, memories, threads, turns
from gofer.storage.transcript import PAUSED

OF_A_THREAD = (turns, schema.messages, schema.summaries, schema.decision_keys)
OF_MEMORY = (memories, facts, schema.forgotten_facts)
SHARED = (schema.allowed_tools, schema.tokens)
"""Rows that the target may have already, which is no clash."""

_ROWS_AT_ONCE = 100


@dataclass(frozen=True)
class Moved:
    threads: int
    facts: int

    def __str__(self) -> str:
        return f"{self.threads:,} thread{'s' * (self.threads != 1)} and {self.facts:,} fact{'s' * (self.facts != 1)}"


def export_to(database: Database, file: Path, user: str | None = None) -> Moved:
    if file.exists():
        raise UsageError(f"{file} exists. Name a new file.")
    with _explaining(file), _scratch_database(file.parent) as copy:
        moved = _copy(database, copy, user)
        with copy.read() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(whole := copy.path.with_name("export")),))
        whole.chmod(0o600)
        shutil.move(whole, file)
    return moved


def import_from(database: Database, file: Path, user: str | None = None) -> Moved:
    """Works on a copy, since opening an older export brings it up to date. A `gofer.db` itself will do too."""
    with _explaining(file), _scratch_database(None) as copy:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as source:
            try:
                source.execute("SELECT 1 FROM alembic_version, threads, turns LIMIT 1")
            except sqlite3.DatabaseError:
                raise UsageError(f"{file} is not an export of gofer's, or is damaged.") from None
            with closing(sqlite3.connect(copy.path)) as target:
                source.backup(target)
        return _copy(copy, database, user)


@contextmanager
def _scratch_database(within: Path | None) -> Iterator[Database]:
    with TemporaryDirectory(dir=within) as folder, closing(Database(Settings(home=Path(folder)))) as database:
        yield database


@contextmanager
def _explaining(file: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"Cannot use {file}: {getattr(error, 'strerror', None) or error}.") from None


def _copy(source: Database, target: Database, user: str | None) -> Moved:
    def wanted(table: Table) -> ColumnElement[bool]:
        if user is None:
            return true()
        return (
            table.c.user == user
            if "user" in table.c
            else table.c.thread_id.in_(select(threads.c.id).filter_by(user=user))
        )

    with source.read() as reading, target.write() as writing:
        # One snapshot, so that a server may go on writing meanwhile.
        reading.exec_driver_sql("BEGIN" if source.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        if not source.is_sqlite:
            reading.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        for owner in reading.scalars(select(memories.c.user).where(wanted(memories))).all():
            if writing.scalar(select(memories.c.user).filter_by(user=owner)):
                raise UsageError(f"User {owner} already has a memory here. Nothing was imported.")
        new_ids = {
            row["id"]: _add_thread(writing, row) for rows in _batches(reading, threads, wanted(threads)) for row in rows
        }
        for table in (*OF_A_THREAD, *OF_MEMORY, *SHARED):
            for rows in _batches(reading, table, wanted(table)):
                if table in OF_A_THREAD:
                    rows = [_without_id(row) | {"thread_id": new_ids[row["thread_id"]]} for row in rows]
                if rows := [row for row in rows if table not in SHARED or not _has(writing, table, row)]:
                    writing.execute(insert(table), rows)
        paused = reading.scalars(select(turns.c.writer).where(wanted(turns), turns.c.status == PAUSED)).all()
        current = reading.scalar(select(func.count()).where(wanted(facts), facts.c.superseded_at.is_(None)))
    if paused:
        with open_saver(source) as saved, open_saver(target) as saver:
            for writer in paused:
                copy_checkpoints(saved, writer, saver, writer)
    return Moved(len(new_ids), current or 0)


def _batches(connection: Connection, table: Table, wanted: ColumnElement[bool]) -> Iterator[list[dict[str, Any]]]:
    found = select(table).where(wanted).order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
    with connection.execute(found) as result:
        for rows in result.mappings().partitions():
            yield [dict(row) for row in rows]


def _add_thread(connection: Connection, row: dict[str, Any]) -> int:
    if connection.scalar(select(threads.c.id).filter_by(user=row["user"], name=row["name"])):
        raise UsageError(f"User {row['user']} already has a thread named {row['name']} here. Nothing was imported.")
    return int(connection.execute(insert(threads).returning(threads.c.id), _without_id(row)).scalar_one())


def _has(connection: Connection, table: Table, row: dict[str, Any]) -> bool:
    return (
        connection.execute(select(table).where(*(key == row[key.name] for key in table.primary_key))).first()
        is not None
    )


def _without_id(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name != "id"}
