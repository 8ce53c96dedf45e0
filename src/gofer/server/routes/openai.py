"""gofer as a model behind OpenAI's protocol. The client keeps the history, and no turn is stored."""

import json
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from fastapi import Request, Response

from gofer.events import Answer, CallFinished, Event, Json, Text, TextWithdrawn, Usage
from gofer.server.chat import MODEL, ChatRequest, read_chat
from gofer.server.live import EVENT_STREAM, KEEP_ALIVE, Live
from gofer.server.local import Journal, LocalRuns
from gofer.server.problems import Problem, stopping
from gofer.server.routes.base import new_router
from gofer.server.runs import Ending
from gofer.storage.runs import RunId

router = new_router("openai")

_DESCRIPTION = {"id": MODEL, "object": "model", "created": 0, "owned_by": "gofer"}
_BETWEEN_TEXTS = "\n\n"


@router.get("/models")
async def list_models() -> Json:
    return {"object": "list", "data": [_DESCRIPTION]}


@router.get("/models/{model}")
async def get_model(model: str) -> Json:
    if model != MODEL:
        raise Problem("NotFoundError", "The only model here is `gofer`.", code="model_not_found", param="model")
    return _DESCRIPTION


@router.post("/chat/completions", response_model=Json, responses={200: {"content": {EVENT_STREAM: {}}}})
async def complete_chat(request: Request, body: ChatRequest) -> Response:
    await get_model(body.model)
    runs: LocalRuns = request.app.state.local
    run = RunId(request.user, "", secrets.token_hex(12))
    journal = runs.launch(run, read_chat(body), keep=False)
    heading = {"id": f"chatcmpl-{run.key}", "created": int(time.time()), "model": MODEL}
    cancel = partial(runs.cancel, run)
    if not body.stream:
        return Live(_whole(journal, heading), "application/json", on_close=cancel)
    with_usage = bool(body.stream_options and body.stream_options.include_usage)
    return Live(_chunks(journal, heading, with_usage), EVENT_STREAM, on_close=cancel)


@dataclass
class _Shown:
    """The text since the last call. Text before a call is the model thinking aloud, and no part of the Answer."""

    text: str = ""

    def note(self, event: Event) -> None:
        if isinstance(event, Text):
            self.text += event.text
        elif isinstance(event, TextWithdrawn | CallFinished):
            self.text = ""

    def reply(self, ending: Ending) -> str:
        """A failed tool's words are a reply like any other. A failed model or limit is an error."""
        answer = ending.answer
        if ending.cancelled:
            raise stopping()
        if ending.error:
            raise Problem(ending.error, answer.text)
        if answer.status == "failed" and self.text.strip() != answer.text.strip():
            raise Problem("ModelError", answer.text)
        return _BETWEEN_TEXTS.join([answer.text, *_denials(answer)])


def _denials(answer: Answer) -> list[str]:
    """A model may not pass on why a call was not run."""
    return list(dict.fromkeys(c.text for c in answer.calls if c.data.get("denied") and c.text not in answer.text))


async def _whole(journal: Journal, heading: Json) -> AsyncGenerator[str]:
    shown = _Shown()
    async for page in journal.follow():
        for event in page.events:
            shown.note(Event.from_json(json.loads(event)))
    ending = Ending.read(journal.events[-1])
    message = {"role": "assistant", "content": shown.reply(ending), "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
    yield json.dumps(heading | {"object": "chat.completion", "choices": [choice], "usage": _usage(ending.answer.usage)})


async def _chunks(journal: Journal, heading: Json, with_usage: bool) -> AsyncGenerator[str]:
    def chunk(**fields: object) -> str:
        return f"data: {json.dumps(heading | {'object': 'chat.completion.chunk'} | fields)}\n\n"

    def choice(delta: Json, finish_reason: str | None = None) -> str:
        return chunk(choices=[{"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}])

    opening = choice({"role": "assistant", "content": ""})
    try:
        async with aclosing(_texts(journal)) as texts:
            async for text in texts:
                yield opening + (choice({"content": text}) if text else KEEP_ALIVE)
                opening = ""
    except Problem as problem:
        if opening:
            raise
        # An error and no finish reason, so that clients raise and half an answer never looks whole.
        yield f"data: {problem.body}\n\n"
        return
    usage = chunk(choices=[], usage=_usage(Ending.read(journal.events[-1]).answer.usage)) if with_usage else ""
    yield f"{opening}{choice({}, 'stop')}{usage}data: [DONE]\n\n"


async def _texts(journal: Journal) -> AsyncGenerator[str]:
    """The reply in pieces, and an empty one after each silence."""
    shown, sent_before = _Shown(), False
    withdrawn = Problem(
        "ModelError", "The model's reply was cut off, and the text so far is not the answer. Ask again."
    )
    async for page in journal.follow():
        if page.total and not page.events:
            yield ""
        for event in (Event.from_json(json.loads(each)) for each in page.events):
            if isinstance(event, TextWithdrawn) and shown.text:
                raise withdrawn
            if isinstance(event, Text) and event.text:
                yield (_BETWEEN_TEXTS if sent_before and not shown.text else "") + event.text
                sent_before = True
            shown.note(event)
    reply = shown.reply(Ending.read(journal.events[-1]))
    if not reply.strip().startswith(shown.text.strip()):
        raise withdrawn
    if rest := reply.strip().removeprefix(shown.text.strip()):
        yield (_BETWEEN_TEXTS if sent_before and not shown.text else "") + rest


def _usage(usage: Usage) -> Json:
    total = usage.input_tokens + usage.output_tokens
    return {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens, "total_tokens": total}
