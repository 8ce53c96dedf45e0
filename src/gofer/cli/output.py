"""Output for pipes and programs. The answer goes to stdout, and all else to stderr."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from gofer.events import Answer, Call, CallFinished, Download, Event, Notice, Reasoning, Step
from gofer.text import printable, signature

EXIT_CODES = {"answered": 0, "failed": 1, "declined": 3, "needs_approval": 4}
_LINE_LENGTH = 100


def say(text: str) -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def note_wrapped(*paragraphs: str) -> None:
    import shutil
    import textwrap

    width = min(shutil.get_terminal_size().columns, _LINE_LENGTH)
    note("\n".join(textwrap.fill(paragraph, width, break_on_hyphens=False) for paragraph in paragraphs))


def say_json(value: Any) -> None:
    # In ASCII, so that no character can be taken for a line's end or a terminal's command.
    print(json.dumps(value), flush=True)


def say_columns(rows: Iterable[Sequence[object]]) -> None:
    cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells)
    if cells:
        say("\n".join(lines))


def call_line(call: Call) -> str:
    caller = f"{call.specialist}: " if call.specialist else ""
    line = f"{'·' if call.ok else '✗'} {caller}{signature(call.tool, call.args)}"
    return line if len(line) <= _LINE_LENGTH else f"{line[: _LINE_LENGTH - 1]}…"


def download_line(event: Download) -> str:
    filled = 20 * event.done // max(event.total, 1)
    return f"Downloading {event.name} [{'#' * filled:.<20}] {event.done // 10**6} of {event.total // 10**6} MB"


class Display:
    """Shows one turn's events. This one shows only what the user must not miss."""

    def __init__(self, verbose: bool = False) -> None:
        self.verbose = verbose
        self._downloads: set[str] = set()

    def __call__(self, event: Event) -> None:
        match event:
            case Notice(text):
                note(text)
            case Download() if sys.stderr.isatty():
                print(f"\r{download_line(event)}", end="\n" if event.done >= event.total else "", file=sys.stderr)
            case Download(name, _, total) if name not in self._downloads:
                self._downloads.add(name)
                note(f"Downloading {name} ({total // 10**6} MB).")
            case Step(node) if self.verbose:
                note(f"[{node}]")
            case Reasoning(text) if self.verbose:
                print(printable(text), end="", file=sys.stderr, flush=True)

    def finish(self, answer: Answer) -> None:
        """Called once the turn is over and no approval is left to ask for."""

    def close(self) -> None:
        """Gives the terminal back, however the turn ended."""


class PlainDisplay(Display):
    """A pipe cannot take text back, so it gets the answer once that is known to be whole."""

    def __call__(self, event: Event) -> None:
        super().__call__(event)
        if isinstance(event, CallFinished):
            note(call_line(event.call))

    def finish(self, answer: Answer) -> None:
        (say if answer.status in ("answered", "declined") else note)(answer.text)


class JsonDisplay(Display):
    def finish(self, answer: Answer) -> None:
        say_json(answer.to_json())


class EventsDisplay(Display):
    def __call__(self, event: Event) -> None:
        say_json(event.to_json())
