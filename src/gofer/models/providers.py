"""Opens the connection that a spec names. It imports SDKs and may download, so call it off the event loop."""

from gofer.errors import ModelError
from gofer.events import Notice
from gofer.models.connection import Connection
from gofer.models.spec import LOCAL_CONTEXT_TOKENS, Spec, compatible_url, is_configured, ollama_url
from gofer.progress import report
from gofer.settings import Settings


def connect(spec: Spec, settings: Settings) -> Connection:
    match spec.provider:
        case "pocket":
            from gofer.models.pocket import Pocket, weights

            weights.merged_model()  # The first download belongs on this thread, which Ctrl-C does not wait for.
            return Connection(Pocket())
        case "local":
            return _connect_local(spec)
        case "ollama" | "compatible":
            from gofer.models import openai

            if spec.provider == "ollama":
                return openai.connect_compatible(spec.name, ollama_url(settings), key="")
            return openai.connect_compatible(spec.name, compatible_url(settings), spec.key())
    if settings.base_url and not is_configured("compatible", settings) and not is_configured("ollama", settings):
        report(Notice(f"{spec} does not use the base URL. For the server there, use -m compatible:{spec.name}."))
    key = spec.key()
    match spec.provider:
        case "openai":
            from gofer.models import openai

            return openai.connect(spec.name, key)
        case "anthropic":
            from gofer.models import anthropic

            return anthropic.connect(spec.name, key)
    return _connect_google(spec, key)


def _connect_local(spec: Spec) -> Connection:
    import httpx2

    from gofer.models import local, openai
    from gofer.models.llama import Llama

    llama = Llama(local.pull(str(spec)), context_tokens=LOCAL_CONTEXT_TOKENS)
    headers = {"Authorization": f"Bearer {llama.api_key}"}
    properties = httpx2.get(llama.base_url.removesuffix("/v1") + "/props", headers=headers, trust_env=False).json()
    if not properties["chat_template_caps"]["supports_tools"]:  # llama.cpp would leave them out without a word.
        report(Notice(f"{spec} has no chat template for tools, so it answers without them."))
    connection = openai.connect_compatible("local", llama.base_url, llama.api_key)
    connection.resources.callback(lambda: llama)  # It runs for as long as something refers to it.
    return connection


def _connect_google(spec: Spec, key: str) -> Connection:
    try:
        from langchain_google_genai import ChatGoogleGenerativeAI
    except ImportError:
        raise ModelError(
            f"{spec} needs gofer's `google` extra. In gofer's clone, run: pip install '.[google]'"
        ) from None
    # This SDK counts attempts, so 1 turns its retries off.
    chat = ChatGoogleGenerativeAI(model=spec.name, api_key=key, vertexai=False, max_retries=1, temperature=None)
    connection = Connection(chat)
    connection.resources.push_async_callback(chat.aclose)
    return connection
