"""A loopback server that speaks the model providers' protocols, refuses what they refuse, and follows a script.

    with ProviderServer([calls("calculate", expression="6 * 7"), "It is 42."]) as server:
        spec, variables = server.spec("anthropic"), server.env("anthropic")
        ...
        assert server.requests[1].messages[-1].text == "6 × 7 = 42"

A script is a list of steps, or a function from a `Request` to a step. A step is a string, a `Say` or a `Fail`.
A refused request uses no step. It is kept in `server.refused`, and the others in `server.requests`.
"""

import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.protocols import (
    OVERFLOW,
    AnthropicMessages,
    Call,
    ChatCompletions,
    Fail,
    Gemini,
    Message,
    Request,
    Responses,
    Say,
)

__all__ = ["KEY", "OVERFLOW", "PROTOCOLS", "Call", "Fail", "Message", "ProviderServer", "Request", "Say", "calls"]

PROTOCOLS = ("compatible", "openai", "anthropic")
"""One provider for each protocol of the base install. The server also plays "google" and "ollama"."""
KEY = "sk-loopback-0123456789abcdefghij"
MODELS = {
    "compatible": "test-model",
    "ollama": "test-model",
    "openai": "gpt-6-luna",
    "anthropic": "claude-haiku-5-5",
    "google": "gemini-3-flash-preview",
}


def calls(tool, /, **args):
    """A reply that is one tool call."""
    return Say(calls=[Call(tool, args)])


class ProviderServer:
    def __init__(self, script=(), *, key=KEY):
        """With `key=None` it takes any key, as local servers do."""
        self.script = script if callable(script) else list(script)
        self.key = key
        self.models = {*MODELS.values(), "claude-haiku-4-5"}
        self.requests = []
        self.refused = []
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.provider = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.base_url = f"{self.url}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def spec(self, provider="compatible"):
        return f"{provider}:{MODELS[provider]}"

    def env(self, provider="compatible"):
        """The variables that make gofer use this server as that provider, GOFER_MODEL among them."""
        key = self.key or KEY
        return {"GOFER_MODEL": self.spec(provider)} | {
            "compatible": {"GOFER_BASE_URL": self.base_url, "GOFER_API_KEY": key},
            "ollama": {"OLLAMA_HOST": self.url},
            "openai": {"OPENAI_BASE_URL": self.base_url, "OPENAI_API_KEY": key},
            "anthropic": {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": key},
            "google": {"GOOGLE_GEMINI_BASE_URL": self.url, "GOOGLE_API_KEY": key},
        }[provider]

    def use(self, monkeypatch, provider="compatible"):
        """Sets those variables for one test, and returns the spec."""
        for name, value in self.env(provider).items():
            monkeypatch.setenv(name, value)
        return self.spec(provider)

    def step_for(self, protocol):
        request = protocol.request
        try:
            if self.key and protocol.key() != self.key:
                raise Fail(401, f"Incorrect API key provided: {protocol.key()}")
            if protocol.model() not in self.models:
                raise Fail(404, f"model '{protocol.model()}' not found")
            protocol.read()
        except Fail as refusal:
            self.refused.append((request, refusal.message))
            return refusal
        with self._lock:
            self.requests.append(request)
            if not callable(self.script):
                return self.script.pop(0) if self.script else Fail(400, "The script has no more steps.")
        return self.script(request)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 16

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def log_message(self, *_):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        kind = next(
            (each for each in (ChatCompletions, Responses, AnthropicMessages, Gemini) if each.serves(self.path)), None
        )
        if kind is None:
            return self._send_json(404, {"detail": "Not Found"})
        headers = {name.lower(): value for name, value in self.headers.items()}
        protocol = kind(Request(self.path, headers, json.loads(raw), len(raw)))
        step = self.server.provider.step_for(protocol)
        if step is OVERFLOW:
            step = protocol.overflow
        if isinstance(step, Fail):
            return self._send_json(step.status, protocol.error(step), step.headers)
        return self._stream(protocol, Say(step) if isinstance(step, str) else step)

    def _send_json(self, status, body, headers=()):
        data = json.dumps(body).encode()
        self._start(status, {"content-type": "application/json", "content-length": len(data), **dict(headers)})
        self.wfile.write(data)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, protocol, say):
        closing = self.server.provider.closing
        closing.wait(say.delay)
        self._start(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in protocol.events(say):
            data = protocol.frame(event).encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            if say.pause:
                self.wfile.flush()
                closing.wait(say.pause)
        if say.end in ("dropped", "stalled"):
            self.wfile.flush()
            if say.end == "stalled":
                closing.wait()
            self.close_connection = True
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)
        else:
            self.wfile.write(b"0\r\n\r\n")
