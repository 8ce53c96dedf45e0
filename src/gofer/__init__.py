"""A tool-calling assistant on LangGraph.

from gofer import Assistant

print(Assistant().ask("What is 15% of 80?").text)
"""

from importlib import import_module

__version__ = "0.1.0"

# Names load on first use: the command line imports this package too, and must not wait for LangGraph.
_HOMES = {
    "assistant": ["Assistant"],
    "errors": ["GoferError", "ToolError", "UsageError"],
    "events": ["Answer", "Attachment", "Call", "Decision", "Event", "PendingCall", "Usage"],
    "settings": ["Limits", "Services", "Settings", "Specialist"],
    "tools.base": ["ToolResult"],
    "tools.custom": ["read_only"],
}
__all__ = [
    "Answer",
    "Assistant",
    "Attachment",
    "Call",
    "Decision",
    "Event",
    "GoferError",
    "Limits",
    "PendingCall",
    "Services",
    "Settings",
    "Specialist",
    "ToolError",
    "ToolResult",
    "Usage",
    "UsageError",
    "read_only",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gofer.assistant import Assistant
    from gofer.errors import GoferError, ToolError, UsageError
    from gofer.events import Answer, Attachment, Call, Decision, Event, PendingCall, Usage
    from gofer.settings import Limits, Services, Settings, Specialist
    from gofer.tools.base import ToolResult
    from gofer.tools.custom import read_only
else:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"gofer.{module}"), name)
        raise AttributeError(f"module 'gofer' has no attribute {name!r}")
