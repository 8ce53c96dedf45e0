"""A real MCP server on the official SDK. It speaks stdio, or given `http` or `sse` it prints its port."""

import os
import socket
import sys
import time

import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations

server = MCPServer("test")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(a: int, b: int) -> int:
    """Add two numbers."""
    print("chatter", file=sys.stderr, flush=True)
    return a + b


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def header(name: str, context: Context) -> str:
    return context.request_context.request.headers.get(name, "unset")


@server.tool()
def refuse() -> str:
    raise ToolError("Out of stock.")


@server.tool()
def picture() -> Image:
    return Image(data=b"\x89PNG", format="png")


@server.tool()
def die() -> str:
    print("out of memory", file=sys.stderr, flush=True)
    os._exit(1)


@server.tool()
async def freeze() -> str:
    time.sleep(600)  # Blocks the whole server.
    return ""


for odd in ("files.read", "files_read", "x" * 100):
    server.add_tool(lambda: "odd", name=odd)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        server.run()
    else:
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        app = server.streamable_http_app() if sys.argv[1] == "http" else server.sse_app()
        uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
