"""Runs that any process on a Postgres may carry out or follow: their requests and their events."""

from __future__ import annotations

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Text, bindparam, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from gofer.storage.database import Database
from gofer.storage.runs import Page, RunId
from gofer.storage.schema import run_events, runs, threads

CHANNEL = "gofer_runs"
"""Is notified with a run's key when the run has new events."""


@dataclass
class Claim:
    """A worker's right to add to a run. It lasts until another worker claims the run, or the run ends."""

    row: int
    run: RunId
    request: str
    writer: str
    attempts: int
    events: int


_UNENDED = runs.c.ended_at.is_(None)
_this_run = [runs.c[name] == bindparam(name) for name in ("user", "thread", "key")]
_claimed = (runs.c.id == bindparam("row"), runs.c.writer == bindparam("holder"), _UNENDED)

_FIND = select(*runs.c["id", "job", "events", "ending"]).where(*_this_run)
_READ = (
    select(runs.c.events, runs.c.ending, run_events.c.event)
    .outerjoin(run_events, (run_events.c.run_id == runs.c.id) & (run_events.c.number > bindparam("after")))
    .where(*_this_run)
    .order_by(run_events.c.number)
)
_LOCK_USER = select(func.pg_advisory_xact_lock(0, func.hashtext(bindparam("user", type_=Text))))
_COUNT_UNENDED = select(func.count()).where(runs.c.user == bindparam("user"), _UNENDED)
_ADD = insert(runs).values(attempts=0, events=0).returning(runs.c.id)
_CHANGE = update(runs).where(runs.c.id == bindparam("row"))
_CLAIM = (
    _CHANGE.where(_UNENDED)
    .values(writer=bindparam("holder"), attempts=runs.c.attempts + 1)
    .returning(*runs.c["user", "thread", "key", "request", "attempts", "events"])
)
_its_thread = (threads.c.user == runs.c.user, threads.c.name == runs.c.thread)
_ADVANCE = (
    update(runs)
    .where(*_claimed)
    .values(
        thread_id=func.coalesce(select(threads.c.id).where(*_its_thread).scalar_subquery(), runs.c.thread_id),
        turn=func.coalesce(select(threads.c.turns).where(*_its_thread).scalar_subquery(), runs.c.turn),
    )
    .returning(func.pg_notify(CHANNEL, runs.c.key))
)
# A write whose commit went unconfirmed is made again, so its events may be there already.
_ADD_EVENTS = insert(run_events).on_conflict_do_nothing()


class RunTable:
    """Every method blocks. Those that take a connection are steps of their caller's transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def lock_and_count(self, connection: Connection, user: str) -> int:
        """The user's unended runs. The user's other requests wait, on any replica, so their order is the queue's."""
        connection.execute(_LOCK_USER, {"user": user})
        return int(connection.execute(_COUNT_UNENDED, {"user": user}).scalar_one())

    def find(self, connection: Connection, run: RunId) -> Row[*tuple[Any, ...]] | None:
        return connection.execute(_FIND.with_for_update(), vars(run)).first()

    def add(self, connection: Connection, run: RunId, request: str) -> int:
        return int(connection.execute(_ADD, vars(run) | {"request": request}).scalar_one())

    def set_job(self, connection: Connection, row: int, job: int) -> None:
        connection.execute(_CHANGE, {"row": row, "job": job})

    def remove(self, connection: Connection, row: int) -> None:
        connection.execute(delete(runs).filter_by(id=row))

    def claim(self, connection: Connection, row: int) -> Claim | None:
        """None if the run has ended."""
        writer = secrets.token_hex(8)
        found = connection.execute(_CLAIM, {"row": row, "holder": writer}).first()
        return Claim(row, RunId(*found[:3]), found.request, writer, found.attempts, found.events) if found else None

    def append(self, connection: Connection, claim: Claim, events: Sequence[str], *, last: bool) -> bool:
        """False, with nothing written, if the claim is lost."""
        values: dict[str, object] = {"row": claim.row, "holder": claim.writer, "events": claim.events + len(events)}
        if last:
            values |= {"ending": events[-1], "ended_at": time.time(), "request": None}
        if connection.execute(_ADVANCE, values).first() is None:
            return False
        connection.execute(
            _ADD_EVENTS,
            [
                {"run_id": claim.row, "number": number, "event": event}
                for number, event in enumerate(events, claim.events + 1)
            ],
        )
        return True

    def hand_back(self, claim: Claim) -> None:
        """An attempt that its worker gave up in good order does not count against the run."""
        with self._database.write() as connection:
            given_up = update(runs).where(*_claimed).values(writer=None, attempts=runs.c.attempts - 1)
            connection.execute(given_up, {"row": claim.row, "holder": claim.writer})

    def read(self, run: RunId, after: int) -> Page | None:
        with self._database.read() as connection:
            rows = connection.execute(_READ, vars(run) | {"after": after}).all()
        return Page([row.event for row in rows if row.event], rows[0].events, rows[0].ending) if rows else None

    def expire(self, seconds: float) -> None:
        with self._database.write() as connection:
            connection.execute(delete(runs).where(runs.c.ended_at < time.time() - seconds))
