"""Why an attempt failed, what the user can do about it, and whether another attempt may help."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from langchain_core import exceptions

from gofer.errors import AttachmentError, ContextOverflowError, ModelError
from gofer.models.connection import Connection, is_loopback
from gofer.models.spec import KEY_VARIABLES, Spec
from gofer.text import clean, printable

_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|maximum context|prompt is too long|input is too long|reduce the length"
    r"|tokens exceed|exceeds the maximum number of tokens|request_too_large",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile("insufficient_quota|credit balance|billing_hard_limit", re.IGNORECASE)
_BAD_KEY = re.compile("API key not valid|API_KEY_INVALID")  # Google says so with a 400.
_ATTACHMENT = re.compile("image|vision|multimodal|media|document|pdf|file|content.*type", re.IGNORECASE)
_NO_TOOLS = re.compile("does not support tools|tool choice requires|requires --jinja", re.IGNORECASE)
_QUOTED_CHARACTERS = 300
_TRY_AGAIN = "Try again, or choose another model with -m."


@dataclass(frozen=True)
class Failure:
    cause: str
    """Follows the model's spec in a sentence."""
    fix: str = _TRY_AGAIN
    transient: bool = False
    retry_after: float | None = None
    kind: type[ModelError] = ModelError


CUT_OFF = Failure("stopped before the end of its reply", transient=True)
EMPTY = Failure("gave an empty reply", transient=True)
TOO_LONG = Failure("ran out of output tokens before the end of its reply", "Ask for less at a time.")
CONTEXT_FULL = Failure(
    "cannot fit this request in its context",
    "Send less text, start a new thread, or choose a model with a longer context.",
    kind=ContextOverflowError,
)


def silent(seconds: float) -> Failure:
    return Failure(f"sent nothing for {seconds:g} s", "Try again, or raise limits.model_seconds.", transient=True)


def explain(error: Exception, spec: Spec, connection: Connection, *, started: bool, attached: bool) -> Failure:
    """SDKs share no error classes, so this goes by the HTTP status and the words, wherever in the chain they are."""
    chain = list(_causes(error))
    response = next((found for each in chain if (found := getattr(each, "response", None)) is not None), None)
    status = getattr(response, "status_code", None) or getattr(response, "status", None) or 0
    words = " ".join(f"{each} {getattr(each, 'body', '')}" for each in chain)
    said = _quote(chain)
    if status in (401, 403) or _BAD_KEY.search(words):
        return _refused_key(spec, status, said)
    if status == 402 or _NO_CREDIT.search(words):
        return Failure(f"has no credit left ({said})", "Add credit at the provider, or choose another model with -m.")
    if status == 429:
        return Failure(f"is rate limited ({said})", transient=True, retry_after=_retry_after(response))
    if isinstance(error, exceptions.ContextOverflowError) or status == 413 or _OVERFLOW.search(words):
        return CONTEXT_FULL
    if attached and _ATTACHMENT.search(said):
        fix = "Leave it out, or choose a model that can with -m."
        return Failure(f"cannot read the attachment ({said})", fix, kind=AttachmentError)
    if _NO_TOOLS.search(words):
        return Failure(f"cannot call tools ({said})", "Choose a model that can with -m.")
    if status == 404:
        return _not_found(spec, said)
    if status in (408, 409) or status >= 500:
        return Failure(f"failed with status {status} ({said})", transient=True, retry_after=_retry_after(response))
    if status >= 400:
        return Failure(f"refused the request ({said})", "Check the model's name, or choose another model with -m.")
    kinds = {kind.__name__ for each in chain for kind in type(each).__mro__}
    if kinds & {"ConnectError", "ConnectTimeout", "ClientConnectorError", "ProxyError"}:
        return _unreachable(spec, connection, said)
    if kinds & {"TransportError", "ClientPayloadError", "ConnectionError", "JSONDecodeError", "IncompleteStreamError"}:
        return CUT_OFF
    if "No generation chunks" in words:
        return EMPTY
    return Failure(f"failed ({said})", transient=started or status == 200 or getattr(error, "is_retryable", False))


def one_line(text: str) -> str:
    """Cleaned before it is cut, so that no half of a key is left."""
    line = " ".join(printable(clean(text)).split()).rstrip(".")
    return line if len(line) <= _QUOTED_CHARACTERS else line[:_QUOTED_CHARACTERS] + "…"


def _refused_key(spec: Spec, status: int, said: str) -> Failure:
    fix = f"Check {KEY_VARIABLES[spec.provider][0]}." if spec.provider in KEY_VARIABLES else "Check its key."
    # A 401's text is left out: providers quote part of the key in it.
    return Failure(f"refused access ({said})" if status == 403 else "did not accept the key", fix)


def _not_found(spec: Spec, said: str) -> Failure:
    fixes = {
        "ollama": f"Run: ollama pull {spec.name}",
        "compatible": "Check the model's name, and the base URL, which usually ends in /v1.",
    }
    return Failure(f"was not found ({said})", fixes.get(spec.provider, "Check its name: it may have been retired."))


def _unreachable(spec: Spec, connection: Connection, said: str) -> Failure:
    fixes = {"ollama": "Start it with: ollama serve", "compatible": "Check that the server runs, and the base URL."}
    where = f" at {connection.host}" if connection.url else ""
    fix = fixes.get(spec.provider, "Check the network, or use -m pocket.")
    return Failure(f"cannot be reached{where} ({said})", fix, transient=not is_loopback(connection.url))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _quote(chain: list[BaseException]) -> str:
    """The provider's own sentence, else the innermost one."""
    for error in chain:
        match getattr(error, "body", None) or getattr(error, "details", None):
            case (
                {"error": {"message": str(said)} | str(said)}
                | {"message": str(said)}
                | [{"error": {"message": str(said)}}]
            ):
                return one_line(said)
    return one_line(next((str(error) for error in reversed(chain) if str(error)), type(chain[0]).__name__))


def _retry_after(response: Any) -> float | None:
    value = response.headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    with suppress(ValueError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return None
