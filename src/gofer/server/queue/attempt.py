"""One worker's attempt at one run: claim it, carry it out, and write its events for as long as the claim holds."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from gofer.assistant import Assistant
from gofer.errors import StorageError
from gofer.events import Event, Notice, TextWithdrawn
from gofer.server.logs import log
from gofer.server.requests import Question, Verdict
from gofer.server.runs import Ending, perform, wait
from gofer.storage.run_table import Claim, RunTable
from gofer.storage.runs import RunId
from gofer.storage.transcript import CANCELLED, PAUSED, RUNNING, Transcript

T = TypeVar("T")

_GATHER_SECONDS = 0.05
"""How long events gather, so that a streamed answer is not a transaction a word."""
_RETRY_SECONDS = 0.5
_REQUESTS: dict[str, type[Question | Verdict]] = {kind.__name__: kind for kind in (Question, Verdict)}


class Attempt:
    def __init__(self, assistant: Assistant, row: int) -> None:
        self._assistant = assistant
        self._database = assistant.database
        self._table = RunTable(assistant.database)
        self._most_attempts = assistant.settings.server.attempts
        self._row = row
        self._unwritten: list[str] = []
        self._news, self._ended = asyncio.Event(), asyncio.Event()

    async def make(self) -> None:
        claim = await self._patiently(self._claim)
        if claim is None:
            return
        turn = asyncio.create_task(self._carry_out(claim))
        turn.add_done_callback(self._note_end)
        try:
            await self._write_events(claim, turn)
        except asyncio.CancelledError:
            await _stop(turn)
            with suppress(StorageError):
                await self._database.call(self._table.hand_back, claim)
            raise
        finally:
            await _stop(turn)

    async def _carry_out(self, claim: Claim) -> Ending:
        if claim.attempts > self._most_attempts:
            text = f"The run was given up: {self._most_attempts} workers died while running it (server.attempts)."
            return Ending.failure(claim.run, text)
        stored = json.loads(claim.request)
        request = _REQUESTS[stored["kind"]].model_validate(stored["body"])
        for tries in range(self._most_attempts):
            if tries or claim.events:
                self._record(TextWithdrawn())
                self._record(Notice("The run was interrupted, and goes on from its last finished step."))
            ending = await perform(self._assistant, claim.run, request, self._record)
            if ending.answer.status != "failed" or ending.error:
                break
            if await self._patiently(lambda: self._failure_stands(claim.run, request)):
                break
        return ending

    def _failure_stands(self, run: RunId, request: Question | Verdict) -> bool:
        """False if the turn failed for want of the database, and can go on now that it is back."""
        transcript = Transcript(self._database, run.user, run.thread)
        if turn := transcript.find(run.key):
            return turn.status not in (RUNNING, CANCELLED)
        latest = transcript.find()
        return isinstance(request, Question) and latest is not None and latest.status == PAUSED

    def _record(self, event: Event) -> None:
        self._unwritten.append(json.dumps(event.to_json()))
        self._news.set()

    def _note_end(self, turn: object) -> None:
        self._ended.set()
        self._news.set()

    async def _write_events(self, claim: Claim, turn: asyncio.Task[Ending]) -> None:
        ending = None
        while ending is None:
            await self._news.wait()
            await wait(self._ended, _GATHER_SECONDS)
            self._news.clear()
            events, self._unwritten = self._unwritten, []
            if turn.done():
                ending = turn.result()
                events.append(ending.written())
            if not await self._patiently(self._append, claim, events, ending is not None):
                log("run lost", run=claim.run.key)
                return
            claim.events += len(events)
        ending.log(claim.run)

    def _claim(self) -> Claim | None:
        with self._database.write() as connection:
            return self._table.claim(connection, self._row)

    def _append(self, claim: Claim, events: list[str], last: bool) -> bool:
        with self._database.write() as connection:
            return self._table.append(connection, claim, events, last=last)

    async def _patiently(self, function: Callable[..., T], *args: object) -> T:
        """Waits out an outage of the database."""
        while True:
            with suppress(StorageError):
                return await self._database.call(function, *args)
            await asyncio.sleep(_RETRY_SECONDS)


async def _stop(turn: asyncio.Task[Ending]) -> None:
    if not turn.done():
        turn.cancel()
        await asyncio.wait([turn])
