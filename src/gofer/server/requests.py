"""What a client may ask of a run. Nothing here names a model, a file or an address."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, StrictBool, model_validator

from gofer.assistant import Assistant
from gofer.events import Answer, Attachment, Decision
from gofer.progress import Listener
from gofer.storage.runs import RunId
from gofer.text import clean

CleanText = Annotated[str, AfterValidator(clean)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class TurnRequest(Body):
    system: CleanText | None = None
    cancel_on_disconnect: StrictBool = False


class Question(TurnRequest):
    """Without `thread` it starts a new one. `context` is material for the question, and is treated as data."""

    text: str
    thread: str | None = None
    context: str | None = None
    attachments: list[Attachment] = []

    async def carry_out(self, assistant: Assistant, run: RunId, on_event: Listener) -> Answer:
        return await assistant.aask(
            self.text,
            thread=run.thread,
            context=self.context,
            attachments=self.attachments,
            system=self.system,
            key=run.key,
            on_event=on_event,
        )


class Verdict(TurnRequest):
    """One `decision` for all the pending calls, or `decisions` by each call's id."""

    thread: str
    decision: Decision | None = None
    decisions: dict[str, Decision] | None = None

    @model_validator(mode="after")
    def _one_of_the_two(self) -> Self:
        if (self.decision is None) == (self.decisions is None):
            raise ValueError("give either decision or decisions")
        return self

    async def carry_out(self, assistant: Assistant, run: RunId, on_event: Listener) -> Answer:
        decided = self.decision or self.decisions or {}
        return await assistant.adecide(run.thread, decided, system=self.system, key=run.key, on_event=on_event)
