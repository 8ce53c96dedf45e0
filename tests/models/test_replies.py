"""What every provider's reply becomes, through its real SDK."""

import asyncio
import json

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from support.providers import KEY, PROTOCOLS, Call, Say, calls
from support.replies import QUESTION, TOOLS, ask

from gofer.events import Reasoning, Text, TextWithdrawn
from gofer.models import Model
from gofer.progress import reporting_to
from gofer.settings import Settings

EVERY = (*PROTOCOLS, "google")
IMAGE = {"type": "image", "base64": "aGVsbG8=", "mime_type": "image/png"}
PDF = {"type": "file", "base64": "aGVsbG8=", "mime_type": "application/pdf", "filename": "a.pdf"}


@pytest.fixture(params=EVERY)
def spec(request, server, monkeypatch):
    return server.use(monkeypatch, request.param)


@pytest.fixture
def compatible(server, monkeypatch):
    return server.use(monkeypatch)


def test_text_streams_and_is_returned_plain(server, spec):
    server.script = [Say("Six sevens are forty-two.", reasoning="A small sum.", piece=5)]
    asked = ask(spec)
    assert asked.message.content == asked.shown == "Six sevens are forty-two."
    assert len(asked.of(Text)) == 5
    assert "".join(event.text for event in asked.of(Reasoning)) == "A small sum."
    assert asked.message.additional_kwargs == {}
    assert (asked.reply.usage.input_tokens, asked.reply.usage.output_tokens, asked.reply.inferences) == (100, 10, 1)
    assert (server.requests[0].system, server.requests[0].tools) == ("Be brief.", ["calculate"])


def test_no_tools_are_sent_when_there_are_none(server, spec):
    server.script = ["Hello."]
    assert ask(spec, tools=[]).message.content == "Hello."
    assert "tools" not in server.requests[0].body


def test_calls_get_ids_of_their_own_and_results_go_back(server, spec):
    server.script = [Say(calls=[Call("calculate", {"expression": each}, "same") for each in ("6 * 7", "1")]), "42"]
    first = ask(spec)
    assert [call["args"] for call in first.message.tool_calls] == [{"expression": "6 * 7"}, {"expression": "1"}]
    assert len({call["id"] for call in first.message.tool_calls} - {"same"}) == 2
    assert ask(spec, first.with_results()).message.content == "42"
    assert server.requests[1].results == ["42", "42"]
    assert "private" not in json.dumps(server.requests[1].body)


def test_reasoning_goes_back_within_its_turn_only(server, spec):
    server.script = [Say("Checking.", [Call("calculate", {"expression": "6 * 7"})], reasoning="Hm."), "42", "Yes."]
    first = ask(spec)
    native = first.message.additional_kwargs["native"]
    assert json.loads(json.dumps(native)) == native
    ask(spec, first.with_results())
    ask(spec, [*first.with_results(), AIMessage("42"), HumanMessage("Sure?")])
    same_turn, next_turn = (request.messages[1] for request in server.requests[1:])
    assert (same_turn.reasoning, next_turn.reasoning) == (True, False)
    assert same_turn.text == next_turn.text == "Checking."


@pytest.mark.parametrize("other", EVERY)
def test_another_provider_can_take_over_within_a_turn(server, spec, other, monkeypatch):
    server.script = [Say(calls=[Call("calculate", {"expression": "6 * 7"})], reasoning="Hm."), "42"]
    history = ask(spec).with_results()
    assert ask(server.use(monkeypatch, other), history).message.content == "42"
    assert server.requests[1].messages[1].reasoning == spec.startswith(other)


@pytest.mark.parametrize("provider", PROTOCOLS)
@pytest.mark.parametrize(
    ("call", "error"),
    [
        (Call("calculate", '{"expression": "23 * 1'), "not a JSON object"),
        (Call("calculate", "[1, 2]"), "not a JSON object"),
        (Call("calculate", '{"a": ' + "[" * 300 + "]" * 300 + "}"), "nested too deeply"),
        (Call("", {"expression": "1"}), "names no tool"),
        (Call("functions.calculate it", {"expression": "1"}), "no tool named"),
    ],
)
def test_a_bad_call_is_not_repaired_and_leaves_a_valid_history(server, monkeypatch, provider, call, error):
    spec = server.use(monkeypatch, provider)
    server.script = [Say(calls=[call], reasoning="Hm.", piece=200), "Sorry."]
    first = ask(spec)
    assert first.message.tool_calls == []
    assert error in first.message.invalid_tool_calls[0]["error"]
    assert ask(spec, first.with_results()).message.content == "Sorry."


@pytest.mark.parametrize("provider", PROTOCOLS)
def test_arguments_are_read_as_storage_can_hold_them(server, monkeypatch, provider):
    written = ["", "null", {"big": 2**64, "nul": "a\0b", "lone": "\udc81"}]
    server.script = [Say(calls=[Call("calculate", args) for args in written])]
    read = [call["args"] for call in ask(server.use(monkeypatch, provider)).message.tool_calls]
    assert read == [{}, {}, {"big": "18446744073709551616", "nul": "a\ufffdb", "lone": "\ufffd"}]


def piece(arguments, name=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


@pytest.mark.parametrize(
    "raw",
    [
        pytest.param([piece('{"n": 1}', "f", id="a"), piece('{"n": 2}', "f", id="b")], id="no index"),
        pytest.param([piece('{"n": 1}', "f", id=None), piece('{"n": 2}', "f", id="")], id="no index or id"),
        pytest.param([piece({"n": 1}, "f", index=0), piece({"n": 2}, "f", index=1)], id="objects for strings"),
        pytest.param(
            [piece('{"n"', "f", id="a", index=0), piece(": 1}", index=0), piece('{"n": 2}', "f", id="b", index=0)],
            id="both index 0",
        ),
        pytest.param(
            [piece('{"n"', "f", index=0), piece('{"n"', "f", index=1), piece(":1}", index=0), piece(":2}", index=1)],
            id="interleaved",
        ),
        pytest.param(
            [
                piece(text, "f", id=id, index=0)
                for id, text in [("a", '{"n"'), ("a", ":1}"), ("a", ""), ("b", '{"n":2}')]
            ],
            id="name in every piece",
        ),
    ],
)
def test_calls_are_told_apart_however_a_server_streams_them(server, compatible, raw):
    server.script = [Say(raw=raw)]
    message = ask(compatible).message
    assert [(call["name"], call["args"]) for call in message.tool_calls] == [("f", {"n": 1}), ("f", {"n": 2})]
    assert message.invalid_tool_calls == []


@pytest.mark.filterwarnings("error")
def test_content_as_a_list_of_blocks_is_text(server, compatible):
    server.script = [Say(raw=[{"content": [{"type": "text", "text": "It is "}]}, {"content": "42."}])]
    asked = ask(compatible)
    assert asked.message.content == asked.shown == "It is 42."


PRINTED = '{"name": "calculate", "arguments": {"expression": "6 * 7"}}'


@pytest.mark.parametrize(
    "text",
    [
        PRINTED,
        f"<tool_call>\n{PRINTED}\n</tool_call>",
        f"```json\n{PRINTED}\n```",
        f"[TOOL_CALLS][{PRINTED}]",
        PRINTED.replace("arguments", "parameters"),
    ],
)
def test_a_call_printed_as_text_is_a_call(server, compatible, text):
    server.script = [text]
    asked = ask(compatible)
    assert [(call["name"], call["args"]) for call in asked.message.tool_calls] == [
        ("calculate", {"expression": "6 * 7"})
    ]
    assert asked.message.content == asked.shown == ""


@pytest.mark.parametrize("text", [f"You could send {PRINTED}", PRINTED.replace("calculate", "Ada"), "[1, 2]", "[]"])
def test_other_json_stays_text(server, compatible, text):
    server.script = [text]
    message = ask(compatible).message
    assert (message.content, message.tool_calls) == (text, [])


def test_white_space_beside_calls_is_no_text(server, spec):
    server.script = [Say("\n\n", [Call("calculate")], piece=1)]
    asked = ask(spec)
    assert (asked.message.content, asked.of(Text)) == ("", [])


def test_a_refusal_is_declined_and_its_calls_are_dropped(server, spec):
    server.script = [Say("I cannot help", [Call("calculate")], end="refusal")]
    asked = ask(spec)
    assert asked.message.response_metadata == {"declined": True}
    assert asked.message.tool_calls == []
    assert asked.shown == asked.message.content
    assert asked.shown in ("I cannot help", f"{spec} declined to answer.")


@pytest.mark.parametrize("size", [1, 7])
def test_a_key_is_removed_even_when_it_is_split_across_chunks(server, compatible, size):
    server.script = [Say(f"Use {KEY} or sk-loop", [Call("calculate", {"key": KEY})], reasoning=KEY, piece=size)]
    asked = ask(compatible)
    assert asked.message.content == asked.shown == "Use [key] or sk-loop"
    assert "".join(event.text for event in asked.of(Reasoning)) == "[key]"
    assert KEY not in repr(asked.reply)
    assert asked.of(TextWithdrawn) == []


@pytest.mark.filterwarnings("error::UserWarning")
def test_attachments_reach_the_provider(server, spec):
    server.script = ["A greeting."]
    question = HumanMessage([{"type": "text", "text": "What are these?"}, IMAGE, PDF])
    assert ask(spec, [SystemMessage("Be brief."), question]).message.content == "A greeting."
    assert server.requests[0].messages[0].attachments == 2


def test_many_turns_share_one_model(server, spec):
    server.script = lambda request: Say(f"Echo {request.question}", piece=2, pause=0.001)

    async def turn(model, number):
        events = []
        with reporting_to(events.append):
            reply = await model.reply([HumanMessage(str(number))], TOOLS)
        return reply.message.content, "".join(event.text for event in events)

    async def run():
        model = Model(spec, Settings.load())
        cancelled = asyncio.create_task(turn(model, -1))
        others = asyncio.gather(*(turn(model, number) for number in range(8)))
        await asyncio.sleep(0)
        cancelled.cancel()
        try:
            return await others
        finally:
            await model.aclose()

    assert asyncio.run(run()) == [(f"Echo {number}",) * 2 for number in range(8)]


@pytest.mark.parametrize(("provider", "cost"), [("openai", 15e-6), ("anthropic", 15e-6), ("compatible", None)])
def test_cost_comes_from_the_price_list(server, monkeypatch, provider, cost):
    server.script = ["42"]
    assert ask(server.use(monkeypatch, provider)).reply.usage.cost_usd == pytest.approx(cost)


def test_openai_stores_nothing_and_keeps_to_one_endpoint(server, monkeypatch):
    spec = server.use(monkeypatch, "openai")
    server.script = ["a", "b"]
    ask(spec)
    ask(spec, tools=[])
    assert [(request.path, request.body["store"]) for request in server.requests] == [("/v1/responses", False)] * 2


def test_anthropic_caches_the_prompt_the_earlier_turns_and_the_end(server, monkeypatch):
    spec = server.use(monkeypatch, "anthropic")
    server.script = [calls("calculate", expression="1"), "1"]
    history = [*QUESTION, AIMessage("42"), HumanMessage("And 1?")]
    ask(spec, ask(spec, history).with_results(history))
    body = server.requests[1].body
    assert "cache_control" in body["system"][-1]
    assert ["cache_control" in json.dumps(sent) for sent in body["messages"]] == [False, True, False, False, True]
    assert history[2].content == "42"


def test_anthropic_drops_thinking_when_the_window_shrinks_within_a_turn(server, monkeypatch):
    spec = server.use(monkeypatch, "anthropic")
    server.script = [Say(calls=[Call("calculate")], reasoning="Hm."), "42"]
    first = ask(spec, [QUESTION[0], HumanMessage("Hi"), AIMessage("Hello"), QUESTION[1]])
    assert ask(spec, first.with_results(QUESTION)).message.content == "42"


def test_an_older_claude_is_not_asked_to_think(server, monkeypatch):
    server.use(monkeypatch, "anthropic")
    server.script = ["42"]
    assert ask("anthropic:claude-haiku-4-5").message.content == "42"
