"""gofer's server for tests: on a thread of this process, or as real `gofer serve` and `gofer worker` processes."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx2

from gofer.server.process import Server, full_app

TOKEN = "token-for-the-tests"


def until(condition, seconds=60):
    """Waits for the condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return value


def events_of(response):
    """The stream's events, each with its number under "number"."""
    assert response.status_code == 200, response.read()
    for line in response.iter_lines():
        if line.startswith("id: "):
            number = int(line[4:])
        elif line.startswith("data: "):
            yield json.loads(line[6:]) | {"number": number}


class Client(httpx2.Client):
    def __init__(self, url, token=TOKEN):
        super().__init__(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60, verify=False)
        self.url = url

    def ask(self, text, key=None, **body):
        """The ended run."""
        return self._post("/v1/runs", key, {"text": text, **body})

    def begin(self, text, key=None, **body):
        """The path of a run that goes on in the background."""
        return "/v1/runs/" + self._post("/v1/runs?wait=false", key, {"text": text, **body})["id"]

    def streaming(self, path="/v1/runs", **body):
        return self.stream("POST", path, json=body, headers={"Accept": "text/event-stream"})

    def events(self, run, after=0):
        with self.stream("GET", f"{run}/events", headers={"Last-Event-ID": str(after)}) as response:
            return list(events_of(response))

    def answer(self, run):
        return self.events(run)[-1]["answer"]

    def said(self, thread, role="user"):
        messages = self.get("/v1/thread/messages", params={"name": thread}).raise_for_status().json()
        return [message["text"] for message in messages if message["role"] == role]

    def _post(self, path, key, body):
        response = self.post(path, json=body, headers={"Idempotency-Key": key} if key else {})
        assert response.is_success, response.text
        return response.json()


@contextmanager
def serving(assistant, *, with_worker=True):
    """A client of the server that `gofer serve` would run. `client.server` is uvicorn's."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = Server(full_app(assistant, TOKEN, with_worker=with_worker))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            with Client(f"http://127.0.0.1:{listener.getsockname()[1]}") as client:
                until(lambda: server.started or not thread.is_alive())
                client.server = server
                yield client
        finally:
            server.should_exit = True
            thread.join()


class Process(subprocess.Popen):
    """`gofer ARGUMENTS`, with its log in a file."""

    def __init__(self, log, *arguments, env=()):
        self.log = log
        command = [sys.executable, "-c", "from gofer.cli import main; main()", *map(str, arguments)]
        with log.open("w") as file:
            super().__init__(command, stderr=file, env=os.environ | {"GOFER_TOKEN": TOKEN} | dict(env))

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)

    def logged(self, event):
        lines = self.log.read_text().split("\n")[:-1]
        return [line for line in map(json.loads, lines) if line["event"] == event]

    def wait_for(self, event):
        until(lambda: self.poll() is not None or self.logged(event))
        assert self.logged(event), self.log.read_text()
        return self.logged(event)[0]
