"""The LangGraph agent that tutorials teach, with its SQLite checkpointer."""

import sqlite3

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from turn import FOLDER, QUESTION, URL, calculate, run

model = ChatOpenAI(model="m", base_url=URL, api_key="none").bind_tools([calculate])
graph = StateGraph(MessagesState)
graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode([calculate]))
graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
agent = graph.compile(SqliteSaver(sqlite3.connect(f"{FOLDER}/plain.db", check_same_thread=False)))

run(lambda thread: agent.invoke({"messages": [QUESTION]}, {"configurable": {"thread_id": thread}})["messages"][-1].text)
