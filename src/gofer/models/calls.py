"""Tool calls as a model wrote them, and their strict reading. Nothing here repairs or guesses an argument."""

import json
import re
import secrets
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import InvalidToolCall, ToolCall

from gofer.events import Json
from gofer.text import clean, clean_json, shorten

NO_NAME = "unnamed"
"""Stands in for a name that providers would refuse in a history."""
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_DEEPEST = 64
_QUOTED_CHARACTERS = 400
_WRAPPING = re.compile(r"</?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|^```(?:json)?|```$")


def new_call_id() -> str:
    """Nine letters and digits, which is the only form that the strictest servers (Mistral's) take."""
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(9))


@dataclass
class WrittenCall:
    name: str = ""
    provider_id: str = ""
    pieces: list[str] = field(default_factory=list)
    fault: str = ""
    """Set when the model's own integration has found the call invalid."""
    id: str = field(default_factory=new_call_id)

    @property
    def has_usable_name(self) -> bool:
        return bool(_NAME.fullmatch(self.name))

    @property
    def arguments(self) -> str:
        return "".join(self.pieces)

    def is_whole(self) -> bool:
        if not self.pieces or not self.pieces[-1].rstrip().endswith("}"):
            return False
        try:
            _read_arguments(self.arguments)
        except ValueError:
            return False
        return True


def read_calls(written: Iterable[WrittenCall]) -> tuple[list[ToolCall], list[InvalidToolCall]]:
    valid: list[ToolCall] = []
    invalid: list[InvalidToolCall] = []
    for call in written:
        if not call.has_usable_name:
            fault = f"There is no tool named {_quoted(call.name)!r}." if call.name else "The call names no tool."
            invalid.append(_invalid(call, NO_NAME, fault))
            continue
        if call.fault:
            invalid.append(_invalid(call, call.name, _quoted(call.fault)))
            continue
        try:
            valid.append(ToolCall(type="tool_call", name=call.name, args=_read_arguments(call.arguments), id=call.id))
        except ValueError as error:
            fault = f"The arguments are not a JSON object ({error}): {_quoted(call.arguments)}"
            invalid.append(_invalid(call, call.name, fault))
    return valid, invalid


def calls_in_text(text: str, tools: Sequence[Json]) -> list[WrittenCall]:
    """Small models print a call instead of making it. Taken only if the text is nothing but calls of known tools."""
    rest = _WRAPPING.sub("\n", text.strip()).strip()
    if not rest.startswith(("{", "[")):
        return []
    try:
        found = json.loads(rest if rest.startswith("[") else "[" + re.sub(r"\}\s*\n\s*\{", "},{", rest) + "]")
    except (ValueError, RecursionError):
        return []
    names = [tool.get("function", tool)["name"] for tool in tools]
    calls = []
    for each in found:
        match each:
            case {"name": name, "arguments": args} | {"name": name, "parameters": args} if name in names:
                calls.append(WrittenCall(name, pieces=[args if isinstance(args, str) else json.dumps(args)]))
            case _:
                return []
    return calls


def _read_arguments(text: str) -> Json:
    try:
        value = json.loads(text, strict=False) if text.strip() else None
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise ValueError("it must be {...}")
    if _is_deeper(value, _DEEPEST):
        raise ValueError("nested too deeply")
    arguments: Json = clean_json(value)
    return arguments


def _is_deeper(value: Any, levels: int) -> bool:
    """A checkpoint cannot hold every depth that JSON can."""
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(item, levels - 1) for item in items)


def _invalid(call: WrittenCall, name: str, fault: str) -> InvalidToolCall:
    return InvalidToolCall(type="invalid_tool_call", name=name, args=_quoted(call.arguments), id=call.id, error=fault)


def _quoted(text: str) -> str:
    return shorten(clean(text), _QUOTED_CHARACTERS)
