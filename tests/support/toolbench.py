"""Runs built-in tools against the stand-in services, on one event loop and one Web, as an Assistant does."""

import asyncio
from contextlib import contextmanager

import pytest
from support.services import FakeServices

from gofer.errors import ToolError
from gofer.settings import Settings
from gofer.tools.base import ToolContext
from gofer.tools.web import Web


class Bench:
    def __init__(self, fake, runner):
        self.fake = fake
        self.now = 1_800_000_000.0  # 08:00 UTC
        self.names = {}
        """All that the stand-in resolver knows: a name, to its addresses."""
        self.look_ups = []
        self.wait = runner.run
        self.context = None
        self.configure()

    def configure(self, *, seconds=10, memory=None, **chosen):
        self.close()
        settings = Settings(**{"services": self.fake.services} | chosen)
        web = Web(settings, seconds=seconds, resolve=self._resolve, clock=lambda: self.now)
        self.context = ToolContext(settings, web, memory)

    def run(self, tool, **args):
        return self.wait(tool.run(self.context, args))

    def failure(self, tool, kind=ToolError, **args):
        """The text of a failure of exactly that kind."""
        with pytest.raises(ToolError) as caught:
            self.run(tool, **args)
        assert caught.type is kind
        return str(caught.value)

    def close(self):
        if self.context:
            self.wait(self.context.web.aclose())

    async def _resolve(self, host):
        self.look_ups.append(host)
        if host not in self.names | {self.fake.host: []}:
            raise OSError("no such name")
        return self.names.get(host, [host])


@contextmanager
def open_bench(tls=None):
    with FakeServices(tls) as fake, asyncio.Runner() as runner:
        bench = Bench(fake, runner)
        yield bench
        bench.close()
