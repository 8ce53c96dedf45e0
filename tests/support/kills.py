"""Kills a working gofer process at random moments, and checks what is left. `scripts/kill-test` runs it at length."""

import itertools
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from sqlalchemy import Engine, event
from support.errands import KINDS, careful_decision, done, errand_runner, script, stray_checkpoints, turns_of
from support.forked import Process
from support.providers import ProviderServer

from gofer.events import CallFinished, Started

THREAD = "errands"
KILLS_A_DATABASE = 10


def work(home, effects, life, first_run):
    """Prints each thing that gofer has acknowledged, until it is killed."""

    def tell(*words):
        os.write(sys.stdout.fileno(), f"{json.dumps(words)}\n".encode())

    def listen(event):
        if isinstance(event, Started):
            tell("stored", question)
        elif isinstance(event, CallFinished):
            tell("result", event.call.id)

    choose = random.Random(life)
    assistant = errand_runner(effects, home=home)
    if not first_run:
        assistant.ask("chat warm", history=[])
    tell("ready", "")
    for number in itertools.count():
        question = f"{choose.choice(KINDS)} {life}x{number}"
        tell("asking", question)
        answer = assistant.ask(question, thread=THREAD, key=question, on_event=listen)
        if answer.pending:
            tell("approving", question)
            answer = assistant.approve(THREAD, on_event=listen)
        assert answer.status == "answered", answer
        tell("answered", question)
        if choose.random() < 0.15:
            tell("forking or deleting", question)
            assistant.threads.delete(assistant.threads.fork(THREAD))


def kill_and_check(folder, lives, seed):
    """One database through several kills, the first of them on its first run. Counts what each kill interrupted."""
    choose, home, effects = random.Random(seed), folder / "home", folder / "effects"
    effects.touch()
    told, interrupted = [], Counter()
    for life in range(lives):
        worker = Process(work, home, effects, f"{seed}x{life}", life == 0)
        worker.wait_until(lambda: "ready" in worker.stdout)  # noqa: B023
        time.sleep(choose.uniform(0, 0.3))
        assert worker.signal(signal.SIGKILL).wait().code == -signal.SIGKILL, worker.stderr
        lines = [json.loads(line) for line in worker.stdout.splitlines()]
        told += lines
        with errand_runner(effects, home=home) as assistant:
            _check(assistant, effects, told)
            question = next((detail for kind, detail in reversed(lines) if kind == "asking"), None)
            interrupted[_stage(lines, life)] += 1
            _carry_on(assistant, effects, question, same_key=choose.random() < 0.5)
            assert assistant.ask(f"chat after{life}", thread=THREAD).text == f"Done after{life}"
            _check(assistant, effects, told)
    return interrupted


def _stage(lines, life):
    kinds = [kind for kind, _ in lines]
    if life == 0 and "stored" not in kinds:
        return "creating the database"
    return next((kind for kind in reversed(kinds) if kind in ("approving", "forking or deleting", "asking")), "asking")


def _check(assistant, effects, told):
    with assistant.database.write() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        connection.exec_driver_sql("INSERT INTO messages_search (messages_search, rank) VALUES ('integrity-check', 1)")
    threads = {thread.name: turns_of(assistant, thread.name) for thread in assistant.threads.list()}
    turns = threads.get(THREAD, [])
    assert all(fork == turns[: len(fork)] for fork in threads.values())
    by_question = {turn[0].text: turn for turn in turns}
    assert len(by_question) == len(turns)
    results = {message.details.get("call_id") for turn in turns for message in turn}
    for kind, detail in told:
        if kind == "stored":
            assert detail in by_question
        elif kind == "result":
            assert detail in results
        elif kind == "answered":
            assert by_question[detail][-1].text == f"Done {detail.split()[1]}"
    assert set(done(effects).values()) <= {1}
    assert stray_checkpoints(assistant.database) == []


def _carry_on(assistant, effects, question, same_key):
    """As a program that retries, or as a person who answers what is pending and asks something else."""
    if question is None:
        return
    tag = question.split()[1]
    if same_key:
        answer = assistant.ask(question, thread=THREAD, key=question)
        while answer.pending:
            answer = assistant.decide(THREAD, careful_decision(effects, tag))
        assert answer.text == f"Done {tag}"
    elif assistant.threads.list() and assistant.pending(THREAD):
        assert (assistant.approve(THREAD).text, done(effects)[tag]) == (f"Done {tag}", 1)


def main(kills):
    interrupted = Counter()
    with ProviderServer(script) as server:
        os.environ.pop("GOFER_DATABASE_URL", None)
        os.environ.update(server.env())
        server._http.handle_error = lambda *_: None  # A killed client leaves half a request.
        for seed, before in enumerate(range(0, kills, KILLS_A_DATABASE)):
            with tempfile.TemporaryDirectory() as folder:
                interrupted += kill_and_check(Path(folder), min(KILLS_A_DATABASE, kills - before), seed)
            assert server.refused == []
            server.requests.clear()
            print(f"{interrupted.total()} kills, nothing lost or repeated. While: {dict(interrupted)}", flush=True)


def die_at_the_first_commit():
    event.listen(Engine, "commit", lambda connection: os.kill(os.getpid(), signal.SIGKILL))
