"""Threads. A name may hold any printable text, such as "a/b" or "..", so it is never part of a path."""

from dataclasses import dataclass

from gofer.events import PendingCall
from gofer.server.requests import Body
from gofer.server.routes.base import Caller, Count, new_router
from gofer.storage.threads import Match, Thread
from gofer.storage.transcript import Message

router = new_router("threads")


class Renaming(Body):
    name: str
    new: str


class Forking(Body):
    name: str
    new: str | None = None
    turn: Count | None = None


@dataclass(frozen=True)
class Named:
    name: str


@router.get("/threads")
def list_threads(assistant: Caller, limit: Count | None = None) -> list[Thread]:
    """The most recently used first."""
    return assistant.threads.list(limit)


@router.get("/threads/latest")
def latest_thread(assistant: Caller) -> Named:
    return Named(assistant.threads.latest())


@router.get("/threads/questions")
def latest_questions(assistant: Caller, limit: Count = 200) -> list[str]:
    """What the user typed lately, newest first."""
    return assistant.threads.questions(limit)


@router.get("/threads/search")
def search_threads(assistant: Caller, text: str, limit: Count = 50) -> list[Match]:
    return assistant.threads.search(text, limit)


@router.get("/thread")
def get_thread(assistant: Caller, name: str) -> Thread:
    return assistant.threads.get(name)


@router.get("/thread/messages")
def thread_messages(assistant: Caller, name: str, since_turn: Count = 1) -> list[Message]:
    return assistant.threads.messages(name, since_turn)


@router.get("/thread/pending")
def pending_calls(assistant: Caller, name: str) -> list[PendingCall]:
    return assistant.pending(name)


@router.post("/thread/fork")
def fork_thread(assistant: Caller, body: Forking) -> Named:
    return Named(assistant.threads.fork(body.name, body.new, turn=body.turn))


@router.post("/thread/rename", status_code=204)
def rename_thread(assistant: Caller, body: Renaming) -> None:
    assistant.threads.rename(body.name, body.new)


@router.post("/thread/undo")
def undo_turn(assistant: Caller, name: str) -> Message:
    """Deletes the thread's last turn, and returns its question."""
    return assistant.threads.undo(name)


@router.delete("/thread", status_code=204)
def delete_thread(assistant: Caller, name: str) -> None:
    assistant.threads.delete(name)
