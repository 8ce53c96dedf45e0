"""Runs as tasks of this process. Their events stay in memory, so the disk holds nothing but the transcript."""

from __future__ import annotations

import asyncio
import json

from cachetools import TTLCache

from gofer.assistant import Assistant
from gofer.events import Event, Started
from gofer.server.problems import stopping, too_many_runs
from gofer.server.requests import Question, Verdict
from gofer.server.runs import PARKED, QUIET_SECONDS, Ending, Pages, Work, perform, recovered, stored_turn, wait
from gofer.storage.runs import Page, RunId

_KEPT_BYTES = 8_000_000
_BYTES_A_JOURNAL, _BYTES_AN_EVENT = 2_000, 60


class Journal:
    """One run's events."""

    def __init__(self) -> None:
        self.events: list[str] = []
        self.ended = False
        self.in_transcript = False
        self._news = asyncio.Event()

    def record(self, event: Event) -> None:
        if not self.ended:  # A cancelled tool's thread may still report.
            self.in_transcript |= isinstance(event, Started)
            self._add(json.dumps(event.to_json()))

    def end(self, ending: Ending) -> None:
        self.in_transcript |= ending.answer.seconds > 0  # An Answer given again has no Started before it.
        self.ended = True
        self._add(ending.written())

    def size(self) -> int:
        return _BYTES_A_JOURNAL + sum(len(event) + _BYTES_AN_EVENT for event in self.events)

    async def follow(self, after: int = 0) -> Pages:
        while True:
            news = self._news
            page = Page(self.events[after:], len(self.events), self.events[-1] if self.ended else None)
            yield page
            if page.ending:
                return
            after += len(page.events)
            await wait(news, QUIET_SECONDS)

    def _add(self, event: str) -> None:
        self.events.append(event)
        self._news.set()
        self._news = asyncio.Event()


class LocalRuns:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._settings = assistant.settings.server
        self._running: dict[RunId, tuple[asyncio.Task[Ending], Journal]] = {}
        self._ended = TTLCache[RunId, Journal](_KEPT_BYTES, self._settings.keep_events_seconds, getsizeof=Journal.size)
        self.stopping = False

    @property
    def active(self) -> int:
        """How many runs are going."""
        return len(self._running)

    async def open(self) -> None:
        """There is nothing to set up."""

    async def start(self, run: RunId, request: Question | Verdict, *, may_exist: bool) -> None:
        earlier = await self._journal(run) if may_exist else None
        if earlier and earlier.ended and not Ending.read(earlier.events[-1]).cancelled:
            return
        if run not in self._running:
            self.launch(run, request, keep=True)

    def launch(self, run: RunId, work: Work, *, keep: bool) -> Journal:
        if self.stopping:
            raise stopping()
        if sum(other.user == run.user for other in self._running) >= self._settings.runs_per_user:
            raise too_many_runs(self._settings.runs_per_user)
        journal = Journal()
        task = asyncio.create_task(perform(self._assistant, run, work, journal.record))
        task.add_done_callback(lambda _: self._end(run, keep))
        self._running[run] = task, journal
        self._ended.pop(run, None)
        return journal

    async def follow(self, run: RunId, after: int) -> Pages:
        if journal := await self._journal(run):
            async for page in journal.follow(after):
                yield page
        else:
            yield recovered(self._assistant, run, await stored_turn(self._assistant, run))

    async def cancel(self, run: RunId) -> None:
        if run in self._running:
            await _cancel([self._running[run][0]])

    async def stop(self) -> None:
        self.stopping = True
        if tasks := [task for task, _ in self._running.values()]:
            await asyncio.wait(tasks, timeout=self._settings.grace_seconds)
            await _cancel(tasks)

    def _end(self, run: RunId, keep: bool) -> None:
        task, journal = self._running.pop(run)
        if not task.cancelled():
            ending = task.result()
        else:
            ending = Ending.failure(run, PARKED, cancelled=True) if self.stopping else Ending.cancellation(run)
        journal.end(ending)
        ending.log(run)
        if keep and journal.size() <= _KEPT_BYTES:
            self._ended[run] = journal

    async def _journal(self, run: RunId) -> Journal | None:
        if run in self._running:
            return self._running[run][1]
        journal = self._ended.get(run)
        # Any process may have deleted the thread since, and its text must not be served from here.
        if journal and journal.in_transcript and not await stored_turn(self._assistant, run):
            self._ended.pop(run, None)
            return None
        return journal


async def _cancel(tasks: list[asyncio.Task[Ending]]) -> None:
    for task in tasks:
        if not task.cancelling():  # A second cancellation would cut short the saving of the turn.
            task.cancel()
    await asyncio.wait(tasks)
