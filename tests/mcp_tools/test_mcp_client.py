import asyncio
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import aclosing, contextmanager
from pathlib import Path

import pytest

from gofer.errors import ToolError, UsageError
from gofer.progress import reporting_to
from gofer.settings import Settings
from gofer.tools import mcp_connection
from gofer.tools.base import ToolContext
from gofer.tools.mcp import McpServers

SERVER = str(Path(__file__).parents[1] / "support" / "mcp_server.py")
STDIO = {"command": sys.executable, "args": [SERVER]}


def with_servers(table, test, **options):
    """Runs `await test(servers, call)`, and returns the notices."""

    async def main():
        async with aclosing(McpServers(table, **options)) as servers:

            async def call(tool, **args):
                # A task of its own, as each turn is.
                tools = {each.name: each for each in await asyncio.create_task(servers.tools())}
                return await asyncio.create_task(tools[tool].run(ToolContext(Settings(), None), args))

            await test(servers, call)

    notices = []
    with reporting_to(notices.append):
        asyncio.run(main())
    return [notice.text for notice in notices]


@contextmanager
def listening(kind):
    with subprocess.Popen([sys.executable, SERVER, kind], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}/{'mcp' if kind == 'http' else 'sse'}"
        finally:
            process.kill()


def test_a_stdio_server(monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-servers")
    monkeypatch.setenv("SHOP", "shop-secret-123")
    pids = set()

    async def test(servers, call):
        first, second = await asyncio.gather(servers.tools(), servers.tools())
        names = [each.name for each in first]
        assert names == [each.name for each in second]
        assert len(set(names)) == 11
        assert all(re.fullmatch(r"shop__[\w-]{1,58}", name) for name in names)
        assert not any(each.read_only for each in first)
        assert (first[0].description, first[0].parameters["required"]) == ("Add two numbers.", ["a", "b"])

        result = await call("shop__add", a=2, b=3)
        assert (result.text, result.data, result.untrusted) == ("5", {"value": {"result": 5}}, True)
        assert (await call(names[-1])).text == "odd"
        assert "image/png" in (await call("shop__picture")).text
        with pytest.raises(ToolError, match="Out of stock") as refused:
            await call("shop__refuse")
        assert refused.value.untrusted

        seen = [await call("shop__variable", name=name) for name in ("OPENAI_API_KEY", "MODE", "SHOP_TOKEN")]
        assert [each.text for each in seen] == ["unset", "1", "[key]"]
        assert "shop-secret" not in str(seen)
        pids.update(int(each.text) for each in await asyncio.gather(call("shop__pid"), call("shop__pid")))

    assert with_servers({"shop": STDIO | {"env": {"MODE": 1, "SHOP_TOKEN": "${SHOP}"}}}, test) == []
    assert capfd.readouterr() == ("", "")
    (pid,) = pids
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_server_that_dies_or_hangs_costs_at_most_one_call(monkeypatch):
    async def test(servers, call):
        with pytest.raises(ToolError, match=r"'shop' stopped during die, which may or may not have run.*out of memory"):
            await call("shop__die")
        os.kill(int((await call("shop__pid")).text), signal.SIGTERM)
        assert (await call("shop__add", a=1, b=1)).text == "2"
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(call("shop__freeze"), 0.5)
        monkeypatch.setattr(mcp_connection, "_CHECK_SECONDS", 0.1)
        assert (await call("shop__add", a=2, b=2)).text == "4"

    assert with_servers({"shop": STDIO}, test) == []


@pytest.mark.parametrize("kind", ["http", "sse"])
def test_a_server_over_http(kind):
    async def test(servers, call):
        assert (await call("web__header", name="x-team")).text == "blue"
        assert (await call("web__header", name="authorization")).text == "Bearer [key]"
        assert await servers.tools(offline=True)
        with pytest.raises(ToolError, match="'web' stopped during die"):
            await call("web__die")
        with pytest.raises(ToolError, match="'web' did not start"):
            await call("web__add", a=1, b=1)

    with listening(kind) as url:
        headers = {"X-Team": "blue", "Authorization": "Bearer token-123456"}
        with_servers({"web": {"type": kind, "url": url, "headers": headers}}, test)


def python(program):
    return {"command": sys.executable, "args": ["-Sc", program]}


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        ({"command": "no-such-program"}, "did not start: .*no-such-program"),
        (python("print('Welcome'); raise SystemExit('set SHOP_URL first')"), "did not start: .*set SHOP_URL first"),
        ({"args": ["x"]}, "is set up wrongly: give either a command or a url"),
        ({"command": "x", "args": "y"}, "is set up wrongly: args: "),
        ({"command": "x", "env": {"A": "${NOT_SET}"}}, "is set up wrongly: env: A: the variable NOT_SET is not set"),
    ],
)
def test_a_server_that_cannot_start_is_named_whenever_it_is_left_out(server, reason, capfd):
    async def test(servers, call):
        assert [await servers.tools() for _ in range(3)] == [[], [], []]

    notices = with_servers({"bad": server, "off": {"command": "x", "disabled": True}}, test)
    assert notices == [notices[0]] * 3
    assert re.match(f"The MCP server 'bad' {reason}", notices[0])
    assert capfd.readouterr() == ("", "")


def test_a_server_that_never_answers_is_given_up():
    async def test(servers, call):
        assert await servers.tools() == []

    with socket.create_server(("127.0.0.1", 0)) as silent:
        table = {
            "a": python("import sys; sys.stdin.read()"),
            "b": {"url": f"http://127.0.0.1:{silent.getsockname()[1]}"},
        }
        notices = with_servers(table, test, start_seconds=0.3)
    assert ["no answer in 0.3 seconds" in notice for notice in notices] == [True, True]


def test_a_server_that_failed_is_tried_again_and_spoils_no_other(tmp_path):
    late = tmp_path / "late.py"

    async def test(servers, call):
        assert (await call("good__add", a=1, b=2)).text == "3"
        late.write_bytes(Path(SERVER).read_bytes())
        async with asyncio.timeout(60):
            while len(await servers.tools()) == 11:
                await asyncio.sleep(0.05)
        with reporting_to(pytest.fail):
            assert (await call("late__add", a=1, b=2)).text == "3"

    notices = with_servers({"good": STDIO, "late": STDIO | {"args": [str(late)]}}, test, retry_seconds=0)
    assert {notice.split("'")[1] for notice in notices} == {"late"}


def test_offline_contacts_no_outside_server(monkeypatch):
    monkeypatch.setattr(mcp_connection, "_connect", None)

    async def test(servers, call):
        assert await servers.tools(offline=True) == []

    (notice,) = with_servers({"far": {"url": "https://mcp.invalid/mcp"}}, test)
    assert "was not contacted: gofer is offline" in notice


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert asyncio.run(McpServers({}).tools()) == []
    with pytest.raises(UsageError, match=r"pip install '\.\[mcp\]'"):
        asyncio.run(McpServers({"shop": STDIO}).tools())
