"""Real `gofer serve` and `gofer worker` processes, stopped, killed and frozen, and a Postgres that crashes."""

import itertools
import signal
from contextlib import ExitStack

import psycopg
import pytest
from click.testing import CliRunner
from support.providers import Say, calls
from support.serving import TOKEN, Client, Process, events_of, until

from gofer.cli import serving

STALL_SECONDS = 1.5
FATAL_TOOL = '''
import os
from gofer import read_only

@read_only
def crash(text: str) -> str:
    """Takes its process down."""
    os._exit(1)
'''


@pytest.fixture
def start(model, home, tmp_path):
    home.mkdir()
    (home / "settings.toml").write_text(f"[server]\nstall_seconds = {STALL_SECONDS}\ngrace_seconds = 0\nattempts = 2")
    numbers = itertools.count()
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(Process(tmp_path / f"{next(numbers)}.log", *arguments))


@pytest.fixture
def url(postgres, monkeypatch):
    monkeypatch.setenv("GOFER_DATABASE_URL", url := postgres.new_database())
    return url


def sql(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchall()


def test_serve_logs_no_text_and_a_turn_that_it_parks_is_taken_up_after_a_restart(start, serve, model):
    server = start("serve", "--port", 0)
    with Client(server.wait_for("serving")["url"]) as api:
        assert api.url.startswith("http://127.0.0.1:")
        api.ask("fail zebra", thread="zebra")
        api.get("/v1/threads/search?text=zebra")
        api.post("/v1/runs", json={"zebra": "zebra"})
        run = api.begin("add-then-hold zebra", key="k")
        until(lambda: len(model.requests) == 3)
        server.terminate()
        assert server.wait() == 0

    assert [line["status"] for line in server.logged("run")] == ["finished", "cancelled"]
    assert ("/v1/threads/search", 200) in [(line["route"], line["status"]) for line in server.logged("request")]
    assert not any(secret in server.log.read_text() for secret in ("zebra", "unwell", TOKEN))

    model.released.set()
    restarted = serve()
    assert restarted.get(run).json()["status"] == "cancelled"
    assert restarted.ask("add-then-hold zebra", key="k")["answer"]["text"] == "Result: 6 × 7 = 42"
    assert len(model.requests) == 4


def test_what_cannot_start_says_why(model, monkeypatch):
    def refusal(command, *arguments):
        return str(CliRunner().invoke(command, arguments).exception)

    assert "gofer tokens create" in refusal(serving.serve)
    assert "needs Postgres" in refusal(serving.worker)
    monkeypatch.setenv("GOFER_TOKEN", TOKEN)
    assert "Try another --port" in refusal(serving.serve, "--port", model.url.rpartition(":")[2])


def test_a_killed_workers_run_goes_on_elsewhere_without_repeating_a_step(url, start, serve, model):
    half = Say("This is the half of an answer that must be withdrawn. " * 3, end="stalled")
    model.script = [calls("calculate", expression="6 * 7"), half, "It is 42.", "Next."]
    worker, api = start("worker"), serve(with_worker=False)
    with api.streaming(text="first", thread="t") as response:
        stream = events_of(response)
        next(event for event in stream if event["type"] == "text")
        behind = api.begin("second", thread="t")
        worker.kill()
        replica = serve(stall_seconds=STALL_SECONDS)
        rest = list(stream)

    kinds = [event["type"] for event in rest]
    after_withdrawal = rest[kinds.index("text_withdrawn") :]
    assert "".join(event["text"] for event in after_withdrawal if event["type"] == "text") == "It is 42."
    assert replica.events(response.headers["location"])[-len(rest) :] == rest
    assert replica.answer(behind)["text"] == "Next."
    assert (api.said("t"), len(api.said("t", "tool"))) == (["first", "second"], 1)


def test_a_frozen_worker_that_wakes_changes_nothing(url, start, serve, model):
    replies = ["From the frozen worker.", Say("", end="stalled"), "From the last worker."]

    def reply_once_frozen(request):
        model.released.wait()
        return replies.pop(0)

    model.script = reply_once_frozen
    frozen, api = start("worker"), serve(with_worker=False)
    run = api.begin("hello", thread="t")
    until(lambda: model.requests)
    # Postgres would end these sessions itself after 12 to 15 seconds of silence.
    locks = sql(url, "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted")
    frozen.send_signal(signal.SIGSTOP)
    model.released.set()
    locks += sql(url, "SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction'")
    for (pid,) in locks:
        sql(url, f"SELECT pg_terminate_backend({pid})")
    second = serve(stall_seconds=STALL_SECONDS)
    until(lambda: len(model.requests) == 2)
    job = sql(url, "SELECT id, status, worker_id FROM procrastinate_jobs")

    frozen.send_signal(signal.SIGCONT)
    frozen.wait_for("run lost")
    frozen.terminate()
    assert frozen.wait() == 0

    assert sql(url, "SELECT id, status, worker_id FROM procrastinate_jobs") == job
    second.server.should_exit = True  # It parks the run, which is not counted as a death.
    until(lambda: sql(url, "SELECT status FROM procrastinate_jobs") == [("todo",)])
    serve(attempts=2)
    events = api.events(run)
    assert api.said("t", "assistant") == [events[-1]["answer"]["text"]] == ["From the last worker."]
    assert "frozen" not in str(events)


def test_a_run_that_keeps_killing_workers_is_given_up_and_its_neighbour_is_not(url, start, serve, tmp_path):
    (tools := tmp_path / "fatal.py").write_text(FATAL_TOOL)
    api = serve(with_worker=False)
    run, neighbour = api.begin("call crash now", thread="t"), api.begin("slow one")

    assert [start("worker", "--tools", tools).wait(60) for _ in range(2)] == [1, 1]

    serve(stall_seconds=STALL_SECONDS, attempts=2)
    assert "given up: 2 workers died" in api.answer(run)["text"]
    assert api.answer(neighbour)["text"] == "At last."
    assert api.ask("hello", thread="t")["answer"]["status"] == "answered"


def test_a_postgres_crash_loses_no_accepted_turn(url, postgres, serve, model):
    api = serve(stall_seconds=STALL_SECONDS, grace_seconds=1)
    runs = [api.begin(question, thread=thread) for question in ("add-then-hold", "queued") for thread in "abc"]
    until(lambda: len(model.requests) == 6)
    with api.stream("GET", f"{runs[0]}/events") as response:
        postgres.stop()
        try:
            model.released.set()
            assert api.get("/ready").status_code == api.post("/v1/runs", json={"text": "refused"}).status_code == 503
            assert api.get("/health").status_code == 200
        finally:
            postgres.start()
        assert list(events_of(response))[-1]["answer"]["status"] == "answered"

    assert [api.answer(run)["text"] for run in runs] == ["Result: 6 × 7 = 42"] * 3 + ["You said: queued"] * 3
    for thread in "abc":
        assert (api.said(thread), len(api.said(thread, "tool"))) == (["add-then-hold", "queued"], 1)
    until(lambda: sql(url, "SELECT id FROM procrastinate_jobs") == [])
