"""Runs async code for a caller that is not async. The loop has a thread of its own, so this works in a notebook."""

import asyncio
import os
import sys
import threading
from collections.abc import Collection, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, Generic, TypeVar

from gofer.errors import UsageError

T = TypeVar("T")

_LOOP_THREAD = "gofer-loop"
_SECONDS_TO_TIDY_UP = 0.3

_loops: dict[int, asyncio.AbstractEventLoop] = {}
"""By process id: a forked child inherits the loop, but not the thread that runs it."""
_starting = threading.Lock()
_left_behind: set[Future[Any]] = set()


def _background_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        if os.getpid() not in _loops:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=_run_forever, args=[loop], name=_LOOP_THREAD, daemon=True).start()
        return _loops[os.getpid()]


def _run_forever(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # A task that raises one of these stops its loop. Whoever awaits the task still gets the error.
        with suppress(KeyboardInterrupt, SystemExit):
            loop.run_forever()


class Running(Generic[T]):
    """A coroutine under way. Leaving the `with` block early cancels it and waits while it tidies up."""

    def __init__(self, work: Coroutine[Any, Any, T]) -> None:
        if threading.current_thread().name == _LOOP_THREAD:
            work.close()
            raise UsageError("An async tool or a listener cannot wait for gofer. Use the async method, such as aask.")
        self.outcome: Future[T] = Future()
        self._loop = _background_loop()
        self._loop.call_soon_threadsafe(self._start, work)

    def __enter__(self) -> "Running[T]":
        return self

    def __exit__(self, *error: object) -> None:
        if not self.outcome.done():
            Running.cancel_all([self])

    @staticmethod
    def cancel_all(works: Collection["Running[Any]"]) -> None:
        """All in one go, so that none starts because another has stopped."""
        _background_loop().call_soon_threadsafe(lambda: [work._task.cancel() for work in works])
        # After Ctrl-C, an async tool that blocks the loop is not waited for. Its turn's finished steps are stored.
        seconds = _SECONDS_TO_TIDY_UP if isinstance(sys.exception(), KeyboardInterrupt) else None
        for outcome in wait([work.outcome for work in works], seconds).not_done:
            _left_behind.add(outcome)
            outcome.add_done_callback(_left_behind.discard)

    def _start(self, work: Coroutine[Any, Any, T]) -> None:
        self._task = self._loop.create_task(work)
        self._task.add_done_callback(self._finish)

    def _finish(self, task: asyncio.Task[T]) -> None:
        try:
            self.outcome.set_result(task.result())
        except BaseException as error:
            self.outcome.set_exception(error)


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    with Running(work) as running:
        return running.outcome.result()


def is_held_up() -> bool:
    """Whether work that Ctrl-C gave up on may still be blocking the loop."""
    return bool(_left_behind)


async def to_its_end(work: asyncio.Future[T], *, cancel: bool) -> T:
    """A cancelled caller still waits for the work, and passes on one cancellation at most, however many it gets."""
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        if cancel:
            work.cancel()
        ended = asyncio.gather(work, return_exceptions=True)
        while not ended.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([ended])
        raise
