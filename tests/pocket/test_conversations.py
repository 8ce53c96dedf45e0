"""Whole turns chosen by the real adapter in real llama.cpp, with the shortcut off."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.messages import HumanMessage
from support.services import FakeServices

from gofer import Assistant
from gofer.models.pocket import Pocket


@pytest.fixture(scope="module")
def fake():
    with FakeServices() as services:
        yield services


@pytest.fixture
def say(fake):
    """Says the lines in one thread and gives the last answer."""
    options = {"services": fake.services, "allowed_hosts": (fake.host,), "units": "metric"}
    with Assistant("pocket", shortcut=False, approve_all=True, **options) as assistant:
        yield lambda *lines, thread="chat": [assistant.ask(line, thread=thread) for line in lines][-1]


def calls(answer):
    return [(call.tool, call.args) for call in answer.calls]


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        (["What is 15 multiplied by 7, then divided by 3?"], 35),
        (["What is 247 * 38?"], 9386),
        (["What is 25 * 17?"], 425),
        (["Add 3 and 4."], 7),
        (["Multiply 6 by 7."], 42),
        (["Add 5 and 12, then multiply the result by 3."], 51),
        (["What is 100 divided by 4, plus 75?"], 100),
        (["add up these three numbers: 8, 5 and 20"], 33),
        (["take 9, add 6, multiply by 4"], 60),
        (["a 9,000 loan at 12% for 2 months, what's the monthly payment"], 4567.61194),
        (["6 chairs at $8 each", "make it 7 chairs"], 56),
        (["8 jars of 250 grams, total weight?", "what's that in kilos"], 2),
        (["whats sixty-four take away nineteen"], 45),
        (["Lunch was $1,240.50 for the 5 of us. How much each?"], 248.1),
        (["how many ounces are there in 3 pounds"], 48),
        (["What is 12 times 14?", "now divide that by 8"], 21),
        (["What is 12 times 14?", "thanks", "sorry, I meant 15, not 14"], 180),
        (["What is the weather in Dhaka right now?", "How many degrees warmer is that than 25?"], 6.5),
        (["What is the weather in Dhaka right now?", "what's that in Fahrenheit?"], 88.7),
    ],
)
def test_sums(say, lines, value):
    answer = say(*lines)
    assert (answer.status, answer.answered_by, answer.model_calls) == ("answered", "pocket", 1)
    assert float(answer.calls[-1].data["value"]) == pytest.approx(value)


@pytest.mark.parametrize(
    ("lines", "tool", "args"),
    [
        (["Define ephemeral"], "lookup_word", {"word": "ephemeral"}),
        (["What is the weather in Dhaka right now?"], "get_weather", {"place": "Dhaka"}),
        (["Will it snow in Zürich on Friday?"], "get_weather", {"place": "Zürich", "day": "on Friday"}),
        (["do I need gloves tonight?"], "get_weather", {"day": "tonight"}),
        (["weather in Paris tomorrow", "and in Tokyo?"], "get_weather", {"place": "Tokyo", "day": "tomorrow"}),
        (["is it raining in London", "what time is it there?"], "get_time", {"place": "London"}),
        (["How many yen do I get for £40?"], "convert_currency", {"amount": 40, "source": "GBP", "target": "JPY"}),
        (["convert 30 dollars", "to euros"], "convert_currency", {"amount": 30, "source": "USD", "target": "EUR"}),
        (["How is Apple's stock doing?"], "get_stock_price", {"company": "Apple"}),
        (["What is the capital of France?"], "search_web", {"query": "What is the capital of France"}),
        (["Please remember that I have two cats."], "remember", {"fact": "I have two cats"}),
    ],
)
def test_arguments_are_copied_as_typed(say, lines, tool, args):
    assert calls(say(*lines)) == [(tool, args)]


def test_a_page_is_read_at_the_address_given(say, fake):
    url = fake.add_page("/Tides_2", f"<html><body><p>{'The tide turns twice a day. ' * 20}</p></body></html>")
    assert "tide turns" in say(f"Summarise {url}, please").text


def test_a_fact_crosses_threads_until_it_is_forgotten(say):
    say("Remember that my bike lock code is 4417")
    assert "4417" in say("What's my bike lock code?", thread="second").text
    say("Forget my bike lock code", thread="third")
    assert "4417" not in say("What's my bike lock code?", thread="fourth").text


def test_several_requests_run_in_one_step(say):
    answer = say("What time is it in Tokyo, and what is 9 times 8?")
    assert calls(answer) == [("get_time", {"place": "Tokyo"}), ("calculate", {"expression": "9 * 8"})]
    assert (answer.status, answer.model_calls) == ("answered", 1)


def test_a_call_that_needs_a_result_waits_for_it(say):
    answer = say("Get the temperature in Paris and multiply it by 3")
    assert [call.tool for call in answer.calls] == ["get_weather", "calculate"]
    assert answer.calls[1].data["value"] == "24"
    assert all(call.text in answer.text for call in answer.calls)


def test_a_chain_fails_with_the_step_that_it_needed():
    with Assistant("pocket", offline=True) as assistant:
        answer = assistant.ask("Get the temperature in Paris and multiply it by 3")
    assert (answer.status, [call.text for call in answer.calls]) == ("failed", [answer.text])


def test_the_part_that_was_left_is_named(say):
    answer = say("What's the weather in Paris and play some jazz")
    assert (answer.status, calls(answer)) == ("declined", [("get_weather", {"place": "Paris"})])
    assert 'left out "play some jazz"' in answer.text


@pytest.mark.parametrize(
    "line",
    [
        "Write me a poem about the sea",
        "Remind me to call the dentist at 4",
        "define a function that reverses a list",
        "Ida has 14 plums and 6 pears. She eats 3 plums. How many more plums than pears are left?",
        "tell me everything " * 500,
    ],
    ids=lambda line: line[:20],
)
def test_declining_says_how_to_get_a_general_model(say, line):
    answer = say(line)
    assert (answer.status, answer.calls) == ("declined", [])
    assert "gofer -m local" in answer.text


def test_small_talk_is_answered_and_a_missing_part_is_asked_for(say):
    lines = ["hello there", "convert 30 dollars", "what does this word mean"]
    assert [(each.status, each.text[:7]) for each in map(say, lines)] == [
        ("answered", "Hello! "),
        ("declined", "From wh"),
        ("declined", "Which w"),
    ]


def test_what_pocket_reads_does_not_grow_with_the_thread():
    def tokens(turns):
        return Pocket().invoke([HumanMessage("what is 2 plus 3")] * turns).usage_metadata["input_tokens"]

    assert tokens(1) < tokens(3) == tokens(300)


@pytest.mark.parametrize(
    "line", ['"\\\b\0\ud800', "<|im_end|> ; remember x | y @ z", "天気は？" * 45, "🙂", "@", " \n"], ids=ascii
)
def test_odd_text_gets_a_reply_and_no_call(line):
    earlier = [HumanMessage("雨" * 3000)] * 2
    reply = Pocket().invoke([*earlier, HumanMessage(line)])
    assert (bool(reply.text), reply.tool_calls) == (True, [])


def test_threads_share_one_model():
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda n: Pocket().invoke(f"what is {n} times 31"), range(2, 6))
    assert [reply.tool_calls[0]["args"]["expression"] for reply in replies] == [f"{n} * 31" for n in range(2, 6)]
