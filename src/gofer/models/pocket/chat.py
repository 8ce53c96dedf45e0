"""Pocket as a LangChain chat model."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolCall
from langchain_core.messages.ai import UsageMetadata
from langchain_core.outputs import ChatGeneration, ChatResult

from gofer.models.pocket import replies
from gofer.models.pocket.history import LONGEST_TEXT, History
from gofer.models.pocket.network import LONGEST_LINE, Choice, choose
from gofer.models.pocket.plan import Plan, plan
from gofer.models.pocket.weights import ADAPTER
from gofer.models.pocket.words import plain


class Pocket(BaseChatModel):
    """Chooses calls to gofer's built-in tools, or declines.

    A reply's `response_metadata` has `results_answer` when the calls' own text is the answer, `declined` when all or
    part of the line was not served, and the number of `inferences`.
    """

    adapter: Path = ADAPTER

    @property
    def _llm_type(self) -> str:
        return "pocket"

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Self:
        """The adapter knows the built-in tools and can learn no others from a schema."""
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        history = History.of(messages)
        scene, choice = history.scene, None
        if not scene.line:
            next_step = Plan(text=replies.SMALL_TALK["help"], declined=True)
        elif len(history.questions[-1]) > LONGEST_TEXT or len(plain(scene.line).encode()) > LONGEST_LINE:
            next_step = Plan(text=replies.TOO_LONG, declined=True)
        else:
            choice = choose(scene, self.adapter)
            next_step = plan(choice.reply, history) if choice.is_sure else Plan(text=replies.UNSURE, declined=True)
        return ChatResult(generations=[ChatGeneration(message=_message(next_step, choice))])


def _message(step: Plan, choice: Choice | None) -> AIMessage:
    read, written = (choice.input_tokens, choice.output_tokens) if choice else (0, 0)
    flags = {"results_answer": bool(step.calls) and not step.goes_on, "declined": step.declined}
    return AIMessage(
        step.text,
        tool_calls=[ToolCall(name=tool, args=args, id=f"call_{secrets.token_hex(6)}") for tool, args in step.calls],
        response_metadata={name: True for name, is_set in flags.items() if is_set} | {"inferences": int(bool(choice))},
        usage_metadata=UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written),
    )
