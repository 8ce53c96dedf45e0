"""Makes text from outside safe to store, send and show."""

import json
import math
import os
import re
from typing import Any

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
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# No vowels, so that no name spells a word, and nothing that looks like another character.
_NAME_ALPHABET = "23456789bcdfghjkmnpqrstvwxz"


def new_name() -> str:
    """For a thread. Among a million threads, a new one clashes with odds of about 1 in 200 million."""
    return "".join(_NAME_ALPHABET[byte % len(_NAME_ALPHABET)] for byte in os.urandom(10))


def keys() -> list[str]:
    found = (os.environ.get(name, "").strip() for name in KEY_VARIABLES)
    return [key for key in found if len(key) >= _SHORTEST_KEY]


def clean(text: str) -> str:
    """Without keys, and without the characters that UTF-8 or Postgres cannot hold."""
    for key in keys():
        text = text.replace(key, "[key]")
    return _UNSTORABLE.sub("\ufffd", text)


def clean_json(value: Any) -> Any:
    """The same for a whole value. What JSON or a checkpoint cannot hold exactly becomes text."""
    match value:
        case str():
            return clean(value)
        case dict():
            return {clean(str(key)): clean_json(item) for key, item in value.items()}
        case list() | tuple():
            return [clean_json(item) for item in value]
        case None | bool():
            return value
        case int() if -(2**63) <= value < 2**63:
            return value
        case float() if math.isfinite(value):
            return value
    return clean(str(value))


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
