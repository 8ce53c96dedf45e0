"""The floor: two requests with the standard library, and nothing saved."""

import json
from http.client import HTTPConnection

from turn import QUESTION, URL, calculate, run

connection = HTTPConnection(URL.split("/")[2])


def complete(messages):
    tools = [{"type": "function", "function": {"name": "calculate"}}]
    connection.request("POST", "/v1/chat/completions", json.dumps({"model": "m", "messages": messages, "tools": tools}))
    return json.load(connection.getresponse())["choices"][0]["message"]


def ask(thread):
    messages = [{"role": "user", "content": QUESTION}]
    reply = complete(messages)
    result = calculate(**json.loads(reply["tool_calls"][0]["function"]["arguments"]))
    return complete([*messages, reply, {"role": "tool", "content": result}])["content"]


run(ask)
