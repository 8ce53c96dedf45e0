"""A user's threads as wholes: list, read, search, fork, rename, undo and delete."""

from __future__ import annotations

import builtins
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, delete, func, insert, literal, select, update

from gofer.errors import NotFoundError, UsageError
from gofer.storage.checkpoints import drop_checkpoints
from gofer.storage.database import Database
from gofer.storage.schema import messages, summaries, threads, turns
from gofer.storage.search import matching
from gofer.storage.transcript import PAUSED, RUNNING, Message
from gofer.text import clean, new_name

LONGEST_NAME = 200
_MOST_SEARCH_WORDS = 50
_LONGEST_SEARCH = 2_000
_EXCERPT_LENGTH = 120
_LONGEST_RECALLED_LINE = 10_000
_WORD = re.compile(r"[^\W_]+(?:[.@/'-][^\W_]+)*")
_BY_TURN = ((turns, "number"), (messages, "turn"), (summaries, "through"))


@dataclass(frozen=True)
class Thread:
    name: str
    title: str
    turns: int
    created_at: float
    updated_at: float
    status: str
    """Of its latest turn."""


@dataclass(frozen=True)
class Match:
    thread: str
    turn: int
    role: str
    excerpt: str


def checked_name(name: str, what: str = "thread") -> str:
    if not name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
        raise UsageError(f"A {what}'s name is 1 to {LONGEST_NAME} printable characters.")
    if clean(name) != name:
        raise UsageError(f"A {what}'s name is stored and shown, so it cannot hold one of your keys.")
    return name


class Threads:
    """Every method blocks; from async code, call it through `asyncio.to_thread`."""

    def __init__(self, database: Database, user: str) -> None:
        self._database = database
        self._user = user

    def list(self, limit: int | None = None) -> builtins.list[Thread]:
        """The most recently used first."""
        return self._describe(limit=limit)

    def latest(self) -> str:
        if found := self.list(limit=1):
            return found[0].name
        raise NotFoundError("There is no thread to continue yet.")

    def get(self, name: str) -> Thread:
        if found := self._describe(threads.c.name == checked_name(name)):
            return found[0]
        raise _no_such(name)

    def messages(self, name: str, since_turn: int = 1) -> builtins.list[Message]:
        with self._database.read() as connection:
            found = (
                select(messages.c.role, messages.c.text, messages.c.details, messages.c.turn)
                .where(messages.c.thread_id == self._row(connection, name).id, messages.c.turn >= since_turn)
                .order_by(messages.c.turn, messages.c.id)
            )
            return [Message(*row) for row in connection.execute(found)]

    def questions(self, limit: int = 200) -> builtins.list[str]:
        """What the user typed in their latest threads, newest first. It is the chat's input history."""
        latest = select(threads.c.id).filter_by(user=self._user).order_by(threads.c.updated_at.desc()).limit(limit)
        found = (
            select(messages.c.text)
            .where(messages.c.thread_id.in_(latest), messages.c.role == "user")
            .where(func.length(messages.c.text) <= _LONGEST_RECALLED_LINE)
            .order_by(messages.c.id.desc())
            .limit(limit)
        )
        with self._database.read() as connection:
            return list(connection.scalars(found))

    def search(self, text: str, limit: int = 50) -> builtins.list[Match]:
        """The newest messages that hold every word."""
        if len(text) > _LONGEST_SEARCH or len(words := _WORD.findall(clean(text))) > _MOST_SEARCH_WORDS:
            raise UsageError(f"A search takes at most {_MOST_SEARCH_WORDS} words and {_LONGEST_SEARCH:,} characters.")
        found = (
            matching(self._database, words)
            .join(threads, threads.c.id == messages.c.thread_id)
            .add_columns(threads.c.name)
            .where(threads.c.user == self._user)
            .limit(limit)
        )
        with self._database.read() as connection:
            return [Match(row.name, row.turn, row.role, _excerpt(row.text, words)) for row in connection.execute(found)]

    def fork(self, name: str, new: str | None = None, *, turn: int | None = None) -> str:
        """Copies the thread as far as that turn, by default its last finished one. Returns the copy's name."""
        new = new_name() if new is None else checked_name(new)
        with self._database.locks.exclusively(self._user, new), self._database.write() as connection:
            source = self._row(connection, name, hold=True)
            self._refuse_taken(connection, new)
            status = connection.scalar(select(turns.c.status).filter_by(thread_id=source.id, number=source.turns))
            finished = source.turns - (status in (RUNNING, PAUSED))
            last = finished if turn is None else turn
            if not 1 <= last <= finished:
                raise UsageError(f"Thread {name} has no finished turn {max(last, 1) if turn is None else turn}.")
            now = time.time()
            row = {"user": self._user, "name": new, "title": source.title, "created_at": now, "updated_at": now}
            copy = connection.execute(insert(threads).returning(threads.c.id), row | {"turns": last}).scalar_one()
            # Copied, not shared, so that deleting either leaves the other whole.
            for table, number in _BY_TURN:
                _copy_rows(connection, table, source.id, copy, table.c[number] <= last)
        return new

    def rename(self, name: str, new: str) -> None:
        locks, user = self._database.locks, self._user
        if checked_name(new) == self.get(name).name:
            return
        with locks.exclusively(user, name), locks.exclusively(user, new), self._database.write() as connection:
            self._refuse_taken(connection, new)
            connection.execute(update(threads).filter_by(id=self._row(connection, name).id).values(name=new))

    def undo(self, name: str) -> Message:
        """Deletes the thread's last turn, and the thread if that was its only one. Returns the turn's question."""
        with self._removing(name) as (connection, thread):
            question = self.messages(name, since_turn=thread.turns)[0]
            for table, number in _BY_TURN:
                connection.execute(delete(table).where(table.c.thread_id == thread.id, table.c[number] >= thread.turns))
            connection.execute(update(threads).filter_by(id=thread.id).values(turns=thread.turns - 1))
            connection.execute(delete(threads).filter_by(id=thread.id, turns=0))
        return question

    def delete(self, name: str) -> None:
        with self._removing(name) as (connection, thread):
            connection.execute(delete(threads).filter_by(id=thread.id))

    @contextmanager
    def _removing(self, name: str) -> Iterator[tuple[Connection, Row[*tuple[Any, ...]]]]:
        """A transaction that deletes the thread's last turn or more, after which no trace of it is left."""
        with self._database.locks.exclusively(self._user, name), self._database.write() as connection:
            thread = self._row(connection, name, hold=True)
            last = connection.execute(select(turns).filter_by(thread_id=thread.id, number=thread.turns)).one()
            drop_checkpoints(connection, last.writer)
            yield connection, thread
        self._database.scrub()

    def _describe(self, *conditions: ColumnElement[bool], limit: int | None = None) -> builtins.list[Thread]:
        found: Select[*tuple[Any, ...]] = (
            select(*threads.c["name", "title", "turns", "created_at", "updated_at"], turns.c.status)
            .join(turns, (turns.c.thread_id == threads.c.id) & (turns.c.number == threads.c.turns))
            .where(threads.c.user == self._user, *conditions)
            .order_by(threads.c.updated_at.desc())
            .limit(limit)
        )
        with self._database.read() as connection:
            return [Thread(*row) for row in connection.execute(found)]

    def _row(self, connection: Connection, name: str, *, hold: bool = False) -> Row[*tuple[Any, ...]]:
        """`hold` keeps Postgres from deleting a thread's turns halfway through their copying."""
        found = select(threads).filter_by(user=self._user, name=checked_name(name))
        if row := connection.execute(found.with_for_update(key_share=True) if hold else found).first():
            return row
        raise _no_such(name)

    def _refuse_taken(self, connection: Connection, name: str) -> None:
        if connection.scalar(select(threads.c.id).filter_by(user=self._user, name=name)):
            raise UsageError(f"There is already a thread named {name}.")


def _no_such(name: str) -> NotFoundError:
    return NotFoundError(f"There is no thread named {name}. `gofer threads list` shows them.")


def _copy_rows(connection: Connection, table: Table, source: int, target: int, wanted: ColumnElement[bool]) -> None:
    kept = [column for column in table.c if column.name not in ("id", "thread_id", "key")]
    rows = select(literal(target), *kept).where(table.c.thread_id == source, wanted).order_by(*table.primary_key)
    connection.execute(insert(table).from_select([table.c.thread_id, *kept], rows))


def _excerpt(text: str, words: list[str]) -> str:
    hit = re.search("|".join(map(re.escape, words)), text, re.IGNORECASE)
    start = max(0, (hit.start() if hit else 0) - _EXCERPT_LENGTH // 3)
    end = start + _EXCERPT_LENGTH
    return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")
