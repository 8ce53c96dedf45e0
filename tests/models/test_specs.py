"""Which model a spec or the environment selects, and where its key may go."""

import subprocess
import sys

import pytest
from langchain_core.messages import HumanMessage
from support.providers import KEY
from support.replies import ask

from gofer.errors import UsageError
from gofer.models import Model, choose_spec
from gofer.settings import Settings


def test_the_default_is_the_configured_model_then_a_key_then_pocket(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", " ")
    assert choose_spec(Settings())[0] == "pocket"
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert choose_spec(Settings()) == ("openai:gpt-6-luna", "OPENAI_API_KEY is set")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert choose_spec(Settings())[0] == "anthropic:claude-haiku-5-5"
    assert choose_spec(Settings(model="local"))[0] == "local"


@pytest.mark.parametrize("spec", ["", "gpt-6-luna", "ollama:", "pocket:large", "compatible:x"])
def test_a_bad_spec_is_refused_at_once(spec):
    with pytest.raises(UsageError):
        Model(spec, Settings())


@pytest.mark.parametrize("url", ["localhost:8080", "ftp://host", "http://", "http://host:port"])
def test_a_bad_base_url_is_refused_at_once(url):
    with pytest.raises(UsageError, match="not a web address"):
        Model("compatible:x", Settings(base_url=url))


def test_what_a_spec_says_about_its_model(monkeypatch):
    def described(spec):
        model = Model(spec, Settings())
        return model.spec, model.general, model.window_tokens

    assert described("pocket") == ("pocket", False, 12_000)
    assert described("OpenAI") == ("openai:gpt-6-luna", True, 12_000)
    assert described("ollama:qwen3:4b") == ("ollama:qwen3:4b", True, 1365)
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", "65536")
    assert described("ollama:qwen3:4b")[2] == 12_000


def test_constructing_a_model_imports_no_sdk():
    code = (
        "import sys; from gofer.models import Model; from gofer.settings import Settings\n"
        "for spec in ('pocket', 'local', 'openai', 'anthropic', 'google:x'): Model(spec, Settings())\n"
        "print({'openai', 'anthropic', 'google.genai', 'genai_prices', 'xllamacpp'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google"])
def test_a_missing_key_names_its_variable(provider):
    assert f"needs a key. Set {provider.upper()}_API_KEY" in str(ask(f"{provider}:x").error)


def test_a_pasted_key_may_have_white_space_around_it_but_not_quotes(server, monkeypatch):
    spec = server.use(monkeypatch, "openai")
    server.script = ["42"]
    monkeypatch.setenv("OPENAI_API_KEY", f" {KEY}\r\n")
    assert ask(spec).shown == "42"
    monkeypatch.setenv("OPENAI_API_KEY", f"“{KEY}”")
    assert "Copy the key again" in str(ask(spec).error)


def test_a_compatible_server_gets_nothing_of_openais(server, monkeypatch):
    server.key, server.script = None, ["42"]
    monkeypatch.setenv("GOFER_BASE_URL", f"{server.base_url}/chat/completions/")
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "for-openai-only")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: for-openai-only")
    assert ask(server.spec()).shown == "42"
    assert "for-openai-only" not in str(server.requests[0].headers)


def test_a_providers_key_does_not_follow_the_base_url(server, monkeypatch):
    server.script = ["42"]
    monkeypatch.setenv("GOFER_BASE_URL", f"{server.url}/elsewhere")
    asked = ask(server.use(monkeypatch, "openai"))
    assert [request.path for request in server.requests] == ["/v1/responses"]
    assert "does not use the base URL" in asked.notices[0]


@pytest.mark.parametrize("variable", ["OLLAMA_HOST", "GOFER_BASE_URL"])
def test_ollama_is_free_and_gets_no_key(server, monkeypatch, variable):
    server.key, server.script = None, ["42"]
    monkeypatch.setenv(variable, server.url.removeprefix("http://") if variable == "OLLAMA_HOST" else server.url)
    monkeypatch.setenv("GOFER_API_KEY", KEY)
    assert ask(server.spec("ollama")).reply.usage.cost_usd == 0
    assert KEY not in str(server.requests[0].headers)
    assert str(ask("ollama:absent").error).endswith("Run: ollama pull absent")


def test_the_user_is_told_when_ollama_would_drop_text(server, monkeypatch):
    server.key, server.script = None, ["a", "b"]
    spec = server.use(monkeypatch, "ollama")
    assert ask(spec).notices == []
    assert "OLLAMA_CONTEXT_LENGTH" in ask(spec, [HumanMessage("word " * 5000)]).notices[0]
