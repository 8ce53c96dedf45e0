"""A client of gofer's HTTP API, with the methods of `Assistant` that the command line uses.

Every question waits for this module's imports, so it has none beyond the standard library's lightest.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlencode, urlsplit

from gofer import errors
from gofer.events import Answer, Attachment, Decision, Event, Finished, Json, Notice, PendingCall, TextWithdrawn
from gofer.text import new_name

if TYPE_CHECKING:
    from io import BufferedIOBase

    from gofer.progress import Listener

LONGEST_SILENCE = 120
"""In seconds. During a turn, a server sends something every ten."""
_ATTEMPTS = 3
# A process that is dying still accepts connections for a moment.
_SECONDS_BETWEEN_ATTEMPTS = 0.2


class Transport(Protocol):
    def exchange(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes
    ) -> AbstractContextManager[tuple[int, BufferedIOBase]]:
        """The response's status and body. Raises OSError when the connection fails."""


class Internet:
    """To the server that GOFER_SERVER names."""

    def __init__(self, url: str) -> None:
        self._token = os.environ.get("GOFER_TOKEN", "").strip()
        try:
            self._url = parts = urlsplit(url.strip())
            fits = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
        except ValueError:
            fits = False
        if not fits:
            raise errors.UsageError("GOFER_SERVER must look like https://HOST or http://HOST:PORT.")
        if not (self._token.isascii() and self._token.isprintable()):
            raise errors.UsageError("GOFER_TOKEN holds a character that no token has. Copy it again.")

    def __str__(self) -> str:
        return f"the server at {self._url.netloc}"

    @contextmanager
    def exchange(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes
    ) -> Iterator[tuple[int, BufferedIOBase]]:
        from http.client import HTTPConnection, HTTPException, HTTPSConnection

        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        try:
            with closing(kind(self._url.netloc, timeout=LONGEST_SILENCE)) as connection:
                authorized = {**headers, "Authorization": f"Bearer {self._token}"}
                connection.request(method, self._url.path.rstrip("/") + target, body, authorized)
                with connection.getresponse() as response:
                    yield response.status, response
        except HTTPException as error:
            raise ConnectionError(str(error)) from None


class Remote:
    def __init__(self, transport: Transport, system: str | None = None) -> None:
        self._transport = transport
        self._system = system
        self.threads = RemoteThreads(self)
        self.memory = RemoteMemory(self)

    def ask(
        self,
        question: str,
        *,
        thread: str | None,
        context: str,
        attachments: Sequence[Attachment],
        on_event: Listener,
    ) -> Answer:
        thread = new_name() if thread is None else thread
        body = {"text": question, "thread": thread, "context": context, "attachments": list(map(vars, attachments))}
        return self._run("/v1/runs", body, on_event)

    def decide(self, thread: str, decisions: Decision | Mapping[str, Decision], *, on_event: Listener) -> Answer:
        if isinstance(decisions, Decision):
            return self._run("/v1/decisions", {"thread": thread, "decision": vars(decisions)}, on_event)
        each = {call: vars(decision) for call, decision in decisions.items()}
        return self._run("/v1/decisions", {"thread": thread, "decisions": each}, on_event)

    def pending(self, thread: str) -> list[PendingCall]:
        return [PendingCall(**vars(call)) for call in self.records("GET", "/v1/thread/pending", name=thread)]

    def describe_model(self) -> Json:
        return dict(self.call("GET", "/v1/model"))

    def describe_tools(self) -> list[Json]:
        return list(self.call("GET", "/v1/tools"))

    def close(self) -> None:
        """No connection outlives its request."""

    def call(self, method: str, path: str, /, **fields: Any) -> Any:
        """The fields go in the body of a POST, and otherwise in the query."""
        given = {name: value for name, value in fields.items() if value is not None}
        if given and method != "POST":
            path = _with_query(path, given)
        try:
            with self._response(method, path, {}, given if method == "POST" else None) as response:
                return json.loads(response.read() or "null")
        except (OSError, ValueError) as error:
            raise self._unreachable(error) from None

    def records(self, method: str, path: str, /, **fields: Any) -> Any:
        """As objects with the fields of storage's dataclasses, which cannot be imported without SQLAlchemy."""
        found = self.call(method, path, **fields)
        return [SimpleNamespace(**each) for each in found] if isinstance(found, list) else SimpleNamespace(**found)

    def _run(self, path: str, body: Json, on_event: Listener) -> Answer:
        """With its key, a repeated request goes on with the same turn, so a lost connection costs no step twice."""
        headers = {"Accept": "text/event-stream", "Idempotency-Key": os.urandom(12).hex()}
        body |= {"system": self._system, "cancel_on_disconnect": True}
        for event in self._events(path, headers, body):
            on_event(event)
            if isinstance(event, Finished):
                return event.answer
        raise AssertionError("The events end in Finished or in an error.")

    def _events(self, path: str, headers: Mapping[str, str], body: Json) -> Iterator[Event]:
        for attempt in range(1, _ATTEMPTS + 1):
            heard = False
            try:
                with self._response("POST", path, headers, body) as response:
                    for line in response:
                        if line.startswith(b"data: ") and line.endswith(b"\n"):
                            fields, heard = json.loads(line[6:]), True
                            if "error" in fields:
                                raise _error_named(fields["error"], fields["answer"]["text"])
                            yield Event.from_json(fields)
                raise ConnectionError("it closed the connection")
            except OSError as error:
                if attempt == _ATTEMPTS:
                    raise self._unreachable(error) from None
            if heard:
                yield from (TextWithdrawn(), Notice(f"Lost {self._transport}. Picking the turn up again."))
            time.sleep(_SECONDS_BETWEEN_ATTEMPTS)

    @contextmanager
    def _response(
        self, method: str, target: str, headers: Mapping[str, str], body: Json | None
    ) -> Iterator[BufferedIOBase]:
        content = b"" if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", **headers}
        with self._transport.exchange(method, target, headers, content) as (status, response):
            if status >= 300:
                try:
                    fault = json.load(response)["error"]
                    raise _error_named(fault["name"], fault["message"])
                except (ValueError, KeyError, TypeError):
                    raise ConnectionError(f"it answered {status}, and not as gofer does") from None
            yield response

    def _unreachable(self, error: Exception) -> errors.GoferError:
        return errors.GoferError(f"Cannot use {self._transport}: {getattr(error, 'strerror', None) or error}.")


class RemoteThreads:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def list(self, limit: int | None = None) -> Any:
        return self._remote.records("GET", "/v1/threads", limit=limit)

    def latest(self) -> str:
        return str(self._remote.call("GET", "/v1/threads/latest")["name"])

    def get(self, name: str) -> Any:
        return self._remote.records("GET", "/v1/thread", name=name)

    def messages(self, name: str, since_turn: int = 1) -> Any:
        return self._remote.records("GET", "/v1/thread/messages", name=name, since_turn=since_turn)

    def questions(self) -> Any:
        return self._remote.call("GET", "/v1/threads/questions")

    def search(self, text: str, limit: int) -> Any:
        return self._remote.records("GET", "/v1/threads/search", text=text, limit=limit)

    def fork(self, name: str, new: str | None = None, *, turn: int | None = None) -> str:
        return str(self._remote.call("POST", "/v1/thread/fork", name=name, new=new, turn=turn)["name"])

    def rename(self, name: str, new: str) -> None:
        self._remote.call("POST", "/v1/thread/rename", name=name, new=new)

    def undo(self, name: str) -> Any:
        return self._remote.records("POST", _with_query("/v1/thread/undo", {"name": name}))

    def delete(self, name: str) -> None:
        self._remote.call("DELETE", "/v1/thread", name=name)


class RemoteMemory:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def facts(self, include_superseded: bool = False) -> Any:
        return self._remote.records("GET", "/v1/memory", include_superseded=include_superseded)

    def add(self, text: str, *, replaces: int | None = None) -> Any:
        return _remembered(self._remote.call("POST", "/v1/memory", text=text, replaces=replaces))

    def forget(self, which: int | str) -> Any:
        return self._remote.records("POST", "/v1/memory/forget", which=which)

    def restore(self, id: int) -> Any:
        return _remembered(self._remote.call("POST", "/v1/memory/restore", id=id))


def _with_query(path: str, fields: Json) -> str:
    return f"{path}?{urlencode(fields, errors='replace')}"


def _remembered(fields: Json) -> SimpleNamespace:
    replaced = [SimpleNamespace(**fact) for fact in fields["replaced"]]
    return SimpleNamespace(fact=SimpleNamespace(**fields["fact"]), replaced=replaced)


def _error_named(name: str, message: str) -> errors.GoferError:
    kinds = {kind.__name__: kind for kind in (errors.UsageError, errors.NotFoundError)}
    return kinds.get(name, errors.GoferError)(message)
