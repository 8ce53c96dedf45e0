"""What the routes have in common."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import Field

from gofer.assistant import Assistant
from gofer.server.problems import ErrorBody

LARGEST_NUMBER = 2**31 - 1
Count = Annotated[int, Field(ge=0, le=LARGEST_NUMBER)]
"""Small enough for any column."""


async def _callers_assistant(request: Request) -> Assistant:
    assistant: Assistant = request.app.state.assistant
    return assistant.for_user(request.user)


Caller = Annotated[Assistant, Depends(_callers_assistant)]
"""The assistant of the token's user."""


def new_router(tag: str) -> APIRouter:
    errors = {"model": ErrorBody, "description": "An error"}
    return APIRouter(prefix="/v1", tags=[tag], responses={"default": errors})
