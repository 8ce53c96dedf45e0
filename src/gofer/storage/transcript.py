"""Writes turns to the transcript, and reads back what a turn needs. The caller holds the thread's lock."""

from __future__ import annotations

import json
import secrets
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sqlalchemy import Connection, Text, bindparam, cast, insert, select, union_all, update

from gofer.errors import BusyError, NotFoundError, StorageError
from gofer.events import Json
from gofer.storage.checkpoints import drop_checkpoints
from gofer.storage.database import Database
from gofer.storage.schema import decision_keys, messages, summaries, threads, turns
from gofer.storage.summaries import without_forgotten_facts

RUNNING, CANCELLED, PAUSED = "running", "cancelled", "needs_approval"
_TITLE_LENGTH = 60
_MOST_CHARACTERS_READ = 64_000_000
"""Of earlier turns, for one question. That is two of the largest."""


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    text: str
    details: Json = field(default_factory=dict)
    turn: int = 0


@dataclass(frozen=True)
class Summary:
    through: int = 0
    """The last turn that it covers."""
    text: str = ""
    untrusted: bool = False


@dataclass
class StoredTurn:
    thread_id: int
    number: int
    writer: str
    status: str
    outcome: Json
    messages: list[Message]


# These run on every turn, and building a statement costs more than running it.
_of_thread = turns.c.thread_id == bindparam("thread")
_this_turn = (_of_thread, turns.c.number == bindparam("turn"))
_FIND_THREAD = select(threads.c.id, threads.c.turns).where(
    threads.c.user == bindparam("user"), threads.c.name == bindparam("name")
)
_ADD_THREAD = insert(threads).returning(threads.c.id)
_TOUCH_THREAD = update(threads).where(threads.c.id == bindparam("thread"))
_FIND_TURN = select(turns).where(*_this_turn)
_FIND_KEY = union_all(
    select(turns.c.number).where(_of_thread, turns.c.key == bindparam("key")),
    select(decision_keys.c.turn).filter_by(thread_id=bindparam("thread"), key=bindparam("key")),
)
_ADD_TURN = insert(turns)
_UPDATE_TURN = update(turns).where(*_this_turn, turns.c.writer == bindparam("expected_writer"))
_ADD_MESSAGE = insert(messages)
_MESSAGES = (
    select(messages.c.role, messages.c.text, cast(messages.c.details, Text), messages.c.turn)
    .where(messages.c.thread_id == bindparam("thread"), messages.c.turn.between(bindparam("first"), bindparam("last")))
    .order_by(messages.c.turn.desc(), messages.c.id.desc())
)
_LATEST_SUMMARY = (
    select(summaries.c.through, summaries.c.text, summaries.c.untrusted)
    .where(summaries.c.thread_id == bindparam("thread"))
    .order_by(summaries.c.through.desc())
    .limit(1)
)


def how_to_decide(thread: str) -> str:
    name = shlex.quote(thread)
    return f"Run `gofer approve {name}` or `gofer deny {name}`"


def _new_writer() -> str:
    return secrets.token_hex(8)


class Transcript:
    """One thread of one user."""

    def __init__(self, database: Database, user: str, name: str) -> None:
        self.database = database
        self.user = user
        self.name = name

    def begin(self, question: Message, key: str | None, outcome: Json | None = None) -> StoredTurn:
        """Stores the question as a new turn, and the thread if it is new."""
        now = time.time()
        with self.database.write() as connection:
            if previous := self._find(connection, None):
                self._close(connection, previous)
                thread_id, number = previous.thread_id, previous.number + 1
                connection.execute(_TOUCH_THREAD, {"thread": thread_id, "turns": number, "updated_at": now})
            else:
                title = " ".join(question.text[: 4 * _TITLE_LENGTH].split())[:_TITLE_LENGTH]
                row = {"user": self.user, "name": self.name, "title": title, "created_at": now, "updated_at": now}
                thread_id, number = connection.execute(_ADD_THREAD, row | {"turns": 1}).scalar_one(), 1
            turn = StoredTurn(thread_id, number, _new_writer(), RUNNING, outcome or {}, [question])
            state = {"key": key, "writer": turn.writer, "status": RUNNING, "started_at": now, "outcome": turn.outcome}
            connection.execute(_ADD_TURN, {"thread_id": thread_id, "number": number} | state)
            _add_messages(connection, turn, [question])
        return turn

    def find(self, key: str | None = None) -> StoredTurn | None:
        """The turn that has the key, or with no key the latest."""
        with self.database.read() as connection:
            if turn := self._find(connection, key):
                turn.messages = _read_messages(connection, turn.thread_id, turn.number, turn.number)
            return turn

    def take_over(self, turn: StoredTurn, key: str | None) -> None:
        """Makes a paused or interrupted turn ours to finish."""
        writer = _new_writer()
        with self.database.write() as connection:
            latest = self._find(connection, None)
            if latest is None or latest.number != turn.number:
                raise NotFoundError(f"That turn was interrupted, and thread {self.name} has gone on since.")
            self._update(connection, turn, {"writer": writer, "status": RUNNING})
            drop_checkpoints(connection, turn.writer)
            if key and not self._find(connection, key):  # The question keeps its own key, for its own retries.
                connection.execute(
                    insert(decision_keys), {"thread_id": turn.thread_id, "key": key, "turn": turn.number}
                )
            # Read again: until now the earlier writer could still add to it.
            turn.messages = _read_messages(connection, turn.thread_id, turn.number, turn.number)
        turn.writer, turn.status = writer, RUNNING

    def save(self, turn: StoredTurn, added: Sequence[Message], status: str, outcome: Json) -> None:
        with self.database.write() as connection:
            self._update(connection, turn, {"status": status, "outcome": outcome})
            _add_messages(connection, turn, added)
        turn.messages += added
        turn.status, turn.outcome = status, outcome

    def before(self, turn: StoredTurn, most_turns: int) -> tuple[Summary, list[Message]]:
        """The latest summary, and the latest of the turns between it and this one."""
        if turn.number == 1:
            return Summary(), []
        with self.database.read() as connection:
            row = connection.execute(_LATEST_SUMMARY, {"thread": turn.thread_id}).first()
            summary = self._usable(connection, turn, Summary(*row)) if row else Summary()
            first = max(summary.through + 1, turn.number - most_turns)
            return summary, _read_messages(connection, turn.thread_id, first, turn.number - 1)

    def add_summary(self, turn: StoredTurn, summary: Summary) -> Summary:
        """Returns it as it is stored."""
        with self.database.write() as connection:
            summary = self._usable(connection, turn, summary)
            self._update(connection, turn, {"status": RUNNING})
            connection.execute(insert(summaries), {"thread_id": turn.thread_id} | vars(summary))
        return summary

    def _usable(self, connection: Connection, turn: StoredTurn, summary: Summary) -> Summary:
        return replace(summary, text=without_forgotten_facts(connection, self.user, turn.thread_id, summary.text))

    def _find(self, connection: Connection, key: str | None) -> StoredTurn | None:
        thread = connection.execute(_FIND_THREAD, {"user": self.user, "name": self.name}).first()
        if thread is None:
            return None
        number = connection.scalar(_FIND_KEY, {"thread": thread.id, "key": key}) if key else thread.turns
        row = connection.execute(_FIND_TURN, {"thread": thread.id, "turn": number}).first()
        return StoredTurn(thread.id, row.number, row.writer, row.status, row.outcome, []) if row else None

    def _close(self, connection: Connection, previous: StoredTurn) -> None:
        if previous.status == PAUSED:
            raise BusyError(f"Thread {self.name} is waiting for an approval. {how_to_decide(self.name)} first.")
        if previous.status == RUNNING:  # We hold the lock, so its process died or froze.
            self._update(connection, previous, {"status": CANCELLED, "writer": _new_writer()})
        if previous.status in (RUNNING, CANCELLED):  # It may have been about to pause.
            drop_checkpoints(connection, previous.writer)

    def _update(self, connection: Connection, turn: StoredTurn, values: Json) -> None:
        which = {"thread": turn.thread_id, "turn": turn.number, "expected_writer": turn.writer}
        if not connection.execute(_UPDATE_TURN, which | values).rowcount:
            raise StorageError(f"Another process has taken over thread {self.name}, so this turn was stopped.")


def _add_messages(connection: Connection, turn: StoredTurn, added: Sequence[Message]) -> None:
    if added:
        place = {"thread_id": turn.thread_id, "turn": turn.number}
        connection.execute(_ADD_MESSAGE, [vars(message) | place for message in added])


def _read_messages(connection: Connection, thread_id: int, first: int, last: int) -> list[Message]:
    """Whole turns. Where they hold too much to keep in memory, only the latest."""
    found: list[Message] = []
    characters = 0
    which = {"thread": thread_id, "first": first, "last": last}
    # Postgres would send every row at once. SQLite reads one at a time as it is.
    options = {"yield_per": 16} if first < last and connection.dialect.name != "sqlite" else {}
    with connection.execute(_MESSAGES, which, execution_options=options) as newest_first:
        for role, text, details, turn in newest_first:
            found.append(Message(role, text, json.loads(details), turn))
            characters += len(text) + len(details)
            if role == "user" and characters > _MOST_CHARACTERS_READ:
                break
    return found[::-1]
