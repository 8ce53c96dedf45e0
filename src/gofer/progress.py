"""Lets code at any depth report an event to whoever runs the current turn."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from gofer.events import Event

Listener = Callable[[Event], None]

_listener: ContextVar[Listener] = ContextVar("gofer_listener", default=lambda event: None)


def report(event: Event) -> None:
    """Safe from a worker thread that inherited the context, as `asyncio.to_thread` arranges."""
    _listener.get()(event)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def muting(*kinds: type[Event]) -> Iterator[None]:
    """Keeps a specialist's or a summary's words out of the main answer."""
    outer = _listener.get()
    with reporting_to(lambda event: None if isinstance(event, kinds) else outer(event)):
        yield
