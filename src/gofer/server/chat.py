"""OpenAI's Chat Completions request, read as a question with a history."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from gofer.assistant import Assistant
from gofer.events import Answer, Attachment
from gofer.progress import Listener
from gofer.server.problems import Problem
from gofer.storage.runs import RunId
from gofer.text import clean

MODEL = "gofer"

_DATA_URL = re.compile(r"data:(image/(?:png|jpeg|gif|webp)|application/pdf);base64,([A-Za-z0-9+/=]+)")
_OWN_TOOLS = "gofer runs its own tools on the server, and cannot call the client's."
# Each with the values that ask for nothing. Any parameter not named here only tunes sampling, and is ignored.
_REFUSED: dict[str, tuple[tuple[object, ...], str]] = {
    "tools": (([],), _OWN_TOOLS),
    "functions": (([],), _OWN_TOOLS),
    "tool_choice": (("auto", "none"), _OWN_TOOLS),
    "function_call": (("auto", "none"), _OWN_TOOLS),
    "n": ((1,), "gofer gives one answer."),
    "stop": (([], ""), "gofer does not cut an answer short."),
    "logprobs": ((False,), "gofer has no log probabilities to give."),
    "response_format": (({"type": "text"},), "gofer answers in plain text."),
    "modalities": ((["text"],), "gofer answers in plain text."),
    "audio": ((), "gofer answers in plain text."),
}


class ImageUrl(BaseModel):
    url: str


class File(BaseModel):
    filename: str | None = None
    file_data: str | None = None


class Part(BaseModel):
    type: Literal["text", "image_url", "file"]
    text: str = ""
    image_url: ImageUrl | None = None
    file: File | None = None


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None
    tool_calls: list[object] | None = None

    def parts(self) -> list[Part]:
        return [Part(type="text", text=self.content)] if isinstance(self.content, str) else self.content or []

    def text(self) -> str:
        return "\n".join(part.text for part in self.parts() if part.type == "text")


class StreamOptions(BaseModel):
    include_usage: StrictBool | None = None


class ChatRequest(BaseModel):
    """Sampling parameters are accepted and ignored. Those that would change what an answer is are refused."""

    model_config = ConfigDict(extra="allow")

    model: str = Field(json_schema_extra={"enum": [MODEL]})
    messages: list[ChatMessage] = Field(min_length=1)
    stream: StrictBool | None = None
    stream_options: StreamOptions | None = None


@dataclass(frozen=True)
class Chat:
    question: str
    history: list[tuple[str, str]]
    attachments: list[Attachment]
    system: str | None

    async def carry_out(self, assistant: Assistant, run: RunId, on_event: Listener) -> Answer:
        return await assistant.aask(
            self.question, history=self.history, attachments=self.attachments, system=self.system, on_event=on_event
        )


def read_chat(request: ChatRequest) -> Chat:
    for name, (harmless, why) in _REFUSED.items():
        if getattr(request, name, None) not in (None, *harmless):
            raise Problem("UsageError", f"`{name}` is not supported: {why}", code="unsupported_parameter", param=name)
    if any(message.role in ("tool", "function") or message.tool_calls for message in request.messages):
        raise _bad_messages(f"The messages hold a tool call or its result: {_OWN_TOOLS}")
    spoken = [message for message in request.messages if message.role in ("user", "assistant")]
    if not spoken or spoken[-1].role != "user":
        raise _bad_messages("The last message must be the user's.")
    instructions = "\n\n".join(each.text() for each in request.messages if each.role in ("system", "developer"))
    # The history is text only, so files from earlier messages go with the question.
    attachments = [_attachment(part) for message in spoken for part in message.parts() if part.type != "text"]
    history: list[tuple[str, str]] = [(message.role, message.text()) for message in spoken[:-1]]
    return Chat(spoken[-1].text(), history, attachments, clean(instructions).strip() or None)


def _attachment(part: Part) -> Attachment:
    url = part.image_url.url if part.image_url else part.file and part.file.file_data
    if not (match := _DATA_URL.fullmatch(url or "")):
        raise _bad_messages("Send an image or a PDF as a base64 data URL. The server fetches no address for a client.")
    return Attachment((part.file and part.file.filename) or "attachment", match[1], match[2])


def _bad_messages(message: str) -> Problem:
    return Problem("UsageError", message, param="messages")
