"""The native API's runs. With the `api` fixture a test holds for local runs and for queued ones."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.serving import events_of, until

from gofer.events import Event, Finished


def test_a_question_streams_its_events_and_is_stored(api):
    with api.streaming(text="add it up", thread="a/../b c?é") as response:
        events = list(events_of(response))

    assert [event["number"] for event in events] == [*range(1, len(events) + 1)]
    kinds = [event["type"] for event in events if event["type"] not in ("step", "text")]
    assert kinds == ["started", "call_started", "call_finished", "finished"]
    last = Event.from_json(events[-1])
    assert isinstance(last, Finished)
    assert last.answer.text == "".join(event["text"] for event in events if event["type"] == "text")
    assert last.answer.text == "Result: 6 × 7 = 42"
    assert api.said("a/../b c?é") == ["add it up"]
    assert api.get(response.headers["location"]).json()["answer"] == events[-1]["answer"]

    odd = api.post("/v1/runs", content=rb'{"text": "a\u0000b\ud800"}', headers={"Content-Type": "application/json"})
    assert odd.json()["answer"]["text"] == "You said: a\ufffdb\ufffd"


def test_a_wrong_request_is_an_http_error_that_names_its_class(api):
    for path, body, status, name, words in [
        ("/v1/runs", {"text": " "}, 400, "UsageError", "The question is empty."),
        ("/v1/runs", {"text": "hi", "thread": "a\nb"}, 400, "UsageError", "printable"),
        ("/v1/runs", {}, 400, "UsageError", "text: Field required."),
        ("/v1/decisions", {"thread": "t", "decision": {}}, 404, "NotFoundError", "Nothing is waiting"),
        ("/v1/decisions", {"thread": "t"}, 400, "UsageError", "either decision or decisions"),
        # It must not be read as one decision with the default action, which is to approve.
        ("/v1/decisions", {"thread": "t", "decision": {"call1": {"action": "deny"}}}, 400, "UsageError", "call1"),
    ]:
        response = api.post(path, json=body, headers={"Accept": "text/event-stream"})
        assert (response.status_code, response.json()["error"]["name"]) == (status, name)
        assert words in response.json()["error"]["message"]


def test_a_run_outlives_its_client_which_then_misses_nothing(api, model):
    with api.streaming(text="add-then-hold") as response:
        stream = events_of(response)
        seen = [next(stream), next(stream)]
    run = response.headers["location"]
    assert api.get(run).json()["status"] == "running"
    model.released.set()

    rest = api.events(run, after=seen[-1]["number"])

    assert rest[-1]["answer"]["status"] == "answered"
    assert seen + rest == api.events(run)


def test_a_client_can_ask_that_its_leaving_cancels(api, model):
    with api.streaming(text="hold on", thread="t", cancel_on_disconnect=True) as response:
        until(lambda: model.requests)

    assert api.events(response.headers["location"])[-1]["cancelled"]
    until(lambda: api.get("/v1/thread", params={"name": "t"}).json()["status"] == "cancelled")
    assert api.ask("next", thread="t")["answer"]["status"] == "answered"


def test_a_cancelled_run_goes_on_when_its_request_is_repeated(api, model):
    run = api.begin("add-then-hold", key="k", thread="t")
    until(lambda: len(model.requests) == 2)
    assert api.post(f"{run}/cancel").json()["status"] == "cancelled"
    until(lambda: api.get("/v1/thread", params={"name": "t"}).json()["status"] == "cancelled")
    model.released.set()

    assert api.ask("add-then-hold", key="k", thread="t")["answer"]["text"] == "Result: 6 × 7 = 42"
    assert len(api.said("t", "tool")) == 1
    assert api.post(f"{run}/cancel").json()["status"] == "finished"


def test_a_repeated_request_runs_once(api, model):
    with ThreadPoolExecutor(5) as pool:
        runs = list(pool.map(lambda _: api.ask("hello", key="k"), range(5)))

    assert all(run == runs[0] for run in runs)
    assert len(model.requests) == len(api.get("/v1/threads").json()) == 1
    assert api.ask("something else", key="k")["answer"]["text"] == "You said: something else"


def test_the_transcript_answers_for_a_run_whose_events_have_expired(either_database, serve, model, sent):
    api = serve(keep_events_seconds=0.2, stall_seconds=1)
    asked = api.ask("call send hello", key="question", thread="t")
    decision = {"json": {"thread": "t", "decision": {}}, "headers": {"Idempotency-Key": "decision"}}
    decided = api.post("/v1/decisions", **decision).json()
    until(lambda: len(api.events(f"/v1/runs/{decided['id']}")) == 1)

    again = [
        api.get(f"/v1/runs/{asked['id']}").json(),
        api.ask("call send hello", key="question", thread="t"),
        api.post("/v1/decisions", **decision).json(),
    ]

    assert [run["answer"]["text"] for run in again] == ["Result: Sent."] * 3
    assert (sent, len(model.requests)) == (["hello"], 2)


def test_an_approval_waits_and_is_decided_call_by_call(api, sent):
    (pending,) = api.ask("call send hello", thread="t")["answer"]["pending"]
    assert api.get("/v1/thread/pending", params={"name": "t"}).json() == [pending]
    assert "waiting for an approval" in api.ask("another", thread="t")["answer"]["text"]
    assert sent == []

    decisions = {pending["id"]: {"action": "always", "args": {"text": "edited"}}}
    with api.streaming("/v1/decisions", thread="t", decisions=decisions) as response:
        assert list(events_of(response))[-1]["answer"]["text"].startswith("Result:")

    assert sent == ["edited"]
    assert api.get("/v1/permissions").json() == ["send"]
    assert api.delete("/v1/permissions", params={"tool": "send"}).status_code == 204
    assert api.ask("call send more")["answer"]["status"] == "needs_approval"


def test_turns_of_a_thread_run_in_the_order_accepted(api, model):
    questions = ["hold first", "second", "third", "fourth"]
    runs = [api.begin(question, thread="t") for question in questions]
    assert api.get(runs[-1]).json()["status"] == "queued"
    model.released.set()

    assert api.answer(runs[-1])["status"] == "answered"
    assert api.said("t") == questions


def test_a_failed_model_is_a_failed_answer_and_is_not_run_again(api, model):
    run = api.ask("fail now")
    assert (run["status"], run["answer"]["status"], len(model.requests)) == ("finished", "failed", 1)


@pytest.mark.parametrize(("method", "path"), [("DELETE", "/v1/thread"), ("POST", "/v1/thread/undo")])
def test_a_run_goes_with_its_turn(api, home, method, path):
    api.ask("first", thread="t")
    run = api.ask("the secret is xylophone", thread="t")["id"]

    assert api.request(method, path, params={"name": "t"}).is_success

    assert api.get(f"/v1/runs/{run}").status_code == api.get(f"/v1/runs/{run}/events").status_code == 404
    assert not any(b"xylophone" in file.read_bytes() for file in home.glob("gofer.db*"))


def test_a_stopping_server_finishes_what_it_can_and_parks_the_rest(serve, model):
    patient, hasty = serve(grace_seconds=60), serve(grace_seconds=0)
    with hasty.streaming(text="hold this") as parked, patient.streaming(text="hold that") as finished:
        until(lambda: len(model.requests) == 2)
        hasty.server.should_exit = patient.server.should_exit = True
        assert "Idempotency-Key" in list(events_of(parked))[-1]["answer"]["text"]
        until(lambda: patient.get("/ready").status_code == 503)
        assert patient.post("/v1/runs", json={"text": "too late"}).status_code == 503
        model.released.set()
        assert list(events_of(finished))[-1]["answer"]["text"] == "You said: hold that"
