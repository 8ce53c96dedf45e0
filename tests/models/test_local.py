"""`local:` in real llama.cpp, on pocket's untuned base, and the cache of downloaded models."""

import asyncio
import subprocess
import sys

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from support.replies import TOOLS, ask

from gofer import downloads
from gofer.errors import ContextOverflowError, DownloadError, NotFoundError, UsageError
from gofer.events import Notice, Text
from gofer.models import Model, local
from gofer.models.pocket import weights
from gofer.progress import reporting_to
from gofer.settings import Settings


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "models_folder", lambda: tmp_path)

    def put(name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"GGUF")
        return tmp_path / name

    return put


def test_a_gguf_answers_and_reports_overflow():
    # After short answers this tiny model gives a short one.
    examples = [message for word in ("red", "sun", "dog") for message in (HumanMessage(f"Say {word}"), AIMessage(word))]

    async def run():
        model = Model(f"local:{weights.merged_model(None)}", Settings())
        try:
            with pytest.raises(ContextOverflowError):
                await model.reply([HumanMessage("word " * 20_000)], [])
            return [await model.reply([*examples, HumanMessage("Say cat")], TOOLS) for _ in range(10)]
        finally:
            await model.aclose()

    events = []
    with reporting_to(events.append):
        replies = asyncio.run(run())
    (notice,) = [event for event in events if isinstance(event, Notice)]  # So no request had to be retried.
    assert "no chat template for tools" in notice.text
    shown = "".join(event.text for event in events if isinstance(event, Text))
    assert shown == "".join(reply.message.content for reply in replies)
    assert all(reply.usage.output_tokens > 0 and reply.usage.cost_usd == 0 for reply in replies)


def test_a_process_can_end_in_the_middle_of_a_download():
    code = """
import asyncio, threading
from gofer.models import Model, local
from gofer.settings import Settings

async def run():
    turn = asyncio.create_task(Model("local", Settings()).reply([], []))
    await asyncio.to_thread(downloading.wait)
    turn.cancel()

downloading = threading.Event()
local.pull = lambda spec: downloading.set() or threading.Event().wait()
asyncio.run(run())
"""
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0


def test_a_file_that_is_no_model_is_named(cache):
    path = cache("mine.gguf")
    assert f"cannot load {path}" in str(ask(f"local:{path}").error)


@pytest.mark.parametrize("spec", ["local:absent.gguf", "local:/a/b/c.gguf", "local:./a/b.gguf", "local:a/b", "openai"])
def test_what_cannot_be_pulled(spec):
    with pytest.raises(UsageError):
        local.pull(spec)


def test_the_size_is_stated_before_the_download(cache, monkeypatch):
    def refuse(*_):
        raise DownloadError(f"after {events}")

    events = []
    monkeypatch.setattr(downloads, "fetch", refuse)
    with reporting_to(events.append), pytest.raises(DownloadError, match=r"2\.74 GB"):
        local.pull("local")


def test_models_are_listed_found_and_removed(cache):
    default = cache("unsloth/Qwen3.5-4B-GGUF/main/Qwen3.5-4B-Q4_K_M.gguf")
    cache("a/b/main/q4/c.gguf")
    cache("a/b/main/.d.gguf.partial/d.gguf")
    cache("pocket/0123abcd.gguf")
    cache(f"{weights.BASE}/{weights.REVISION}/model.safetensors")
    listed = {model.spec: model.size for model in local.downloaded()}
    assert listed == {"pocket": 8, "local": 4, "local:a/b/q4/c.gguf": 4}
    assert local.pull("local") == default
    assert {spec: local.remove(spec) for spec in listed} == listed
    assert local.downloaded() == []


def test_the_users_own_file_is_never_removed(cache):
    path = cache("mine.gguf")
    with pytest.raises(NotFoundError):
        local.remove(f"local:{path}")
    assert path.exists()
