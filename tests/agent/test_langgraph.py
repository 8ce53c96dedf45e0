import asyncio
import importlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from support.providers import calls


def test_the_graph_that_langgraph_json_names_answers_and_shows_its_nodes():
    target = json.loads((Path(__file__).parents[2] / "langgraph.json").read_text())["graphs"]["gofer"]
    module, _, name = target.partition(":")
    graph = getattr(importlib.import_module(module), name)
    assert {"gofer:shortcut", "gofer:model", "gofer:tools"} <= graph.get_graph(xray=True).nodes.keys()
    state = asyncio.run(graph.ainvoke({"messages": ["6 * 7"]}))
    assert [message.type for message in state["messages"]] == ["human", "ai", "tool", "ai"]
    assert state["messages"][-1].text == "6 × 7 = 42"


def test_inside_another_graph_an_approval_is_an_answer_and_not_its_interrupt(assistant, model):
    model.script = [calls("forget", fact="tea"), "Kept."]
    asker = assistant()

    @entrypoint(checkpointer=InMemorySaver())
    def workflow(question):
        return asker.deny(asker.ask(question).thread).text

    assert workflow.invoke("Drop the tea", {"configurable": {"thread_id": "outer"}}) == "Kept."


@pytest.mark.parametrize("tracing", ["true", ""])
def test_langsmith_gets_a_trace_only_when_its_variables_ask(tracing):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(self.rfile.read(int(self.headers.get("content-length", 0))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"{}")

        do_POST = do_PATCH = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        variables = {
            "LANGSMITH_TRACING": tracing,
            "LANGSMITH_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "LANGSMITH_API_KEY": "not-a-real-key",
        }
        subprocess.run([sys.executable, "-m", "gofer", "6 * 7"], env=os.environ | variables, input=b"", check=True)
        server.shutdown()
    assert (b"shortcut" in b"".join(received), bool(received)) == (bool(tracing), bool(tracing))
