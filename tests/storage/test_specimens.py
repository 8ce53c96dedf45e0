"""Databases that earlier versions wrote open whole. See support/specimen.py for what is in them."""

import shutil
from pathlib import Path

import pytest
from support.errands import done, errand_runner, script, stray_checkpoints, turns_of

from gofer.storage import migrations

SPECIMENS = sorted(Path(__file__).with_name("specimens").glob("*.db"))


@pytest.fixture(params=SPECIMENS, ids=lambda path: path.stem)
def opened(request, model, home, monkeypatch):
    home.mkdir()
    shutil.copyfile(request.param, home / "gofer.db")
    model.script = script
    model.use(monkeypatch, "anthropic")
    with errand_runner(home / "effects") as assistant:
        yield assistant


def test_the_present_format_has_a_specimen():
    latest = max(Path(migrations.__file__).with_name("versions").glob("[0-9]*.py"))
    assert latest.name.startswith(SPECIMENS[-1].stem)


def test_threads_facts_and_permissions_are_all_there(opened):
    assert [(thread.name, thread.status) for thread in opened.threads.list()] == [
        ("delegated", "needs_approval"),
        ("paused", "needs_approval"),
        ("long", "answered"),
    ]
    turns = turns_of(opened, "long")
    assert [(turn[0].text, len(turn)) for turn in turns] == [
        ("chat café", 2),
        ("stamp two", 5),
        ("refuse three", 4),
        ("garble four", 6),
    ]
    assert turns[0][0].details["attachments"][0]["name"] == "dot.png"
    assert [(match.thread, match.turn) for match in opened.threads.search("café")] == [("long", 1)] * 2
    assert turns_of(opened.for_user("other"), "long")[0][0].text == "chat private"

    assert {fact.text for fact in opened.memory.facts()} == {"I live in Bergen", "I am allergic to peanuts"}
    assert len(opened.memory.facts(include_superseded=True)) == 3
    assert opened.permissions.allowed() == {"stamp"}


def test_a_thread_goes_on_from_its_summary(opened, model):
    again = opened.ask("stamp two", thread="long", key="stamp two")
    assert (again.text, len(again.calls), again.model_calls, model.requests) == ("Done two", 2, 2, [])
    assert opened.ask("chat five", thread="long").text == "Done five"
    (request,) = model.requests
    assert [message.text for message in request.messages[1:3]] == ["They ran errands.", "stamp two"]


def test_the_paused_approvals_can_be_finished(opened, model, home):
    waiting = [opened.pending(thread)[0] for thread in ("paused", "delegated")]
    assert [(call.args["tag"], call.specialist) for call in waiting] == [("letter", None), ("parcel", "clerk")]
    assert [opened.approve(thread).text for thread in ("paused", "delegated")] == ["Done letter", "Done parcel"]
    assert (done(home / "effects"), len(model.requests)) == ({"letter": 1, "parcel": 1}, 3)
    assert "Be formal." in model.requests[0].system and stray_checkpoints(opened.database) == []
