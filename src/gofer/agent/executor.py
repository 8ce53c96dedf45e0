"""Carries out one call: the user's decision, the time limit, and a result whatever goes wrong."""

import asyncio
import json
from collections.abc import Awaitable
from dataclasses import replace

from langchain_core.messages import AnyMessage, HumanMessage
from langgraph.errors import GraphBubbleUp
from langgraph.types import interrupt

from gofer.agent import approval, records
from gofer.agent.context import Agent
from gofer.agent.state import Job
from gofer.errors import GoferError, NoMatchError, ToolError
from gofer.events import Call, CallFinished, CallStarted, Decision, Json, Reasoning, Step, Text, TextWithdrawn
from gofer.progress import muting, report
from gofer.settings import Specialist
from gofer.text import clean, clean_json, shorten
from gofer.tools.base import Tool, ToolContext, ToolResult

LONGEST_RESULT = 30_000
_LARGEST_DATA = 1_000_000


async def carry_out(agent: Agent, job: Job) -> AnyMessage:
    if settled := agent.turn.result_row(job["call"]["id"]):
        return records.to_message(settled)
    name, args = job["call"]["name"], job["call"]["args"]
    asked = Call(name, records.unmarked(args) if agent.kit.is_builtin(name) else args, False, "")
    asked = replace(asked, id=str(job["call"]["id"]), specialist=agent.name)
    decision = await _decide(agent, asked, job["pending"])

    if decision.action == "deny":
        text = f"{name} was not run: the call was denied. {clean(decision.reason)}".strip()
        call, untrusted = replace(asked, text=text, data={"denied": True}), False
    else:
        call = asked if decision.args is None else replace(asked, args=clean_json(decision.args))
        report(CallStarted(call.id, name, call.args, agent.name))
        call, untrusted = await settle(call, _run(agent, call, job["is_known"]))

    row = records.result_row(
        call, untrusted=untrusted, denied=decision.action == "deny", edited=call.args != asked.args
    )
    agent.turn.add(row, agent.name)
    if agent.turn.answered_by != "shortcut":  # The shortcut's call is saved with its answer, or taken back.
        await agent.turn.save()
    report(CallFinished(call))
    return records.to_message(row)


async def settle(call: Call, work: Awaitable[ToolResult]) -> tuple[Call, bool]:
    """The call with its outcome, and whether that holds outside text. A limit that a specialist reaches is an outcome
    too: the calls beside it finish, and a limit of the whole turn then stops the main agent."""
    try:
        result = await work
        text, data = _bounded(result.text), clean_json(result.data)
    except GraphBubbleUp:
        raise
    except Exception as error:
        text = _bounded(str(error) if isinstance(error, GoferError) else _failure(call.tool, error))
        data = {"no_match": True} if isinstance(error, NoMatchError) else {}
        return replace(call, ok=False, text=text, data=data), isinstance(error, ToolError) and error.untrusted
    if len(json.dumps(data)) > _LARGEST_DATA:
        data = {"omitted": f"The data was over {_LARGEST_DATA:,} characters of JSON."}
    return replace(call, ok=True, text=text, data=data), result.untrusted


async def run_in_time(tool: Tool, context: ToolContext, args: Json) -> ToolResult:
    """Nothing that a tool raises can pause the graph, cancel the turn or stop the event loop."""
    seconds = context.settings.limits.tool_seconds
    deadline = asyncio.timeout(seconds)
    try:
        async with deadline:
            return await tool.run(context, args)
    except GoferError:
        raise
    except BaseException as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError from error
        if not deadline.expired():
            raise ToolError(_failure(tool.name, error)) from error
    doubt = "" if tool.read_only else " It may still take effect."
    raise ToolError(f"{tool.name} gave no result in {seconds:g} seconds (limits.tool_seconds).{doubt}")


def _failure(tool: str, error: BaseException) -> str:
    return f"{tool} failed: {type(error).__name__}: {error}"


async def _decide(agent: Agent, call: Call, pending: Json | None) -> Decision:
    if pending is None:
        denied = approval.was_denied(agent, call.tool, call.args)
        return Decision("deny", reason="Do not ask for it again.") if denied else Decision()
    if agent.turn.transcript is None:
        return Decision("deny", reason=f"It needs approval, which cannot be given here. {pending['why']}")
    decision = Decision(**interrupt(pending))
    if decision.action == "always" and pending["can_always_allow"]:
        await asyncio.to_thread(agent.permissions.allow, call.tool)
    return decision


async def _run(agent: Agent, call: Call, is_known: bool) -> ToolResult:
    if specialist := agent.specialist_named(call.tool):
        return await _consult(agent, specialist, call.args.get("task"))
    tool = await agent.tool_named(call.tool) if is_known else None
    if tool is None:
        known = agent.specialist.tools if agent.specialist else [*await agent.kit.tools(), *agent.kit.specialists]
        raise ToolError(f"There is no tool named {call.tool}. The tools are: {', '.join(known)}.")
    earlier = records.calls_in([*agent.window.rows[-64:], *agent.turn.rows])
    return await run_in_time(tool, replace(agent.tool_context, earlier=earlier), call.args)


async def _consult(agent: Agent, specialist: Specialist, task: object) -> ToolResult:
    """Runs the same graph as a subgraph, so that its approvals surface at the top."""
    if not isinstance(task, str) or not task.strip():
        raise ToolError(f"{specialist.name} needs a task, as text.")
    model = agent.kit.model_named(specialist.model) if specialist.model else agent.model
    with muting(Text, TextWithdrawn, Reasoning, Step):
        state = await agent.graph.ainvoke(
            {"messages": [HumanMessage(task)], "model_calls": 0},
            context=replace(agent, model=model, specialist=specialist),
        )
    findings = state["messages"][-1].text
    if state["status"] != "answered":
        raise ToolError(findings)
    return ToolResult(findings, untrusted=agent.turn.untrusted)


def _bounded(text: str) -> str:
    return shorten(clean(text), LONGEST_RESULT) if text.strip() else "(no output)"
