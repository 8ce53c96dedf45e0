"""Makes Tools of the user's own typed functions and LangChain tools, one at a time or from a file."""

from __future__ import annotations

import asyncio
import functools
import hashlib
import inspect
import json
import re
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, TextIO, TypeGuard, TypeVar, cast, get_type_hints

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic_core import to_jsonable_python

from gofer.errors import ToolError, UsageError
from gofer.events import Json
from gofer.tools.base import Tool, ToolContext, ToolResult, invalid_arguments

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

T = TypeVar("T")

_READ_ONLY = "gofer_read_only"
_NAME_FOR_EVERY_PROVIDER = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def read_only(thing: T) -> T:
    """Marks a function or a LangChain tool as changing nothing, so that it runs without approval."""
    marked: Any = thing
    if isinstance(marked, Tool):
        marked = replace(marked, read_only=True)
    elif _is_langchain_tool(marked):
        marked.metadata = {**(marked.metadata or {}), _READ_ONLY: True}
    else:
        if not inspect.isfunction(marked):  # A bound method takes no attributes.
            marked = functools.update_wrapper(functools.partial(marked), marked)
        setattr(marked, _READ_ONLY, True)
    return cast(T, marked)


def as_tool(thing: object) -> Tool:
    """Takes a Tool, a LangChain tool, or a typed function, sync or async."""
    if isinstance(thing, Tool):
        tool = thing
    elif _is_langchain_tool(thing):
        tool = _from_langchain(thing)
    elif _is_function(thing):
        tool = _from_function(thing)
    else:
        raise UsageError(f"A tool is a typed function or a LangChain tool, not {type(thing).__name__}.")
    if not _NAME_FOR_EVERY_PROVIDER.fullmatch(tool.name):
        raise UsageError(f"A tool cannot be named {tool.name!r}: use up to 64 of A-Z, a-z, 0-9, _ and -.")
    return tool


def load_file(path: str | Path) -> list[Tool]:
    """The public functions that the file defines, and the LangChain tools that it holds."""
    path = Path(path).expanduser().absolute()
    module = _run_file(path)
    offered = {
        id(thing): thing  # A tool that is bound to two names is still one tool.
        for name, thing in vars(module).items()
        if not name.startswith("_") and _is_offered(thing, module)
    }
    tools: dict[str, Tool] = {}
    for thing in offered.values():
        try:
            tool = as_tool(thing)
        except UsageError as error:
            code = getattr(inspect.unwrap(thing), "__code__", None)
            raise UsageError(f"{_place(path, code and code.co_firstlineno)}: {error}") from None
        # After `add_tool = tool(add)` the file holds both, and the later one is what its author meant.
        tools[tool.name] = _quietened(tool)
    if not tools:
        raise UsageError(f"{path} has no tools. Define a public function with typed arguments in it.")
    return list(tools.values())


def _is_langchain_tool(thing: object) -> TypeGuard[BaseTool]:
    # Nothing can be one unless LangChain is loaded already, and loading it is slow.
    loaded = sys.modules.get("langchain_core.tools.base")
    return loaded is not None and isinstance(thing, loaded.BaseTool)


def _is_function(thing: Any) -> TypeGuard[Callable[..., Any]]:
    return callable(thing) and hasattr(thing, "__name__") and inspect.isroutine(inspect.unwrap(thing))


def _is_offered(thing: object, module: ModuleType) -> bool:
    if isinstance(thing, Tool) or _is_langchain_tool(thing):
        return True
    return _is_function(thing) and getattr(thing, "__module__", None) == module.__name__


def _from_function(function: Callable[..., Any]) -> Tool:
    name = function.__name__
    try:
        signature, hints = inspect.signature(function), get_type_hints(function, include_extras=True)
        named = [each for each in signature.parameters.values() if each.kind not in _VARIADIC]
        if untyped := [each.name for each in named if each.name not in hints]:
            raise UsageError(f"Give {untyped[0]!r} of {name} a type, or rename it _{name} if it is not a tool.")
        # Aliases, because pydantic keeps names such as `schema` and `model_config` for itself.
        fields: dict[str, Any] = {
            f"argument_{each.name}": (
                Annotated[hints[each.name], Field(alias=each.name)],
                ... if each.default is each.empty else each.default,
            )
            for each in named
        }
        arguments = create_model(name, __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=True), **fields)
        schema = arguments.model_json_schema()
    except (NameError, ValueError, PydanticUserError) as error:
        reason = re.split(r"\. |\n", str(error))[0]
        raise UsageError(f"The arguments of {name} cannot be described to a model. {reason}.") from None
    optional = {each.name for each in named if each.default is not each.empty}

    async def run(context: ToolContext, args: Json) -> ToolResult:
        # Models send null for an argument that they mean to leave out.
        given = {key: value for key, value in args.items() if value is not None or key not in optional}
        try:
            valid = arguments.model_validate(given)
        except ValidationError as error:
            raise invalid_arguments(name, error) from None
        bound = signature.bind_partial()
        bound.arguments.update({each.name: value for each, (_, value) in zip(named, valid, strict=True)})
        call = functools.partial(function, *bound.args, **bound.kwargs)
        value = call() if inspect.iscoroutinefunction(function) else await _on_daemon_thread(call)
        return _as_result(await value if inspect.isawaitable(value) else value)

    description = inspect.getdoc(function) or name.replace("_", " ")
    return Tool(name, description, _parameters(schema), _never_exiting(name, run), hasattr(function, _READ_ONLY))


_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def _from_langchain(tool: BaseTool) -> Tool:
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import BaseTool, ToolException
    from langchain_core.utils.function_calling import convert_to_openai_tool

    functions = [getattr(tool, attribute, None) for attribute in ("func", "coroutine")]
    is_async = functions[1] is not None if hasattr(tool, "coroutine") else type(tool)._arun is not BaseTool._arun
    if is_async:
        # LangChain runs `_arun` as a task of its own, where SystemExit would stop the whole event loop.
        tool = tool.model_copy()
        object.__setattr__(tool, "_arun", _never_exiting(tool.name, tool._arun))

    async def run(context: ToolContext, args: Json) -> ToolResult:
        # Only a whole tool call tells a handled error from a result.
        call: Any = {"type": "tool_call", "name": tool.name, "args": args, "id": tool.name}
        try:
            value = await (tool.ainvoke(call) if is_async else _on_daemon_thread(lambda: tool.invoke(call)))
        except ValidationError as error:
            if error.title != tool.get_input_schema().__name__:
                raise
            raise invalid_arguments(tool.name, error) from None
        except ToolException as error:
            raise ToolError(str(error)) from None
        if not isinstance(value, ToolMessage):
            return _as_result(value)
        if value.status == "error":
            raise ToolError(value.text)
        return _as_result(value.content)

    marked = _READ_ONLY in (tool.metadata or {}) or any(hasattr(function, _READ_ONLY) for function in functions)
    schema = convert_to_openai_tool(tool)["function"]["parameters"]
    return Tool(tool.name, tool.description, _parameters(schema), _never_exiting(tool.name, run), marked)


def _parameters(schema: Json) -> Json:
    return {"type": "object", "properties": {}} | {key: value for key, value in schema.items() if key != "title"}


def _as_result(value: object) -> ToolResult:
    if isinstance(value, ToolResult):
        return value
    if value is None or isinstance(value, str):
        return ToolResult(value or "The tool finished and returned nothing.")
    plain = to_jsonable_python(value, fallback=str, bytes_mode="base64")
    return ToolResult(plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False), {"value": plain})


def _never_exiting(name: str, function: Callable[..., Awaitable[T]]) -> Callable[..., Awaitable[T]]:
    @functools.wraps(function)
    async def guarded(*args: Any, **kwargs: Any) -> T:
        try:
            return await function(*args, **kwargs)
        except SystemExit as error:
            raise ToolError(f"{name} tried to exit the program ({error.code}).") from None

    return guarded


async def _on_daemon_thread(call: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, leaves nothing that Ctrl-C or the interpreter's exit would wait for."""
    outcome: Future[T] = Future()

    def work() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(call())
            except StopIteration as error:  # An asyncio future refuses this one, and would never finish.
                outcome.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(work,), name="gofer-tool", daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _run_file(path: Path) -> ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the tool file {path}: {error.strerror}.") from None
    # Under its own name, a file called `calendar.py` would replace the standard library's.
    module = ModuleType(f"gofer_tools_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses and type hints look it up there.
    sys.path.append(str(path.parent))
    try:
        with _printing_to_stderr():
            # Compiled here, because Python's bytecode cache misses an edit of the same size in the same second.
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        reason = str(error)
        if isinstance(error, SyntaxError) and error.filename == str(path):
            lines, reason = [error.lineno], error.msg
        place = _place(path, lines[-1] if lines else None)
        raise UsageError(f"{place}: {type(error).__name__}: {' '.join(reason.split())}") from None
    finally:
        sys.path.remove(str(path.parent))
    return module


def _place(path: Path, line: int | None) -> str:
    return f"{path}, line {line}" if line else str(path)


_in_tool_file: ContextVar[bool] = ContextVar("gofer_in_tool_file", default=False)


class _Stdout:
    """stderr to a tool file's code, and stdout to the rest of the process, which may be printing JSON meanwhile."""

    def __init__(self, stdout: TextIO) -> None:
        self._stdout = stdout

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr if _in_tool_file.get() else self._stdout, name)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    if not isinstance(sys.stdout, _Stdout):
        sys.stdout = _Stdout(sys.stdout)  # It stays: a tool that ran out of time may print later.
    token = _in_tool_file.set(True)
    try:
        yield
    finally:
        _in_tool_file.reset(token)


def _quietened(tool: Tool) -> Tool:
    async def run(context: ToolContext, args: Json) -> ToolResult:
        with _printing_to_stderr():
            return await tool.run(context, args)

    return replace(tool, run=run)
