"""What the nodes work with. Unlike the state, none of it is saved in a checkpoint."""

from dataclasses import dataclass
from typing import Any

from langgraph.pregel import Pregel

from gofer.agent.kit import Kit
from gofer.agent.turn import Turn
from gofer.agent.window import Window
from gofer.models import Model
from gofer.settings import Specialist
from gofer.storage.permissions import Permissions
from gofer.tools.base import Tool, ToolContext


@dataclass
class Agent:
    """The main agent of a turn, or one of its specialists."""

    graph: Pregel[Any, Any, Any, Any]
    kit: Kit
    turn: Turn
    window: Window
    tool_context: ToolContext
    permissions: Permissions
    model: Model
    system: str | None = None
    """The user's instructions, in place of gofer's own."""
    specialist: Specialist | None = None

    @property
    def name(self) -> str | None:
        return self.specialist.name if self.specialist else None

    async def tool_named(self, name: str) -> Tool | None:
        return None if self.specialist and name not in self.specialist.tools else await self.kit.find(name)

    def specialist_named(self, name: str) -> Specialist | None:
        """Specialists have none of their own, so work cannot be handed on without end."""
        return None if self.specialist else self.kit.specialists.get(name)
