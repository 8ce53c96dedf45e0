"""Questions of every kind that a turn can be, a model that plays them, and what must hold of a thread afterwards.

A question is "KIND TAG", and its answer is "Done TAG". A call with a side effect adds its tag to a file.
"""

import os
import signal
import time
from collections import Counter

from sqlalchemy import inspect, text
from support.providers import Call, Fail, Say, calls

from gofer import Assistant, Decision, Limits, Specialist, read_only

KINDS = ("chat", "stamp", "send", "delegate", "garble")
"""No call; an allowed side effect; one that needs approval; a specialist's; a malformed call and then good ones."""
FAILING_KINDS = ("refuse", "cut")
NEED_APPROVAL = ("send", "delegate")


def script(request):
    if not request.tools:
        return "They ran errands."
    kind, tag = request.question.split()[:2]
    results = len(request.results)
    look = Call("look", {"tag": tag})
    if kind == "garble" and results < 2:
        return Say(calls=[look if results else Call("look", '{"tag": "')])
    if kind == "refuse":
        return Fail(400, "Not that.") if results else Say(calls=[look])
    if kind == "cut":
        return Say("Half an ans", [Call("stamp", {"tag": tag})], end="early")
    if results or kind == "chat":
        return f"Done {tag}"
    if kind == "delegate":
        return calls("clerk", task=f"send {tag}")
    return Say(calls=[look, Call(kind, {"tag": tag})], reasoning="Both at once.")


def errand_runner(effects, **settings):
    @read_only
    def look(tag: str) -> str:
        return f"Saw {tag}"

    def stamp(tag: str) -> str:
        with effects.open("a") as file:
            file.write(f"{tag}\n")
        return f"Did {tag}"

    def send(tag: str) -> str:
        return stamp(tag)

    return Assistant(
        tools=[look, stamp, send],
        builtin_tools=False,
        allow=("stamp",),
        specialists=(Specialist("clerk", "Sends things.", "You send things.", ("look", "send")),),
        limits=Limits(window_tokens=400, retries=0),
        **settings,
    )


def done(effects):
    return Counter(effects.read_text().split())


def careful_decision(effects, tag):
    """That of a user who looks whether it has happened already."""
    return Decision("deny" if done(effects)[tag] else "approve")


def turns_of(assistant, thread):
    """Each turn's messages, once it is checked that no call or result is there twice, and no result is alone."""
    turns, asked, answered = {}, [], []
    for message in assistant.threads.messages(thread):
        assert (message.role == "user") == (message.turn not in turns)
        turns.setdefault(message.turn, []).append(message)
        asked += [call["id"] for call in message.details.get("calls", ())]
        if message.role == "tool":
            assert message.details["call_id"] in asked
            answered.append(message.details["call_id"])
    assert (len(set(asked)), len(set(answered))) == (len(asked), len(answered))
    assert list(turns) == list(range(1, assistant.threads.get(thread).turns + 1))
    return list(turns.values())


def stray_checkpoints(database):
    """Those that no unfinished turn names, and that deleting a thread would therefore miss."""
    wanted = "SELECT writer FROM turns WHERE status IN ('running', 'cancelled', 'needs_approval')"
    with database.read() as connection:
        tables = {"checkpoints", "writes", "checkpoint_blobs", "checkpoint_writes"}
        return [
            name
            for table in tables.intersection(inspect(connection).get_table_names())
            for name in connection.scalars(text(f"SELECT thread_id FROM {table} WHERE thread_id NOT IN ({wanted})"))
        ]


def files_holding(folder, words):
    return [path.name for path in folder.rglob("*") if path.is_file() and words.encode() in path.read_bytes()]


def ask_before_and_after_a_fork(effects):
    errand_runner(effects).ask("stamp parent")
    if child := os.fork():
        os.waitpid(child, 0)
    else:
        signal.alarm(30)  # So that a child that hangs does not outlive the test.
        errand_runner(effects, home=effects.with_name("child")).ask("stamp child")
        os._exit(0)


def ask_in_turn(effects, go, thread, tags, then_delete):
    """For a process of its own. All of them set off when the file `go` appears."""
    with errand_runner(effects) as assistant:
        print("ready", flush=True)
        while not go.exists():
            time.sleep(0.001)
        for tag in tags:
            answer = assistant.ask(f"stamp {tag}", thread=thread)
            assert answer.text == f"Done {tag}", answer.text
        if then_delete:
            assistant.threads.delete(thread)
