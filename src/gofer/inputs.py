"""Checks what a caller gives the Assistant, and makes transcript rows of it."""

from collections.abc import Sequence
from dataclasses import asdict

from gofer.errors import UsageError
from gofer.events import Attachment, Decision, Json
from gofer.storage.transcript import Message
from gofer.text import LARGEST_ATTACHMENTS, LONGEST_INPUT, clean, clean_json


def question_row(text: str, context: str, attachments: Sequence[Attachment]) -> Message:
    refuse_if_too_long(len(text) + len(context))
    if sum(len(each.base64) for each in attachments) * 3 // 4 > LARGEST_ATTACHMENTS:
        raise UsageError(f"The attachments are over the limit of {LARGEST_ATTACHMENTS // 1_000_000} MB.")
    text, context = clean(text).strip(), clean(context) if context.strip() else ""
    if not text and not context:
        raise UsageError("The question is empty.")
    details: Json = {"untrusted": True} if context or attachments else {}
    if attachments:
        details["attachments"] = clean_json([asdict(each) for each in attachments])
    if not text:  # Piped text alone is the question, but its words are still not known to be the user's.
        return Message("user", context.strip(), details | {"typed_elsewhere": True})
    return Message("user", text, details | ({"context": context} if context else {}))


def history_rows(history: Sequence[tuple[str, str]]) -> list[Message]:
    """Whoever keeps the history can put anything in it, so all of it is untrusted."""
    refuse_if_too_long(sum(len(text) for _, text in history))
    rows, turn = [], 0
    for role, text in history:
        if role not in ("user", "assistant"):
            raise UsageError(f'A role in the history is "user" or "assistant", not {role!r}.')
        if not text.strip():
            continue
        if role == "user":
            turn += 1
            rows.append(Message("user", clean(text), {"untrusted": True, "typed_elsewhere": True}, turn))
        elif turn:  # Providers refuse a conversation that opens with the assistant's greeting.
            rows.append(Message("assistant", clean(text), {"untrusted": True}, turn))
    return rows


def check_decision(decision: Decision) -> None:
    if decision.action not in ("approve", "always", "deny"):
        raise UsageError(f"A decision is approve, always or deny, not {decision.action!r}.")
    if not isinstance(decision.args, dict | None):
        raise UsageError("A decision's arguments are an object of names and values.")
    refuse_if_too_long(len(decision.reason) + len(str(decision.args)))


def refuse_if_too_long(characters: int) -> None:
    if characters > LONGEST_INPUT:
        raise UsageError(f"The input is over the limit of {LONGEST_INPUT:,} characters.")
