"""A Chat Completions server on loopback that answers at once: a calculator call, then a sentence with its result.

The model's name picks a variant: `marks` says that the call's result is the answer, `long` streams 50 kB, and
`plain` calls no tool. Run as a process of its own, it prints its port. `GET /` gives the sizes of the requests
since the last such GET.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
LONG = "".join(f"Paragraph {n} has **bold** words and `code`, and goes on for a little while.\n\n" for n in range(660))
sizes, ids = [], count()


def reply_to(request):
    last = request["messages"][-1]
    if request["model"] == "long":
        return {"content": LONG}
    if last["role"] == "tool":
        return {"content": f"The result is {last['content']}."}
    if request["model"] == "plain" or not request.get("tools"):
        return {"content": "The result is 9386."}
    args = {"expression": "247 * 38"} | ({"is_answer": True} if request["model"] == "marks" else {})
    call = {"name": "calculate", "arguments": json.dumps(args)}
    return {"content": None, "tool_calls": [{"index": 0, "id": f"c{next(ids)}", "type": "function", "function": call}]}


def response_to(request):
    message = {"role": "assistant", **reply_to(request)}
    ending = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    head = {"id": f"r{next(ids)}", "created": 0, "model": request["model"]}
    if not request.get("stream"):
        whole = head | {"object": "chat.completion", "choices": [ending | {"message": message}], "usage": USAGE}
        return "application/json", json.dumps(whole)
    deltas = [message]
    if request["model"] == "long":  # About a token a piece.
        deltas = [message | {"content": LONG[at : at + 4]} for at in range(0, len(LONG), 4)]
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({"choices": [ending | {"delta": {}}], "usage": USAGE})
    events = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return "text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 16

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        sizes.append(len(body))
        self.respond(*response_to(json.loads(body)))

    def do_GET(self):
        self.respond("application/json", json.dumps(sizes))
        sizes.clear()

    def respond(self, media_type, text):
        self.send_response(200)
        self.send_header("content-type", media_type)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
