"""The queue is Procrastinate. A job holds only the number of its run's row, and locks the run's thread."""

import asyncio
import hashlib
import json
from datetime import datetime
from typing import Any, LiteralString

from procrastinate import PsycopgConnector, SyncPsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from sqlalchemy import Connection

from gofer.storage.database import Database
from gofer.storage.runs import RunId

TASK = "run"

_SET_UP_LOCK = 0x676F66657271
_TRIES = 3
_STILL_OURS = " FROM procrastinate_jobs WHERE id = %(id)s AND attempts = %(attempts)s AND status = 'doing' FOR UPDATE"
# It borrows the caller's connection, so that a run and its job are stored together or not at all.
_within_transactions = JobManager(SyncPsycopgConnector())


def set_up(database: Database) -> None:
    with database.write() as connection:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SET_UP_LOCK})")
        if connection.exec_driver_sql("SELECT to_regclass('procrastinate_jobs')").scalar() is None:
            _driver(connection).execute(SchemaManager.get_schema())


def defer(connection: Connection, run: RunId, row: int) -> int:
    lock = hashlib.sha256(json.dumps([run.user, run.thread]).encode()).hexdigest()
    job = Job(queue="gofer", task_name=TASK, task_kwargs={"row": row}, lock=lock, queueing_lock=None)
    deferred = _within_transactions.defer_job(job, _driver(connection))
    assert deferred.id is not None
    return deferred.id


def abort(connection: Connection, job: int) -> None:
    _within_transactions.cancel_job_by_id(job, abort=True, delete_job=True, connection=_driver(connection))


def connector(database: Database) -> PsycopgConnector:
    session = {"connect_timeout": 5, "options": "-c idle_in_transaction_session_timeout=15000"}
    return PsycopgConnector(conninfo=database.conninfo, kwargs=session, min_size=2, max_size=4, timeout=10)


class FencedJobs(JobManager):
    """Procrastinate ends or retries a job by its id alone. A frozen worker that woke up would then delete a job
    that another is running, and free its thread too early. Here each change also names the attempt."""

    _worker_id: int | None = None

    async def register_worker(self) -> int:
        self._worker_id = await super().register_worker()
        return self._worker_id

    async def retry_stalled(self, seconds: float) -> None:
        """Not this worker's own: if it can ask, it is alive, however late its heartbeat is."""
        for job in await self.get_stalled_jobs(seconds_since_heartbeat=seconds):
            if job.worker_id != self._worker_id:
                await self.retry_job(job)

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        await self._change(job, "SELECT procrastinate_finish_job_v1(id, 'succeeded', true)")

    async def retry_job(self, job: Job, retry_at: datetime | None = None, *args: Any, **kwargs: Any) -> None:
        await self._change(
            job,
            "SELECT CASE WHEN abort_requested THEN procrastinate_finish_job_v1(id, 'aborted', true)"
            " ELSE procrastinate_retry_job_v2(id, NULL, NULL, NULL, NULL) END",
        )

    async def _change(self, job: Job, call: LiteralString) -> None:
        """If every try fails, so has the worker's heartbeat, and the job is picked up as stalled."""
        for _ in range(_TRIES):
            try:
                await self.connector.execute_query_async(call + _STILL_OURS, id=job.id, attempts=job.attempts)
                return
            except ConnectorException:
                await asyncio.sleep(0.2)


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection
