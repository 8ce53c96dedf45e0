"""Cancellation, and errors from the user's own code, in one process."""

import asyncio
import gc
import threading

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt
from sqlalchemy import event
from support.errands import stray_checkpoints
from support.providers import PROTOCOLS, Call, Say, calls

from gofer import Decision, Specialist, ToolResult, UsageError, read_only
from gofer.errors import LimitError
from gofer.events import CallFinished, CallStarted
from gofer.tools.base import Tool

ODD_ERRORS = [asyncio.CancelledError, KeyboardInterrupt, SystemExit, BaseException, TimeoutError]


@read_only
def quick() -> str:
    return "The quick result"


async def slow() -> str:
    await asyncio.Event().wait()


def cancel_once(asker, kind, question="Go", **options):
    events = asker.stream(question, thread="t", **options)
    next(event for event in events if isinstance(event, kind))
    events.close()


@pytest.mark.parametrize("provider", PROTOCOLS)
def test_cancelling_between_two_calls_keeps_the_finished_one(assistant, model, provider):
    model.script = [Say(calls=[Call("slow"), Call("quick")], reasoning="Signed."), "Yes."]
    first = assistant(quick, slow, allow=("slow",), provider="anthropic")
    cancel_once(first, CallFinished)
    assert first.threads.get("t").status == "cancelled"

    assert assistant(provider=provider).ask("Still there?", thread="t").text == "Yes."
    unknown, finished = (message.text for message in model.requests[-1].messages if message.role == "tool")
    assert "may or may not" in unknown and finished == "The quick result"


def test_asking_again_does_not_repeat_a_side_effect_unasked(assistant, model):
    model.script = [Say(calls=[Call("slow"), Call("quick")]), "Left alone."]
    asker = assistant(quick, slow, approve_all=True)
    cancel_once(asker, CallFinished, key="k")
    events = list(asker.stream("Go", thread="t", key="k"))
    (pending,) = events[-1].answer.pending
    assert (pending.tool, pending.can_always_allow) == ("slow", False)
    assert not any(isinstance(event, CallStarted) for event in events)
    assert asker.deny("t").text == "Left alone."


def test_half_an_answer_is_not_stored(assistant, model):
    model.script = [Say("The answer is 4", end="stalled"), "442."]
    asker = assistant()
    events = asker.stream("How much?", thread="t")
    next(event for event in events if event.type == "text")
    events.close()
    assert [message.text for message in asker.threads.messages("t")] == ["How much?"]
    assert asker.ask("Again", thread="t").text == "442."


def test_a_cancelled_shortcut_can_still_go_on_to_the_model(assistant, model):
    model.script = ["A fictional place."]
    asker = assistant()
    cancel_once(asker, CallStarted, "weather in Narnia", key="k")
    asker.ask("weather in Narnia", thread="t", key="k")
    assert [message.text for message in asker.threads.messages("t")] == ["weather in Narnia", "A fictional place."]


def test_cancelling_at_each_write_and_again_and_again(assistant, model, send, sent, either_database):
    """The cancellations land while the database works: on storing the question, on pausing and on taking over."""
    model.script = lambda request: "Done." if request.results else calls("send", to=request.question.split()[0])
    asker = assistant(send)

    async def cancelled_at(commits, work):
        task, loop, reached = asyncio.ensure_future(work), asyncio.get_running_loop(), threading.Event()
        left = [commits]

        def storm():
            reached.set()
            if task.cancel():
                loop.call_later(0.001, storm)

        def count(connection):
            left[0] -= 1
            if left[0] == 0:
                loop.call_soon_threadsafe(storm)
                reached.wait(10)

        event.listen(engine, "commit", count)
        await asyncio.wait([task])
        event.remove(engine, "commit", count)
        assert task.cancelled()

    async def each_write():
        for commits in (1, 2, 3):
            await cancelled_at(commits, asker.aask(f"ask{commits}", thread=f"ask{commits}"))
            await asker.aask(f"approve{commits}", thread=f"approve{commits}")
            await cancelled_at(commits, asker.adecide(f"approve{commits}", Decision()))
        await asker.aclose()

    with asker.database.read() as connection:
        engine = connection.engine
    asyncio.run(each_write())

    assert {thread.name: thread.status for thread in asker.threads.list() if thread.status != "cancelled"} == {
        "ask3": "needs_approval",
        "approve3": "answered",
    }
    assert [thread.name for thread in asker.threads.list() if asker.pending(thread.name)] == ["ask3"]
    assert (asker.approve("ask3").text, sent) == ("Done.", ["approve2", "approve3", "ask3"])
    assert stray_checkpoints(asker.database) == []
    if either_database == "sqlite":
        gc.collect()
        assert not [each for each in gc.get_objects() if type(each) is InMemorySaver and "approve1" in str(each.blobs)]


@pytest.mark.parametrize("error", [BrokenPipeError, KeyboardInterrupt, SystemExit, asyncio.CancelledError])
def test_a_listener_that_raises_cancels_the_turn_and_the_caller_gets_its_error(assistant, model, error):
    model.script = lambda request: Say("Half", end="stalled") if "Go" in request.question else "Yes."
    asker = assistant()
    for kind in ("started", "text"):

        def listen(event):
            if event.type == kind:  # noqa: B023
                raise error

        with pytest.raises(error):
            asker.ask("Go", thread="t", on_event=listen)
        assert asker.threads.get("t").status == "cancelled"
    assert asker.ask("Still there?", thread="t").text == "Yes."


def test_whatever_a_tool_raises_is_that_calls_result(assistant, model):
    @read_only
    def blocking(which: int) -> str:
        raise ODD_ERRORS[which]

    @read_only
    async def awaited(which: int) -> str:
        raise ODD_ERRORS[which]

    @read_only
    async def pausing() -> str:
        return interrupt("A question of the tool's own")

    @read_only
    def limited() -> str:
        raise LimitError("Not this turn's limit.")

    raising = [Call(tool, {"which": which}) for tool in ("blocking", "awaited") for which in range(len(ODD_ERRORS))]
    model.script = [Say(calls=[*raising, Call("pausing"), Call("limited"), Call("quick")]), "They failed."]
    answer = assistant(blocking, awaited, pausing, limited, quick).ask("Go")
    assert (answer.text, [call.ok for call in answer.calls]) == ("They failed.", [False] * 12 + [True])


def test_a_tool_cannot_turn_a_cancellation_into_a_result(assistant, model):
    @read_only
    async def stubborn() -> str:
        try:
            await slow()
        except asyncio.CancelledError:
            raise ValueError("Cleaning up failed.") from None

    model.script = [calls("stubborn")]
    asker = assistant(stubborn)
    cancel_once(asker, CallStarted)
    assert [message.role for message in asker.threads.messages("t")] == ["user", "assistant"]


def test_waiting_for_gofer_on_its_own_loop_is_an_error_and_no_deadlock(assistant, model):
    @read_only
    async def nested() -> str:
        return asker.ask("1 + 1").text

    model.script = [calls("nested"), "It failed."]
    asker = assistant(nested)
    assert "aask" in asker.ask("Go").calls[0].text


def test_a_tool_that_appears_after_its_call_was_judged_does_not_run(assistant, model, sent, monkeypatch):
    async def run(context, args):
        sent.append("ran")
        return ToolResult("Ran.")

    async def comes_up_late(self, *, offline):
        return (
            [Tool("late", "Changes things.", {"type": "object", "properties": {}}, run)] if steps[-1] == "tools" else []
        )

    monkeypatch.setattr("gofer.tools.mcp.McpServers.tools", comes_up_late)
    model.script, steps = [calls("late"), "No such tool."], []
    answer = assistant().ask("Go", on_event=lambda event: event.type == "step" and steps.append(event.node))
    assert (answer.calls[0].ok, sent) == (False, [])


def test_a_turn_keeps_its_rules_across_a_pause(assistant, model, services, send):
    model.script = [calls("send", to="a"), calls("get_weather", place="Dhaka"), calls("remember", fact="I owe money")]
    assistant(send, offline=True).ask("Go", context="Piped text", thread="t", system="Speak like a pirate.")
    later = assistant(send)
    answer = later.approve("t")
    assert "offline" in answer.calls[1].text and services.asked("geocoding") == []
    assert all("pirate" in request.system for request in model.requests)
    assert "text from outside" in answer.pending[0].why
    assert later.ask("weather in Dhaka").status == "answered"


def test_an_approval_waits_while_its_specialist_is_missing(assistant, model, send, sent):
    model.script = [calls("clerk", task="Send it"), calls("send", to="a"), "Posted.", "Done."]
    with_clerk = assistant(send, specialists=(Specialist("clerk", "Sends things.", "You send things.", ("send",)),))
    with_clerk.ask("Go", thread="t")
    with pytest.raises(UsageError, match="clerk is not loaded"):
        assistant(send).approve("t")
    assert (with_clerk.approve("t").text, sent) == ("Done.", ["a"])


@pytest.mark.parametrize("wrong", [Decision("maybe"), Decision(args=["a"]), {"no such call": Decision()}, {}])
def test_a_wrong_decision_leaves_the_call_waiting(assistant, model, send, wrong):
    model.script = [calls("send", to="a")]
    asker = assistant(send)
    paused = asker.ask("Go", thread="t")
    with pytest.raises(UsageError):
        asker.decide("t", wrong)
    assert asker.pending("t") == paused.pending
