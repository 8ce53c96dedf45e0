"""Times each feature through the command line, the library and HTTP, on small and large inputs.

.venv/bin/python benchmarks/wide.py [--write]
"""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial

import httpx2
from bench import GOFER, interleaved, open_bench, publish, table
from memory import SIZE, fill

from gofer import Assistant
from gofer.settings import DEFAULT_USER

ROUNDS = 7
TOKEN = "a-token-for-the-benchmark"
MEGABYTE = "A line of a log, with a number such as 48213 in it.\n" * 19_300
MCP_SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("many")
for n in range(100):
    def look_up(name: str, count: int = 1) -> str:
        return name * count
    server.tool(f"look_up_{n}", description=f"Looks a name up in register {n}.")(look_up)
server.run()
"""


def timed(work, expect):
    def run():
        began = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - began
        if expect not in str(result):
            raise SystemExit(f"Expected {expect!r} in {str(result)[:500]}")
        return seconds

    return run


class Interfaces:
    """The three ways into one home."""

    def __init__(self, bench, variables, assistant, http):
        self.command = partial(bench.command, GOFER, **variables)
        self.assistant, self.http = assistant, http

    def row(self, label, expect, arguments, library, request, stdin=""):
        ways = {
            "command": self.command(*arguments, expect=expect, stdin=stdin.encode()),
            "library": timed(library, expect),
            "http": timed(lambda: request().raise_for_status().text, expect),
        }
        print(label, file=sys.stderr)
        return [label, *(f"{ms:,.1f}" for ms in interleaved(ways, rounds=ROUNDS, warm_up=2).values())]

    def question(self, label, text, expect, context=""):
        request = partial(self.http.post, "/v1/runs", json={"text": text, "context": context})
        return self.row(label, expect, [text], partial(self.assistant.ask, text, context=context), request, context)


@contextmanager
def interfaces(bench, name, model, settings=""):
    home = bench.folder / name
    home.mkdir()
    (home / "settings.toml").write_text(f'model = "{model}"\nbase_url = "{bench.url}"\noffline = true\n{settings}')
    variables = {"GOFER_HOME": str(home), "GOFER_TOKEN": TOKEN}
    log = home / "log"
    with log.open("w") as stderr:
        server = subprocess.Popen([GOFER, "serve", "--port", "0"], env=bench.env | variables, stderr=stderr)
    try:
        while not log.read_text().endswith("\n"):
            time.sleep(0.05)
        url, headers = json.loads(log.read_text().splitlines()[0])["url"], {"Authorization": f"Bearer {TOKEN}"}
        with Assistant(home=home) as assistant, httpx2.Client(base_url=url, headers=headers, timeout=120) as http:
            yield Interfaces(bench, variables, assistant, http)
    finally:
        server.terminate()
        server.wait()
        bench.stop_engines(**variables)


def rows(bench):
    with interfaces(bench, "pocket", "pocket") as ways:
        yield ways.question("A sum", "1250 * 12 / 7", "2142.85")
        yield ways.question("A conversion of units", "3 cups in ml", "709.7")
        yield ways.question("A definition from WordNet", "define laconic", "brief")
        yield ways.question("Pocket chooses a call", "hey, what do I get if I divide 918 by 27", "34")
    with interfaces(bench, "general", "compatible:m") as ways:
        yield ways.question("Two model calls", "How many pencils are there?", "9386")
        yield ways.question("The same with 1 MB of context", "How many pencils are there?", "9386", MEGABYTE)
    with interfaces(bench, "long", "compatible:long") as ways:
        yield ways.question("A 50 kB answer in 12,800 pieces", "Write a lot", "Paragraph 659")
    mcp = f"[mcpServers.many]\ncommand = {json.dumps(sys.executable)}\nargs = {json.dumps(['-c', MCP_SERVER])}"
    with interfaces(bench, "mcp", "compatible:m", mcp) as ways:
        yield ways.question("Two model calls with 100 MCP tools", "How many pencils are there?", "9386")
    with interfaces(bench, "facts", "compatible:m") as ways:
        fill(ways.assistant.database, DEFAULT_USER)
        yield ways.question("Two model calls with 10,000 facts", "How many pencils are there?", "9386")
        facts = partial(ways.http.get, "/v1/memory")
        yield ways.row("List 10,000 facts", "box 9999", ["memory", "list"], ways.assistant.memory.facts, facts)
    with interfaces(bench, "threads", "pocket") as ways:
        lines = "".join(f"{n} * 3\n" for n in range(SIZE)).encode()
        yield [
            "A batch of 10,000 sums, a line",
            f"{ways.command('batch', expect='29997', stdin=lines)() / 10:.1f}",
            "",
            "",
        ]
        ways.command("1 + 1", expect="2")()  # Starts the engine, which the next commands use.
        threads, get = ways.assistant.threads, ways.http.get
        yield ways.row(
            "List 10,000 threads", "9999 * 3", ["threads", "list"], threads.list, partial(get, "/v1/threads")
        )
        search = partial(threads.search, "3"), partial(get, "/v1/threads/search?text=3")
        yield ways.row("Search them for a word in every one", "29997", ["threads", "search", "3"], *search)


if __name__ == "__main__":
    with open_bench() as opened:
        measured = table(["ms", "Command line", "Library", "HTTP"], rows(opened))
    publish(
        "wide", f"{measured}\n\nMedians of {ROUNDS} interleaved runs, all warm. The batch ran once, start included."
    )
