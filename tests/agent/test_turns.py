import asyncio
import json
import re
import threading

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.tools import tool
from support.providers import PROTOCOLS, Call, Say, calls

import gofer
from gofer import Answer, Assistant, Event, UsageError, read_only
from gofer.events import Finished, Text


@pytest.mark.parametrize("provider", PROTOCOLS)
def test_a_question_that_needs_no_tool(assistant, model, provider):
    model.script = ["Paris."]
    answer = assistant(provider=provider).ask("What is the capital of France?")
    assert (answer.status, answer.text, answer.calls, answer.model_calls) == ("answered", "Paris.", [], 1)
    assert answer.answered_by == model.spec(provider)
    assert (answer.usage.input_tokens, answer.usage.output_tokens) == (100, 10)


@pytest.mark.parametrize("provider", PROTOCOLS)
def test_multiply_then_divide_loops_twice(assistant, model, provider):
    model.script = [
        Say(calls=[Call("calculate", {"expression": "15 * 7"})], reasoning="First the product."),
        Say(calls=[Call("calculate", {"expression": "ans / 3"})], reasoning="Now the quotient."),
        "It is 35.",
    ]
    answer = assistant(provider=provider, shortcut=False).ask("Multiply 15 by 7, then divide by 3")
    assert [call.data["value"] for call in answer.calls] == ["105", "35"]
    assert (answer.text, answer.model_calls) == ("It is 35.", 3)


def test_the_shortcut_calls_no_model_and_leaves_ordinary_history(assistant, model):
    model.script = ["Yes."]
    first = assistant().ask("247 * 38", thread="sums")
    assert (first.text, first.answered_by, first.model_calls, model.requests) == ("247 × 38 = 9386", "shortcut", 0, [])

    assistant().ask("Is that even?", thread="sums")
    sent = model.requests[0].messages
    assert [message.role for message in sent] == ["user", "assistant", "tool", "assistant", "user"]
    assert sent[1].calls[0].name == "calculate"


def test_the_shortcut_hands_an_unknown_place_to_the_model(assistant, model):
    model.script = ["That is a fictional place."]
    asker = assistant()
    answer = asker.ask("weather in Narnia")
    assert (answer.text, answer.calls, answer.answered_by) == ("That is a fictional place.", [], model.spec())
    assert [message.role for message in model.requests[0].messages] == ["user"]
    assert [message.role for message in asker.threads.messages(answer.thread)] == ["user", "assistant"]


def test_the_shortcut_ends_the_turn_when_the_service_is_down(assistant, model, services):
    services.faults["geocoding"] = "down"
    answer = assistant().ask("weather in Dhaka")
    assert (answer.status, answer.calls[0].ok, model.requests) == ("failed", False, [])
    assert "Dhaka" in answer.text


def test_a_marked_result_is_the_answer_with_no_second_call(assistant, model):
    model.script = [calls("calculate", expression="6 * 7", is_answer=True)]
    answer = assistant().ask("I have six boxes of seven eggs")
    assert (answer.text, answer.model_calls, answer.calls[0].args) == ("6 × 7 = 42", 1, {"expression": "6 * 7"})


def test_a_marked_call_that_fails_goes_back_to_the_model(assistant, model):
    model.script = [calls("calculate", expression="1 / 0", is_answer=True), "That has no value."]
    assert assistant().ask("one shared among nobody").text == "That has no value."


def test_the_mark_can_be_turned_off(assistant, model):
    model.script = [calls("calculate", expression="6 * 7", is_answer=True), "42 eggs."]
    assert assistant(direct_answers=False).ask("I have six boxes of seven eggs").text == "42 eggs."
    assert "is_answer" not in json.dumps(model.requests[0].body)


def test_the_calls_of_a_step_run_at_once_and_keep_their_order(assistant, model):
    second_is_done = threading.Event()

    @read_only
    def first() -> bool:
        return second_is_done.wait(10)

    @read_only
    @tool
    async def second() -> str:
        """Lets the first finish."""
        second_is_done.set()
        return "done"

    model.script = [Say(calls=[Call("first"), Call("second")]), "Both ran."]
    assert [call.text for call in assistant(first, second).ask("Run both").calls] == ["true", "done"]


def test_a_tool_of_the_users_replaces_a_builtin_for_the_shortcut_too(assistant, model):
    @read_only
    def get_weather(city: str) -> str:
        return f"Always sunny in {city}"

    model.script = [calls("get_weather", city="Dhaka"), "Sunny."]
    assert assistant(get_weather).ask("weather in Dhaka").calls[0].text == "Always sunny in Dhaka"


def test_facts_go_beside_the_newest_question_and_the_prefix_stays_the_same(assistant, model):
    asker = assistant()
    asker.memory.add("I am allergic to peanuts")
    model.script = ["No satay.", "Try soup."]
    asker.ask("Which food should I avoid?", thread="food")
    asker.ask("And what can I eat, given my allergy?", thread="food")
    first, second = model.requests
    assert "peanuts" in first.question and "peanuts" in second.question
    assert second.messages[0].text == "Which food should I avoid?"
    assert (first.system, first.body["tools"]) == (second.system, second.body["tools"])


def test_users_share_neither_threads_nor_facts(assistant, model):
    one = assistant()
    one.memory.add("I am allergic to peanuts")
    one.ask("1 + 1", thread="same")
    model.script = ["I do not know."]
    one.for_user("other").ask("What am I allergic to?", thread="same")
    assert len(model.requests[0].messages) == 1
    assert "peanuts" not in model.requests[0].question


def test_the_stream_ends_with_the_answer_and_survives_json(assistant, model):
    model.script = [calls("calculate", expression="2 + 2"), Say("It comes to four.", piece=4)]
    events = list(assistant().stream("two apples and two more"))
    kinds = [event.type for event in events if event.type not in ("step", "text")]
    assert kinds == ["started", "call_started", "call_finished", "finished"]
    assert "".join(event.text for event in events if isinstance(event, Text)) == events[-1].answer.text
    assert [Event.from_json(json.loads(json.dumps(event.to_json()))) for event in events] == events


def test_one_assistant_serves_several_loops_and_sync_calls_inside_one(assistant, model):
    model.script = lambda request: "Hello."
    asker = assistant()

    async def as_in_a_notebook():
        streamed = [event async for event in asker.astream("Hi")]
        assert isinstance(streamed[-1], Finished)
        return streamed[-1].answer.text, asker.ask("Hi").text

    assert asyncio.run(as_in_a_notebook()) == asyncio.run(as_in_a_notebook()) == ("Hello.", "Hello.")


def test_any_langchain_chat_model():
    chat = GenericFakeChatModel(messages=iter(["Hello there."]))
    with Assistant(chat, builtin_tools=False) as asker:
        assert asker.ask("Hi").text == "Hello there."


def test_a_repeated_key_gives_the_same_turn(assistant, model):
    model.script = ["Once."]
    first, again = (assistant().ask("Hi", thread="t", key="k") for _ in range(2))
    assert (again.text, again.usage, len(model.requests)) == ("Once.", first.usage, 1)
    assert Answer.from_json(again.to_json()) == again


@pytest.mark.parametrize(
    ("question", "options"),
    [(" ", {}), ("x" * 5_000_001, {}), ("hi", {"thread": ""}), ("hi", {"thread": "a\nb"})],
    ids=["empty", "too long", "no name", "unprintable name"],
)
def test_a_wrong_request_stores_nothing(assistant, question, options):
    asker = assistant()
    with pytest.raises(UsageError):
        asker.ask(question, **options)
    assert asker.threads.list() == []


def test_every_exported_name_exists():
    assert all(getattr(gofer, name).__name__ == name for name in gofer.__all__)


def test_the_shortcuts_call_has_an_id_that_the_strictest_servers_take(assistant):
    assert re.fullmatch("[A-Za-z0-9]{9}", assistant().ask("1 + 1").calls[0].id)
