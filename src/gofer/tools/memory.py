"""`remember`, `recall` and `forget`: the model's way to the user's long-term memory."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

from pydantic import Field

from gofer.errors import NotFoundError, ToolError, UsageError
from gofer.events import Json
from gofer.text import shorten
from gofer.tools.base import ToolContext, ToolResult, builtin

if TYPE_CHECKING:
    from gofer.storage.memory import Fact, Memory

T = TypeVar("T")

_MOST_FACTS_SHOWN = 20
_LONGEST_QUOTE = 2_000


@builtin(read_only=False)
async def remember(
    context: ToolContext,
    fact: Annotated[str, Field(description='One fact, as the user would say it: "I live in Oslo"')],
    replaces: Annotated[str, Field(description="The remembered fact that this one corrects, if any")] = "",
) -> ToolResult:
    """Keep a lasting fact about the user for later conversations."""

    def add(memory: Memory) -> ToolResult:
        try:
            added = memory.add(fact, replaces=replaces or None)
        except NotFoundError:  # What the model meant to correct was never stored.
            added = memory.add(fact)
        text = f"{'Remembered' if added.is_new else 'Already remembered'}: {added.fact.text}"
        replaced = "".join(f"\nThis replaces: {old.text}" for old in added.replaced)
        return ToolResult(text + replaced, {**_data(added.fact), "replaced": [_data(old) for old in added.replaced]})

    return await _with_memory(context, add)


@builtin(read_only=True)
async def recall(
    context: ToolContext, query: Annotated[str, Field(description="A short question, or a few keywords")]
) -> ToolResult:
    """Find a remembered fact about the user, or something said earlier in this conversation."""
    return await _with_memory(context, lambda memory: _recall(memory, context.thread_id, query))


@builtin(read_only=False)
async def forget(
    context: ToolContext, fact: Annotated[str, Field(description="The fact, or its subject")]
) -> ToolResult:
    """Delete one remembered fact for good."""
    gone = await _with_memory(context, lambda memory: memory.forget(fact))
    return ToolResult(f"Forgotten: {gone.text}", _data(gone))


def _recall(memory: Memory, thread_id: int | None, query: str) -> ToolResult:
    from gofer.storage.memory.earlier import is_about_the_thread

    if not is_about_the_thread(query) and (facts := memory.search(query)):
        shown = facts[:_MOST_FACTS_SHOWN]
        lines = (
            [f"You told me: {shown[0].text}"] if len(shown) == 1 else ["You told me:", *(f"- {f.text}" for f in shown)]
        )
        if len(facts) > len(shown):
            lines.append(f"These are the newest {len(shown)} of {len(facts):,}. `gofer memory list` shows them all.")
        return ToolResult("\n".join(lines), {"facts": [_data(fact) for fact in shown]})
    if thread_id is not None and (exchanges := memory.said_earlier(thread_id, query)):
        quotes = [
            f"In turn {each.turn} you said: {shorten(each.said, _LONGEST_QUOTE)}"
            + (f"\nThe reply was: {shorten(each.reply, _LONGEST_QUOTE)}" if each.reply else "")
            for each in exchanges
        ]
        turns = [each.turn for each in exchanges]
        return ToolResult("\n\n".join(quotes), {"turns": turns}, any(each.untrusted for each in exchanges))
    raise ToolError(f"I remember nothing that answers “{query}”.")


async def _with_memory(context: ToolContext, work: Callable[[Memory], T]) -> T:
    if context.memory is None:
        raise ToolError("Memory is not available here.")
    try:
        return await asyncio.to_thread(work, context.memory)
    except UsageError as error:
        raise ToolError(str(error)) from None


def _data(fact: Fact) -> Json:
    return {"id": fact.id, "text": fact.text}
