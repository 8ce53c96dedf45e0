"""Replies that break off, servers that refuse, and what the user is told."""

import socket
import time
from email.utils import formatdate

import pytest
from langchain_core.messages import HumanMessage
from support.providers import KEY, OVERFLOW, PROTOCOLS, Call, Fail, Say
from support.replies import ask

from gofer.errors import ContextOverflowError
from gofer.events import Text, TextWithdrawn


@pytest.fixture(params=[*PROTOCOLS, "google"])
def spec(request, server, monkeypatch):
    return server.use(monkeypatch, request.param)


@pytest.mark.parametrize("end", ["early", "dropped", "error"])
def test_a_broken_stream_is_retried_and_its_text_is_shown_once(server, spec, end):
    server.script = [Say("The answer is 4", end=end, piece=4), Say("The answer is 442.", piece=7)]
    asked = ask(spec)
    assert asked.message.content == "".join(event.text for event in asked.of(Text)) == "The answer is 442."
    assert asked.of(TextWithdrawn) == []
    assert len(asked.notices) == 1
    assert asked.reply.inferences == 2


@pytest.mark.parametrize("second", ["It is 442.", "The answer", "The answer was 442."])
def test_a_retry_that_says_something_else_withdraws_the_text(server, monkeypatch, second):
    server.script = [Say("The answer is 4", end="early"), Say("The", end="early"), Say(second, piece=3)]
    asked = ask(server.use(monkeypatch))
    assert asked.message.content == asked.shown == second
    assert len(asked.of(TextWithdrawn)) == 1


def test_calls_of_a_stream_that_ended_early_are_never_returned(server, spec):
    server.script = lambda request: Say("Checking", [Call("calculate", {"expression": "23 * 1"})], end="early")
    asked = ask(spec)
    assert "stopped before the end" in str(asked.error)
    assert (len(server.requests), len(asked.notices), asked.shown) == (3, 2, "")


def test_running_out_of_tokens_is_reported_with_what_it_cost(server, spec):
    server.script = [Say("The answer is 4", [Call("calculate", {"expression": "23 * 1"})], end="length")]
    asked = ask(spec)
    assert "ran out of output tokens" in str(asked.error)
    assert (asked.shown, asked.error.usage.output_tokens, asked.error.inferences) == ("", 10, 1)


def test_a_broken_stream_leaves_the_cost_known(server, monkeypatch):
    server.script = [Say("4", end="early"), "42"]
    assert ask(server.use(monkeypatch, "anthropic")).reply.usage.cost_usd > 0


def test_an_empty_reply_is_retried_then_reported(server, spec):
    server.script = ["", " \n", "42", "", "", ""]
    asked = ask(spec)
    assert asked.shown == "42"
    assert asked.reply.usage.input_tokens == 300
    assert "gave an empty reply" in str(ask(spec).error)


def test_silence_ends_an_attempt(server, spec):
    server.script = [Say("4", end="stalled")]
    asked = ask(spec, model_seconds=0.2, retries=0)
    assert "sent nothing for 0.2 s" in str(asked.error)
    assert asked.shown == ""


def test_a_slow_reply_that_keeps_coming_is_not_silence(server, monkeypatch):
    server.script = [Say("x" * 30, piece=1, pause=0.04)]
    assert ask(server.use(monkeypatch), model_seconds=1, retries=0).shown == "x" * 30


@pytest.mark.parametrize("status", [429, 500, 529])
def test_there_is_one_retry_layer(server, spec, status):
    server.script = lambda request: Fail(status, "Busy")
    asked = ask(spec)
    assert "(Busy)" in str(asked.error)
    assert len(server.requests) == 3
    assert [notice.split(". ")[1][:12] for notice in asked.notices] == ["Retry 1 of 2", "Retry 2 of 2"]


def test_retry_after_is_waited_for(server, spec):
    server.script = [Fail(429, headers={"Retry-After": "0.1"}), "42"]
    asked = ask(spec, retry_wait_seconds=30)
    assert asked.shown == "42"
    assert asked.notices[0].endswith("in 0.1 s.")


@pytest.mark.parametrize("as_date", [False, True])
def test_a_retry_after_past_the_cap_is_reported_at_once(server, spec, as_date):
    wait = formatdate(time.time() + 3600, usegmt=True) if as_date else "3600"
    server.script = [Fail(429, headers={"Retry-After": wait})]
    asked = ask(spec, retry_wait_seconds=30)
    assert "asks for a wait of 3" in str(asked.error)
    assert asked.notices == []


def test_overflow_is_its_own_error(server, spec):
    server.script = [OVERFLOW]
    assert isinstance(ask(spec).error, ContextOverflowError)


@pytest.mark.parametrize(
    ("fail", "words"),
    [
        (Fail(429, "You exceeded your quota.", code="insufficient_quota"), "no credit left"),
        (Fail(400, "library/gemma does not support tools"), "cannot call tools"),
        (Fail(400, "Unknown parameter"), "refused the request (Unknown parameter)"),
        (Fail(400, "'max_tokens' is too large for this model"), "refused the request"),
    ],
)
def test_what_cannot_pass_is_not_retried(server, monkeypatch, fail, words):
    server.script = [fail]
    asked = ask(server.use(monkeypatch))
    assert words in str(asked.error)
    assert asked.notices == []


def test_a_model_that_cannot_read_an_attachment_says_so(server, monkeypatch):
    server.script = [Fail(500, "image input is not supported")]
    question = HumanMessage([{"type": "image", "base64": "aGk=", "mime_type": "image/png"}])
    assert "cannot read the attachment" in str(ask(server.use(monkeypatch), [question]).error)


def test_a_wrong_key_names_its_variable_and_is_not_quoted(server, spec):
    server.key = "another"
    message = str(ask(spec).error)
    assert message.startswith(f"{spec} did not accept the key. Check ")
    assert message.endswith("_API_KEY.")


def test_a_providers_words_become_one_safe_line(server, spec):
    server.script = lambda request: Fail(500, f"\x1b[2J{KEY}\nsecond line {'x' * 270}{KEY}{'x' * 9000}")
    asked = ask(spec)
    for line in (str(asked.error), *asked.notices):
        assert "[key] second line" in line
        assert KEY[:8] not in line
        assert line.isprintable()
        assert len(line) < 500
    assert asked.error.__cause__ is asked.error.__context__ is None


def test_an_unknown_model_is_named(server, spec):
    unknown = spec.partition(":")[0] + ":retired"
    assert str(ask(unknown).error).startswith(f"{unknown} was not found")


def test_an_unreachable_server_is_named(server, spec, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for name, value in server.env(spec.partition(":")[0]).items():
            monkeypatch.setenv(name, value.replace(server.url, address))
        assert "cannot be reached" in str(ask(spec).error)
