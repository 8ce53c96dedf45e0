"""What names a run, and what is read of one."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class RunId:
    user: str
    thread: str
    key: str
    """Finds the run's turn in the transcript."""


@dataclass(frozen=True)
class Page:
    """What a run has added to its events, each as JSON text."""

    events: Sequence[str]
    total: int
    ending: str | None
    """The run's last event, once it has ended."""
