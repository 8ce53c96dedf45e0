import asyncio
import datetime
import functools
import subprocess
import sys
import textwrap
import threading
from typing import Annotated, Literal

import pytest
from langchain_core.tools import BaseTool, StructuredTool, ToolException, tool
from pydantic import BaseModel, Field

from gofer.errors import ToolError, UsageError
from gofer.tools.base import ToolResult
from gofer.tools.custom import as_tool, load_file, read_only


def call(thing, **args):
    return asyncio.run(as_tool(thing).run(None, args))


def add(a: int, b: int = 1) -> int:
    """Add two numbers."""
    return a + b


async def add_later(a: int, b: int = 1) -> int:
    """Add two numbers."""
    return a + b


@pytest.fixture
def write(tmp_path):
    def write(source, name="mine.py", **options):
        path = tmp_path / name
        path.write_text(textwrap.dedent(source), **{"encoding": "utf-8"} | options)
        return path

    return write


@pytest.mark.parametrize("thing", [add, add_later, tool(add), tool(add_later)])
def test_every_kind_of_tool_is_described_validated_and_run(thing):
    made = as_tool(thing)
    assert (made.description, made.parameters["required"], made.read_only) == ("Add two numbers.", ["a"], False)
    assert made.parameters["properties"]["a"]["type"] == "integer"
    assert call(thing, a="2", b=3).text == "5"
    with pytest.raises(ToolError, match=r"Invalid arguments for add\w*\. a: "):
        call(thing, a="two")


def test_arguments_arrive_as_their_declared_types():
    class Guest(BaseModel):
        name: str

    def book(
        day: datetime.date,
        /,
        guest: Guest,
        schema: Annotated[Literal["a", "b"], Field(description="Which plan")] = "a",
        *rest,
        nights: int = Field(2, gt=0),
    ):
        return {"day": day, "guest": guest.name, "plan": schema, "nights": nights}

    assert as_tool(book).parameters["properties"]["schema"]["description"] == "Which plan"
    result = call(book, day="2027-03-01", guest={"name": "Zoë"}, schema=None)
    assert result.text == '{"day": "2027-03-01", "guest": "Zoë", "plan": "a", "nights": 2}'
    assert result.data["value"]["nights"] == 2
    with pytest.raises(ToolError, match="colour"):
        call(book, day="2027-03-01", guest={"name": "Zoë"}, colour="red")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("plain", "plain"),
        (None, "The tool finished and returned nothing."),
        (0, "0"),
        (2**100, str(2**100)),
        (ToolResult("own", {"a": 1}), "own"),
        (datetime.date(2027, 3, 1), "2027-03-01"),
        (range(2), "range(0, 2)"),
    ],
)
def test_any_value_becomes_text(value, text):
    def give():
        return value

    assert call(give).text == text


def test_read_only_works_alone_above_and_below_tool_and_on_a_method():
    def make():
        def look() -> str:
            """Look."""
            return "seen"

        return look

    class Shelf:
        async def count(self, kind: str) -> str:
            return "seen"

    for marked in (read_only(make()), read_only(tool(make())), tool(read_only(make())), read_only(as_tool(make()))):
        assert as_tool(marked).read_only
        assert call(marked).text == "seen"
    method = read_only(Shelf().count)
    assert as_tool(method).read_only
    assert call(method, kind="jam").text == "seen"


def leave() -> str:
    """Exit."""
    sys.exit(3)


async def leave_later() -> str:
    """Exit."""
    sys.exit(3)


@pytest.mark.parametrize("thing", [leave, leave_later, tool(leave), tool(leave_later)])
def test_exiting_is_a_failure_of_the_call(thing):
    with pytest.raises(ToolError, match=r"tried to exit the program \(3\)"):
        call(thing)


def test_a_stop_iteration_fails_the_call():
    def first() -> int:
        return next(iter(()))

    with pytest.raises(RuntimeError, match="StopIteration"):
        call(first)


@pytest.mark.parametrize("handled", [False, True])
def test_a_langchain_tools_own_error_is_a_failure(handled):
    def refuse() -> str:
        """Refuse."""
        raise ToolException("Out of stock.")

    with pytest.raises(ToolError, match=r"^Out of stock\.$"):
        call(StructuredTool.from_function(refuse, handle_tool_error=handled))


def test_a_langchain_subclass_runs_on_a_daemon_thread():
    class Where(BaseTool):
        name: str = "where"
        description: str = "Say where."

        def _run(self) -> str:
            return str(threading.current_thread().daemon)

    assert call(Where()).text == "True"


def test_exit_does_not_wait_for_a_blocked_tool():
    program = """
        import asyncio, threading
        from gofer.tools.custom import as_tool
        def block(): threading.Event().wait()
        try: asyncio.run(asyncio.wait_for(as_tool(block).run(None, {}), 0.05))
        except TimeoutError: print("gave up")
    """
    assert subprocess.check_output([sys.executable, "-c", textwrap.dedent(program)], timeout=30).strip() == b"gave up"


@pytest.mark.parametrize("thing", [42, lambda: 1, functools.partial(add, 1), BaseModel])
def test_what_cannot_be_a_tool_is_refused(thing):
    with pytest.raises(UsageError):
        as_tool(thing)


def test_a_file_offers_its_public_functions_and_langchain_tools(write):
    write("RATE = 2", "rates_beside.py")
    source = """
        from __future__ import annotations
        import functools
        from dataclasses import dataclass
        from os.path import join
        from langchain_core.tools import tool
        from rates_beside import RATE

        @dataclass
        class Box:
            width: int

        def _helper(x): ...

        def scale(box: Box) -> int:
            return box.width * RATE

        @functools.cache
        def cached(n: int) -> str:
            return "é" * n

        @tool
        def shout(text: str) -> str:
            "Shout."
            return text.upper()
    """
    tools = load_file(write(source, "calendar.py", encoding="utf-8-sig", newline="\r\n"))
    assert [each.name for each in tools] == ["scale", "cached", "shout"]
    assert (call(tools[0], box={"width": 4}).text, call(tools[1], n=2).text) == ("8", "éé")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef broken(:\n", r"mine\.py, line 2: SyntaxError: "),
        ("\n\nimport no_such_module\n", r"mine\.py, line 3: ModuleNotFoundError: No module named 'no_such_module'"),
        ("import json\njson.loads('{')\n", r"mine\.py, line 2: JSONDecodeError"),
        ("raise SystemExit(0)\n", r"mine\.py, line 1: SystemExit"),
        ("\ndef add(a, b): ...\n", r"mine\.py, line 2: Give 'a' of add a type"),
        ("def add(a: 'Missing'): ...\n", r"mine\.py, line 1: .*'Missing' is not defined"),
        ("import socket\ndef use(a: socket.socket): ...\n", r"mine\.py, line 2: The arguments of use cannot be"),
        ("def größe(): ...\n", r"mine\.py, line 1: A tool cannot be named"),
        ("x = 1\n", r"mine\.py has no tools"),
    ],
)
def test_a_broken_file_gives_its_name_line_and_error(write, source, message):
    with pytest.raises(UsageError, match=message):
        load_file(write(source))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"nowhere\.py: No such file"):
        load_file(tmp_path / "nowhere.py")


def test_an_edited_file_is_read_again(write):
    for digit in "12":
        (version,) = load_file(write(f"def version(): return {digit}"))
        assert call(version).text == digit


def test_what_a_file_prints_goes_to_stderr(write, capsys):
    tools = load_file(write("print('loading')\ndef one(): print('sync')\nasync def two(): print('async')"))
    for each in tools:
        call(each)
    print("{}")
    assert tuple(capsys.readouterr()) == ("{}\n", "loading\nsync\nasync\n")
