"""Runs async code for a caller that is not async. The loop has a thread of its own, so this works in a notebook."""

import asyncio
import threading
from collections.abc import Collection, Coroutine
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()


def _background_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _starting:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="gofer-loop", daemon=True).start()
        return _loop


class Running(Generic[T]):
    """A coroutine under way. Leaving the `with` block early cancels it and waits while it tidies up."""

    def __init__(self, work: Coroutine[Any, Any, T]) -> None:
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
        wait([work.outcome for work in works])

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
