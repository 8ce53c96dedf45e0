"""Accepts runs into the queue, and follows them wherever they are carried out."""

import asyncio
import json
from contextlib import suppress

import psycopg

from gofer.assistant import Assistant
from gofer.errors import StorageError
from gofer.server.problems import stopping, too_many_runs
from gofer.server.queue import jobs
from gofer.server.queue.worker import Worker
from gofer.server.requests import Question, Verdict
from gofer.server.runs import QUIET_SECONDS, Ending, Pages, recovered, stored_turn, wait
from gofer.storage.run_table import CHANNEL, RunTable
from gofer.storage.runs import Page, RunId
from gofer.text import clean_json

_RECONNECT_SECONDS = 0.5


class QueuedRuns:
    def __init__(self, assistant: Assistant, *, with_worker: bool) -> None:
        self._assistant = assistant
        self._database = assistant.database
        self._table = RunTable(assistant.database)
        self._with_worker = with_worker
        self._followers: dict[str, set[asyncio.Event]] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._accepting = self._following = True

    async def open(self) -> None:
        await self._database.call(jobs.set_up, self._database)
        if self._with_worker:
            self._tasks.append(asyncio.create_task(Worker(self._assistant).run()))
        self._tasks.append(asyncio.create_task(self._listen()))

    async def start(self, run: RunId, request: Question | Verdict, *, may_exist: bool) -> None:
        if not self._accepting:
            raise stopping()
        await self._database.call(self._enqueue, run, request, may_exist)

    async def follow(self, run: RunId, after: int) -> Pages:
        """Ends early when this process stops. The run goes on, and any replica has the rest."""
        news = asyncio.Event()
        followers = self._followers.setdefault(run.key, set())
        followers.add(news)
        try:
            page = await self._read(run, after)
            yield page
            while not page.ending and self._following:
                after += len(page.events)
                await wait(news, QUIET_SECONDS)
                news.clear()
                try:
                    page = await self._read(run, after)
                except StorageError:  # The listener wakes us when the database is back.
                    page = Page([], page.total, None)
                yield page
        finally:
            followers.remove(news)
            if not followers:
                del self._followers[run.key]

    async def cancel(self, run: RunId) -> None:
        await self._database.call(self._cancel, run)

    async def stop(self) -> None:
        self._accepting = False
        while self._tasks:  # The worker first, so that followers hear of the turns that it finishes.
            task = self._tasks.pop(0)
            task.cancel()
            await asyncio.wait([task])
        self._following = False
        self._wake_all()

    def _enqueue(self, run: RunId, request: Question | Verdict, may_exist: bool) -> None:
        written = json.dumps(clean_json({"kind": type(request).__name__, "body": request.model_dump()}))
        limit = self._assistant.settings.server.runs_per_user
        with self._database.write() as connection:
            going = self._table.lock_and_count(connection, run.user)
            if may_exist and (earlier := self._table.find(connection, run)):
                if not (earlier.ending and Ending.read(earlier.ending).cancelled):
                    return
                self._table.remove(connection, earlier.id)
            if going >= limit:
                raise too_many_runs(limit)
            row = self._table.add(connection, run, written)
            self._table.set_job(connection, row, jobs.defer(connection, run, row))

    def _cancel(self, run: RunId) -> None:
        """Takes the run from its worker and ends it, so that it ends at once even if that worker is dead."""
        ending = Ending.cancellation(run)
        with self._database.write() as connection:
            if (found := self._table.find(connection, run)) and (claim := self._table.claim(connection, found.id)):
                self._table.append(connection, claim, [ending.written()], last=True)
                jobs.abort(connection, found.job)
                ending.log(run)

    async def _read(self, run: RunId, after: int) -> Page:
        page = await self._database.call(self._table.read, run, after)
        return page or recovered(self._assistant, run, await stored_turn(self._assistant, run))

    async def _listen(self) -> None:
        while True:
            with suppress(psycopg.Error):
                connecting = psycopg.AsyncConnection.connect(
                    self._database.conninfo, autocommit=True, connect_timeout=5
                )
                async with await connecting as connection:
                    await connection.execute(f"LISTEN {CHANNEL}")
                    self._wake_all()  # For what they missed while nobody listened.
                    async for notification in connection.notifies():
                        for news in self._followers.get(notification.payload, ()):
                            news.set()
            await asyncio.sleep(_RECONNECT_SECONDS)

    def _wake_all(self) -> None:
        for followers in self._followers.values():
            for news in followers:
                news.set()
