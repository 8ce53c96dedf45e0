"""Takes jobs from the queue for as long as it lives, and gives dead workers' jobs back to it."""

import asyncio
from contextlib import nullcontext, suppress

import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException

from gofer.assistant import Assistant
from gofer.errors import StorageError
from gofer.server.logs import log
from gofer.server.queue import jobs
from gofer.server.queue.attempt import Attempt
from gofer.storage.run_table import RunTable

_BEATS_A_STALL = 5
# Nothing announces that a thread's lock is free, so its next job waits this long at most.
_POLL_SECONDS = 0.1
_RESTART_SECONDS = 0.5
_OUTAGE = (StorageError, ConnectorException, psycopg.Error)


class Worker:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._settings = assistant.settings.server
        self._heartbeat_seconds = self._settings.stall_seconds / _BEATS_A_STALL
        self._one_suspect = asyncio.Lock()

    async def run(self) -> None:
        """Cancelling it lets its turns go on for `grace_seconds`, then hands them back to the queue."""
        while True:
            try:
                await self._work()
            except _OUTAGE as error:  # Procrastinate's worker ends when it loses the database.
                log("database lost", error)
            if (task := asyncio.current_task()) and task.cancelling():
                return
            await asyncio.sleep(_RESTART_SECONDS)

    async def _work(self) -> None:
        database = self._assistant.database
        await database.call(jobs.set_up, database)
        app = procrastinate.App(connector=jobs.connector(database))
        app.job_manager = manager = jobs.FencedJobs(app.connector)
        app.task(name=jobs.TASK, pass_context=True, retry=True)(self._do_job)
        async with app.open_async():
            sweeper = asyncio.create_task(self._sweep(manager))
            log("working")
            try:
                await app.run_worker_async(
                    concurrency=self._settings.runs_per_worker,
                    fetch_job_polling_interval=_POLL_SECONDS,
                    update_heartbeat_interval=self._heartbeat_seconds,
                    stalled_worker_timeout=self._settings.stall_seconds,
                    shutdown_graceful_timeout=self._settings.grace_seconds,
                    install_signal_handlers=False,
                )
            finally:
                sweeper.cancel()

    async def _do_job(self, context: procrastinate.JobContext, row: int) -> None:
        # A run that kills workers takes its neighbours with it. Last attempts go one at a time, to spare those.
        is_suspect = context.job.attempts >= max(1, self._settings.attempts - 1)
        async with self._one_suspect if is_suspect else nullcontext():
            await Attempt(self._assistant, row).make()

    async def _sweep(self, manager: jobs.FencedJobs) -> None:
        database = self._assistant.database
        while True:
            await asyncio.sleep(self._heartbeat_seconds)
            with suppress(*_OUTAGE):
                await manager.retry_stalled(self._settings.stall_seconds)
                await database.call(RunTable(database).expire, self._settings.keep_events_seconds)
