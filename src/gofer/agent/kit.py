"""The models, tools and connections that turns share. They belong to one event loop."""

from __future__ import annotations

import copy
from collections.abc import Collection, Mapping
from functools import cached_property

from langchain_core.language_models import BaseChatModel

from gofer.agent.records import ANSWER_MARK
from gofer.errors import UsageError
from gofer.events import Json
from gofer.models import Model, choose_spec
from gofer.settings import Settings, Specialist
from gofer.tools import BUILTIN
from gofer.tools.base import Tool
from gofer.tools.mcp import McpServers
from gofer.tools.web import Web

RESEARCHER = Specialist(
    name="researcher",
    description="Research a question that takes several searches or pages. Returns findings with their sources.",
    prompt=(
        "You are a researcher. Search, read the pages that matter, and report only what they say. "
        "Give the URL of the source after each finding. Say what you could not find."
    ),
    tools=("search_web", "read_page"),
)
_BUILTIN = {tool.name: tool for tool in BUILTIN}
# The others return material to work from, not something to show as it is.
_CAN_BE_THE_ANSWER = _BUILTIN.keys() - {"search_web", "read_page", "recall"}
_TASK = {
    "type": "object",
    "properties": {"task": {"type": "string", "description": "All that it needs to know."}},
    "required": ["task"],
}


class Kit:
    def __init__(self, settings: Settings, tools: Mapping[str, Tool], chat_model: BaseChatModel | None) -> None:
        self.settings = settings
        self.model = Model(chat_model or choose_spec(settings)[0], settings)
        self.model_is_spec = chat_model is None
        self.web = Web(settings)
        self.local_tools = tools
        built_in = [RESEARCHER] if all(name in tools for name in RESEARCHER.tools) else []
        self.specialists = {each.name: each for each in (*built_in, *settings.specialists) if each.name not in tools}
        self._mcp = McpServers(settings.mcp_servers)
        self._other_models: dict[str, Model] = {}

    @cached_property
    def offline(self) -> Kit:
        """The same models and tools, for a turn that began offline."""
        kit = copy.copy(self)
        kit.settings = self.settings.changed(offline=True)
        kit.web = Web(kit.settings)
        return kit

    def model_named(self, spec: str) -> Model:
        if spec not in self._other_models:
            self._other_models[spec] = Model(spec, self.settings)
        return self._other_models[spec]

    def model_to_finish(self, began_with: str | None) -> Model:
        """Unless the user names a model, a turn keeps its own: one begun on this computer must not end in a cloud."""
        if began_with in (None, self.model.spec) or self.settings.model or not self.model_is_spec:
            return self.model
        try:
            return self.model_named(str(began_with))
        except UsageError:  # It needs an address that is no longer given. The results are then the answer.
            return self.model_named("pocket")

    def is_builtin(self, name: str) -> bool:
        """False too where a tool of the user's has taken the name."""
        return name in _BUILTIN and self.local_tools.get(name) is _BUILTIN[name]

    def takes_answer_mark(self, name: str) -> bool:
        return self.settings.direct_answers and name in _CAN_BE_THE_ANSWER and self.is_builtin(name)

    def beyond_pocket(self) -> list[str]:
        """What the user added, all of which needs a general model."""
        own = [name for name in self.local_tools if not self.is_builtin(name)]
        return [*own, *self.settings.mcp_servers, *(each.name for each in self.settings.specialists)]

    async def tools(self) -> dict[str, Tool]:
        remote = await self._mcp.tools(offline=self.settings.offline)
        return {**self.local_tools, **{tool.name: tool for tool in remote if tool.name not in self.local_tools}}

    async def find(self, name: str) -> Tool | None:
        """Starts the MCP servers only for a name that is not a local tool's."""
        return self.local_tools.get(name) or (await self.tools()).get(name)

    async def schemas(self, only: Collection[str] | None) -> list[Json]:
        """Of the tools named, or of all the tools and specialists."""
        tools = [tool for name, tool in (await self.tools()).items() if only is None or name in only]
        described = [(tool.name, tool.description, self._parameters(tool)) for tool in tools]
        if only is None:
            described += [(each.name, each.description, _TASK) for each in self.specialists.values()]
        return [
            {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}
            for name, description, parameters in described
        ]

    async def aclose(self) -> None:
        await self._mcp.aclose()
        await self.web.aclose()
        for model in (self.model, *self._other_models.values()):
            await model.aclose()

    def _parameters(self, tool: Tool) -> Json:
        if not self.takes_answer_mark(tool.name):
            return tool.parameters
        return tool.parameters | {"properties": tool.parameters["properties"] | {ANSWER_MARK: {"type": "boolean"}}}
