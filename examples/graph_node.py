"""gofer as one node of your own LangGraph graph. It runs with no key."""

from typing import TypedDict

from langgraph.graph import START, StateGraph

from gofer import Assistant


class Ticket(TypedDict, total=False):
    question: str
    answer: str
    reply: str


assistant = Assistant()


def look_up(ticket: Ticket) -> Ticket:
    return {"answer": assistant.ask(ticket["question"]).text}


def write_reply(ticket: Ticket) -> Ticket:
    return {"reply": f"Thank you for asking. {ticket['answer']}"}


graph = StateGraph(Ticket).add_sequence([look_up, write_reply]).add_edge(START, "look_up").compile()
print(graph.invoke({"question": "5 ft 7 in to cm"})["reply"])
