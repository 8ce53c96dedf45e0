"""Asks a `Model` for one reply and keeps what it reported."""

import asyncio
from dataclasses import dataclass, field

from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

from gofer.errors import ModelError
from gofer.events import Notice, Text, TextWithdrawn
from gofer.models import Model, Reply
from gofer.progress import reporting_to
from gofer.settings import Limits, Settings

PARAMETERS = {"type": "object", "properties": {"expression": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "calculate", "description": "Sums.", "parameters": PARAMETERS}}]
QUESTION = [SystemMessage("Be brief."), HumanMessage("What is 6 times 7?")]


@dataclass
class Asked:
    events: list = field(default_factory=list)
    reply: Reply | None = None
    error: ModelError | None = None

    @property
    def message(self):
        assert self.reply, self.error
        return self.reply.message

    @property
    def shown(self):
        """The text that a user is left looking at."""
        text = ""
        for event in self.of((Text, TextWithdrawn)):
            text = text + event.text if isinstance(event, Text) else ""
        return text

    @property
    def notices(self):
        return [event.text for event in self.of(Notice)]

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def with_results(self, earlier=QUESTION):
        """The history for the next call of the same turn."""
        made = [*self.message.tool_calls, *self.message.invalid_tool_calls]
        results = [ToolMessage(call.get("error", "42"), tool_call_id=call["id"], artifact="private") for call in made]
        return [*earlier, self.message, *results]


def ask(source, messages=QUESTION, tools=TOOLS, **limits):
    async def run():
        model = Model(source, Settings.load(limits=Limits(**{"retry_wait_seconds": 0} | limits)))
        try:
            asked.reply = await model.reply(messages, tools)
        except ModelError as error:
            asked.error = error
        finally:
            await model.aclose()

    asked = Asked()
    with reporting_to(asked.events.append):
        asyncio.run(run())
    return asked
