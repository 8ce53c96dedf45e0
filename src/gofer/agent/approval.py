"""Which calls need the user's word."""

import asyncio
import re
from dataclasses import asdict

from langchain_core.messages import ToolCall

from gofer.agent import records
from gofer.agent.context import Agent
from gofer.agent.kit import Kit
from gofer.agent.state import Job
from gofer.events import Json, PendingCall
from gofer.storage.permissions import Permissions
from gofer.tools.base import Tool

_ALLOWED_BY_DEFAULT = ("remember",)
_WRITES_MEMORY = ("remember", "forget")


async def job_for(agent: Agent, call: ToolCall) -> Job:
    tool = await agent.tool_named(call["name"])
    return Job(call=call, is_known=tool is not None, pending=await _needed(agent, call, tool))


async def _needed(agent: Agent, call: ToolCall, tool: Tool | None) -> Json | None:
    """The PendingCall to show the user, or None if the call may run unasked."""
    name, args = call["name"], call["args"]
    if agent.kit.is_builtin(name):
        args = records.unmarked(args)

    def pending(why: str, *, can_always_allow: bool = False) -> Json:
        return asdict(PendingCall(str(call["id"]), name, args, why, can_always_allow, agent.name))

    if agent.turn.result_row(call["id"]):
        return None
    if call["id"] in agent.turn.asked_before and not await _is_read_only(agent, name):
        return pending("It may already have run before this turn was interrupted.")
    if tool is None or agent.kit.settings.approve_all or was_denied(agent, name, args):
        return None
    if agent.kit.is_builtin(name) and _has_read_outside_text(agent):
        if name in _WRITES_MEMORY:
            return pending("It changes your memory, and the model has read text from outside.")
        if name == "read_page" and _address(str(args.get("url"))) not in _given_addresses(agent):
            return pending("Neither you nor a search gave this address, and the model has read text from outside.")
    if tool.read_only or await is_allowed(agent.kit, agent.permissions, name):
        return None
    return pending("This tool is not known to be read-only.", can_always_allow=True)


async def is_allowed(kit: Kit, permissions: Permissions, name: str) -> bool:
    if kit.settings.approve_all or name in kit.settings.allow or (name in _ALLOWED_BY_DEFAULT and kit.is_builtin(name)):
        return True
    return name in await asyncio.to_thread(permissions.allowed)


def was_denied(agent: Agent, name: str, args: Json) -> bool:
    denied = (row.details for row in agent.turn.rows if row.role == "tool" and "denied" in row.details)
    return any(details["tool"] == name and details["args"] == args for details in denied)


async def _is_read_only(agent: Agent, name: str) -> bool:
    specialist = agent.specialist_named(name)
    tools = [await agent.kit.find(each) for each in (specialist.tools if specialist else [name])]
    return all(tool is None or tool.read_only for tool in tools)


def _has_read_outside_text(agent: Agent) -> bool:
    return agent.turn.untrusted or (agent.model.general and agent.window.untrusted)


def _given_addresses(agent: Agent) -> set[str]:
    """Whole addresses only: one that merely begins like a given one could carry the user's data in the rest."""
    given = []
    for row in (*agent.window.rows, *agent.turn.rows):
        if row.role == "user" and "typed_elsewhere" not in row.details:
            given += re.findall(r"[^\s<>\"]+", row.text)
        elif row.role == "tool" and row.details["tool"] == "search_web" and agent.kit.is_builtin("search_web"):
            given += [result["url"] for result in row.details["data"].get("results", ())]
    return set(map(_address, given))


def _address(text: str) -> str:
    return re.sub(r"^https?://", "", text.strip(" ('`[")).rstrip("/.,;:!?)'`]")
