"""`gofer mcp`: offers the built-in tools to other agents over stdio."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gofer import __version__
from gofer.assistant import Assistant
from gofer.settings import Settings
from gofer.tools import BUILTIN
from gofer.tools.base import Tool
from gofer.tools.mcp import require_mcp

if TYPE_CHECKING:
    from mcp.server import Server

_MEMORY_TOOLS = ("remember", "recall", "forget")


def serve(settings: Settings, *, memory: bool) -> None:
    """Returns when the client hangs up. Approving a call is the client's job."""
    require_mcp()
    asyncio.run(_serve(settings, [tool for tool in BUILTIN if memory or tool.name not in _MEMORY_TOOLS]))


async def _serve(settings: Settings, offered: list[Tool]) -> None:
    from mcp.server.stdio import stdio_server

    # The user's own tools and servers are not passed on, and cannot stand in for a built-in one.
    settings = replace(settings, tool_files=(), mcp_servers={})
    async with Assistant(tools=offered, builtin_tools=False, settings=settings) as assistant, stdio_server() as streams:
        server = _server(assistant, offered)
        await server.run(streams[0], streams[1], server.create_initialization_options())


def _server(assistant: Assistant, offered: list[Tool]) -> Server[Any]:
    import mcp_types as types
    from mcp.server import Server
    from mcp.shared.exceptions import MCPError

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.parameters,
                annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
            )
            for tool in offered
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in (tool.name for tool in offered):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool named {params.name}.")
        call = await assistant.arun_tool(params.name, params.arguments or {})
        # Some clients show their model the structured content alone, so it carries the text too.
        structured = {"text": call.text, "data": call.data}
        return types.CallToolResult(
            content=[types.TextContent(text=call.text)], structured_content=structured, is_error=not call.ok
        )

    return Server("gofer", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
