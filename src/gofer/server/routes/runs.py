"""Questions and decisions: start a run, follow it, cancel it."""

import base64
import hashlib
import json
import re
import secrets
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import Header, Request, Response

from gofer.events import Answer
from gofer.server.live import EVENT_STREAM, KEEP_ALIVE, Live
from gofer.server.problems import Problem
from gofer.server.requests import Question, Verdict
from gofer.server.routes.base import LARGEST_NUMBER, Count, new_router
from gofer.server.runs import Ending, Pages, Runs, no_such_run
from gofer.storage.runs import Page, RunId
from gofer.storage.threads import checked_name
from gofer.text import new_name

router = new_router("runs")

_KEY_BYTES = 12
_JSON = "application/json"
_STREAM: dict[str, Any] = {"content": {EVENT_STREAM: {}}}
IdempotencyKey = Annotated[str | None, Header(description="The same request with the same key runs once.")]


@dataclass(frozen=True)
class Run:
    id: str
    thread: str
    status: Literal["queued", "running", "finished", "refused", "cancelled"]
    answer: Answer | None = None


@router.post("/runs", response_model=Run, responses={200: _STREAM, 202: {"model": Run}})
async def ask(request: Request, body: Question, wait: bool = True, idempotency_key: IdempotencyKey = None) -> Response:
    """Streams the run's events to a client that accepts `text/event-stream`. Any other gets the ended run."""
    return await _start(request, body, wait, idempotency_key)


@router.post("/decisions", response_model=Run, responses={200: _STREAM, 202: {"model": Run}})
async def decide(
    request: Request, body: Verdict, wait: bool = True, idempotency_key: IdempotencyKey = None
) -> Response:
    """Finishes a turn that waits for approval, as a run of its own."""
    return await _start(request, body, wait, idempotency_key)


@router.get("/runs/{id}")
async def get_run(request: Request, id: str) -> Run:
    run = _parsed(request.user, id)
    async with aclosing(_runs(request).follow(run, LARGEST_NUMBER)) as pages:
        return _described(run, await anext(pages))


@router.get("/runs/{id}/events", response_class=Response, responses={200: _STREAM})
async def follow_run(request: Request, id: str, last_event_id: Annotated[Count, Header()] = 0) -> Response:
    """The events after `Last-Event-ID`, or all of them."""
    pages = _runs(request).follow(_parsed(request.user, id), last_event_id)
    return Live(_as_events(pages, last_event_id), EVENT_STREAM)


@router.post("/runs/{id}/cancel")
async def cancel_run(request: Request, id: str) -> Run:
    """The question and the finished steps are kept. A run that has ended stays as it is."""
    await _runs(request).cancel(_parsed(request.user, id))
    return await get_run(request, id)


def _runs(request: Request) -> Runs:
    runs: Runs = request.app.state.runs
    return runs


async def _start(request: Request, body: Question | Verdict, wait: bool, idempotency_key: str | None) -> Response:
    runs, run = _runs(request), _identify(request.user, body, idempotency_key)
    await runs.start(run, body, may_exist=bool(idempotency_key))
    headers = {"Location": f"/v1/runs/{_public_id(run)}"}
    if not wait:
        return Response(json.dumps(asdict(await get_run(request, _public_id(run)))), 202, headers, _JSON)
    pages = _raising_refusal(runs.follow(run, 0))
    on_close = partial(runs.cancel, run) if body.cancel_on_disconnect else None
    if EVENT_STREAM in request.headers.get("accept", ""):
        return Live(_as_events(pages, 0), EVENT_STREAM, headers, on_close)
    return Live(_as_one_run(pages, run), _JSON, headers, on_close)


def _identify(user: str, body: Question | Verdict, idempotency_key: str | None) -> RunId:
    """A repeated request gets the same thread and key, so the transcript itself knows that it has run."""
    if idempotency_key:
        request = json.dumps([idempotency_key, body.model_dump(exclude={"cancel_on_disconnect"})], sort_keys=True)
        key = hashlib.sha256(request.encode()).digest()[:_KEY_BYTES].hex()
        unnamed = key[:_KEY_BYTES]
    else:
        key, unnamed = secrets.token_hex(_KEY_BYTES), new_name()
    return RunId(user, unnamed if body.thread is None else checked_name(body.thread), key)


def _public_id(run: RunId) -> str:
    """It carries the thread's name, so that a run is found with no table of runs."""
    return run.key + base64.urlsafe_b64encode(run.thread.encode()).decode().rstrip("=")


def _parsed(user: str, id: str) -> RunId:
    if match := re.fullmatch(rf"([0-9a-f]{{{2 * _KEY_BYTES}}})([\w-]+)", id):
        with suppress(ValueError):
            if (thread := base64.urlsafe_b64decode(match[2] + "==").decode()).isprintable():
                return RunId(user, thread, match[1])
    raise no_such_run()


def _described(run: RunId, page: Page) -> Run:
    if page.ending is None:
        return Run(_public_id(run), run.thread, "running" if page.total else "queued")
    ending = Ending.read(page.ending)
    return Run(_public_id(run), run.thread, ending.status, ending.answer)


async def _raising_refusal(pages: Pages) -> Pages:
    """A request refused before anything was sent is an HTTP error. Later, its `finished` event says so."""
    async with aclosing(pages):
        page = await anext(pages)
        if not page.events:
            page = await anext(pages, page)
        if page.ending and page.total == 1 and (ending := Ending.read(page.ending)).error:
            raise Problem(ending.error, ending.answer.text)
        yield page
        async for page in pages:
            yield page


async def _as_events(pages: Pages, after: int) -> AsyncGenerator[str]:
    async with aclosing(pages):
        async for page in pages:
            numbered = enumerate(page.events, after + 1)
            yield "".join(f"id: {number}\ndata: {event}\n\n" for number, event in numbered) or KEEP_ALIVE
            after += len(page.events)


async def _as_one_run(pages: Pages, run: RunId) -> AsyncGenerator[str]:
    async with aclosing(pages):
        async for page in pages:
            latest = page
    yield json.dumps(asdict(_described(run, latest)))
