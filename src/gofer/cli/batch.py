"""`gofer batch`: lines in, one Answer a line out, in order."""

from __future__ import annotations

import json
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import count
from typing import TYPE_CHECKING, TextIO

import click

from gofer.cli.asking import chosen_thread
from gofer.cli.backend import Backend, in_this_process, named_server
from gofer.cli.options import Options, agent_options, output_options, thread_options
from gofer.cli.output import Display, EventsDisplay, note, say_json, window_width
from gofer.cli.remote import Remote
from gofer.errors import GoferError, UsageError
from gofer.events import Answer, Finished
from gofer.text import LONGEST_INPUT

if TYPE_CHECKING:
    from click._termui_impl import ProgressBar

_FIELDS = ("text", "thread", "user")
# So that one slow line does not leave the other jobs idle.
_LINES_AHEAD_A_JOB = 4
_BESIDE_THE_BAR = len("  []  10000/10000  00:00:00 ")
_NOT_JSON_LINES = re.compile(r"\s*(```|// |\[\s*\{|[][]\s*$)")
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")


@click.command()
@click.argument("file", type=click.File(encoding="utf-8-sig", errors="surrogateescape"), default="-")
@click.option("-j", "--jobs", type=click.IntRange(1, 1000), default=1, help="How many lines run at once.")
@agent_options
@thread_options
@output_options
def batch(file: TextIO, jobs: int, options: Options, thread: str | None, latest: bool, **output: bool) -> None:
    """Answer each line of FILE or stdin, as JSON Lines.

    A line is a question, or {"text": ..., "thread": ..., "user": ...}. Blank lines are skipped.
    """
    import asyncio

    from gofer.blocking import Running

    if jobs > 1 and named_server(options):
        raise UsageError("With GOFER_SERVER set, lines run one at a time. Leave out --jobs.")
    display = EventsDisplay() if output["as_events"] else Display(output["verbose"])
    slots = asyncio.Semaphore(jobs)

    async def answer(number: int, line: str) -> Answer:
        async with slots:  # It admits in order, and so does a thread's lock.
            try:
                return await _ask(assistant, line, thread, display)
            except GoferError as error:
                failed = Answer("failed", f"Line {number}: {error}", "", "")
                display(Finished(failed))
                return failed

    with closing(named_server(options) or in_this_process(options)) as assistant, ExitStack() as stack:
        assistant.describe_model()  # A wrong spec or server stops the batch, not each line.
        thread = chosen_thread(assistant, thread, latest)
        if file.isatty():
            note("Type one question a line. Ctrl-D ends the batch.")
        progress = stack.enter_context(_progress_bar(file))
        under_way: deque[Running[Answer]] = deque()
        stack.callback(lambda: Running.cancel_all(under_way))

        def print_until(left: int) -> None:
            while len(under_way) > left:
                finished = under_way[0].outcome.result()
                under_way.popleft()
                if not output["as_events"]:
                    say_json(finished.to_json())
                progress.update(1)

        for number, line in _lines(file):
            under_way.append(Running(answer(number, line)))
            print_until(left=(jobs - 1) * _LINES_AHEAD_A_JOB)
        print_until(left=0)


async def _ask(assistant: Backend, line: str, thread: str | None, display: Display) -> Answer:
    fields = _read(line)
    text, thread = fields["text"], fields.get("thread", thread)
    if not isinstance(assistant, Remote):
        asker = assistant.for_user(fields["user"]) if "user" in fields else assistant
        return await asker.aask(text, thread=thread, on_event=display)
    if "user" in fields:
        raise UsageError("On a server the token says who the user is.")
    return assistant.ask(text, thread=thread, context="", attachments=(), on_event=display)


def _read(line: str) -> dict[str, str]:
    if _NOT_UTF8.search(line):
        raise UsageError("It is not UTF-8 text. Save the file as UTF-8.")
    if _NOT_JSON_LINES.match(line):
        raise UsageError("It is no question. Give one question or one JSON object a line, with no array or fence.")
    if len(line) > LONGEST_INPUT or not line.lstrip().startswith("{"):
        return {"text": line}
    try:
        fields = {name: value for name, value in json.loads(line, parse_int=str).items() if value is not None}
    except (ValueError, RecursionError) as error:
        raise UsageError(f"It begins like JSON but is not: {getattr(error, 'msg', 'nested too deeply')}.") from None
    for name, value in fields.items():
        if name not in _FIELDS or not isinstance(value, str):
            raise UsageError(f'{name!r} does not fit: a line has "text", and may have "thread" and "user", all text.')
    return {"text": ""} | fields


def _lines(file: TextIO) -> Iterator[tuple[int, str]]:
    """Of an overlong line, only enough to refuse it."""
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_INPUT + 2), ""), start=1):
        rest = line
        while len(rest) > LONGEST_INPUT and not rest.endswith("\n"):
            rest = file.readline(LONGEST_INPUT + 2)
        if line.strip():
            yield number, line.rstrip("\n")


def _progress_bar(file: TextIO) -> ProgressBar[int]:
    shown = sys.stderr.isatty() and not sys.stdout.isatty()
    total = None
    if shown and file.seekable():
        start = file.tell()
        total = sum(1 for _ in _lines(file))
        file.seek(start)
    width = min(max(window_width(sys.stderr) - _BESIDE_THE_BAR, 1), 36)  # A line that wraps cannot be drawn over.
    return click.progressbar(count(), length=total, width=width, hidden=not shown, show_pos=True, file=sys.stderr)
