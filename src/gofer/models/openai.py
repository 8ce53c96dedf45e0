"""OpenAI through the Responses API, and every other server that speaks Chat Completions."""

import json
import os
from typing import Any

import httpx2
import openai
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI

from gofer.events import Json
from gofer.models.connection import CONNECT_SECONDS, Connection, is_loopback

_WITHOUT_REASONING = ("gpt-3", "gpt-4", "chatgpt")


def connect(name: str, key: str) -> Connection:
    url = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE") or "https://api.openai.com/v1"
    options: Json = {"use_responses_api": True, "store": False}
    if not name.startswith(_WITHOUT_REASONING):
        # With nothing stored at OpenAI, this is how reasoning lasts from one call of a turn to the next.
        options["include"] = ["reasoning.encrypted_content"]
    if name.startswith("gpt-6-luna"):
        options["reasoning"] = {"effort": "none"}  # OpenAI's advice for this model, and its fastest setting.
    return _connection(_Responses, name, _client(_ResponsesClient, url, key), options)


def connect_compatible(name: str, url: str, key: str) -> Connection:
    client = _client(_CompatibleClient, url, key or "none")  # The SDK insists on a key.
    _keep_alive_unless_llama(client._client)
    # These come from OPENAI_* variables, and are not for other servers to see.
    client.organization, client.project, client._custom_headers = None, None, {}
    return _connection(_ChatCompletions, name, client, {"use_responses_api": False, "stream_usage": True})


def _client(kind: type[openai.AsyncOpenAI], url: str, key: str) -> openai.AsyncOpenAI:
    return kind(
        base_url=url,
        api_key=key,
        max_retries=0,
        timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
        http_client=openai.DefaultAsyncHttpxClient(trust_env=not is_loopback(url)),
    )


def _keep_alive_unless_llama(http: httpx2.AsyncClient) -> None:
    """llama.cpp promises to keep a connection and closes it after a stream, which can break the next request."""

    async def note_server(response: httpx2.Response) -> None:
        http.headers["Connection"] = "close" if response.headers.get("server") == "llama.cpp" else "keep-alive"

    http.headers["Connection"] = "close"
    http.event_hooks["response"].append(note_server)


def _connection(kind: type[ChatOpenAI], name: str, client: openai.AsyncOpenAI, options: Json) -> Connection:
    # LangChain's own clients are shared by the whole process, and so cannot be closed or used on a second loop.
    chat = kind(
        model=name,
        root_async_client=client,
        async_client=client.chat.completions,
        client=client.chat.completions,  # Never called. Without it LangChain builds a synchronous client too.
        stream_chunk_timeout=None,
        **options,
    )
    connection = Connection(chat, str(client.base_url))
    connection.resources.push_async_callback(client.close)
    return connection


def _as_plain_json(payload: Json, history: str) -> Json:
    """The SDK walks every value against its type hints, which is slow for long histories. It skips `extra_body`."""
    bulk = {name: payload.pop(name) for name in (history, "tools") if name in payload}
    return payload | {history: [], "extra_body": bulk}


class _ResponsesClient(openai.AsyncOpenAI):
    def _process_response_data(self, *, data: Any, cast_to: Any, response: Any) -> Any:
        # The last event repeats the calls, and there LangChain crashes on arguments such as `null`.
        if output := (data.get("response") or {}).get("output"):
            output[:] = [item for item in output if item["type"] != "function_call"]
        return super()._process_response_data(data=data, cast_to=cast_to, response=response)


class _CompatibleClient(openai.AsyncOpenAI):
    def _process_response_data(self, *, data: Any, cast_to: Any, response: Any) -> Any:
        # LangChain would only dump the typed chunk again, with a warning for each field that is not as OpenAI's.
        return data


class _Responses(ChatOpenAI):
    def _get_request_payload(self, input_: LanguageModelInput, **kwargs: Any) -> Json:
        return _as_plain_json(super()._get_request_payload(input_, **kwargs), "input")


class _ChatCompletions(ChatOpenAI):
    """Adds what compatible servers do and OpenAI does not."""

    def _get_request_payload(self, input_: LanguageModelInput, **kwargs: Any) -> Json:
        payload = super()._get_request_payload(input_, **kwargs)
        for message, sent in zip(self._convert_input(input_).to_messages(), payload["messages"], strict=True):
            if reasoning := message.additional_kwargs.get("reasoning_content"):
                sent["reasoning_content"] = reasoning
        return _as_plain_json(payload, "messages")

    def _convert_chunk_to_generation_chunk(
        self, chunk: Json, default_chunk_class: type, base_generation_info: Json | None
    ) -> ChatGenerationChunk | None:
        choice = (chunk.get("choices") or [{}])[0]
        # LangChain drops a chunk with no delta, finish reason and all, and a call with no index or function.
        delta: Json = {**(choice.get("delta") or {}), "role": "assistant"}
        choice["delta"] = delta
        for call in delta.get("tool_calls") or ():
            call.setdefault("index", None)
            function = call["function"] = call.get("function") or {}
            if not isinstance(function.get("arguments"), str | None):
                function["arguments"] = json.dumps(function["arguments"])
        converted = super()._convert_chunk_to_generation_chunk(chunk, AIMessageChunk, base_generation_info)
        if converted:
            if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
                converted.message.additional_kwargs["reasoning_content"] = reasoning
            if refusal := delta.get("refusal"):
                converted.message.additional_kwargs["refusal"] = refusal
        return converted
