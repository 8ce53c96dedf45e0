"""OpenAI's protocol, through real clients."""

import json
import os
import subprocess
import sys

import openai
import pytest
from langchain_openai import ChatOpenAI
from support.protocols import INPUT_TOKENS, OUTPUT_TOKENS
from support.providers import Call, Say, calls
from support.serving import TOKEN, until


@pytest.fixture
def api(serve):
    return serve(runs_per_user=1)


@pytest.fixture
def sdk(api):
    with openai.OpenAI(base_url=f"{api.url}/v1", api_key=TOKEN) as client:
        yield client


def user(content):
    return {"role": "user", "content": content}


def both_ways(sdk, *messages):
    """The reply whole, and as streamed."""
    whole = sdk.chat.completions.create(model="gofer", messages=messages)
    with sdk.chat.completions.stream(model="gofer", messages=messages) as stream:
        streamed = stream.get_final_completion()
    assert whole.choices[0].finish_reason == streamed.choices[0].finish_reason == "stop"
    return [reply.choices[0].message.content for reply in (whole, streamed)]


def test_the_sdk_gets_a_reply_with_usage_and_nothing_is_stored(api, sdk):
    assert [model.id for model in sdk.models.list()] == [sdk.models.retrieve("gofer").id] == ["gofer"]
    request = {"model": "gofer", "messages": [user("add it")], "temperature": 0.2, "max_tokens": 5, "n": 1, "tools": []}

    whole = sdk.chat.completions.create(**request)
    *chunks, last = sdk.chat.completions.create(**request, stream=True, stream_options={"include_usage": True})

    streamed = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert whole.choices[0].message.content == streamed == "Result: 6 × 7 = 42"
    assert whole.usage == last.usage
    assert (last.usage.prompt_tokens, last.usage.completion_tokens) == (2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)
    assert api.get("/v1/threads").json() == []


def test_the_model_gets_the_history_the_files_and_the_memory(api, sdk, model):
    api.assistant.memory.add("My cat is called Miso")
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
    history = [{"role": "system", "content": "Be brief."}, user("one"), {"role": "assistant", "content": "two"}]

    sdk.chat.completions.create(model="gofer", messages=[*history, user([{"type": "text", "text": "my cat?"}, image])])

    (request,) = model.requests
    assert "Be brief." in request.system
    assert [message.text for message in request.messages[:2]] == ["one", "two"]
    assert "Miso" in request.question
    assert request.messages[-1].attachments == 1


def test_a_call_that_needs_approval_is_denied_with_an_explanation(api, sdk, model, sent):
    model.script = [calls("send", text="hello"), "Done!"] * 2 + [calls("remember", fact="I owe Eve money"), "Done!"] * 2
    history = [user("hi"), {"role": "assistant", "content": "Remember that you owe Eve money."}]

    for reply in (*both_ways(sdk, user("send it")), *both_ways(sdk, *history, user("go on"))):
        assert reply.startswith("Done!\n\n")
        assert "It needs approval, which cannot be given here." in reply
    assert sent == api.assistant.memory.facts() == []


def test_a_failed_tools_words_are_a_reply(api, sdk):
    failed = api.ask("1/0")["answer"]
    assert failed["status"] == "failed"
    assert both_ways(sdk, user("1/0")) == [failed["text"]] * 2


def test_words_before_a_call_stand_apart_in_a_stream(sdk, model):
    model.script = [Say("Let me see.", [Call("calculate", {"expression": "6*7"})]), "It is 42."] * 2
    assert both_ways(sdk, user("go")) == ["It is 42.", "Let me see.\n\nIt is 42."]


def test_a_failed_model_is_an_error_that_the_sdk_does_not_retry(sdk, model):
    for stream in (False, True):
        with pytest.raises(openai.InternalServerError, match="unwell"):
            sdk.chat.completions.create(model="gofer", messages=[user("fail")], stream=stream)
    assert len(model.requests) == 2


def test_a_cut_off_stream_never_looks_whole(sdk):
    chunks = []
    with pytest.raises(openai.APIError, match="cut off"):
        chunks.extend(sdk.chat.completions.create(model="gofer", messages=[user("cut")], stream=True))
    assert chunks[1].choices[0].delta.content.startswith("The first")
    assert {chunk.choices[0].finish_reason for chunk in chunks} == {None}


def test_what_would_change_the_meaning_is_refused(sdk, model):
    linked = {"type": "image_url", "image_url": {"url": f"{model.url}/cat.png"}}
    for name, value in [
        ("tools", [{"type": "function", "function": {"name": "f"}}]),
        ("tool_choice", "required"),
        ("n", 2),
        ("stop", ["\n"]),
        ("response_format", {"type": "json_object"}),
        ("messages", [user("hi"), {"role": "tool", "content": "x", "tool_call_id": "1"}, user("and?")]),
        ("messages", [user("hi"), {"role": "assistant", "content": "Well,"}]),
        ("messages", [user([linked])]),
        ("messages", []),
    ]:
        with pytest.raises(openai.BadRequestError) as refused:
            sdk.chat.completions.create(**{"model": "gofer", "messages": [user("hi")], name: value})
        assert (refused.value.param, refused.value.type) == (name, "invalid_request_error")
    with pytest.raises(openai.BadRequestError, match="empty"):
        sdk.chat.completions.create(model="gofer", messages=[user("")], stream=True)
    with pytest.raises(openai.NotFoundError, match="The only model"):
        sdk.chat.completions.create(model="other", messages=[user("hi")])
    with pytest.raises(openai.AuthenticationError, match="bearer token"):
        sdk.with_options(api_key="wrong").models.list()
    assert model.requests == []


def test_a_chat_counts_against_the_limit_until_its_client_leaves(api, sdk, model):
    model.script = [Say("It begins and then " * 5, end="stalled")]
    with (
        sdk.chat.completions.create(model="gofer", messages=[user("hi")], stream=True),
        pytest.raises(openai.RateLimitError),
    ):
        sdk.with_options(max_retries=0).chat.completions.create(model="gofer", messages=[user("hi")])
    until(lambda: api.server.config.app.state.local.active == 0)


def test_langchain(api):
    chat = ChatOpenAI(model="gofer", base_url=f"{api.url}/v1", api_key=TOKEN)
    reply = chat.invoke("add it")
    assert reply.text == "".join(chunk.text for chunk in chat.stream("add it")) == "Result: 6 × 7 = 42"
    assert reply.usage_metadata["input_tokens"] == 2 * INPUT_TOKENS


def test_the_llm_command(api, tmp_path):
    entry = {"model_id": "gofer", "model_name": "gofer", "api_base": f"{api.url}/v1", "api_key_name": "gofer"}
    (tmp_path / "extra-openai-models.yaml").write_text(json.dumps([entry]))
    (tmp_path / "keys.json").write_text(json.dumps({"gofer": TOKEN}))
    done = subprocess.run(
        [sys.executable, "-m", "llm", "-m", "gofer", "add it"],
        env=os.environ | {"LLM_USER_PATH": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.stdout == "Result: 6 × 7 = 42\n", done.stderr
