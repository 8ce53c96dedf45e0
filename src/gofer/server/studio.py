"""The graph for `langgraph dev`, whose server keeps the conversation. gofer's own graph is its one subgraph."""

import asyncio
from functools import cache

from langgraph.graph import START, MessagesState, StateGraph

from gofer.agent.graph import build_graph
from gofer.assistant import Assistant
from gofer.events import Json

_ROLES = {"human": "user", "ai": "assistant"}
_turn = build_graph()
_assistant = cache(Assistant)


async def gofer(state: MessagesState) -> Json:
    *earlier, question = state["messages"]
    history = [(_ROLES[message.type], str(message.text)) for message in earlier if message.type in _ROLES]
    agent = (await asyncio.to_thread(_assistant))._unsaved_agent(question.text, history)
    turn = await _turn.ainvoke({"messages": [question], "model_calls": 0}, context=agent)
    return {"messages": turn["messages"]}


graph = StateGraph(MessagesState).add_node(gofer).add_edge(START, "gofer").compile()
