import itertools

import pytest
from support.providers import OVERFLOW, PROTOCOLS, Call, Fail, Say

from gofer import Limits


def is_summary(request):
    return not request.tools


def chatty(request):
    if is_summary(request):
        return "They counted."
    if request.results:
        return "Noted."
    return Say(calls=[Call("calculate", {"expression": f"{n} + 1"}) for n in range(3)], reasoning="Count.")


@pytest.mark.parametrize("provider", PROTOCOLS)
def test_the_window_is_bounded_and_changes_its_start_rarely(assistant, model, provider):
    model.script = chatty
    asker = assistant(provider=provider, limits=Limits(window_tokens=800))
    answers = [asker.ask(f"Turn number {number}", thread="t") for number in range(20)]

    assert {answer.text for answer in answers} == {"Noted."}
    openings = [request for request in model.requests if not is_summary(request) and not request.results]
    assert max(len(request.messages) for request in openings) < 80
    assert openings[-1].messages[1].text == "They counted."
    cuts = sum(one.messages[:-1] != two.messages[: len(one.messages) - 1] for one, two in itertools.pairwise(openings))
    assert 1 <= cuts == sum(map(is_summary, model.requests)) <= 4
    assert len(asker.threads.messages("t")) == 20 * 6


def test_every_turn_that_leaves_reaches_the_summariser_and_recall(assistant, model):
    model.script = lambda request: "A summary." if is_summary(request) else "Noted."
    asker = assistant()
    asker.ask("The locker code is 4821", thread="t")
    for number in range(2, 35):
        asker.ask(f"Remark {number}.", thread="t")
    (summary,) = filter(is_summary, model.requests)
    kept = [message.text for message in model.requests[-1].messages]
    assert all(f"Remark {n}." in summary.question or f"Remark {n}." in kept for n in range(2, 34))
    assert "4821" in summary.question and "4821" not in " ".join(kept)

    model.script = [Say(calls=[Call("recall", {"query": "locker code"})]), "Found."]
    assert "4821" in asker.ask("What was the locker code?", thread="t").calls[0].text


def test_a_failed_summary_loses_nothing(assistant, model):
    asker = assistant(limits=Limits(window_tokens=20))
    model.script = ["One.", "Two.", Fail(400, "No."), "Three.", "A summary.", "Four."]
    asker.ask("First " * 30, thread="t")
    asker.ask("Second", thread="t")
    third = asker.ask("Third", thread="t")
    assert (third.text, len(third.notices)) == ("Three.", 1)
    asker.ask("Fourth", thread="t")
    assert "First" in model.requests[-2].question


@pytest.mark.parametrize("provider", PROTOCOLS)
def test_an_overflow_shrinks_the_window_and_retries(assistant, model, provider):
    asker = assistant(provider=provider)
    for number in range(4):
        asker.ask(f"{number} + 1", thread="t")
    model.script = lambda request: OVERFLOW if len(request.messages) > 12 else "Short enough."
    answer = asker.ask("And now?", thread="t")
    assert (answer.text, len(answer.notices)) == ("Short enough.", 1)

    model.script = lambda request: OVERFLOW
    assert asker.ask("And now?", thread="t").status == "failed"


def test_a_long_document_is_still_there_for_the_next_question(assistant, model):
    model.script = ["Read.", "Yes."]
    asker = assistant()
    asker.ask("Read this", context="word " * 100_000, thread="t")
    asker.ask("Is it dull?", thread="t")
    assert len(model.requests[1].messages[0].text) > 500_000
