import asyncio
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import MCPError

from gofer.tools import BUILTIN

MEMORY = {"remember", "recall", "forget"}


def connect(home, *, memory, mode="auto"):
    program = f"from gofer.server.mcp import serve, Settings; serve(Settings.load(offline=True), memory={memory})"
    return Client(
        StdioServerParameters(command=sys.executable, args=["-c", program], env={"GOFER_HOME": str(home)}), mode=mode
    )


def test_the_official_client_uses_the_built_in_tools_and_not_memory(home):
    home.mkdir()
    (home / "mine.py").write_text("def calculate(expression: str): return 'mine'")
    (home / "settings.toml").write_text("tool_files = ['mine.py']")

    async def main():
        async with connect(home, memory=False) as client:
            listed = (await client.list_tools()).tools
            assert {tool.name for tool in listed} == {tool.name for tool in BUILTIN} - MEMORY
            assert all(tool.annotations.read_only_hint for tool in listed)
            result = await client.call_tool("calculate", {"expression": "15 * 7 / 3"})
            assert (result.is_error, result.structured_content["data"]["value"]) == (False, "35")
            assert result.content[0].text.endswith("= 35")
            wrong = await client.call_tool("calculate", {})
            assert wrong.is_error
            assert "expression" in wrong.content[0].text
            with pytest.raises(MCPError, match="no tool named recall"):
                await client.call_tool("recall", {"query": "everything"})

    asyncio.run(main())


def test_memory_is_offered_when_asked_for_to_a_client_of_the_older_protocol(home):
    async def main():
        async with connect(home, memory=True, mode="legacy") as client:
            await client.call_tool("remember", {"fact": "I live in Oslo"})
            result = await client.call_tool("recall", {"query": "where do I live"})
            assert result.content[0].text == "You told me: I live in Oslo"

    asyncio.run(main())
