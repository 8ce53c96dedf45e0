"""One attempt at a reply, put together from its chunks.

LangChain's own sum of chunks patches cut-off arguments into valid ones and merges calls that share an index.
"""

import json
from typing import Any, Literal

from langchain_core.messages import AIMessage, AIMessageChunk, ToolCallChunk, UsageMetadata, merge_content
from langchain_core.messages.ai import add_usage

from gofer.events import Json
from gofer.models.calls import WrittenCall

Ending = Literal["whole", "cut off", "too long", "context full", "refused"]

_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete"), "whole"),
    **dict.fromkeys(("tool_call", "tool_calls", "tool_use", "function_call"), "whole"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "too long"),
    **dict.fromkeys(("refusal", "content_filter"), "refused"),
    "context_exceeded": "context full",
}
_REASON_FIELDS = ("normalized_finish_reason", "finish_reason", "stop_reason", "done_reason")
_ALWAYS_GIVE_A_REASON = ("openai", "anthropic", "google_genai")
_GEMINI_SIGNATURES = "__gemini_function_call_thought_signatures__"


class Draft:
    def __init__(self) -> None:
        self.started = False
        self.calls: list[WrittenCall] = []
        self.metadata: Json = {}
        self.tokens: UsageMetadata | None = None
        self.refusal = ""
        self._streamed = False
        self._open_calls: dict[int | None, WrittenCall] = {}
        self._blocks: list[Any] = []
        self._reasoning_content: list[str] = []
        self._signatures: Json = {}

    def add(self, chunk: AIMessage) -> tuple[str, str]:
        """Returns the chunk's text and its reasoning."""
        self.started = True
        self.metadata |= {name: value for name, value in chunk.response_metadata.items() if value is not None}
        if chunk.usage_metadata:
            self.tokens = add_usage(self.tokens, chunk.usage_metadata) if self.tokens else chunk.usage_metadata
        self._add_calls(chunk)
        extras = chunk.additional_kwargs
        self._signatures |= extras.get(_GEMINI_SIGNATURES, {})
        self.refusal += extras.get("refusal") or ""
        if reasoning := extras.get("reasoning_content") or "":
            self._reasoning_content.append(reasoning)
        if isinstance(chunk.content, str):
            return chunk.content, reasoning
        self._blocks += chunk.content
        for block in chunk.content:
            if isinstance(block, dict):
                reasoning += _reasoning_in(block)
                self.refusal += block.get("refusal") or ""
        return str(chunk.text), reasoning

    @property
    def ending(self) -> Ending:
        if self.refusal or (self.metadata.get("prompt_feedback") or {}).get("block_reason"):
            return "refused"
        reasons = [str(self.metadata[name]).lower() for name in _REASON_FIELDS if self.metadata.get(name)]
        if reasons:
            return next((_ENDINGS[reason] for reason in reasons if reason in _ENDINGS), "cut off")
        expected = self._streamed and self.metadata.get("model_provider") in _ALWAYS_GIVE_A_REASON
        return "cut off" if expected else "whole"

    def blocks(self) -> list[Any]:
        return list(merge_content([], self._blocks))

    def extras(self) -> Json:
        """What the provider put beside the content and wants to see there again."""
        found = {"reasoning_content": "".join(self._reasoning_content), _GEMINI_SIGNATURES: self._signatures}
        return {name: value for name, value in found.items() if value}

    def _add_calls(self, chunk: AIMessage) -> None:
        if isinstance(chunk, AIMessageChunk):
            self._streamed = True
            for piece in chunk.tool_call_chunks:
                self._add_piece(piece)
            return
        for call in chunk.tool_calls:
            self.calls.append(WrittenCall(call["name"], call["id"] or "", [json.dumps(call["args"], default=str)]))
        for bad in chunk.invalid_tool_calls:
            fault = bad["error"] or "The call is malformed."
            self.calls.append(WrittenCall(bad["name"] or "", bad["id"] or "", [bad["args"] or ""], fault))

    def _add_piece(self, piece: ToolCallChunk) -> None:
        call = self._open_calls.get(piece.get("index"))
        if call is None or _starts_another(call, piece):
            call = self._open_calls[piece.get("index")] = WrittenCall()
            self.calls.append(call)
        call.name = call.name or piece.get("name") or ""
        call.provider_id = call.provider_id or piece.get("id") or ""
        if arguments := piece.get("args"):
            call.pieces.append(arguments)


def _starts_another(call: WrittenCall, piece: ToolCallChunk) -> bool:
    """Some servers give every call the same index, or no id. Others repeat the name or the id in each piece."""
    new_id = piece.get("id") and piece["id"] != call.provider_id
    if new_id and piece.get("name") and call.name:
        return True
    named_again = piece.get("name") and (piece.get("args") or not piece.get("id"))
    return bool(new_id or named_again) and call.is_whole()


def _reasoning_in(block: Json) -> str:
    match block:
        case {"type": "thinking", "thinking": str(text)} | {"type": "reasoning", "reasoning": str(text)}:
            return text
        case {"type": "reasoning", "summary": list(parts)}:
            return "".join(part.get("text", "") for part in parts)
    return ""
