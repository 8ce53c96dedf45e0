"""Output for pipes and programs. The answer goes to stdout, and all else to stderr."""

import json
import os
import re
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from gofer.events import Answer, Call, CallFinished, Download, Event, Notice, Reasoning, Step
from gofer.text import printable, signature

EXIT_CODES = {"answered": 0, "failed": 1, "declined": 3, "needs_approval": 4}
_LONGEST_CALL_LINE = 100
_NARROWEST_COLUMN = 30
# Python counts these as printable, but they draw nothing: fillers and variation selectors.
_BLANK = "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"


def say(text: str, *, wrap: bool = True) -> None:
    """A terminal gets it wrapped at words, and a pipe as it is."""
    print(_wrapped(printable(text), window_width(sys.stdout) if wrap else 0), flush=True)


def note(text: str) -> None:
    print(_wrapped(printable(text), window_width(sys.stderr)), file=sys.stderr, flush=True)


def say_json(value: Any) -> None:
    # In ASCII, so that no character can be taken for a line's end or a terminal's command.
    print(json.dumps(value), flush=True)


def say_columns(rows: Iterable[Sequence[object]]) -> None:
    """The last column wraps within itself, or goes under the others where they leave it too little room."""
    cells = [[" ".join(printable(str(cell)).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    window, indent = window_width(sys.stdout), sum(widths[:-1]) + 2 * len(widths[:-1])
    lines = []
    for *first, last in cells:
        if window and window - indent < min(widths[-1], _NARROWEST_COLUMN, 2 * indent):
            lines += [_wrapped("  ".join(first), window), _wrapped(f"  {last}", window)]
        else:
            start = "".join(f"{cell:<{width}}  " for cell, width in zip(first, widths, strict=False))
            lines.append((start + _wrapped(" " * indent + last, window)[indent:]).rstrip())
    if lines:
        say("\n".join(lines), wrap=False)


def window_width(stream: TextIO) -> int:
    """0 if it is no terminal."""
    return os.get_terminal_size(stream.fileno()).columns if stream.isatty() else 0


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def local_time(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))


def revealed(text: str) -> str:
    """With JSON's escape for each character that cannot be seen, so that a call hides nothing from who approves it."""

    def shown(match: re.Match[str]) -> str:
        hidden = not match[0].isprintable() or re.match(_BLANK, match[0])
        return json.dumps(match[0])[1:-1] if hidden else match[0]

    return re.sub("[^\n -~]", shown, text)


def call_line(call: Call) -> str:
    caller = f"{call.specialist}: " if call.specialist else ""
    line = f"{'·' if call.ok else '✗'} {caller}{signature(call.tool, call.args)}"
    return line if len(line) <= _LONGEST_CALL_LINE else f"{line[: _LONGEST_CALL_LINE - 1]}…"


def download_line(event: Download, width: int) -> str:
    """It must fit on one line to be drawn over, so the name gives way first, and then the bar."""
    amount = f"{event.done // 10**6:>{len(str(event.total // 10**6))}} of {event.total // 10**6} MB"
    bar = f"[{'#' * (20 * event.done // max(event.total, 1)):.<20}] {amount}"
    forms = (f"{event.name} {bar}", f"{event.name.rpartition('/')[2]} {bar}", bar, amount)
    return next((line for form in forms if len(line := printable(f"Downloading {form}")) < width), amount)


def _wrapped(text: str, width: int) -> str:
    """A line's indent is kept on the lines it spills onto. A long path or address stays whole, to be copied."""
    if not width:
        return text
    import textwrap

    def fill(line: str) -> str:
        indent = line[: len(line) - len(line.lstrip())][: width - 1]
        return textwrap.fill(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)

    return "\n".join(line if len(line) <= width else fill(line) for line in text.split("\n"))


class Display:
    """Shows one turn's events. This one shows only what the user must not miss."""

    def __init__(self, verbose: bool = False) -> None:
        self.verbose = verbose
        self._downloads: set[str] = set()

    def __call__(self, event: Event) -> None:
        match event:
            case Notice(text):
                note(text)
            case Download(total=total) if total < 10**6:
                pass
            case Download(_, done, total) if width := window_width(sys.stderr):
                end = "\n" if done >= total else ""
                print(f"\r{download_line(event, width)}", end=end, file=sys.stderr, flush=True)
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
        if answer.status in ("answered", "declined"):
            say(answer.text)
        else:
            note(revealed(answer.text) if answer.pending else answer.text)


class JsonDisplay(Display):
    def finish(self, answer: Answer) -> None:
        say_json(answer.to_json())


class EventsDisplay(Display):
    def __call__(self, event: Event) -> None:
        say_json(event.to_json())
