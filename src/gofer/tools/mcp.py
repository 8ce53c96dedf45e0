"""Offers the tools of the user's MCP servers as gofer's own."""

from __future__ import annotations

import asyncio
import hashlib
import json
import re
from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from gofer.errors import ToolError, UsageError
from gofer.events import Json, Notice
from gofer.progress import report
from gofer.tools.base import Tool, ToolContext, ToolResult

if TYPE_CHECKING:
    import mcp_types

    from gofer.tools.mcp_connection import Connection

# A server's name holds no double underscore, so no two pairs of server and tool spell the same.
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*(_[A-Za-z0-9-]+)*")
_NOT_FOR_EVERY_PROVIDER = re.compile(r"[^A-Za-z0-9_-]")
_LONGEST_NAME = 64


def require_mcp() -> None:
    if find_spec("mcp") is None:
        raise UsageError("MCP needs gofer's `mcp` extra. In gofer's clone, run: pip install '.[mcp]'")


class McpServers:
    """Connections to the servers of an `mcpServers` table, opened at first use and kept, on one event loop."""

    def __init__(self, servers: Mapping[str, Json], *, start_seconds: float = 30, retry_seconds: float = 30) -> None:
        self._servers = {name: server for name, server in servers.items() if not server.get("disabled")}
        self._start_seconds = start_seconds
        self._retry_seconds = retry_seconds
        self._connections: list[Connection] = []

    async def tools(self, *, offline: bool = False) -> list[Tool]:
        """Those of every server that started. One that did not costs a Notice each time, and is tried again."""
        if not self._servers:
            return []
        if not self._connections:
            require_mcp()
            made = await asyncio.to_thread(self._make_connections)
            self._connections = self._connections or made
        offers = await asyncio.gather(*(_offer(connection, offline) for connection in self._connections))
        return [tool for offer in offers for tool in offer]

    async def aclose(self) -> None:
        connections, self._connections = self._connections, []
        await asyncio.gather(*(connection.aclose() for connection in connections))

    def _make_connections(self) -> list[Connection]:
        from gofer.tools.mcp_connection import Connection  # The SDK is slow to import.

        return [
            Connection(name, server, self._start_seconds, self._retry_seconds) for name, server in self._servers.items()
        ]


async def _offer(connection: Connection, offline: bool) -> list[Tool]:
    try:
        if offline:
            connection.require_local()
        return [_as_tool(connection, listed) for listed in await connection.tools()]
    except ToolError as error:
        report(Notice(f"{error} Its tools are left out."))
        return []


def _as_tool(connection: Connection, listed: mcp_types.Tool) -> Tool:
    async def run(context: ToolContext, args: Json) -> ToolResult:
        if context.settings.offline:
            connection.require_local()
        result = await connection.call(listed.name, args)
        structured = connection.without_secrets(json.dumps(result.structured_content, ensure_ascii=False))
        text = connection.without_secrets("\n".join(map(_block_text, result.content)))
        if result.is_error:
            raise ToolError(text or f"{listed.name} failed, and the MCP server gave no reason.", untrusted=True)
        if result.structured_content is None:
            return ToolResult(text or "The tool finished and returned nothing.", untrusted=True)
        return ToolResult(text or structured, {"value": json.loads(structured)}, untrusted=True)

    # Never read-only: that hint is the server's own claim.
    parameters = {"properties": {}, **listed.input_schema, "type": "object"}
    return Tool(_tool_name(connection.name, listed.name), listed.description or listed.name, parameters, run)


def _tool_name(server: str, tool: str) -> str:
    """`server__tool`, which no built-in tool is called. A name that has to be altered gains a hash, to stay unique."""
    name = f"{server}__{tool}"
    if _PLAIN_NAME.fullmatch(server) and not _NOT_FOR_EVERY_PROVIDER.search(tool) and len(name) <= _LONGEST_NAME:
        return name
    altered = _NOT_FOR_EVERY_PROVIDER.sub("_", name if _PLAIN_NAME.match(server) else f"mcp_{name}")
    suffix = f"_{hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:6]}"
    return altered[: _LONGEST_NAME - len(suffix)] + suffix


def _block_text(block: mcp_types.ContentBlock) -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"{block.name}: {block.uri}"
    if block.type == "resource":
        return getattr(block.resource, "text", f"[A file that gofer cannot read: {block.resource.uri}]")
    return f"[Content that gofer cannot read: {block.mime_type}]"
