"""The graph of one turn.

    START -> shortcut --(no match)--> model --(text)-----------------> END
                |                      |   ^
             (match)             (calls)|   |(results)
                |                      v   |
                +------------------> tools -> collect --(the answer)--> END

Each call is a task of its own, so the calls of a step run at once, and one that waits for approval does not make
the others run twice.
"""

from langchain_core.messages import AIMessage, RemoveMessage
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from gofer.agent import approval, choosing, executor, records
from gofer.agent.context import Agent
from gofer.agent.state import Job, State
from gofer.events import Json, Status, Step, Text
from gofer.progress import report

Graph = CompiledStateGraph[State, Agent, State, State]


def build_graph() -> Graph:
    """With no checkpointer: the runner gives each turn its own."""
    graph = StateGraph(State, context_schema=Agent)
    graph.add_node(shortcut)
    graph.add_node(model)
    graph.add_node(tools, input_schema=Job)
    graph.add_node(collect)

    graph.add_edge(START, "shortcut")
    graph.add_conditional_edges("shortcut", after_choosing, ["tools", "model"])
    graph.add_conditional_edges("model", after_choosing, ["tools", END])
    graph.add_edge("tools", "collect")
    graph.add_conditional_edges("collect", after_collecting, ["model", END])
    return graph.compile(name="gofer")


async def shortcut(state: State, runtime: Runtime[Agent]) -> Json:
    """Chooses the call for a line that has only one reading."""
    report(Step("shortcut"))
    return {"messages": choosing.by_shortcut(runtime.context, state)}


async def model(state: State, runtime: Runtime[Agent]) -> Json:
    """Asks the model for calls or for the answer."""
    report(Step("model"))
    agent = runtime.context
    briefing = state.get("briefing") or await choosing.briefing(agent)
    reply = await choosing.by_model(agent, state, briefing)
    update = {"messages": [reply], "model_calls": 1, "briefing": briefing}
    if reply.tool_calls:
        return update
    return update | {"status": "declined" if reply.response_metadata.get("declined") else "answered"}


async def tools(state: Job, runtime: Runtime[Agent]) -> Json:
    """Runs one call, once the user has approved it if it needs that."""
    report(Step("tools"))
    return {"messages": [await executor.carry_out(runtime.context, state)]}


async def collect(state: State, runtime: Runtime[Agent]) -> Json:
    """Ends the turn if the results are the answer."""
    report(Step("collect"))
    agent = runtime.context
    step = next(message for message in reversed(state["messages"]) if isinstance(message, AIMessage))
    results = agent.turn.results_of(step)

    if step.response_metadata.get("by_shortcut") and results[0].data.get("no_match"):
        agent.turn.take_back_shortcut()
        return {"messages": [RemoveMessage(str(message.id)) for message in state["messages"][-2:]]}
    if not choosing.results_are_the_answer(agent, step, results):
        return {}
    if not agent.model.general and agent.turn.answered_by == agent.model.spec:
        results = records.calls_in(agent.turn.rows)  # Pocket has no words of its own for a chain's earlier steps.

    status: Status = "answered"
    texts = [result.text for result in results]
    if any(not result.ok for result in results):
        status = "failed" if any(not (result.ok or result.data.get("denied")) for result in results) else "declined"
    if step.response_metadata.get("declined"):
        status, texts = "declined", [*texts, step.text]
    answer = records.joined(texts)
    report(Text(answer, verbatim=True))
    return {"messages": [AIMessage(answer, response_metadata={"quotes_tools": True})], "status": status}


async def after_choosing(state: State, runtime: Runtime[Agent]) -> str | list[Send]:
    latest = state["messages"][-1]
    if not isinstance(latest, AIMessage):
        return "model"
    return [Send("tools", await approval.job_for(runtime.context, call)) for call in latest.tool_calls] or END


async def after_collecting(state: State) -> str:
    return END if "status" in state else "model"
