"""The account of a running turn: its messages and what it has spent. Specialists share it with the main agent."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from langchain_core.messages import AIMessage, BaseMessage

from gofer.agent import records
from gofer.errors import LimitError, ModelError, StorageError
from gofer.events import Answer, Call, Json, Notice, PendingCall, Status, Usage
from gofer.models import Model
from gofer.progress import report
from gofer.settings import Limits
from gofer.storage.transcript import CANCELLED, PAUSED, RUNNING, Message, StoredTurn, Transcript, how_to_decide
from gofer.text import signature


class Turn:
    def __init__(self, stored: StoredTurn, transcript: Transcript | None, limits: Limits, model: str) -> None:
        """With no transcript the turn is not kept, and so cannot wait for an approval."""
        self.stored = stored
        self.transcript = transcript
        self.limits = limits
        self.rows = list(stored.messages)
        self.answered_by: str = stored.outcome.get("answered_by", model)
        self.model_calls: int = stored.outcome.get("model_calls", 0)
        self.usage = Usage(*stored.outcome.get("usage", ()))
        self.pending: dict[str, Json] = stored.outcome["pending"] if stored.status == PAUSED else {}
        """PendingCalls by the id of the interrupt that waits for each."""
        self.asked_before = {call["id"] for row in self.rows for call in row.details.get("calls", ())}
        """Calls from before the turn was interrupted. One of these that has no result may have run all the same."""
        self._model = model
        self._began = time.perf_counter() - stored.outcome.get("seconds", 0)
        self._known_cost: float = stored.outcome.get("known_cost", 0)
        """One reply of unknown price makes the usage's cost unknown. The others still count against the limit."""
        self._saving = threading.Lock()
        self._fault: StorageError | None = None

    @property
    def question(self) -> Message:
        return self.rows[0]

    @property
    def untrusted(self) -> bool:
        """Whether outside text has come into this turn."""
        return any("untrusted" in row.details for row in self.rows)

    def add(self, row: Message, specialist: str | None = None) -> None:
        self.rows.append(replace(row, details=row.details | {"specialist": specialist}) if specialist else row)

    def result_row(self, call_id: str | None) -> Message | None:
        return next((row for row in self.rows if row.role == "tool" and row.details["call_id"] == call_id), None)

    def results_of(self, step: AIMessage) -> list[Call]:
        ids = {call["id"] for call in step.tool_calls}
        return [call for call in records.calls_in(self.rows) if call.id in ids]

    def take_back_shortcut(self) -> None:
        del self.rows[1:]
        self.answered_by = self._model

    async def ask(self, model: Model, messages: Sequence[BaseMessage], tools: Sequence[Json] = ()) -> AIMessage:
        """Every model call of the turn goes through here, and counts against its limits."""
        if self.model_calls >= self.limits.model_calls:
            raise LimitError(f"Stopped at the limit of {self.limits.model_calls} model calls (limits.model_calls).")
        if self._known_cost and self._known_cost >= self.limits.cost_usd:
            raise LimitError(f"Stopped at the cost limit of ${self.limits.cost_usd:g} (limits.cost_usd).")
        self.model_calls += 1  # Before the call, so that specialists running at once cannot pass the limit together.
        try:
            reply = await model.reply(messages, tools)
        except ModelError as error:
            self._spend(model, getattr(error, "usage", Usage()), getattr(error, "inferences", 0))
            raise
        finally:
            self.model_calls -= 1
        self._spend(model, reply.usage, reply.inferences)
        return reply.message

    async def save(self, status: str = RUNNING) -> None:
        if self.transcript:
            await self.transcript.database.call(self.write, status)

    async def cancel(self) -> None:
        if self.answered_by == "shortcut":  # Asked again, it can start afresh and still go on to the model.
            self.take_back_shortcut()
        self.pending = {}
        with suppress(StorageError):  # The thread's next turn marks it then.
            await self.save(CANCELLED)

    def write(self, status: str) -> None:
        """Writes whatever is not yet written, so a call whose own save was cancelled goes with the next."""
        with self._saving:
            if self._fault:  # That write may have been committed all the same, and must not be made twice.
                raise self._fault
            if self.transcript and self.stored.status == RUNNING:
                unsaved = self.rows[len(self.stored.messages) :]
                try:
                    self.transcript.save(self.stored, unsaved, status, self._outcome(status))
                except StorageError as error:
                    self._fault = error
                    raise

    def answer(self, status: Status, thread: str) -> Answer:
        pending = [PendingCall(**call) for call in self.pending.values()]
        text = _waiting_for(pending, thread) if status == "needs_approval" else self.rows[-1].text
        calls = records.calls_in(self.rows)
        return Answer(
            status, text, thread, self.answered_by, calls, pending, [], self.model_calls, self.usage, self._seconds()
        )

    def _seconds(self) -> float:
        return round(float(time.perf_counter() - self._began), 4)

    def _spend(self, model: Model, usage: Usage, inferences: int) -> None:
        is_first_unknown = usage.cost_usd is None and self.usage.cost_usd is not None
        if is_first_unknown and self.limits.cost_usd != Limits.cost_usd:  # Whoever set a limit relies on it.
            report(Notice(f"The price of {model.spec} is not known, so limits.cost_usd does not count its calls."))
        self.model_calls += inferences
        self.usage += usage
        self._known_cost += usage.cost_usd or 0

    def _outcome(self, status: str) -> Json:
        outcome = {
            "answered_by": self.answered_by,
            "model_calls": self.model_calls,
            "usage": list(asdict(self.usage).values()),
            "seconds": self._seconds(),
        }
        if status in (RUNNING, CANCELLED, PAUSED):  # What another process needs to finish the turn.
            return self.stored.outcome | outcome | {"pending": self.pending, "known_cost": self._known_cost}
        return outcome


def _waiting_for(pending: Sequence[PendingCall], thread: str) -> str:
    calls = "\n".join(f"  {signature(call.tool, call.args)}" for call in pending)
    return f"Waiting for your approval:\n{calls}\n{how_to_decide(thread)}."
