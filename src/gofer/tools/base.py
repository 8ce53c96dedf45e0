"""What a tool is, what it is given and what it returns."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, get_type_hints

from pydantic import ConfigDict, ValidationError, create_model

from gofer.errors import ToolError
from gofer.events import Call, Json
from gofer.settings import Settings

if TYPE_CHECKING:
    from gofer.storage.memory import Memory
    from gofer.tools.web import Web


@dataclass(frozen=True)
class ToolResult:
    text: str
    """Readable as the answer, with its source and the reading that was taken."""
    data: Json = field(default_factory=dict)
    untrusted: bool = False
    """The text holds words that a stranger could have written."""


@dataclass(frozen=True)
class ToolContext:
    settings: Settings
    web: Web
    memory: Memory | None = None
    """The asking user's memory, where the surface offers one."""
    thread_id: int | None = None
    earlier: Sequence[Call] = ()
    """This thread's latest calls, oldest first."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Json
    """A JSON Schema of the arguments."""
    run: Callable[[ToolContext, Json], Awaitable[ToolResult]]
    """Raises ToolError with a sentence that the model or the person can act on."""
    read_only: bool = False


def invalid_arguments(tool: str, error: ValidationError) -> ToolError:
    faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    return ToolError(f"Invalid arguments for {tool}. {faults}.")


def builtin(*, read_only: bool) -> Callable[[Callable[..., Awaitable[ToolResult]]], Tool]:
    """Makes a Tool of `async def name(context, argument: type, ...)`. Its docstring is what a model reads."""

    def make(function: Callable[..., Awaitable[ToolResult]]) -> Tool:
        name = function.__name__
        hints = get_type_hints(function, include_extras=True)
        declared: dict[str, Any] = {
            each.name: (hints[each.name], ... if each.default is each.empty else each.default)
            for each in list(inspect.signature(function).parameters.values())[1:]
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)
        arguments = create_model(name, __config__=config, **declared)

        async def run(context: ToolContext, args: Json) -> ToolResult:
            try:
                # Models send null for an argument that they mean to leave out.
                valid = arguments.model_validate({key: value for key, value in args.items() if value is not None})
            except ValidationError as error:
                raise invalid_arguments(name, error) from None
            return await function(context, **dict(valid))

        return Tool(name, inspect.getdoc(function) or "", _compact(arguments.model_json_schema()), run, read_only)

    return make


def _compact(schema: Json) -> Json:
    """Every request pays for the schema, so it drops what tells a model nothing."""
    properties = {
        name: {key: value for key, value in described.items() if key not in ("title", "default")}
        for name, described in schema["properties"].items()
    }
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}
