"""Each provider's wire protocol: how it reads and checks a request, and how it streams a reply."""

import base64
import hashlib
import itertools
import json
import re
from dataclasses import dataclass, field

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
_numbers = itertools.count(1)


@dataclass
class Call:
    name: str | None
    args: dict | str | None = field(default_factory=dict)
    """A string is sent as it is, so it can be malformed."""
    id: str | None = field(default_factory=lambda: f"provider_call_{next(_numbers)}")

    @property
    def arguments(self):
        return json.dumps(self.args) if isinstance(self.args, dict) else self.args or ""


@dataclass
class Say:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    reasoning: str = ""
    """Streamed first and signed. It must come back unchanged with the results of this reply's calls."""
    end: str = "whole"
    """Or "length" or "refusal"; or with no finish reason: "early" (the body ends), "dropped", "stalled", "error"."""
    delay: float = 0
    """Seconds before the first byte."""
    pause: float = 0
    """Seconds after each event."""
    piece: int = 16
    """Characters in each event."""
    raw: list[dict] | None = None
    """Chat Completions only: deltas to send as they are, after the rest."""

    def pieces(self, text):
        return [text[at : at + self.piece] for at in range(0, len(text), self.piece)]

    @property
    def finished(self):
        return self.end in ("whole", "length", "refusal")


@dataclass
class Fail(Exception):
    status: int
    message: str = "Something went wrong."
    headers: dict = field(default_factory=dict)
    code: str | None = None


OVERFLOW = Fail(400, "Stands for each protocol's own way to say that the context is full.")


@dataclass
class Message:
    role: str
    """"user", "assistant" or "tool"."""
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    call_id: str | None = None
    attachments: int = 0
    reasoning: bool = False


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    size: int
    system: str = ""
    messages: list[Message] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)

    @property
    def question(self):
        return next(message.text for message in reversed(self.messages) if message.role == "user")

    @property
    def results(self):
        """The texts of the tool results since that question."""
        turn = itertools.takewhile(lambda message: message.role != "user", reversed(self.messages))
        return [message.text for message in turn if message.role == "tool"][::-1]


def require(condition, message):
    if not condition:
        raise Fail(400, message)


def text_of(content):
    if isinstance(content, list):
        return "".join(block.get("text", "") for block in content)
    return content or ""


def user_message(content):
    blocks = content if isinstance(content, list) else []
    return Message("user", text_of(content), attachments=sum("text" not in block for block in blocks))


class Protocol:
    unanswered: str

    def __init__(self, request):
        self.request = request
        self.body = request.body

    @classmethod
    def serves(cls, path):
        return re.fullmatch(cls.path, path.partition("?")[0])

    def key(self):
        return self.request.headers.get("authorization", "").removeprefix("Bearer ")

    def model(self):
        return self.body["model"]

    def read(self):
        self.read_history()
        require(self.body.get("stream", True), "This server only streams.")
        require("temperature" not in self.body, "Unsupported parameter: 'temperature'.")
        messages = self.request.messages
        require(messages and messages[-1].role != "assistant", "The conversation must end with a user message.")
        seen, waiting = set(), set()
        for message in messages:
            if message.role == "tool":
                require(message.call_id in waiting, f"The result for {message.call_id} follows no such call.")
                waiting.remove(message.call_id)
                continue
            require(not waiting, self.unanswered)
            require(message.text.strip() or message.calls or message.attachments, "Messages must not be empty.")
            for call in message.calls:
                require(re.fullmatch(r"[\w-]{1,40}", call.id or "", re.ASCII), f"Invalid call id {call.id!r}.")
                require(re.fullmatch(r"[\w-]{1,64}", call.name or "", re.ASCII), f"Invalid name {call.name!r}.")
                require(call.id not in seen, "Call ids must be unique.")
                seen.add(call.id)
                waiting.add(call.id)
        require(not waiting, self.unanswered)

    def error(self, fail):
        return {"error": {"message": fail.message, "type": "invalid_request_error", "code": fail.code}}

    def frame(self, event):
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n"


class ChatCompletions(Protocol):
    path = "/v1/chat/completions"
    unanswered = "An assistant message with 'tool_calls' must be followed by tool messages."
    overflow = Fail(400, "the request exceeds the available context size, try increasing it")

    def read_history(self):
        self.request.tools = [tool["function"]["name"] for tool in self.body.get("tools", ())]
        require(self.body.get("tools") != [], "[] is too short - 'tools'")
        for sent in self.body["messages"]:
            text = text_of(sent["content"])
            if sent["role"] == "system":
                self.request.system += text
            elif sent["role"] == "user":
                self.request.messages.append(user_message(sent["content"]))
            else:
                calls = [self._read_call(call) for call in sent.get("tool_calls", ())]
                reasoning = "reasoning_content" in sent
                self.request.messages.append(Message(sent["role"], text, calls, sent.get("tool_call_id"), 0, reasoning))

    def _read_call(self, call):
        try:
            return Call(call["function"]["name"], json.loads(call["function"]["arguments"]), call["id"])
        except ValueError:
            raise Fail(400, "invalid tool call arguments") from None

    def events(self, say):
        yield self._chunk({"role": "assistant", "content": ""})
        yield from (self._chunk({"reasoning_content": piece}) for piece in say.pieces(say.reasoning))
        kind = "refusal" if say.end == "refusal" else "content"
        yield from (self._chunk({kind: piece}) for piece in say.pieces(say.text))
        for index, call in enumerate(say.calls):
            opening = {"index": index, "id": call.id, "type": "function", "function": {"name": call.name}}
            yield self._chunk({"tool_calls": [opening]})
            for piece in say.pieces(call.arguments):
                yield self._chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        yield from map(self._chunk, say.raw or ())
        if say.end == "error":
            yield {"error": {"message": "The server had an error.", "type": "server_error"}}
        if say.finished:
            whole = "tool_calls" if say.calls else "stop"
            yield self._chunk({}, {"length": "length", "refusal": "content_filter"}.get(say.end, whole))
            if self.body.get("stream_options", {}).get("include_usage"):
                usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
                yield self._chunk({}) | {"choices": [], "usage": usage | {"total_tokens": sum(usage.values())}}
            yield "[DONE]"

    def frame(self, event):
        return f"data: {event}\n\n" if isinstance(event, str) else super().frame(event)

    def _chunk(self, delta, finish_reason=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": self.model(), "choices": choices}


class Responses(Protocol):
    path = "/v1/responses"
    unanswered = "No tool output found for function call."
    overflow = Fail(400, "Your input exceeds the context window of this model.", code="context_length_exceeded")

    def read_history(self):
        self.request.tools = [tool["name"] for tool in self.body.get("tools", ())]
        messages, items = self.request.messages, self.body["input"]
        for item, following in itertools.zip_longest(items, items[1:], fillvalue={}):
            if item.get("role") in ("system", "developer"):
                self.request.system += text_of(item["content"])
            elif item.get("role") == "user":
                messages.append(user_message(item["content"]))
            elif item["type"] == "function_call_output":
                messages.append(Message("tool", text_of(item["output"]), call_id=item["call_id"]))
            else:
                if not messages or messages[-1].role != "assistant":
                    messages.append(Message("assistant"))
                self._read_output(item, following, messages[-1])

    def _read_output(self, item, following, message):
        require("index" not in item, "Unknown parameter: 'input.index'.")
        if item["type"] == "reasoning":
            require(item.get("encrypted_content") == f"sealed:{item['id']}", f"Item '{item['id']}' not found.")
            followed = following.get("type") == "function_call" or following.get("role") == "assistant"
            require(followed, "Item of type 'reasoning' was provided without its required following item.")
            message.reasoning = True
        elif item["type"] == "function_call":
            try:
                args = json.loads(item["arguments"])
            except ValueError:
                args = item["arguments"]
            message.calls.append(Call(item["name"], args, item["call_id"]))
        else:
            message.text += text_of(item["content"])

    def events(self, say):
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": self.model(), "output": []}
        yield {"type": "response.created", "response": response | {"status": "in_progress"}}
        output = []
        for index, (opening, deltas, item) in enumerate(self._items(say)):
            place = {"output_index": index, "item_id": item["id"], "content_index": 0, "summary_index": 0}
            yield {"type": "response.output_item.added", "output_index": index, "item": item | opening}
            yield from (delta | place for delta in deltas)
            if say.finished:
                yield {"type": "response.output_item.done", "output_index": index, "item": item}
            output.append(item)
        usage = {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        response |= {"output": output, "usage": usage}
        if say.end == "error":
            error = {"code": "server_error", "message": "The server had an error."}
            yield {"type": "response.failed", "response": response | {"status": "failed", "error": error}}
        elif say.end == "length":
            details = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
            yield {"type": "response.incomplete", "response": response | details}
        elif say.finished:
            yield {"type": "response.completed", "response": response | {"status": "completed"}}

    def _items(self, say):
        """Each output item: how it differs when it opens, its deltas, and the whole of it."""

        def deltas(kind, text):
            return [{"type": f"response.{kind}.delta", "delta": piece} for piece in say.pieces(text)]

        number = next(_numbers)
        if say.reasoning:
            item = {
                "type": "reasoning",
                "id": f"rs_{number}",
                "summary": [{"type": "summary_text", "text": say.reasoning}],
            }
            if "reasoning.encrypted_content" in self.body.get("include", ()):
                item["encrypted_content"] = f"sealed:rs_{number}"
            opened = {"type": "response.reasoning_summary_part.added", "part": {"type": "summary_text", "text": ""}}
            yield {"summary": []}, [opened, *deltas("reasoning_summary_text", say.reasoning)], item
        message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
        if say.end == "refusal":
            refusal = {"type": "refusal", "refusal": say.text}
            yield {"content": []}, [refusal | {"type": "response.refusal.done"}], message | {"content": [refusal]}
        elif say.text:
            content = [{"type": "output_text", "text": say.text, "annotations": []}]
            yield {"content": []}, deltas("output_text", say.text), message | {"content": content}
        for call in say.calls:
            item = {"type": "function_call", "id": f"fc_{next(_numbers)}", "call_id": call.id, "name": call.name}
            item["arguments"] = call.arguments
            yield {"arguments": ""}, deltas("function_call_arguments", call.arguments), item


class AnthropicMessages(Protocol):
    path = "/v1/messages"
    unanswered = "`tool_use` ids were found without `tool_result` blocks immediately after."
    overflow = Fail(400, "prompt is too long: 210000 tokens > 200000 maximum")

    def key(self):
        return self.request.headers.get("x-api-key") or super().key()

    def read_history(self):
        self.request.system = text_of(self.body.get("system"))
        self.request.tools = [tool["name"] for tool in self.body.get("tools", ())]
        require("max_tokens" in self.body, "max_tokens: Field required")
        require(json.dumps(self.body).count('"cache_control":') <= 4, "A maximum of 4 blocks with cache_control.")
        thinking = self.body.get("thinking", {})
        require(not thinking or self.model() != "claude-haiku-4-5", "adaptive thinking is not supported on this model")
        if "block_binding" in thinking:
            beta = self.request.headers.get("anthropic-beta", "")
            require("thinking-binding-controls" in beta, "thinking.block_binding: Extra inputs are not permitted")
        for sent in self.body["messages"]:
            blocks = (
                sent["content"] if isinstance(sent["content"], list) else [{"type": "text", "text": sent["content"]}]
            )
            require(blocks, "all messages must have non-empty content")
            for block in blocks:
                require("index" not in block, "index: Extra inputs are not permitted")
                require(
                    block["type"] != "text" or block["text"].strip(), "text blocks must contain non-whitespace text"
                )
            if sent["role"] == "user":
                self._read_user(blocks)
            else:
                self._read_assistant(blocks, drops="block_binding" in thinking)

    def _read_user(self, blocks):
        results = list(itertools.takewhile(lambda block: block["type"] == "tool_result", blocks))
        for block in results:
            self.request.messages.append(Message("tool", text_of(block["content"]), call_id=block["tool_use_id"]))
        if rest := blocks[len(results) :]:
            self.request.messages.append(user_message(rest))

    def _read_assistant(self, blocks, drops):
        calls = [Call(block["name"], block["input"], block["id"]) for block in blocks if block["type"] == "tool_use"]
        message = Message("assistant", text_of(blocks), calls)
        for block in blocks:
            if block["type"] == "thinking":
                message.reasoning = block.get("signature") == self._signature(block["thinking"])
                require(message.reasoning or drops, "The block is bound to a different conversation.")
        self.request.messages.append(message)

    def _signature(self, thinking):
        """Covers the system prompt, the tools and the messages read so far."""
        bound = (self.request.system, self.body.get("tools"), self.request.messages, thinking)
        return hashlib.sha256(ascii(bound).encode()).hexdigest()

    def error(self, fail):
        return {"type": "error", "error": {"type": fail.code or "invalid_request_error", "message": fail.message}}

    def events(self, say):
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.model(), "content": []}
        yield {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}}
        for index, (block, deltas) in enumerate(self._blocks(say)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            if say.finished:
                yield {"type": "content_block_stop", "index": index}
        if say.end == "error":
            yield self.error(Fail(529, "Overloaded", code="overloaded_error"))
        if say.finished:
            whole = "tool_use" if say.calls else "end_turn"
            reason = {"length": "max_tokens", "refusal": "refusal"}.get(say.end, whole)
            yield {"type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": None}, "usage": usage}
            yield {"type": "message_stop"}

    def _blocks(self, say):
        if say.reasoning:
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in say.pieces(say.reasoning)]
            signature = {"type": "signature_delta", "signature": self._signature(say.reasoning)}
            yield {"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signature]
        if say.text:
            yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": each} for each in say.pieces(say.text)]
        for call in say.calls:
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in say.pieces(call.arguments)]
            yield {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}, deltas


class Gemini(Protocol):
    path = "/v1beta/models/(.+):streamGenerateContent"
    unanswered = "Please ensure that function response turn comes immediately after a function call turn."
    overflow = Fail(400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).")
    signature = base64.b64encode(b"signed thought").decode()

    def key(self):
        return self.request.headers.get("x-goog-api-key")

    def model(self):
        return self.serves(self.request.path)[1]

    def read_history(self):
        self.request.system = text_of(self.body.get("systemInstruction", {}).get("parts"))
        declared = (each for tool in self.body.get("tools", ()) for each in tool["functionDeclarations"])
        self.request.tools = [each["name"] for each in declared]
        messages, waiting, unsigned = self.request.messages, [], False
        for content in self.body["contents"]:
            parts = [part for part in content["parts"] if not part.get("thought")]
            if content["role"] == "model":
                made = [part for part in parts if "functionCall" in part]
                waiting = [Call(part["functionCall"]["name"], part["functionCall"].get("args", {})) for part in made]
                signature = made[0].get("thoughtSignature") if made else None
                unsigned |= bool(made) and not signature
                messages.append(Message("assistant", text_of(parts), waiting[:], reasoning=signature == self.signature))
            elif "functionResponse" in parts[0]:
                for result in (part["functionResponse"] for part in parts):
                    require(waiting and waiting[0].name == result["name"], self.unanswered)
                    text = str(result["response"].get("output", result["response"]))
                    messages.append(Message("tool", text, call_id=waiting.pop(0).id))
            else:
                messages.append(user_message(parts))
                unsigned = False
        require(not unsigned, "Function call is missing a thought_signature.")

    def error(self, fail):
        return {"error": {"code": fail.status, "message": fail.message, "status": "INVALID_ARGUMENT"}}

    def events(self, say):
        parts = [{"text": piece, "thought": True} for piece in say.pieces(say.reasoning)]
        parts += [{"text": piece} for piece in say.pieces(say.text)]
        for index, call in enumerate(say.calls):
            signed = {} if index else {"thoughtSignature": self.signature}
            parts.append({"functionCall": {"name": call.name, "args": call.args}} | signed)
        for part in parts:
            yield {"candidates": [{"content": {"role": "model", "parts": [part]}}], "modelVersion": self.model()}
        if say.end == "error":
            yield self.error(Fail(503, "The model is overloaded."))
        if say.finished:
            reason = {"length": "MAX_TOKENS", "refusal": "SAFETY"}.get(say.end, "STOP")
            candidate = {"content": {"role": "model", "parts": [{"text": ""}]}, "finishReason": reason}
            usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
            yield {"candidates": [candidate], "usageMetadata": usage, "modelVersion": self.model()}
