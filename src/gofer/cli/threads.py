"""`gofer threads`."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from gofer.cli.backend import open_threads
from gofer.cli.options import complete_thread, json_option
from gofer.cli.output import counted, local_time, note, say, say_columns, say_json
from gofer.errors import UsageError
from gofer.events import Json
from gofer.text import signature

if TYPE_CHECKING:
    from gofer.storage.threads import Thread
    from gofer.storage.transcript import Message

_name_argument = click.argument("name", shell_complete=complete_thread)
_UNFINISHED = {"needs_approval": "[needs approval] ", "running": "[unfinished] "}


@click.group()
def threads() -> None:
    """List, read, search and manage conversations."""


@threads.command("list")
@click.option("--limit", type=click.IntRange(1, 10**9), help="Only this many.")
@json_option
def list_threads(limit: int | None, as_json: bool) -> None:
    """The threads, latest first."""
    found = open_threads().list(limit)
    if as_json:
        say_json([vars(thread) for thread in found])
    else:
        show_threads(found)


@threads.command()
@_name_argument
@json_option
def show(name: str, as_json: bool) -> None:
    """A thread's messages."""
    messages = open_threads().messages(name)
    if as_json:
        say_json([_fields(message) for message in messages if message.text])
    else:
        say("\n".join(as_text(messages)).strip())


@threads.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="Only this many.")
@json_option
def search(text: tuple[str, ...], limit: int, as_json: bool) -> None:
    """The newest messages that hold every word of TEXT."""
    found = open_threads().search(" ".join(text), limit)
    if as_json:
        say_json([vars(match) for match in found])
    elif found:
        say_columns((match.thread, f"turn {match.turn}", match.role, match.excerpt) for match in found)
    else:
        note("No message holds those words.")


@threads.command()
@_name_argument
@click.argument("new", required=False)
@click.option("--turn", type=int, help="Copy only as far as this turn.")
def fork(name: str, new: str | None, turn: int | None) -> None:
    """Copy a thread, and print the copy's name."""
    say(open_threads().fork(name, new, turn=turn))


@threads.command()
@_name_argument
@click.argument("new")
def rename(name: str, new: str) -> None:
    """Give a thread another name."""
    open_threads().rename(name, new)
    note(f"{name} is now {new}.")


@threads.command()
@_name_argument
@click.option("--format", "form", type=click.Choice(["markdown", "json"]), default="markdown", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def export(name: str, form: str, as_json: bool) -> None:
    """Print a thread as a document."""
    store = open_threads()
    thread, messages = store.get(name), store.messages(name)
    if as_json or form == "json":
        say_json(vars(thread) | {"messages": [_fields(message) for message in messages]})
    else:
        say("\n\n".join([f"# {thread.title}", *_as_markdown(messages)]), wrap=False)


@threads.command()
@_name_argument
@click.option("--yes", is_flag=True, help="Do not ask.")
def delete(name: str, yes: bool) -> None:
    """Delete a thread for good."""
    store = open_threads()
    thread = store.get(name)
    if not yes and not sys.stdin.isatty():
        raise UsageError(f"Deleting {name} cannot be undone. Add --yes to go ahead.")
    if yes or click.confirm(f"Delete {name} and its {counted(thread.turns, 'turn')} for good?", err=True):
        store.delete(name)
        note(f"Deleted {name}.")


def show_threads(found: Sequence[Thread]) -> None:
    if not found:
        note("There are no threads yet.")
    say_columns(
        (
            thread.name,
            local_time(thread.updated_at),
            counted(thread.turns, "turn"),
            _UNFINISHED.get(thread.status, "") + thread.title,
        )
        for thread in found
    )


def as_text(messages: Sequence[Message]) -> Iterator[str]:
    for message in messages:
        if message.role == "user":
            yield f"\n{message.turn}> {message.text}"
        elif message.role == "tool":
            yield f"{'·' if message.details['ok'] else '✗'} {_call(message)}"
        elif message.text and "specialist" not in message.details:
            yield message.text


def _as_markdown(messages: Sequence[Message]) -> Iterator[str]:
    for message in messages:
        if message.role == "user":
            yield from (f"## Turn {message.turn}", f"**You:** {message.text}")
            if context := message.details.get("context"):
                yield _as_code(context)
            yield from (f"Attached: {each['name']}" for each in message.details.get("attachments", ()))
        elif message.role == "tool":
            yield from ("**Tool:**", _as_code(f"{_call(message)}\n{message.text}"))
        elif message.text:
            yield f"**{message.details.get('specialist', 'gofer')}:** {message.text}"


def _as_code(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())


def _call(result: Message) -> str:
    return signature(result.details["tool"], result.details["args"])


def _fields(message: Message) -> Json:
    details = {name: value for name, value in message.details.items() if name != "native"}
    return {"role": message.role, "text": message.text, "turn": message.turn, **details}
