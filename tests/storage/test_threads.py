import pytest
from support.errands import files_holding, stray_checkpoints
from support.providers import calls

from gofer import Limits, Specialist, UsageError
from gofer.errors import NotFoundError


def send(to: str) -> str:
    return f"Sent to {to}"


def script(request):
    if not request.tools:
        return f"Summary of {request.question[:200]}"
    action, _, rest = request.question.partition("\n")[0].partition(" ")
    if request.results or action not in ("send", "delegate"):
        return "Noted."
    return calls("send", to=rest) if action == "send" else calls("clerk", task=f"send {rest}")


@pytest.fixture
def asker(assistant, model, either_database):
    model.script = script
    clerk = Specialist("clerk", "Sends things.", "You send things.", ("send",))
    return assistant(send, specialists=(clerk,), limits=Limits(window_tokens=10))


@pytest.fixture
def threads(asker):
    return asker.threads


def say(asker, thread, *questions):
    for question in questions:
        asker.ask(question, thread=thread)


def questions(threads, name):
    return [message.text for message in threads.messages(name) if message.role == "user"]


def test_list_has_titles_dates_and_the_latest_first(asker, threads):
    with pytest.raises(NotFoundError):
        threads.latest()
    say(asker, "old", "  Plan a\npicnic " + "x" * 100)
    say(asker, "paused", "send a")
    say(asker, "old", "1 + 1")

    old, paused = threads.list()
    assert (old.name, old.title, old.turns, old.status) == ("old", "Plan a picnic " + "x" * 46, 2, "answered")
    assert old.created_at < paused.created_at == paused.updated_at < old.updated_at
    assert (paused.status, threads.list(limit=1), threads.latest()) == ("needs_approval", [old], "old")
    assert threads.questions(limit=2) == ["1 + 1", "send a"]


def test_a_user_reaches_only_their_own_threads(asker, threads):
    say(asker, "t", "Private words")
    other = asker.for_user("other").threads
    assert (other.list(), other.search("private"), other.questions()) == ([], [], [])
    for method in (other.get, other.messages, other.fork, other.undo, other.delete, lambda t: other.rename(t, "u")):
        with pytest.raises(NotFoundError):
            method("t")
    assert len(threads.messages("t")) == 2


def test_search_takes_words_and_never_operators(asker, threads):
    say(asker, "a", "We were running to the café", "Mail o'brien@example.org about c++ NEAR 3.14")
    say(asker, "b", "padding " * 100 + "a run at dawn " + "padding " * 100)

    def found(text):
        return [(match.thread, match.turn) for match in threads.search(text)]

    assert found("RUNS") == [("b", 1), ("a", 1)]
    assert found("run café") == found('"café') == found("café*") == found("-café:") == found("(café)\0") == [("a", 1)]
    assert found("o'brien@example.org") == found("3.14") == found("NEAR(mail") == [("a", 2)]
    assert found("café OR dawn") == found("café | dawn") == found("text:café") == []
    assert found("") == found("'") == found("%") == found("\\") == found("\udc81") == found("x" * 2000) == []
    (match,) = threads.search("dawn", limit=1)
    assert "a run at dawn" in match.excerpt and len(match.excerpt) < 130


def test_a_message_of_many_different_words_can_be_stored(asker, threads):
    say(asker, "t", "needle " + " ".join(f"word{number}" for number in range(150_000)))
    assert len(threads.search("needle")) == 1


def test_a_fork_at_any_turn_knows_nothing_later(asker, threads, model):
    said = [f"Remark number{turn} " + "word " * 10 for turn in range(1, 5)]
    say(asker, "t", *said, "send a")
    for turn in (1, 3, None):
        copy = threads.fork("t", turn=turn)
        assert questions(threads, copy) == [each.strip() for each in said[:turn]]
        assert asker.ask("Go on", thread=copy).status == "answered"
        assert f"number{(turn or 4) + 1}" not in str(model.requests[-1].body)
    assert "Summary of" in model.requests[-1].messages[1].text

    for new, turn in (("t", 1), (None, 0), (None, 5), (None, 2**70), ("", 1)):
        with pytest.raises(UsageError):
            threads.fork("t", new, turn=turn)
    assert (len(threads.list()), asker.approve("t").status) == (4, "answered")


def test_rename_keeps_a_pending_approval_and_takes_no_used_name(asker, threads):
    say(asker, "a", "send a")
    say(asker, "taken", "1 + 1")
    with pytest.raises(UsageError, match="already"):
        threads.rename("a", "taken")
    threads.rename("a", "a")
    threads.rename("a", "b")
    assert asker.approve("b").calls[0].text == "Sent to a"
    assert {thread.name for thread in threads.list()} == {"b", "taken"}


def test_undo_takes_the_last_turn_and_at_last_the_thread(asker, threads, home):
    say(asker, "t", "1 + 1", "send zanzibar")
    assert threads.undo("t").text == "send zanzibar"
    assert (asker.pending("t"), threads.get("t").turns, files_holding(home, "zanzibar")) == ([], 1, [])
    assert stray_checkpoints(asker.database) == []
    threads.undo("t")
    assert threads.list() == []


def test_deleted_text_is_gone_and_a_fork_stays_whole(asker, assistant, threads, home, either_database):
    say(asker, "t", "Shared with the fork")
    before = threads.messages(threads.fork("t", "fork"))
    # In the transcript, the index, a summary, a checkpoint that was used, and a specialist's that still waits.
    asker.ask("Remark zanzibar " + "word " * 20, context="zanzibar " * 5000, thread="t")
    say(asker, "t", "Hello", "send zanzibar")
    asker.approve("t")
    say(asker, "t", "delegate zanzibar")
    another_process = assistant()
    assert another_process.threads.search("zanzibar")
    assert either_database == "postgres" or files_holding(home, "anzibar")

    threads.delete("t")
    assert files_holding(home, "anzibar") == another_process.threads.search("zanzibar") == []
    assert stray_checkpoints(asker.database) == []
    with asker.database.read() as connection:
        assert connection.exec_driver_sql("SELECT * FROM summaries").all() == []
    assert threads.messages("fork") == before
    assert [match.thread for match in threads.search("shared")] == ["fork"]
    say(asker, "t", "1 + 1")
    assert questions(threads, "t") == ["1 + 1"]
