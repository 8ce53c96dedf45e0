"""What answers here: the model, the tools, and which of those the user always allows."""

from dataclasses import dataclass

from gofer.errors import NotFoundError
from gofer.events import Json
from gofer.server.routes.base import Caller, new_router
from gofer.text import clean

router = new_router("about")


@dataclass(frozen=True)
class ModelDescription:
    spec: str
    why: str


@dataclass(frozen=True)
class ToolDescription:
    name: str
    description: str
    parameters: Json
    access: str


@router.get("/model")
def describe_model(assistant: Caller) -> ModelDescription:
    """The model that answers, and why that one."""
    return ModelDescription(**assistant.describe_model())


@router.get("/tools")
async def describe_tools(assistant: Caller) -> list[ToolDescription]:
    return [ToolDescription(**tool) for tool in await assistant.adescribe_tools()]


@router.get("/permissions")
def always_allowed(assistant: Caller) -> list[str]:
    return sorted(assistant.permissions.allowed())


@router.delete("/permissions", status_code=204)
def revoke_permission(assistant: Caller, tool: str) -> None:
    if not assistant.permissions.revoke(clean(tool)):
        raise NotFoundError(f"{tool} is not among the tools that you always allow.")
