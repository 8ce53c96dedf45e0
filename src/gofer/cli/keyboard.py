"""The chat's prompt: editing, history and completion. A pasted block arrives as one line."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.output import create_output

from gofer.cli import slash
from gofer.cli.backend import AnyThreads
from gofer.cli.options import MODEL_FORMS
from gofer.errors import GoferError


class Keyboard:
    def __init__(self, threads: Callable[[], AnyThreads]) -> None:
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        self._session: PromptSession[str] = PromptSession(
            [("bold", "> ")],
            history=_Questions(threads),
            completer=_Slash(threads),
            key_bindings=keys,
            output=create_output(always_prefer_tty=True),
            reserve_space_for_menu=4,
        )

    def read(self, draft: str) -> str:
        """Empty after Ctrl-C. Raises EOFError at Ctrl-D."""
        try:
            return self._session.prompt(default=draft)
        except KeyboardInterrupt:
            return ""


class _Questions(History):
    """The transcript is the history, so a deleted thread leaves no lines behind in a second file."""

    def __init__(self, threads: Callable[[], AnyThreads]) -> None:
        super().__init__()
        self._threads = threads

    def load_history_strings(self) -> Iterator[str]:
        with suppress(GoferError):  # The first question will report it.
            yield from dict.fromkeys(self._threads().questions())

    def store_string(self, string: str) -> None:
        """The turn stores it."""


class _Slash(Completer):
    def __init__(self, threads: Callable[[], AnyThreads]) -> None:
        self._threads = threads

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        command, space, argument = document.text_before_cursor.partition(" ")
        if not space:
            return _starting_with(command, {f"/{name}": slash.summary(name) for name in slash.COMMANDS})
        if command == "/attach":
            return PathCompleter(expanduser=True).get_completions(Document(argument), complete_event)
        if command == "/model":
            return _starting_with(argument, dict.fromkeys(MODEL_FORMS, ""))
        if command == "/resume":
            with suppress(GoferError):
                return _starting_with(argument, {each.name: each.title for each in self._threads().list(limit=200)})
        return []


def _starting_with(typed: str, choices: dict[str, str]) -> list[Completion]:
    return [
        Completion(name, -len(typed), display_meta=meta) for name, meta in choices.items() if name.startswith(typed)
    ]
