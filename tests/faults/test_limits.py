"""Bad model output, the limits of a turn and the fallback. The model layer's own faults are in tests/models."""

import asyncio
import itertools

import pytest
from support.providers import PROTOCOLS, Call, Fail, Say, calls

from gofer import Attachment, Limits, Specialist, read_only
from gofer.events import Text, TextWithdrawn


@read_only
def look(at: int = 0) -> str:
    return "Nothing."


@pytest.fixture
def goes_on(assistant, model):
    """Checks that every provider takes the thread's history."""

    def check(thread):
        model.script = lambda request: "Yes."
        assert [assistant(provider=each).ask("Still there?", thread=thread).text for each in PROTOCOLS] == ["Yes."] * 3

    return check


@pytest.mark.parametrize("provider", PROTOCOLS)
def test_each_bad_reply_leaves_a_thread_that_any_provider_takes(assistant, model, send, sent, goes_on, provider):
    asker = assistant(send, look, provider=provider, approve_all=True, limits=Limits(retries=0))
    never_whole = [
        Say("The answer is 4", end="early"),
        Say(calls=[Call("send", '{"to": "a')], end="early"),
        Say(calls=[Call("send", {"to": "a"})], end="length"),
        Say(calls=[Call("send", {"to": "a"})], end="dropped"),
        Say(),
        Fail(500),
    ]
    for reply in never_whole:
        model.script = [calls("look"), reply]
        answer = asker.ask("Go", thread="t")
        assert (answer.status, [call.tool for call in answer.calls]) == ("failed", ["look"])

    wrong = [Call("look", ""), Call("no_such_tool"), Call("send", {"from": 1}), Call("send", '{"to": "a" "b"}')]
    model.script = [Say(calls=wrong), "Sorry."]
    assert [call.ok for call in asker.ask("Go", thread="t").calls] == [True, False, False, False]
    assert "The tools are" in model.requests[-1].results[1]
    assert sent == [] and asker.threads.search("answer") == []
    goes_on("t")


def test_call_ids_are_unique_in_a_thread_whatever_the_server_sends(assistant, model, goes_on):
    asker = assistant(look)
    for _ in range(2):
        model.script = [Say(calls=[Call("look", {"at": at}, id) for at, id in enumerate(["0", "0", "", None])]), "Ok."]
        assert len(asker.ask("Go", thread="t").calls) == 4
    goes_on("t")


numbers = itertools.count()
ENDLESS = {
    "model_calls": (lambda request: calls("look", at=next(numbers)), 25),
    "repeated_calls": (lambda request: calls("look", at=1), 4),
    "bad_replies": (lambda request: Say(calls=[Call("look", "{at: 1")]), 4),
}


@pytest.mark.parametrize("limit", ENDLESS)
def test_an_endless_model_is_stopped_by_a_named_limit(assistant, model, goes_on, limit):
    model.script, model_calls = ENDLESS[limit]
    answer = assistant(look).ask("Go", thread="t")
    assert (answer.status, answer.model_calls, len(model.requests)) == ("failed", model_calls, model_calls)
    assert f"limits.{limit}" in answer.text
    goes_on("t")


def test_a_loop_within_one_reply_runs_nothing(assistant, model, send, sent):
    model.script = [Say(calls=[Call("send", {"to": "a"}) for _ in range(50)])]
    assert "limits.repeated_calls" in assistant(send, approve_all=True).ask("Go").text
    assert sent == []


def test_a_pause_does_not_reset_the_limits(assistant, model, send):
    model.script = lambda request: calls("send", to=str(next(numbers)))
    limits = Limits(model_calls=2)
    assistant(send, limits=limits).ask("Go", thread="t")
    assistant(send, limits=limits).approve("t")
    assert "limits.model_calls" in assistant(send, limits=limits).approve("t").text


def test_a_tool_that_runs_out_of_time_is_a_failed_call(assistant, model):
    async def hang() -> str:
        await asyncio.Event().wait()

    model.script = [calls("hang"), "It hung."]
    answer = assistant(hang, approve_all=True, limits=Limits(tool_seconds=0.01)).ask("Go")
    assert answer.text == "It hung." and "limits.tool_seconds" in answer.calls[0].text
    assert "may still take effect" in answer.calls[0].text


def test_a_reply_of_unknown_price_does_not_lift_the_cost_limit(assistant, model, monkeypatch):
    helper = Specialist("helper", "Helps.", "Help.", model=model.use(monkeypatch, "compatible"))
    model.script = ["Priced."]
    one_reply = assistant(provider="anthropic").ask("Go").usage.cost_usd
    model.script = [calls("helper", task="Help"), "Helped.", *(calls("look", at=at) for at in range(9))]
    asker = assistant(look, provider="anthropic", specialists=(helper,), limits=Limits(cost_usd=2.5 * one_reply))
    answer = asker.ask("Go")
    assert "limits.cost_usd" in answer.text and (answer.model_calls, answer.usage.cost_usd) == (4, None)
    (notice,) = answer.notices
    assert helper.model in notice and "limits.cost_usd" in notice


def test_a_specialist_at_its_limit_lets_the_calls_beside_it_finish(assistant, model, goes_on):
    stopped = asyncio.Event()

    async def transfer() -> str:
        await stopped.wait()
        return "Transferred."

    def listen(event):
        if event.type == "call_finished" and event.call.tool == "helper":
            stopped.set()

    model.script = [Say(calls=[Call("transfer"), Call("helper", {"task": "Look"})]), calls("look")]
    helper = Specialist("helper", "Helps.", "Help.", ("look",))
    asker = assistant(look, transfer, approve_all=True, specialists=(helper,), limits=Limits(model_calls=2))
    answer = asker.ask("Go", thread="t", on_event=listen)
    assert (answer.status, answer.calls[0].text, len(model.requests)) == ("failed", "Transferred.", 2)
    assert "limits.model_calls" in answer.text
    goes_on("t")


def test_the_fallback_takes_over_within_a_turn_and_says_so(assistant, model, monkeypatch):
    fallback = model.use(monkeypatch, "openai")
    model.script = [Say(calls=[Call("look")], reasoning="Signed."), Say("Half an", end="error"), "Whole."]
    asker = assistant(look, provider="anthropic", fallback_model=fallback, limits=Limits(retries=0))
    *events, finished = asker.stream("Go")
    assert (finished.answer.text, finished.answer.answered_by, len(finished.answer.calls)) == ("Whole.", fallback, 1)
    assert f"Falling back on {fallback}" in finished.answer.notices[0]
    assert [event for event in events if isinstance(event, Text | TextWithdrawn)][-2:] == [
        TextWithdrawn(),
        Text("Whole."),
    ]

    model.script = [Fail(500, "First down."), Fail(500, "Second down.")]
    answer = asker.ask("Go")
    assert "First down" in answer.notices[0] and "Second down" in answer.text


def test_an_attachment_that_the_model_cannot_read_does_not_fail_later_turns(assistant, model):
    def text_only(request):
        return Fail(400, "No image input.") if any(each.attachments for each in request.messages) else "Hello."

    model.script = text_only
    asker = assistant()
    assert asker.ask("See", thread="t", attachments=[Attachment("a.png", "image/png", "AAAA")]).status == "failed"
    answer = asker.ask("Hi", thread="t")
    assert (answer.text, len(answer.notices)) == ("Hello.", 1)
    assert "a.png" in model.requests[-1].messages[0].text


def test_sums_that_hang_or_mislead_a_plain_agent(assistant, model):
    sums = {"0.1+0.2": "0.3", "2^10": "1024", "1,000*3": "3000", "15% of 80": "12", "1/0": None}
    model.script = [Say(calls=[Call("calculate", {"expression": each}) for each in (*sums, "9**9**9")]), "There."]
    *ordinary, huge = assistant().ask("Work these out").calls
    assert [call.data.get("value") for call in ordinary] == list(sums.values())
    assert len(huge.text) < 500 and "limits.tool_seconds" not in huge.text
