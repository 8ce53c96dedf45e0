"""Keeps one MCP server connected: starts it, notices that it died or hung, and starts it again."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from contextvars import Context
from typing import Annotated, Literal, TextIO
from urllib.parse import urlsplit

import anyio
import httpx2
import mcp_types
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from gofer.errors import ToolError
from gofer.events import Json
from gofer.text import clean

# With no handler, the SDK prints a traceback for each stray line that a server writes.
logging.getLogger("mcp").addHandler(logging.NullHandler())

_CHECK_SECONDS = 5
_STDERR_BYTES_READ = 2_000
_SECRET_NAME = re.compile("key|token|secret|password|authorization", re.IGNORECASE)
_SHORTEST_SECRET = 8
_VARIABLE = re.compile(r"\$\{(\w+)\}")


def _expand(text: str) -> str:
    try:
        return _VARIABLE.sub(lambda match: os.environ[match[1]], text)
    except KeyError as error:
        raise ValueError(f"the variable {error.args[0]} is not set") from None


_Text = Annotated[str, AfterValidator(_expand)]


class _Server(BaseModel):
    """One entry of `mcpServers`. Fields that only other programs know are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: Literal["stdio", "http", "streamable-http", "sse"] | None = None
    command: _Text = ""
    args: list[_Text] = []
    env: dict[str, _Text] = {}
    cwd: _Text | None = None
    url: _Text = ""
    headers: dict[str, _Text] = {}

    @model_validator(mode="after")
    def _has_one_address(self) -> _Server:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        urlsplit(self.url)
        return self


def _secrets(written: Json, server: _Server) -> list[str]:
    """The values given to the server under a name such as API_KEY. A number, as in MAX_TOKENS, is not one."""
    variables = {name: os.environ.get(name, "") for name in _VARIABLE.findall(str(written))}
    given = (*variables.items(), *server.env.items(), *server.headers.items())
    values = (value.rpartition(" ")[2] for name, value in given if _SECRET_NAME.search(name))  # Without "Bearer".
    return [value for value in values if len(value) >= _SHORTEST_SECRET and any(map(str.isalpha, value))]


class _Session:
    """One life of a connection. The SDK's contexts must be left by the task that entered them, so it has its own."""

    def __init__(self, server: _Server, start_seconds: float) -> None:
        self.client: Client | None = None
        self.tools: list[mcp_types.Tool] = []
        self.failure = ""
        self.settled = asyncio.Event()
        """It is connected, or has failed."""
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + start_seconds)
        self._stderr = tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115
        # It outlives the turn that starts it, and must not report to that turn.
        self.task = asyncio.create_task(self._live(server, start_seconds), context=Context())

    def stop(self) -> None:
        self.client = None
        self._scope.cancel()

    def explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        reason = (str(error) or type(error).__name__).splitlines()[0].rstrip(".")
        if self._stderr.closed:
            return self.failure or reason
        self._stderr.seek(max(0, os.fstat(self._stderr.fileno()).st_size - _STDERR_BYTES_READ))
        said = self._stderr.read().strip().splitlines()
        return f"{reason}; its last words were: {said[-1].rstrip('.')}" if said else reason

    async def _live(self, server: _Server, start_seconds: float) -> None:
        try:
            with self._scope:
                async with _connect(server, self._stderr) as client:
                    self.tools = await _list_tools(client)
                    self._scope.deadline = float("inf")
                    self.client = client
                    self.settled.set()
                    await anyio.sleep_forever()
            if not self.settled.is_set():
                self.failure = self.explain(TimeoutError(f"no answer in {start_seconds:g} seconds"))
        except Exception as error:
            self.failure = self.explain(error)
        finally:
            self.client = None
            self.settled.set()
            self._stderr.close()


@asynccontextmanager
async def _connect(server: _Server, stderr: TextIO) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        if server.command:
            # Beside `env`, the SDK passes on only a few harmless variables such as PATH and HOME.
            parameters = StdioServerParameters(command=server.command, args=server.args, env=server.env, cwd=server.cwd)
            transport = stdio_client(parameters, errlog=stderr)
        elif server.type == "sse":
            transport = sse_client(server.url, headers=server.headers)
        else:
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=server.headers, timeout=None))
            transport = streamable_http_client(server.url, http_client=http)
        yield await stack.enter_async_context(Client(transport, cache=None))


async def _list_tools(client: Client) -> list[mcp_types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


class Connection:
    """Every failure is a ToolError that names the server."""

    def __init__(self, name: str, written: Json, start_seconds: float, retry_seconds: float) -> None:
        self.name = name
        self._start_seconds = start_seconds
        self._retry_seconds = retry_seconds
        self._server: _Server | None = None
        self._fault = ""
        try:
            self._server = _Server.model_validate(written)
        except ValidationError as error:
            fault = error.errors()[0]
            self._fault = ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
        self._secrets = _secrets(written, self._server) if self._server else []
        self._session: _Session | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._tools: list[mcp_types.Tool] = []
        self._left_out = ""
        """Why its first start failed, as long as none has worked."""
        self._retry_at = 0.0
        self._calls_running = 0
        self._checking = asyncio.Lock()

    async def tools(self) -> list[mcp_types.Tool]:
        """Waits for the first start only. Later ones go on behind the turn, so a bad server holds up just one."""
        if not self._left_out and not self._tools:
            try:
                await self._connected()
            except ToolError as error:
                self._left_out, self._retry_at = str(error), time.monotonic() + self._retry_seconds
        if self._session and self._session.client:
            self._tools, self._left_out = self._session.tools, ""
        if not self._left_out:
            return self._tools
        if self._server and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + self._retry_seconds
            self._start(self._server)
        raise ToolError(self._left_out)

    async def call(self, tool: str, args: Json) -> mcp_types.CallToolResult:
        """A call is never sent twice: one that was cut off may have had its effect."""
        async with self._checking:
            await self._drop_if_unresponsive()
            session, client = await self._connected()
            self._calls_running += 1
        try:
            return await client.call_tool(tool, args)
        except ConnectionClosedError as error:
            reason = session.explain(error)
            session.stop()
            raise self._error(f"stopped during {tool}, which may or may not have run", reason) from None
        except Exception as error:
            raise self._error(f"could not run {tool}", str(error)) from None
        finally:
            self._calls_running -= 1

    def require_local(self) -> None:
        if self._server and urlsplit(self._server.url).hostname not in (None, "localhost", "127.0.0.1", "::1"):
            raise self._error("was not contacted", "gofer is offline", quotes_server=False)

    def without_secrets(self, text: str) -> str:
        """A server may echo what it was given to sign in with."""
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return clean(text)

    async def aclose(self) -> None:
        if self._session:
            self._session.stop()
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _start(self, server: _Server) -> _Session:
        """The session that is connected or starting, or else a new one."""
        if self._session is None or (self._session.settled.is_set() and self._session.client is None):
            self._session = _Session(server, self._start_seconds)
            self._tasks.add(self._session.task)
            self._session.task.add_done_callback(self._tasks.discard)
        return self._session

    async def _connected(self) -> tuple[_Session, Client]:
        if self._server is None:
            raise self._error("is set up wrongly", self._fault, quotes_server=False)
        session = self._start(self._server)
        await session.settled.wait()
        if session.client is None:
            raise self._error("did not start", session.failure)
        return session, session.client

    async def _drop_if_unresponsive(self) -> None:
        """Finds a server that died while idle, or still hangs in an abandoned call. A busy one is left alone."""
        session = self._session
        if session and session.client and not self._calls_running:
            with suppress(Exception):
                async with asyncio.timeout(min(_CHECK_SECONDS, self._start_seconds)):
                    session.tools = await _list_tools(session.client)
                return
            session.stop()

    def _error(self, what: str, reason: str, *, quotes_server: bool = True) -> ToolError:
        if self._server and self._server.url:  # Some servers take their key in the URL.
            reason = reason.replace(self._server.url, "its URL")
        return ToolError(
            self.without_secrets(f"The MCP server {self.name!r} {what}: {reason.rstrip('.')}."), untrusted=quotes_server
        )
