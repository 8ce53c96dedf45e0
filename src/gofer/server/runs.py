"""A run is one request's work on a turn, and the numbered events that it leaves. It outlives its connection."""

from __future__ import annotations

import asyncio
import json
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Protocol

from gofer.agent.turn import Turn
from gofer.assistant import Assistant
from gofer.errors import GoferError, NotFoundError
from gofer.events import Answer, Event, Finished, Json
from gofer.progress import Listener
from gofer.server.logs import log
from gofer.server.problems import as_problem
from gofer.server.requests import Question, Verdict
from gofer.storage.runs import Page, RunId
from gofer.storage.transcript import CANCELLED, RUNNING, StoredTurn, Transcript

QUIET_SECONDS = 10
"""A follower gets a page at least this often, so that proxies keep its connection."""
PARKED = "The run was interrupted. Its finished steps are kept: repeat the request with its Idempotency-Key to go on."

Pages = AsyncGenerator[Page]


class Runs(Protocol):
    async def open(self) -> None: ...

    async def start(self, run: RunId, request: Question | Verdict, *, may_exist: bool) -> None:
        """Does nothing if the run exists, unless it was cancelled: then it goes on from where it stopped."""

    def follow(self, run: RunId, after: int) -> Pages:
        """The events after that number: a page at once, then one whenever there is news, until the run ends."""

    async def cancel(self, run: RunId) -> None: ...

    async def stop(self) -> None:
        """Takes no more runs, and finishes or parks those of this process."""


class Work(Protocol):
    async def carry_out(self, assistant: Assistant, run: RunId, on_event: Listener) -> Answer: ...


@dataclass(frozen=True)
class Ending:
    """A run's last event: `finished`, with what an Answer cannot say."""

    answer: Answer
    error: str | None = None
    """The name of the error class, if the request was refused."""
    cancelled: bool = False

    @staticmethod
    def failure(run: RunId, text: str, *, error: str | None = None, cancelled: bool = False) -> Ending:
        return Ending(Answer("failed", text, run.thread, ""), error, cancelled)

    @staticmethod
    def cancellation(run: RunId) -> Ending:
        return Ending.failure(run, "The run was cancelled.", cancelled=True)

    @staticmethod
    def read(event: str) -> Ending:
        fields = json.loads(event)
        return Ending(Answer.from_json(fields["answer"]), fields.get("error"), fields.get("cancelled", False))

    @property
    def status(self) -> Literal["finished", "refused", "cancelled"]:
        return "cancelled" if self.cancelled else "refused" if self.error else "finished"

    def written(self) -> str:
        extra: Json = {"error": self.error, "cancelled": self.cancelled}
        return json.dumps(Finished(self.answer).to_json() | {name: value for name, value in extra.items() if value})

    def log(self, run: RunId) -> None:
        answer = self.answer
        spent = {"model_calls": answer.model_calls, "cost_usd": answer.usage.cost_usd, "seconds": answer.seconds}
        log("run", None, run=run.key, user=run.user, status=self.status, answer=answer.status, **spent)


async def perform(assistant: Assistant, run: RunId, work: Work, record: Callable[[Event], None]) -> Ending:
    """`record` is called on the event loop, with every event but the last."""
    loop, loop_thread = asyncio.get_running_loop(), threading.get_ident()

    def on_event(event: Event) -> None:
        if threading.get_ident() != loop_thread:
            loop.call_soon_threadsafe(on_event, event)
        elif not isinstance(event, Finished):
            record(event)

    try:
        return Ending(await work.carry_out(assistant.for_user(run.user), run, on_event))
    except GoferError as error:
        return Ending.failure(run, str(error), error=type(error).__name__)
    except Exception as error:
        log("fault", error, run=run.key)
        return Ending.failure(run, str(as_problem(error)), error=GoferError.__name__)


async def stored_turn(assistant: Assistant, run: RunId) -> StoredTurn | None:
    return await assistant.database.call(Transcript(assistant.database, run.user, run.thread).find, run.key)


def recovered(assistant: Assistant, run: RunId, stored: StoredTurn | None) -> Page:
    """What the transcript can tell of a run whose events are no longer kept: how it ended."""
    if stored is None:
        raise no_such_run()
    if stored.status in (RUNNING, CANCELLED):
        ending = Ending.failure(run, PARKED, cancelled=True).written()
    else:
        turn = Turn(stored, None, assistant.settings.limits, "")
        ending = Ending(turn.answer(stored.status, run.thread)).written()  # type: ignore[arg-type]
    return Page([ending], 1, ending)


def no_such_run() -> NotFoundError:
    return NotFoundError("There is no such run.")


async def wait(signal: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await signal.wait()
