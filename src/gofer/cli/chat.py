"""The chat: read a line, run it as a slash command or a turn, and go on whatever happens."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gofer.cli import slash
from gofer.cli.asking import display_for_people, run_turn
from gofer.cli.backend import open_backend
from gofer.cli.options import Options
from gofer.cli.output import Display, note, say
from gofer.cli.question import read_attachments
from gofer.cli.remote import Remote
from gofer.cli.threads import as_text
from gofer.errors import GoferError, NotFoundError, UsageError
from gofer.events import Answer, Attachment, Usage
from gofer.text import clean, new_name

_FAREWELLS = ("quit", "exit", "q", "/quit", "/exit", "/q")
_WELCOME = """\
gofer works out sums and units, looks up words, weather, time, currencies, share prices and the web, and remembers \
what you tell it. Look-ups send their words to outside services; --offline stops that."""
_ABOUT_POCKET = """\
Pocket is a tiny model on this computer: it picks tools and writes no prose. For that, set ANTHROPIC_API_KEY or \
OPENAI_API_KEY, or use /model local."""


class Chat:
    def __init__(self, options: Options, verbose: bool) -> None:
        self.options = options
        self.verbose = verbose
        self.backend = open_backend(options)
        self.thread: str | None = None
        self.usage = Usage()
        self.draft = ""
        """Text that the next prompt starts with."""
        self._texts: list[str] = []
        self._attachments: list[Attachment] = []

    def run(self, thread: str | None) -> None:
        read = self._keyboard() if sys.stdin.isatty() else _piped_line
        with _going_on():
            self._open(thread)
        while True:
            try:
                line = read().strip()
            except EOFError:
                return
            if line.lower() in _FAREWELLS:
                return
            if line:
                with _going_on():
                    self._take(line)

    def ask(self, question: str) -> None:
        """Sends it with whatever was attached. If it cannot be sent, both are kept for another try."""
        if self.thread:
            self._ask_about_waiting_calls(self.thread)
        # Named before the turn, so that one that is cancelled still belongs to this chat.
        thread = self.thread = self.thread or new_name()
        texts, attachments = self._texts, self._attachments
        self._texts, self._attachments = [], []
        try:
            self._show(
                lambda display: self.backend.ask(
                    question, thread=thread, context="\n\n".join(texts), attachments=attachments, on_event=display
                )
            )
        except GoferError as error:
            self.draft = question
            if not isinstance(error, UsageError):  # They may be what is wrong.
                self._texts, self._attachments = texts, attachments
            raise

    def retry(self) -> None:
        self.backend.describe_model()  # The turn is not given up while no question can be asked.
        question = self.backend.threads.undo(self.current_thread())
        self._attachments += [Attachment(**each) for each in question.details.get("attachments", ())]
        if "typed_elsewhere" in question.details:  # Piped text must not come back as the user's own words.
            self._texts.append(question.text)
            self.ask("")
        else:
            self._texts += filter(None, [question.details.get("context")])
            self.ask(question.text)

    def current_thread(self) -> str:
        if self.thread is None:
            raise UsageError("This thread has no turns yet.")
        return self.thread

    def attach(self, paths: Sequence[Path]) -> None:
        texts, attachments = read_attachments(paths)
        self._texts += texts
        self._attachments += attachments

    def resume(self, name: str) -> None:
        """Shows the thread's last exchange, and asks about any calls that wait in it."""
        thread = self.backend.threads.get(name)
        self.thread = name
        say("\n".join(as_text(self.backend.threads.messages(name, since_turn=thread.turns))).strip())
        self._ask_about_waiting_calls(name)

    def use_model(self, spec: str) -> None:
        options = Options(**self.options.given | {"model": spec})
        backend = open_backend(options)
        try:
            backend.describe_model()  # Refuses a wrong spec while the old model is still in place.
            self.options, self.backend, backend = options, backend, self.backend
        finally:
            backend.close()

    def close(self) -> None:
        self.backend.close()

    def _take(self, line: str) -> None:
        if isinstance(self.backend, Remote):  # The engine may have left, frozen or gone stale while the chat waited.
            self.draft = line
            self.backend = open_backend(self.options)
            self.draft = ""
        if not slash.run(self, line):
            self.ask(line)

    def _ask_about_waiting_calls(self, thread: str) -> None:
        with suppress(NotFoundError):  # It has no turn yet.
            if pending := self.backend.pending(thread):
                self._show(lambda display: Answer("needs_approval", "Still waiting.", thread, "", pending=pending))

    def _open(self, thread: str | None) -> None:
        self.thread = thread
        if sys.stdin.isatty():
            spec = self.backend.describe_model()["spec"]
            first_run = not self.backend.threads.list(limit=1)
            lines = [_WELCOME, *([_ABOUT_POCKET] if spec == "pocket" else [])] if first_run else []
            note("\n\n".join([f"{spec} is answering. /help lists the commands, Ctrl-D leaves.", *lines]))
        if thread:
            try:
                self.resume(thread)
            except NotFoundError:
                note(f"New thread {thread}.")

    def _keyboard(self) -> Callable[[], str]:
        from gofer.cli.keyboard import Keyboard

        keyboard = Keyboard(lambda: self.backend.threads)

        def read() -> str:
            draft, self.draft = self.draft, ""
            note("")
            return keyboard.read(draft)

        return read

    def _show(self, begin: Callable[[Display], Answer]) -> None:
        answer = run_turn(self.backend, begin, display_for_people(self.verbose), may_ask=True)
        self.usage += answer.usage


def _piped_line() -> str:
    if line := sys.stdin.buffer.readline():
        return line.decode("utf-8-sig", "replace")
    raise EOFError


@contextmanager
def _going_on() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        note("Cancelled.")
    except GoferError as error:
        note(clean(str(error)))
