import threading
from contextlib import ExitStack

import pytest
from support.providers import Fail, ProviderServer, Say, calls
from support.serving import serving

from gofer import Assistant
from gofer.settings import Limits, Serving


class Model(ProviderServer):
    """Does what the question's first word says, and otherwise echoes it."""

    def __init__(self):
        super().__init__(self.reply)
        self.released = threading.Event()

    def reply(self, request):
        question = request.question.partition("\n")[0]
        word, _, rest = question.partition(" ")
        if word == "hold" or (word == "add-then-hold" and request.results):
            self.released.wait()
        if request.results:
            return f"Result: {request.results[-1]}"
        match word:
            case "add" | "add-then-hold":
                return calls("calculate", expression="6 * 7")
            case "call":
                tool, _, text = rest.partition(" ")
                return calls(tool, text=text)
            case "slow":
                return Say("At last.", delay=1)
            case "fail":
                return Fail(400, "The model is unwell.")
            case "cut":
                return Say("The first half of an answer that " * 5, end="dropped")
        return f"You said: {question}"


@pytest.fixture
def model(monkeypatch):
    with Model() as server:
        server.use(monkeypatch)
        monkeypatch.setenv("GOFER_OFFLINE", "1")
        yield server
        server.released.set()


@pytest.fixture
def sent():
    """What the `send` tool, which needs approval, has sent."""
    return []


@pytest.fixture
def serve(model, sent):
    """Starts a server with those `server` settings, and returns its client."""

    def send(text: str) -> str:
        """Sends a message."""
        sent.append(text)
        return "Sent."

    def start(with_worker=True, **settings):
        server = Serving(**{"grace_seconds": 0} | settings)
        assistant = Assistant(tools=[send], server=server, limits=Limits(retries=0))
        client = stack.enter_context(serving(assistant, with_worker=with_worker))
        client.assistant = assistant
        return client

    with ExitStack() as stack:
        yield start


@pytest.fixture
def api(either_database, serve):
    """On SQLite runs are tasks of the server, and on Postgres they go through the queue."""
    return serve()
