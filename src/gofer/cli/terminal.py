"""Output for a person at a terminal: a spinner, a quiet line for each call, and the answer as it streams."""

from __future__ import annotations

import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.style import Style
from rich.text import Text as RichText

from gofer.cli.output import Display, call_line, download_line, revealed
from gofer.events import (
    Answer,
    Call,
    CallFinished,
    CallStarted,
    Download,
    Event,
    Notice,
    Reasoning,
    Started,
    Step,
    Text,
    TextWithdrawn,
)
from gofer.text import printable

_REDRAWS_A_SECOND = 12
_URL = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?]")


class TerminalDisplay(Display):
    def __init__(self, verbose: bool = False) -> None:
        super().__init__(verbose)
        self._out = Console(highlight=False)
        self._aside = Console(stderr=True, highlight=False)
        self._spinner = Spinner("dots", style="dim")
        self._live: Live | None = None
        self._while_live = ExitStack()
        self._drawing = threading.RLock()
        self._unprinted = ""
        self._printed = False
        self._split_at = 0.0
        self._reasoning = ""
        self._verbatim = False

    def __call__(self, event: Event) -> None:
        with self._drawing:
            if not isinstance(event, Reasoning) and self._reasoning:
                self._note(self._reasoning.strip(), "dim italic")
                self._reasoning = ""
            self._draw(event)

    def finish(self, answer: Answer) -> None:
        self.close()
        if answer.status == "needs_approval":
            self._note(revealed(answer.text), "yellow")
        elif answer.status == "failed" and not self._verbatim:
            self._note(answer.text, "red")
        elif self._verbatim:
            self._out.print(_forecast(answer, self._out.width) or _with_links(answer.text))
        self._note(_footer(answer))

    def close(self) -> None:
        with self._drawing:
            self._print_rest()
            self._while_live.close()
            self._live = None

    def _draw(self, event: Event) -> None:
        match event:
            case Started():
                self._wait_for("")
            case Text(verbatim=True):
                self._verbatim = True
            case Text(text):
                self._add(printable(text))
            case TextWithdrawn():
                self._unprinted = ""
                if self._printed:
                    self._note("The text above is no part of the answer.", "yellow")
                self._printed = False
            case CallStarted(tool=tool):
                self._print_rest()
                self._wait_for(tool)
            case CallFinished(call):
                self._note(call_line(call))
                self._wait_for("")
            case Download(_, done, total):
                self._wait_for(download_line(event, self._out.width - 2) if done < total else "")
            case Notice(text):
                self._note(text, "yellow")
            case Step(node) if self.verbose:
                self._note(f"[{node}]")
            case Reasoning(text) if self.verbose:
                *lines, self._reasoning = (self._reasoning + text).split("\n")
                for line in lines:
                    self._note(line, "dim italic")

    def _wait_for(self, what: str) -> None:
        self._spinner.update(text=RichText(printable(what), "dim", no_wrap=True))
        if self._live is None:
            self._live = Live(
                console=self._out,
                get_renderable=self._in_progress,
                refresh_per_second=_REDRAWS_A_SECOND,
                transient=True,
            )
            self._while_live.enter_context(_without_echo())
            self._while_live.enter_context(self._live)

    def _in_progress(self) -> RenderableType:
        if not (text := self._unprinted):
            return self._spinner
        from gofer.cli.markdown import Tail

        return Group("", Tail(text)) if self._printed else Tail(text)

    def _add(self, text: str) -> None:
        self._unprinted += text
        # Parsing is paced, so that a long block is not parsed again for every token.
        if "\n" in text and time.monotonic() > self._split_at:
            from gofer.cli.markdown import split_finished

            finished, self._unprinted = split_finished(self._unprinted)
            self._print(finished)
            self._split_at = time.monotonic() + 1 / _REDRAWS_A_SECOND

    def _print_rest(self) -> None:
        rest, self._unprinted = self._unprinted, ""
        self._print(rest)
        self._printed = False

    def _print(self, blocks: str) -> None:
        if blocks.strip():
            from gofer.cli.markdown import lines_of

            if self._live:
                self._live.refresh()
            self._out.print(lines_of(blocks, self._out, gap=self._printed), end="")
            self._printed = True

    def _note(self, text: str, style: str = "dim") -> None:
        # Through the console that draws the spinner, unless stderr leads elsewhere.
        console = self._out if self._aside.is_terminal else self._aside
        console.print(RichText(printable(text), style))


@contextmanager
def _without_echo() -> Iterator[None]:
    """An echoed key, ^C too, moves the cursor, and the redrawing would then leave lines behind. The keys are kept."""
    if sys.platform == "win32":
        yield
        return
    import termios

    terminal = sys.stdout.fileno()
    try:
        before = termios.tcgetattr(terminal)
        # A background job would be stopped for changing the terminal.
        ours = before[3] & termios.ECHO and os.tcgetpgrp(terminal) == os.getpgrp()
    except (OSError, termios.error):
        ours = False
    if ours:
        termios.tcsetattr(terminal, termios.TCSANOW, [*before[:3], before[3] & ~termios.ECHO, *before[4:]])
    try:
        yield
    finally:
        if ours:
            termios.tcsetattr(terminal, termios.TCSANOW, before)


def _with_links(text: str) -> RichText:
    linked = RichText(printable(text))
    for url in _URL.finditer(linked.plain):
        linked.stylize(Style(link=url[0], underline=True), *url.span())
    return linked


def _footer(answer: Answer) -> str:
    cost = f"${answer.usage.cost_usd:.4f}" if answer.usage.cost_usd else ""
    return " · ".join(filter(None, [answer.answered_by, f"{answer.seconds:.2f} s", cost, f"thread {answer.thread}"]))


def _forecast(answer: Answer, width: int) -> RenderableType | None:
    """A table, when the whole answer is the weather for several days."""
    match answer.calls:
        case [Call("get_weather", text=text, data={"days": [_, _, *_] as days} as data)] if text == answer.text:
            from rich.table import Table

            units = data["units"]
            table = Table("", "Sky", units["temperature"], box=None, pad_edge=False, header_style="dim")
            extras = {"precipitation_chance": "Rain %", "wind": f"Wind {units['wind']}"} if width >= 60 else {}
            for heading in extras.values():
                table.add_column(heading, justify="right")
            for day in days:
                low, high, *rest = (f"{round(day[name])}" if name in day else "?" for name in ("low", "high", *extras))
                when = date.fromisoformat(day["date"])
                table.add_row(
                    f"{when:%a} {when.day}", _with_links(day.get("conditions", "")), f"{low} to {high}", *rest
                )
            return Group(_with_links(data["place"]), table, _with_links(data["source"]))
    return None
