"""Between the transcript's rows and LangChain's messages."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from gofer.events import Call, Json
from gofer.storage.transcript import Message

ANSWER_MARK = "is_answer"
"""The argument by which a general model says that a call's result is the answer."""

_STEP_FLAGS = ("results_answer", "declined", "by_shortcut")
_CLOSING_TAG = re.compile(r"<\s{0,8}/\s{0,8}data", re.IGNORECASE)
_NO_RESULT = "This call was interrupted and has no result. It may or may not have taken effect."
_NO_ANSWER = "(This turn was interrupted before it was answered.)"


def step_row(reply: AIMessage) -> Message:
    details: Json = {"calls": [{key: dict(call)[key] for key in ("id", "name", "args")} for call in reply.tool_calls]}
    details |= {flag: True for flag in _STEP_FLAGS if reply.response_metadata.get(flag)}
    if native := reply.additional_kwargs.get("native"):
        details["native"] = native
    return Message("assistant", str(reply.text), details)


def result_row(call: Call, **flags: bool) -> Message:
    details = {"call_id": call.id, "tool": call.tool, "args": call.args, "ok": call.ok, "data": call.data}
    return Message("tool", call.text, details | {flag: True for flag, is_set in flags.items() if is_set})


def to_call(row: Message) -> Call:
    held = row.details
    return Call(held["tool"], held["args"], held["ok"], row.text, held["data"], held["call_id"], held.get("specialist"))


def calls_in(rows: Sequence[Message]) -> list[Call]:
    """In the order they were asked for, not the order they finished in."""
    results = {row.details["call_id"]: row for row in rows if row.role == "tool"}
    asked = (call["id"] for row in rows for call in row.details.get("calls", ()))
    return [to_call(results[call_id]) for call_id in asked if call_id in results]


def unmarked(args: Json) -> Json:
    return {name: value for name, value in args.items() if name != ANSWER_MARK}


def joined(texts: Iterable[str]) -> str:
    parts = [text for text in texts if text]
    return ("\n\n" if any("\n" in part for part in parts) else "\n").join(parts)


def to_reply(row: Message) -> AIMessage:
    details = row.details
    return AIMessage(
        f"(This turn failed: {row.text})" if details.get("failed") else row.text,
        tool_calls=details.get("calls", []),
        additional_kwargs={"native": details["native"]} if "native" in details else {},
        response_metadata={flag: True for flag in _STEP_FLAGS if flag in details},
    )


def to_message(row: Message) -> AnyMessage:
    details = row.details
    if row.role == "user":
        return HumanMessage(_question(row))
    if row.role == "assistant":
        return to_reply(row)
    text = _as_data(row.text) if details.get("untrusted") else row.text
    if details.get("edited"):
        text = f"The user changed the arguments to {json.dumps(details['args'], ensure_ascii=False)}.\n{text}"
    return ToolMessage(
        text,
        tool_call_id=details["call_id"],
        name=details["tool"],
        status="success" if details["ok"] else "error",
        artifact={"data": details["data"], "untrusted": "untrusted" in details},
    )


def whole_turn(rows: Sequence[Message]) -> list[AnyMessage]:
    """A turn as every provider accepts it, however it ended: each call has its result, and there is an answer."""
    results = {row.details["call_id"]: row for row in rows if row.role == "tool"}
    turn: list[AnyMessage] = []
    for row in rows:
        is_blank = not (row.text.strip() or row.details.get("calls"))
        if row.role != "tool" and "specialist" not in row.details and not is_blank:
            turn.append(to_message(row))
            for call in row.details.get("calls", ()):
                missing = Call(call["name"], call["args"], ok=False, text=_NO_RESULT, id=call["id"])
                turn.append(to_message(results.get(call["id"]) or result_row(missing)))
    return turn if isinstance(turn[-1], AIMessage) else [*turn, AIMessage(_NO_ANSWER)]


def _question(row: Message) -> str | list[str | dict[str, Any]]:
    text = row.text
    if context := row.details.get("context"):
        text = f"{text}\n\n{_as_data(context)}"
    if "attachments" not in row.details:
        return text
    return [{"type": "text", "text": text}, *map(_block, row.details["attachments"])]


def _block(attachment: Json) -> Json:
    content = {"base64": attachment["base64"], "mime_type": attachment["media_type"]}
    if attachment["media_type"].startswith("image/"):
        return {"type": "image", **content}
    return {"type": "file", "extras": {"filename": attachment["name"]}, **content}


def _as_data(text: str) -> str:
    """Text that could close the tag gets one that it cannot know, and is itself left as it is."""
    tag = f"data-{hashlib.sha256(text.encode()).hexdigest()[:16]}" if _CLOSING_TAG.search(text) else "data"
    return f"<{tag}>\n{text}\n</{tag}>"
