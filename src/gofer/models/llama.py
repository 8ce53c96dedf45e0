"""Runs a GGUF model in llama.cpp, inside this process."""

import os
import secrets
from pathlib import Path

from gofer.errors import ModelError
from gofer.events import Json

_SILENT = -1


class Llama:
    """A loaded model; loading blocks. It stays loaded, and listens, for as long as this object lives.

    llama.cpp always opens a loopback port. Only this process knows the key to it.
    """

    def __init__(self, path: Path, *, context_tokens: int, thinking: bool = False) -> None:
        # OpenMP's threads spin while they wait for each other. With its default of 300,000 rounds, a reply that takes
        # 60 ms on idle cores takes seconds on busy ones. It reads this once, when it is loaded.
        os.environ.setdefault("GOMP_SPINCOUNT", "400")
        import xllamacpp

        self.api_key = secrets.token_urlsafe(32)
        params = xllamacpp.CommonParams()
        params.model.path = str(path)
        params.n_ctx = context_tokens
        params.verbosity = _SILENT
        params.api_keys = [self.api_key]
        params.ui = False
        params.endpoint_slots = False
        params.cache_ram_mib = 0  # By default it keeps up to 8 GB of earlier prompts.
        params.warmup = False
        if not thinking:
            params.enable_reasoning = 0
            params.default_template_kwargs = {"enable_thinking": "false"}
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise ModelError(f"llama.cpp cannot load {path}. Check that it is a whole GGUF model.") from error

    @property
    def base_url(self) -> str:
        """For a Chat Completions client, with `api_key`."""
        return f"{self._server.listening_address}/v1"

    def complete(self, request: Json) -> Json:
        """One raw completion, without HTTP. Blocks."""
        reply: Json = self._server.handle_completions(request)
        if fault := reply.get("error") or ("code" in reply and reply):
            raise ModelError(f"llama.cpp failed: {fault.get('message')}")
        return reply
