"""What a model spec such as `anthropic:claude-haiku-5-5` means, and which model is used when none is named."""

from __future__ import annotations

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from gofer.errors import ModelError, UsageError
from gofer.settings import Settings

PROVIDERS = ("pocket", "local", "openai", "anthropic", "google", "ollama", "compatible")
DEFAULT_MODELS = {"anthropic": "claude-haiku-5-5", "openai": "gpt-6-luna"}
"""In order of preference."""
KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "compatible": ("GOFER_API_KEY",),
}
LOCAL_CONTEXT_TOKENS = 16_384
_OLLAMA_CONTEXT_TOKENS = 4096
_FORMS = "pocket, local, openai:NAME, anthropic:NAME, google:NAME, ollama:NAME or compatible:NAME"


@dataclass(frozen=True)
class Spec:
    provider: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}" if self.name else self.provider

    @staticmethod
    def parse(text: str) -> Spec:
        provider, _, name = (part.strip() for part in text.partition(":"))
        provider = provider.lower()
        if provider not in PROVIDERS or (provider == "pocket" and name):
            raise UsageError(f"{text!r} is not a model. Use {_FORMS}.")
        name = name or DEFAULT_MODELS.get(provider, "")
        if not name and provider not in ("pocket", "local"):
            raise UsageError(f"{text!r} does not say which model. Use {provider}:NAME.")
        return Spec(provider, name)

    @property
    def context_tokens(self) -> int | None:
        """Known only where it is small. Ollama's cannot be set or read through Chat Completions."""
        if self.provider == "ollama":
            configured = os.environ.get("OLLAMA_CONTEXT_LENGTH", "")
            return int(configured) if configured.isdecimal() else _OLLAMA_CONTEXT_TOKENS
        return LOCAL_CONTEXT_TOKENS if self.provider == "local" else None

    def key(self) -> str:
        """The provider's key, which only a compatible server can do without."""
        variable = _variable_with_key(self.provider)
        if variable is None:
            if self.provider == "compatible":
                return ""
            raise ModelError(f"{self} needs a key. Set {KEY_VARIABLES[self.provider][0]}, or use -m pocket.")
        key = os.environ[variable].strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"{variable} holds a character that no key has. Copy the key again.")
        return key


def choose_spec(settings: Settings) -> tuple[str, str]:
    """The spec of the model to use, and why that one."""
    if settings.model:
        return settings.model, "it is the configured model"
    for provider, name in DEFAULT_MODELS.items():
        if variable := _variable_with_key(provider):
            return f"{provider}:{name}", f"{variable} is set"
    return "pocket", "no model is configured and no provider's key is set"


def is_configured(provider: str, settings: Settings) -> bool:
    specs = (settings.model, settings.fallback_model, *(each.model for each in settings.specialists))
    return any(spec and spec.startswith(f"{provider}:") for spec in specs)


def compatible_url(settings: Settings) -> str:
    if not settings.base_url:
        raise UsageError("A compatible: model needs its server's address. Pass --base-url, or set GOFER_BASE_URL.")
    url = settings.base_url.strip()
    if not _is_http_url(url):
        raise UsageError("The base URL is not a web address. Write it like http://localhost:8080/v1.")
    return url.rstrip("/").removesuffix("/chat/completions")


def ollama_url(settings: Settings) -> str:
    """Like Ollama's own client, this takes OLLAMA_HOST with or without a scheme and a port."""
    if settings.base_url and not is_configured("compatible", settings):
        host = compatible_url(settings)
    else:
        host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/") or "localhost"
    if "://" not in host:
        host = f"http://{host}" if host.rpartition(":")[2].isdigit() else f"http://{host}:11434"
    if not _is_http_url(host):
        raise UsageError("OLLAMA_HOST is not an address. Write it like localhost:11434.")
    return host.removesuffix("/v1") + "/v1"


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _variable_with_key(provider: str) -> str | None:
    return next((name for name in KEY_VARIABLES[provider] if os.environ.get(name, "").strip()), None)
