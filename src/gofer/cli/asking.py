"""The commands that run one turn, and the chat."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from gofer.cli.backend import Backend, open_backend
from gofer.cli.options import (
    Options,
    agent_options,
    attach_option,
    complete_thread,
    output_options,
    thread_options,
    verbose_option,
)
from gofer.cli.output import EXIT_CODES, Display, EventsDisplay, JsonDisplay, PlainDisplay
from gofer.cli.question import from_words, piped_text, read_attachments
from gofer.errors import GoferError, UsageError
from gofer.events import Answer, Decision, Finished
from gofer.text import clean


@click.command()
@click.argument("words", nargs=-1, metavar="QUESTION...")
@agent_options
@thread_options
@attach_option
@click.option("-n", "--no-stdin", is_flag=True, help="Leave piped input alone.")
@output_options
def ask(
    words: tuple[str, ...],
    options: Options,
    thread: str | None,
    latest: bool,
    files: tuple[Path, ...],
    no_stdin: bool,
    **output: bool,
) -> int:
    """Answer one question. Piped input is added as context."""
    if not words and sys.stdin.isatty() and not (output["as_json"] or output["as_events"]):
        return _chat(options, thread, latest, files, output["verbose"])
    question = from_words(words)
    texts, attachments = read_attachments(files)
    context = "\n\n".join(filter(None, ["" if no_stdin else piped_text(), *texts]))

    def begin(backend: Backend, display: Display) -> Answer:
        name = chosen_thread(backend, thread, latest)
        return backend.ask(question, thread=name, context=context, attachments=attachments, on_event=display)

    return _one_turn(options, begin, **output)


@click.command()
@agent_options
@thread_options
@attach_option
@verbose_option
def chat(options: Options, thread: str | None, latest: bool, files: tuple[Path, ...], verbose: bool) -> int:
    """Chat, also when the lines come from a pipe."""
    return _chat(options, thread, latest, files, verbose)


@click.command()
@click.argument("thread", shell_complete=complete_thread)
@click.option("--call", "calls", metavar="ID", multiple=True, help="Only this call; the others keep waiting.")
@click.option("--args", metavar="JSON", help="Run the call with these arguments instead.")
@click.option("--always", is_flag=True, help="Let these tools run unasked from now on.")
@agent_options
@output_options
def approve(
    thread: str, calls: tuple[str, ...], args: str | None, always: bool, options: Options, **output: bool
) -> int:
    """Run the calls that wait in THREAD, and finish the turn."""
    from gofer.cli.approvals import read_arguments

    decision = Decision("always" if always else "approve", None if args is None else read_arguments(args))
    return _decide(options, thread, calls, decision, output)


@click.command()
@click.argument("thread", shell_complete=complete_thread)
@click.option("--call", "calls", metavar="ID", multiple=True, help="Only this call; the others keep waiting.")
@click.option("--reason", metavar="TEXT", default="", help="Tell the model why.")
@agent_options
@output_options
def deny(thread: str, calls: tuple[str, ...], reason: str, options: Options, **output: bool) -> int:
    """Refuse the calls that wait in THREAD, and finish the turn."""
    return _decide(options, thread, calls, Decision("deny", reason=reason), output)


def chosen_thread(backend: Backend, thread: str | None, latest: bool) -> str | None:
    if latest and thread is not None:
        raise UsageError("Give -t or -c, not both.")
    return backend.threads.latest() if latest else thread


def display_for_people(verbose: bool) -> Display:
    if not sys.stdout.isatty():
        return PlainDisplay(verbose)
    from gofer.cli.terminal import TerminalDisplay

    return TerminalDisplay(verbose)


def run_turn(backend: Backend, begin: Callable[[Display], Answer], display: Display, *, may_ask: bool) -> Answer:
    """Runs a turn to its end, putting approvals to the user if there is a terminal to ask on."""
    with closing(display):
        answer = begin(display)
        while answer.status == "needs_approval" and may_ask and sys.stderr.isatty():
            from gofer.cli.approvals import ask_for_decisions

            display.close()
            if not (decisions := ask_for_decisions(answer.pending)):
                break
            answer = backend.decide(answer.thread, decisions, on_event=display)
        display.finish(answer)
    return answer


def _one_turn(
    options: Options, begin: Callable[[Backend, Display], Answer], *, as_json: bool, as_events: bool, verbose: bool
) -> int:
    display = EventsDisplay() if as_events else JsonDisplay(verbose) if as_json else display_for_people(verbose)
    for_a_program = as_json or as_events
    try:
        with closing(open_backend(options)) as backend:
            answer = run_turn(backend, partial(begin, backend), display, may_ask=not for_a_program)
    except GoferError as error:
        if isinstance(error, UsageError) or not for_a_program:
            raise
        answer = Answer("failed", clean(str(error)), "", "")  # Exit code 1 always comes with an Answer.
        display(Finished(answer))
        display.finish(answer)
    return EXIT_CODES[answer.status]


def _decide(options: Options, thread: str, calls: tuple[str, ...], decision: Decision, output: dict[str, bool]) -> int:
    decisions = dict.fromkeys(calls, decision) or decision
    return _one_turn(options, lambda backend, display: backend.decide(thread, decisions, on_event=display), **output)


def _chat(options: Options, thread: str | None, latest: bool, files: tuple[Path, ...], verbose: bool) -> int:
    from gofer.cli.chat import Chat

    with closing(Chat(options, verbose)) as session:
        session.attach(files)
        session.run(chosen_thread(session.backend, thread, latest))
    return 0
