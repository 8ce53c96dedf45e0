"""What the graph carries from node to node. It holds this turn alone; earlier ones come from the transcript."""

import operator
from typing import Annotated, NotRequired, TypedDict

from langchain_core.messages import AnyMessage, ToolCall
from langgraph.graph import add_messages

from gofer.events import Json, Status


class State(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]
    model_calls: Annotated[int, operator.add]
    briefing: NotRequired[str]
    """The date and remembered facts. Fixed for the turn, since a provider may sign what it was shown."""
    status: NotRequired[Status]
    """Set by the node that writes the answer."""


class Job(TypedDict):
    """One call, on its way to the tools node."""

    call: ToolCall
    is_known: bool
    """Whether there was such a tool when the need for approval was judged. An MCP server may have come up since."""
    pending: Json | None
    """The PendingCall to put to the user first, if the call needs approval."""
