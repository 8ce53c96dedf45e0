"""The account of a running turn: its messages and what it has spent. Specialists share it with the main agent."""

import shlex
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, replace

from langchain_core.messages import AIMessage, BaseMessage

from gofer.agent import records
from gofer.errors import LimitError, ModelError
from gofer.events import Answer, Call, Json, PendingCall, Status, Usage
from gofer.models import Model
from gofer.settings import Limits
from gofer.storage.transcript import RUNNING, Message, StoredTurn, Transcript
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
        self.pending: dict[str, Json] = stored.outcome.get("pending", {})
        """PendingCalls by the id of the interrupt that waits for each."""
        self.asked_before = {call["id"] for row in self.rows for call in row.details.get("calls", ())}
        """Calls from before the turn was interrupted. One of these that has no result may have run all the same."""
        self._model = model
        self._began = time.perf_counter() - stored.outcome.get("seconds", 0)
        self._saving = threading.Lock()

    @property
    def question(self) -> Message:
        return self.rows[0]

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
        if (self.usage.cost_usd or 0) >= self.limits.cost_usd:
            raise LimitError(f"Stopped at the cost limit of ${self.limits.cost_usd:g} (limits.cost_usd).")
        self.model_calls += 1  # Before the call, so that specialists running at once cannot pass the limit together.
        try:
            reply = await model.reply(messages, tools)
        except ModelError as error:
            self.usage += getattr(error, "usage", Usage())
            self.model_calls += getattr(error, "inferences", 0)
            raise
        finally:
            self.model_calls -= 1
        self.model_calls += reply.inferences
        self.usage += reply.usage
        return reply.message

    async def save(self, status: str = RUNNING) -> None:
        if self.transcript:
            await self.transcript.database.call(self._write, self.transcript, status)

    def answer(self, status: Status, thread: str) -> Answer:
        pending = [PendingCall(**call) for call in self.pending.values()]
        text = _waiting_for(pending, thread) if status == "needs_approval" else self.rows[-1].text
        calls = records.calls_in(self.rows)
        return Answer(
            status, text, thread, self.answered_by, calls, pending, [], self.model_calls, self.usage, self._seconds()
        )

    def _seconds(self) -> float:
        return round(float(time.perf_counter() - self._began), 4)

    def _write(self, transcript: Transcript, status: str) -> None:
        """Writes whatever is not yet written, so a call whose own save was cancelled goes with the next."""
        with self._saving:
            outcome = {
                "answered_by": self.answered_by,
                "model_calls": self.model_calls,
                "usage": list(asdict(self.usage).values()),
                "seconds": self._seconds(),
            }
            unsaved = self.rows[len(self.stored.messages) :]
            transcript.save(self.stored, unsaved, status, outcome | ({"pending": self.pending} if self.pending else {}))


def _waiting_for(pending: Sequence[PendingCall], thread: str) -> str:
    calls = "\n".join(f"  {signature(call.tool, call.args)}" for call in pending)
    name = shlex.quote(thread)
    return f"Waiting for your approval:\n{calls}\nRun `gofer approve {name}` or `gofer deny {name}`."
