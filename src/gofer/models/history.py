"""Stored messages are neutral. This keeps what one provider needs back within a turn, and gives it back."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage

from gofer.events import Json
from gofer.models.calls import NO_NAME
from gofer.models.draft import Draft
from gofer.text import clean_json

_REASONING_BLOCKS = ("thinking", "redacted_thinking", "reasoning")


def turn_start(messages: Sequence[BaseMessage]) -> int:
    """Where the newest question is."""
    return next((at for at in reversed(range(len(messages))) if isinstance(messages[at], HumanMessage)), 0)


def has_attachments(messages: Sequence[BaseMessage]) -> bool:
    lists = (each.content for each in messages if isinstance(each, HumanMessage) and isinstance(each.content, list))
    return any(isinstance(block, dict) and block.get("type") != "text" for blocks in lists for block in blocks)


def native_part(draft: Draft, spec: str) -> Json | None:
    """A reply's reasoning and signatures, with the provider's own ids for its calls, which they may refer to."""
    if not draft.calls or not all(call.has_usable_name for call in draft.calls):
        return None
    blocks = draft.blocks()
    reasoned = any(isinstance(block, dict) and block.get("type") in _REASONING_BLOCKS for block in blocks)
    extras = draft.extras()
    if not reasoned and not extras:
        return None
    # Servers that send reasoning beside the content sign nothing, and their ids are not always unique.
    signed = reasoned or "reasoning_content" not in extras
    ids = {call.id: call.provider_id for call in draft.calls if signed and call.provider_id}
    native: Json = clean_json({"spec": spec, "content": blocks if reasoned else None, "extras": extras, "ids": ids})
    return native


def for_provider(messages: Sequence[BaseMessage], spec: str) -> list[BaseMessage]:
    start = turn_start(messages)
    ids: dict[str, str] = {}
    sent = []
    for at, message in enumerate(messages):
        if isinstance(message, AIMessage):
            native = message.additional_kwargs.get("native") if at > start else None
            if native and native["spec"] == spec:
                ids |= native["ids"]
                message = _rebuilt(message, native)
            elif message.invalid_tool_calls or message.additional_kwargs:
                message = _rebuilt(message, {})
        elif isinstance(message, ToolMessage) and message.tool_call_id in ids:
            message = message.model_copy(update={"tool_call_id": ids[message.tool_call_id]})
        sent.append(message)
    return sent


def _rebuilt(message: AIMessage, native: Json) -> AIMessage:
    # Servers refuse a history that holds malformed arguments. The call's result quotes them instead.
    emptied = [ToolCall(name=call["name"] or NO_NAME, args={}, id=call["id"]) for call in message.invalid_tool_calls]
    ids = native.get("ids", {})
    calls = [{**call, "id": ids.get(call["id"], call["id"])} for call in [*message.tool_calls, *emptied]]
    content = native.get("content") or message.content
    return AIMessage(content=content, tool_calls=calls, additional_kwargs=native.get("extras", {}))
