"""Real processes: interrupted, killed, and many at once."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support import errands, kills
from support.errands import ask_in_turn, done, errand_runner, turns_of
from support.forked import Process, gofer, start
from support.providers import Call, Say, calls

TOOLS = """
import time

def quick() -> str:
    return "The quick result"

def blocking() -> str:
    print("blocked", flush=True)
    time.sleep(600)

async def blocking_the_loop() -> str:
    blocking()
"""


@pytest.fixture(autouse=True)
def use_the_model(model, monkeypatch):
    model.use(monkeypatch)
    monkeypatch.setenv("GOFER_OFFLINE", "1")


@pytest.fixture
def tools(tmp_path):
    (tmp_path / "tools.py").write_text(TOOLS)
    return "--tools", tmp_path / "tools.py"


@pytest.mark.parametrize(
    ("tool", "sent_signal", "code"),
    [("blocking", signal.SIGINT, 130), ("blocking_the_loop", signal.SIGINT, 130), ("blocking", signal.SIGKILL, -9)],
)
def test_a_process_stopped_in_a_tool_keeps_what_had_finished(assistant, model, tools, tool, sent_signal, code):
    model.script = [calls("quick"), calls(tool), "Yes."]
    process = start(*tools, "--yes", "-t", "t", "Go")
    process.wait_until(lambda: "blocked" in process.stderr).signal(sent_signal).wait()
    assert process.code == code and "Traceback" not in process.stderr

    assert assistant(provider="anthropic").ask("Still there?", thread="t").text == "Yes."
    question, _, finished, _, unknown, *_ = (message.text for message in model.requests[-1].messages)
    assert (question, finished) == ("Go", "The quick result") and "may or may not" in unknown


def test_ctrl_c_while_waiting_for_the_thread_or_the_database(assistant, model, tools, home):
    model.script = [calls("blocking")]
    holder = start(*tools, "--yes", "-t", "t", "Go")
    holder.wait_until(lambda: "blocked" in holder.stderr)
    waiter = start("-t", "t", "1 + 1")
    assert (
        waiter.wait_until(lambda: "Waiting for another turn" in waiter.stderr).signal(signal.SIGINT).wait().code == 130
    )
    for command in (["delete", "t", "--yes"], ["rename", "t", "u"]):
        assert "A turn is running" in gofer("threads", *command).stderr
    holder.signal(signal.SIGKILL).wait()

    locks = set((home / "locks").iterdir())
    with closing(sqlite3.connect(home / "gofer.db")) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        waiter = start("-t", "other", "1 + 1").wait_until(lambda: set((home / "locks").iterdir()) - locks)
        assert waiter.signal(signal.SIGINT).wait().code == 130
    assert assistant().ask("1 + 1", thread="t").status == "answered"


def test_random_kills(model, tmp_path):
    model.script = errands.script
    assert kills.kill_and_check(tmp_path, lives=4, seed=1).total() == 4


def test_an_approve_that_dies_before_it_takes_over_changes_nothing(model, tools):
    model.script = [calls("quick"), "Done."]
    assert gofer(*tools, "-t", "t", "Go").code == 4
    assert gofer("approve", "t", *tools, first=[kills.die_at_the_first_commit]).code == -signal.SIGKILL
    assert gofer("approve", "t", *tools).stdout == "Done.\n"


def test_of_several_approvals_at_once_one_counts(assistant, model, tools):
    model.script = [Say(calls=[Call("quick")]), "Done."]
    assistant(tool_files=tools[1:]).ask("Go", thread="t")
    processes = [start("approve", "t", *tools) for _ in range(3)]
    assert sorted(process.wait().code for process in processes) == [0, 2, 2]


def test_processes_take_turns_on_a_thread_and_share_a_first_run(model, effects, tmp_path, either_database):
    model.script = errands.script
    shared = [["shared", [f"p{process}n{number}" for number in range(5)], False] for process in range(3)]
    alone = [[tag, [tag], True] for tag in "ab"]
    processes = [Process(ask_in_turn, effects, tmp_path / "go", *each) for each in (*shared, *alone)]
    processes[0].wait_until(lambda: all("ready" in process.stdout for process in processes))
    (tmp_path / "go").touch()
    assert [process.wait().code for process in processes] == [0] * 5, [process.stderr for process in processes]

    with errand_runner(effects) as asker:
        assert [thread.name for thread in asker.threads.list()] == ["shared"]
        turns = turns_of(asker, "shared")
    assert sorted(turn[0].text for turn in turns) == [f"stamp {tag}" for _, tags, _ in shared for tag in tags]
    assert all(turn[-1].text == turn[0].text.replace("stamp", "Done") for turn in turns)
    assert list(done(effects).values()) == [1] * 17
    # Each turn was shown the one before it, whichever process had run that.
    openings = (each for each in model.requests if len(each.messages) > 1 and not each.results)
    seen = {each.question.split()[1]: each.messages[-2].text for each in openings}
    assert [seen[turn[0].text.split()[1]] for turn in turns[1:]] == [turn[-1].text for turn in turns[:-1]]


def test_a_forked_child_can_make_an_assistant_of_its_own(model, effects):
    model.script = errands.script
    Process(errands.ask_before_and_after_a_fork, effects).wait()
    assert list(done(effects)) == ["parent", "child"]


def test_a_reader_that_goes_away_ends_the_command_quietly(assistant, model):
    model.script = [Say("Never read", end="stalled")]
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "gofer", "--events", "-t", "t", "Go"]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=writing, stderr=subprocess.PIPE, timeout=60)
    os.close(writing)
    assert ended.returncode != 0 and b"Traceback" not in ended.stderr
    assert assistant().threads.get("t").status == "cancelled"


def test_a_pipe_that_never_closes_can_be_left_alone(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    never_closed = os.open(tmp_path / "pipe", os.O_RDWR)
    ended = gofer("--no-stdin", "--json", "1 + 1", stdin=tmp_path / "pipe")
    os.close(never_closed)
    assert json.loads(ended.stdout)["status"] == "answered"
