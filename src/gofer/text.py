"""Makes text from outside safe to store, send and show."""

import json
import math
import os
import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

LONGEST_INPUT = 5_000_000
"""Characters in a question and its context."""
LARGEST_ATTACHMENTS = 20_000_000
"""Bytes in a question's images and PDFs."""

KEY_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "GOOGLE_API_KEY",
    "GEMINI_API_KEY",
    "GOFER_API_KEY",
    "GOFER_TOKEN",
    "TAVILY_API_KEY",
    "FINNHUB_API_KEY",
    "LANGSMITH_API_KEY",
    "HF_TOKEN",
)
# Local servers take placeholders such as "ollama" for a key, and those are ordinary words.
_SHORTEST_KEY = 12
_NAMES_A_SECRET = re.compile("key|token|secret|password|sig|auth", re.IGNORECASE)
_DEEPEST = 100
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# No vowels, so that no name spells a word, and nothing that looks like another character.
_NAME_ALPHABET = "23456789bcdfghjkmnpqrstvwxz"

_in_urls: set[str] = set()


def new_name() -> str:
    """For a thread. Among a million threads, a new one clashes with odds of about 1 in 200 million."""
    return "".join(_NAME_ALPHABET[byte % len(_NAME_ALPHABET)] for byte in os.urandom(10))


def keys() -> list[str]:
    """The longest first, since one may hold another."""
    found = (os.environ.get(name, "").strip() for name in (*KEY_VARIABLES, "PGPASSWORD"))
    return sorted(_in_urls.union(key for key in found if len(key) >= _SHORTEST_KEY), key=len, reverse=True)


def hide_secrets_of(url: str) -> None:
    """From now on the URL's password and keys count as keys."""
    with suppress(ValueError):  # Whoever uses the URL says what is wrong with it.
        parts = urlsplit(url)
        given = parts.password or (parts.username if url.startswith("http") else "") or ""
        in_query = (value for name, value in parse_qsl(parts.query) if _NAMES_A_SECRET.search(name))
        _in_urls.update(secret for secret in (given, unquote(given), *in_query) if len(secret) >= _SHORTEST_KEY)
        if 0 < len(parts.password or "") < _SHORTEST_KEY:  # It may be an ordinary word, but not in this place.
            _in_urls.add(f"{parts.username}:{parts.password}@")


def clean(text: str) -> str:
    """Without keys, and without the characters that UTF-8 or Postgres cannot hold."""
    return _without(keys(), text)


def clean_json(value: Any) -> Any:
    """The same for a whole value. What JSON or a checkpoint cannot hold exactly becomes text."""
    hidden = keys()

    def cleaned(value: Any, depth: int) -> Any:
        match value:
            case dict() if depth < _DEEPEST:
                return {_without(hidden, str(key)): cleaned(item, depth + 1) for key, item in value.items()}
            case list() | tuple() if depth < _DEEPEST:
                return [cleaned(item, depth + 1) for item in value]
            case None | bool():
                return value
            case int() if -(2**63) <= value < 2**63:
                return value
            case float() if math.isfinite(value):
                return value
        return _without(hidden, value if isinstance(value, str) else str(value))

    return cleaned(value, 0)


def _without(hidden: list[str], text: str) -> str:
    for key in hidden:
        text = text.replace(key, "[key]")
    return _UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Without anything that a terminal would obey."""
    return _CONTROLS.sub("\ufffd", text.replace("\r", ""))


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters of the text, and a note if that is not all of it."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[Shortened: {limit:,} of {len(text):,} characters shown.]"


def signature(tool: str, args: dict[str, Any]) -> str:
    """A call on one line, whole: `get_weather(place="Dhaka")`."""
    shown = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in args.items())
    return f"{tool}({shown})".replace("\n", "\\n")
