"""The user's long-term memory."""

from pydantic import StrictInt

from gofer.server.requests import Body
from gofer.server.routes.base import Caller, new_router
from gofer.storage.memory import Fact, Remembered

router = new_router("memory")


class Adding(Body):
    """`replaces` names a fact that this one corrects, by id or in words."""

    text: str
    replaces: StrictInt | str | None = None


class Forgetting(Body):
    """`which` is a fact's id or its words."""

    which: StrictInt | str


class Restoring(Body):
    id: StrictInt


@router.get("/memory")
def list_facts(assistant: Caller, include_superseded: bool = False) -> list[Fact]:
    return assistant.memory.facts(include_superseded)


@router.get("/memory/search")
def search_facts(assistant: Caller, query: str) -> list[Fact]:
    return assistant.memory.search(query)


@router.post("/memory")
def add_fact(assistant: Caller, body: Adding) -> Remembered:
    return assistant.memory.add(body.text, replaces=body.replaces)


@router.post("/memory/forget")
def forget_fact(assistant: Caller, body: Forgetting) -> Fact:
    return assistant.memory.forget(body.which)


@router.post("/memory/restore")
def restore_fact(assistant: Caller, body: Restoring) -> Remembered:
    return assistant.memory.restore(body.id)
