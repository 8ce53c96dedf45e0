"""A LangChain chat model that is ready to use, with what the rest of gofer needs to know about it."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable

from gofer.events import Json, Notice
from gofer.progress import report

CONNECT_SECONDS = 10
_BINDINGS_KEPT = 8

Bound = Runnable[LanguageModelInput, AIMessage]


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


@dataclass
class Connection:
    chat: BaseChatModel
    url: str = ""
    resources: AsyncExitStack = field(default_factory=AsyncExitStack)
    _bindings: list[tuple[list[Json], Bound]] = field(default_factory=list)

    @property
    def host(self) -> str:
        """For messages: the rest of a URL may hold a secret."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def with_tools(self, tools: Sequence[Json]) -> Bound:
        """Converts each list of tools once."""
        wanted = list(tools)
        if not wanted:
            return self.chat
        for known, bound in self._bindings:
            if known == wanted:
                return bound
        try:
            bound = self.chat.bind_tools(wanted)
        except NotImplementedError:
            report(Notice(f"{type(self.chat).__name__} cannot call tools, so it answers without them."))
            bound = self.chat
        self._bindings = [(wanted, bound), *self._bindings[: _BINDINGS_KEPT - 1]]
        return bound
