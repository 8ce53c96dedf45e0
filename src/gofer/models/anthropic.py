"""Anthropic's Messages API, with prompt caching."""

import os
import re
from typing import Any

import anthropic
from langchain_anthropic import ChatAnthropic
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import BaseMessage

from gofer.events import Json
from gofer.models.connection import CONNECT_SECONDS, Connection, is_loopback
from gofer.models.history import turn_start

_THINKS_BY_DEFAULT = re.compile(r"claude-[a-z]+-([5-9]|\d\d)\b")


def connect(name: str, key: str) -> Connection:
    url = os.environ.get("ANTHROPIC_BASE_URL") or os.environ.get("ANTHROPIC_API_URL") or "https://api.anthropic.com"
    headers, thinking = {}, None
    if _THINKS_BY_DEFAULT.match(name):
        # A thinking block is signed for everything before it. If the window shrinks within a turn, have the block
        # dropped rather than the request refused.
        headers = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
        thinking = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    client = anthropic.AsyncAnthropic(
        base_url=url,
        api_key=key,
        default_headers=headers,
        max_retries=0,
        timeout=anthropic.Timeout(None, connect=CONNECT_SECONDS),
        http_client=anthropic.DefaultAsyncHttpxClient(trust_env=not is_loopback(url)),
    )
    options: Json = {"model": name, "async_client": client, "thinking": thinking, "stream_chunk_timeout": None}
    connection = Connection(_CachingAnthropic(**options), url)
    connection.resources.push_async_callback(client.close)
    return connection


class _CachingAnthropic(ChatAnthropic):
    def _get_request_payload(self, input_: LanguageModelInput, **kwargs: Any) -> Json:
        messages = list(self._convert_input(input_).to_messages())
        # The system prompt serves every thread and the earlier turns serve the next turn, in which the newest
        # question is sent without its date and facts. The end serves the next call of this turn.
        for end in {0, max(turn_start(messages) - 1, 0), len(messages) - 1}:
            messages[end] = _with_breakpoint(messages[end])
        return super()._get_request_payload(messages, **kwargs)


def _with_breakpoint(message: BaseMessage) -> BaseMessage:
    if not message.content:
        return message
    *blocks, last = [message.content] if isinstance(message.content, str) else message.content
    block = {"type": "text", "text": last} if isinstance(last, str) else last
    return message.model_copy(update={"content": [*blocks, block | {"cache_control": {"type": "ephemeral"}}]})
