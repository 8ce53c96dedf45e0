"""How the next calls are chosen: by the shortcut, by pocket or by a general model. All yield the same messages."""

import asyncio
import json
from collections import Counter
from collections.abc import Sequence
from datetime import date

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage

from gofer.agent import prompts, records, shortcut
from gofer.agent.context import Agent
from gofer.agent.state import State
from gofer.errors import AttachmentError, ContextOverflowError, LimitError, ModelError
from gofer.events import Call, Notice, Text
from gofer.models.calls import new_call_id
from gofer.progress import report

_GET_A_GENERAL_MODEL = "Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or run `gofer -m local`."
_QUESTION_LENGTH_FOR_FACTS = 1000


def by_shortcut(agent: Agent, state: State) -> list[AnyMessage]:
    turn = agent.turn
    is_new = len(state["messages"]) == 1 and not agent.specialist
    if not (is_new and agent.kit.settings.shortcut) or _brings_material(agent):
        return []
    match = shortcut.match(turn.question.text)
    if match is None or not agent.kit.is_builtin(match[0]):
        return []
    call = ToolCall(name=match[0], args=match[1], id=new_call_id())
    step = AIMessage("", tool_calls=[call], response_metadata={"by_shortcut": True, "results_answer": True})
    turn.answered_by = "shortcut"
    turn.add(records.step_row(step))
    return [step]


async def by_model(agent: Agent, state: State, briefing: str) -> AIMessage:
    """A call that could not be read is given its error result here, and so never runs."""
    try:
        reply = await _reply(agent, state, briefing)
    except ModelError as error:
        spec = agent.kit.settings.fallback_model
        if spec is None or (fallback := agent.kit.model_named(spec)).spec == agent.model.spec:
            raise
        report(Notice(f"{error} Falling back on {fallback.spec}."))
        agent.model = fallback
        reply = await _reply(agent, state, briefing)
    if not agent.specialist:
        agent.turn.answered_by = agent.model.spec
    if not (reply.tool_calls or reply.invalid_tool_calls):
        return reply

    _refuse_a_loop(agent, state, reply)
    unread = [
        Call(str(call["name"]), {}, False, f"Not run: {call['error']}", {"malformed": True}, str(call["id"]))
        for call in reply.invalid_tool_calls
    ]
    reply.tool_calls += [ToolCall(name=call.tool, args={}, id=call.id) for call in unread]
    rows = [records.step_row(reply), *map(records.result_row, unread)]
    for row in rows:
        agent.turn.add(row, agent.name)
    await agent.turn.save()
    return records.to_reply(rows[0])


async def briefing(agent: Agent) -> str:
    """What changes from turn to turn. It goes beside the newest question, where it breaks no prompt cache."""
    lines = [f"Today is {date.today():%A %Y-%m-%d}."]
    if agent.model.general and not agent.specialist and (memory := agent.tool_context.memory):
        facts = await asyncio.to_thread(memory.relevant, agent.turn.question.text[:_QUESTION_LENGTH_FOR_FACTS])
        lines += [f"The user once told you: {fact}" for fact in facts]
    return "\n".join(lines)


def results_are_the_answer(agent: Agent, step: AIMessage, results: Sequence[Call]) -> bool:
    if step.response_metadata.get("results_answer"):
        return True
    if not agent.model.general:
        # Pocket's next step needs the last result. Nor can it take over the plan of a model whose turn was paused.
        return not results[-1].ok or agent.turn.answered_by != agent.model.spec
    marked = (
        call["args"].get(records.ANSWER_MARK) is True and agent.kit.takes_answer_mark(call["name"])
        for call in step.tool_calls
    )
    return all(marked) and all(result.ok for result in results)


async def _reply(agent: Agent, state: State, briefing: str) -> AIMessage:
    if not agent.model.general:
        return await _pocket_reply(agent, state)
    question, *steps = state["messages"]
    this_turn = [_with_briefing(question, briefing), *steps]
    schemas = await agent.kit.schemas(agent.specialist.tools if agent.specialist else None)
    system = SystemMessage(_system_prompt(agent))
    while True:
        earlier = [] if agent.specialist else await agent.window.messages(agent.turn, agent.model)
        try:
            return await agent.turn.ask(agent.model, [system, *earlier, *this_turn], schemas)
        except ContextOverflowError:
            if agent.specialist or not await agent.window.shrink(agent.turn, agent.model):
                raise
            report(Notice("The conversation was too long for the model. Trying again with less of it."))
        except AttachmentError:
            if agent.specialist or not agent.window.drop_attachments():
                raise
            report(Notice("Trying again without the attachments of earlier turns, which the model cannot read."))


async def _pocket_reply(agent: Agent, state: State) -> AIMessage:
    if _brings_material(agent):
        return _decline("Reading piped text or a file needs a general model.")
    if state["model_calls"] == 0 and (unusable := agent.kit.beyond_pocket()):
        report(Notice(f"Pocket cannot use {', '.join(unusable)}: that needs a general model. {_GET_A_GENERAL_MODEL}"))
    earlier = [] if agent.specialist else agent.window.for_pocket()
    reply = await agent.turn.ask(agent.model, [*earlier, *state["messages"]])
    if not all(agent.kit.is_builtin(call["name"]) for call in reply.tool_calls):
        return _decline("Your own tools need a general model.")
    return reply


def _decline(reason: str) -> AIMessage:
    text = f"{reason} {_GET_A_GENERAL_MODEL}"
    report(Text(text))
    return AIMessage(text, response_metadata={"declined": True})


def _brings_material(agent: Agent) -> bool:
    return not agent.turn.question.details.keys().isdisjoint(("context", "attachments"))


def _system_prompt(agent: Agent) -> str:
    role = agent.specialist.prompt if agent.specialist else agent.system or prompts.ASSISTANT
    return " ".join([role, prompts.DATA, *([prompts.MARK] if agent.kit.settings.direct_answers else [])])


def _with_briefing(question: AnyMessage, briefing: str) -> HumanMessage:
    note = f"<context>\n{briefing}\n</context>"
    if isinstance(question.content, str):
        return HumanMessage(f"{question.content}\n\n{note}")
    return HumanMessage([*question.content, {"type": "text", "text": note}])


def _refuse_a_loop(agent: Agent, state: State, reply: AIMessage) -> None:
    limits = agent.turn.limits
    results = (message for message in state["messages"] if isinstance(message, ToolMessage))
    unread = {result.tool_call_id for result in results if "malformed" in result.artifact["data"]}
    steps = [message for message in (*state["messages"], reply) if isinstance(message, AIMessage)]
    asked = Counter(
        (call["name"], json.dumps(call["args"], sort_keys=True))
        for step in steps
        for call in step.tool_calls
        if call["id"] not in unread
    )
    for (name, _), times in asked.items():
        if times > limits.repeated_calls:
            raise LimitError(
                f"Stopped: the model asked for the same {name} call more than {limits.repeated_calls} times "
                "(limits.repeated_calls)."
            )
    if reply.invalid_tool_calls and len(unread) >= limits.bad_replies:
        raise LimitError(f"Stopped: the model sent over {limits.bad_replies} unreadable calls (limits.bad_replies).")
