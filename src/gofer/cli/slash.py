"""The chat's slash commands. A command's docstring is its help."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gofer.cli.memory import show_facts
from gofer.cli.output import note, say_columns
from gofer.cli.threads import show_threads
from gofer.cli.tools import show_tools
from gofer.errors import UsageError

if TYPE_CHECKING:
    from gofer.cli.chat import Chat

COMMANDS: dict[str, Callable[[Chat, str], None]] = {}


def run(chat: Chat, line: str) -> bool:
    """False if the line is no command, as `/etc/hosts is what?` and `/ 2` are not."""
    match = re.fullmatch(r"/([A-Za-z]+)(?: +(.*))?", "/help" if line.lower() in ("help", "?") else line)
    if match is None:
        return False
    if match[1].lower() not in COMMANDS:
        raise UsageError(f"There is no command /{match[1]}. /help lists them.")
    COMMANDS[match[1].lower()](chat, match[2] or "")
    return True


def summary(name: str) -> str:
    return COMMANDS[name].__doc__ or ""


def _command(function: Callable[[Chat, str], None]) -> Callable[[Chat, str], None]:
    COMMANDS[function.__name__.lstrip("_")] = function
    return function


@_command
def _help(chat: Chat, _: str) -> None:
    """List the commands."""
    say_columns((f"/{name}", summary(name)) for name in COMMANDS)
    note("\nAlt-Enter starts a new line. Ctrl-C clears the line or cancels the turn. Ctrl-D or quit leaves.")


@_command
def _new(chat: Chat, name: str) -> None:
    """Start a new thread, with a NAME if you give one."""
    if name and any(thread.name == name for thread in chat.backend.threads.list()):
        raise UsageError(f"There is already a thread named {name}. /resume {name} continues it.")
    chat.thread = name or None
    note("New thread.")


@_command
def _model(chat: Chat, spec: str) -> None:
    """Show the model, or change to SPEC."""
    if spec:
        chat.use_model(spec)
    model = chat.backend.describe_model()
    note(f"{model['spec']} is answering{' now' if spec else ', because ' + model['why']}.")


@_command
def _threads(chat: Chat, _: str) -> None:
    """List the latest threads."""
    show_threads(chat.backend.threads.list(limit=20))


@_command
def _resume(chat: Chat, name: str) -> None:
    """Continue the thread NAME, or the latest."""
    chat.resume(name or chat.backend.threads.latest())


@_command
def _fork(chat: Chat, name: str) -> None:
    """Go on in a copy of this thread, with a NAME if you give one."""
    original = chat.current_thread()
    chat.thread = chat.backend.threads.fork(original, name or None)
    note(f"Now in {chat.thread}, a copy of {original}.")


@_command
def _undo(chat: Chat, _: str) -> None:
    """Delete the last turn, and put its question back to edit."""
    chat.draft = chat.backend.threads.undo(chat.current_thread()).text
    note("The last turn is deleted. What its tools did is not undone.")


@_command
def _retry(chat: Chat, _: str) -> None:
    """Ask the last question again, in place of its turn."""
    chat.retry()


@_command
def _memory(chat: Chat, _: str) -> None:
    """List what is remembered about you."""
    show_facts(chat.backend.memory.facts())


@_command
def _tools(chat: Chat, _: str) -> None:
    """List the tools."""
    show_tools(chat.backend.describe_tools())


@_command
def _attach(chat: Chat, path: str) -> None:
    """Add the text file, image or PDF at PATH to the next question."""
    if not path:
        raise UsageError("Give a file: /attach PATH")
    # A file dragged into a terminal arrives quoted, or with its spaces escaped.
    file = Path(os.path.expanduser(path.strip("'\"").replace("\\ ", " ")))  # noqa: PTH111
    chat.attach([file])
    note(f"{file.name} goes with your next question.")


@_command
def _cost(chat: Chat, _: str) -> None:
    """Show the tokens and the cost of this chat."""
    usage = chat.usage
    cost = "at a price that is not known" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
    note(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out, {cost}.")
