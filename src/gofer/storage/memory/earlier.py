"""Finds what was said earlier in one thread, however long ago."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row, select

from gofer.storage.database import Database
from gofer.storage.memory.questions import Question
from gofer.storage.memory.statements import Statement, read
from gofer.storage.memory.vocabulary import OTHERS, PERSONAL, terms, tidy, words
from gofer.storage.schema import messages, threads, turns
from gofer.storage.search import matching

_MOST_TURNS_READ = 60
_MOST_FOUND = 3
_MOST_WORDS = 20

_ABOUT_THE_THREAD = re.compile(
    r"\b(ask(ed)?(?! you to remember)|look(ed)? up|searched|talk(ed|ing)? about|discuss(ed|ing)?|you (say|said)"
    r"|(did|have) (i|we|you) (just )?(search|check|calculate|convert|define)"
    r"|(last|previous|first|that) (question|answer|result|message))\b",
    re.I,
)
_OF_THE_PAST = re.compile(r"\b(just|last|previous(ly)?|earlier|before|ago|first|say|said|mention(ed)?)\b", re.I)
_OF_TALKING = terms(
    "look up search talk discuss check question answer result message last previous first moment minute second"
    " conversation chat thread type give gave want back beginning start recent topic"
)
_A_QUESTION = re.compile(r"(what|which|who|when|where|why|how|do|does|did|is|are|am|can|could|forget)\b|.*\?\s*$", re.I)
_NAMES_SOMETHING = re.compile(r"\b(in|to|of|about|from) [A-Z][a-z]")
# "Which city did I ask about" shares no word with "weather in Lima", but a call had that kind of argument.
_ARGUMENTS = {
    "place": terms("city place country location"),
    "word": terms("word term define definition meaning"),
    "company": terms("company stock share ticker price"),
    "expression": terms("sum calculation calculate expression number math"),
    "target": terms("currency conversion convert"),
    "url": terms("page url link site website"),
}


@dataclass(frozen=True)
class Exchange:
    turn: int
    said: str
    """The user's words."""
    reply: str
    untrusted: bool


@dataclass(frozen=True)
class Trace:
    """What is kept of a forgotten or superseded fact."""

    fingerprints: frozenset[int]
    retired_at: float

    def shows_in(self, found: frozenset[int], started_at: float) -> bool:
        shared = len(self.fingerprints & found)
        return started_at <= self.retired_at and shared > 0 and 2 * shared >= len(self.fingerprints)


def fingerprints(retired: Statement, correction: Statement | None = None) -> frozenset[int]:
    """Of the terms that give the fact away."""
    telling = (terms(retired.value) if retired.has_one_clause else None) or retired.terms - PERSONAL or retired.terms
    return fingerprints_of((telling - correction.terms or telling) if correction else telling)


def fingerprints_of(found: frozenset[str]) -> frozenset[int]:
    # Sixteen bits: many words share each value, and a chance clash only withholds a turn.
    return frozenset(zlib.crc32(each.encode()) & 0xFFFF for each in found)


def is_about_the_thread(query: str) -> bool:
    """As "which city did I ask about" is, which no fact answers."""
    return bool(_ABOUT_THE_THREAD.search(query))


@dataclass(frozen=True)
class _Turn:
    number: int
    status: str
    started_at: float
    messages: Sequence[Row[*tuple[Any, ...]]]

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [message.details for message in self.messages if message.role == "tool"]

    def called(self, *tools: str) -> bool:
        return any(call.get("tool") in tools for call in self.calls)

    def is_withheld(self, traces: Sequence[Trace]) -> bool:
        if not traces:
            return False
        found = fingerprints_of(terms(tidy(" ".join(message.text for message in self.messages))))
        return any(trace.shows_in(found, self.started_at) for trace in traces)

    def exchange(self, wanted: frozenset[str] = frozenset()) -> Exchange:
        """The reply is the turn's last word, unless only a tool's result holds what was wanted."""
        said, *rest = self.messages
        replies = [message.text for message in reversed(rest) if message.text and self.status != "declined"]
        lacking = wanted - terms(said.text)
        reply = max(replies, key=lambda text: len(lacking & terms(text)), default="")
        # A reply may repeat the page that it was written from.
        return Exchange(self.number, said.text, reply, any(each.details.get("untrusted") for each in self.messages))


def find_exchanges(
    database: Database, user: str, thread_id: int, question: Question, traces: Sequence[Trace]
) -> list[Exchange]:
    with database.read() as connection:
        running = connection.scalar(select(threads.c.turns).filter_by(id=thread_id, user=user))
        if running is None:
            return []
        of_talk = is_about_the_thread(question.text)
        topic = question.terms - _OF_TALKING if of_talk or _OF_THE_PAST.search(question.text) else question.terms
        argument = next((name for name, kind in _ARGUMENTS.items() if topic & kind), None)
        rest = topic - _ARGUMENTS[argument] - terms("weather time forecast") if argument else topic
        if not rest and (of_talk or _OF_THE_PAST.search(question.text)):
            oldest_first = bool({"first", "beginning", "start"} & question.said)
            numbers = range(1, running) if oldest_first else range(running - 1, 0, -1)
            turn = _by_position(_read_turns(connection, thread_id, numbers), argument, topic)
            return [turn.exchange()] if turn and not turn.is_withheld(traces) else []

        typed = [word for each, word in question.words.items() if each in topic][:_MOST_WORDS]
        hits = matching(database, _as_typed(typed, question.text)).with_only_columns(messages.c.turn)
        hits = hits.where(messages.c.thread_id == thread_id, messages.c.turn < running).limit(_MOST_TURNS_READ * 3)
        candidates = _read_turns(connection, thread_id, list(dict.fromkeys(connection.scalars(hits))))
        found = (turn for turn in candidates if _speaks_to(turn, question, of_talk) and not turn.is_withheld(traces))
        return [turn.exchange(topic) for turn in islice(found, 1 if _is_personal(question) else _MOST_FOUND)]


def _as_typed(folded: list[str], text: str) -> list[str]:
    """With their accents again, which Postgres's index keeps."""
    typed = {"".join(words(word)): word for word in re.findall(r"[^\W_]+", text)}
    return [typed.get(word, word) for word in folded]


def _read_turns(connection: Connection, thread_id: int, numbers: Sequence[int]) -> Iterator[_Turn]:
    for number in numbers[:_MOST_TURNS_READ]:
        rows = connection.execute(
            select(*messages.c["role", "text", "details"], *turns.c["status", "started_at"])
            .join(turns, (turns.c.thread_id == messages.c.thread_id) & (turns.c.number == messages.c.turn))
            .where(messages.c.thread_id == thread_id, messages.c.turn == number)
            .order_by(messages.c.id)
        ).all()
        # An earlier recall holds the words of its question, and at best a copy of the answer.
        if rows and not (turn := _Turn(number, rows[0].status, rows[0].started_at, rows)).called("recall"):
            yield turn


def _by_position(candidates: Iterator[_Turn], argument: str | None, topic: frozenset[str]) -> _Turn | None:
    tools = {f"get_{name}" for name in ("weather", "time") if terms(name) <= topic}
    for turn in candidates:
        calls = [call for call in turn.calls if not tools or call.get("tool") in tools]
        if argument is None or any(call.get("args", {}).get(argument) for call in calls):
            return turn
        # A general model may have spoken of a place or a company with no tool.
        named = argument in ("place", "company") and _NAMES_SOMETHING.search(turn.messages[0].text)
        if named and turn.status == "answered" and not turn.calls and not tools:
            return turn
    return None


def _is_personal(question: Question) -> bool:
    if question.said & {"my", "our"} or question.terms & (PERSONAL | OTHERS):
        return True
    return "i" in question.said and not _OF_THE_PAST.search(question.text)


def _speaks_to(turn: _Turn, question: Question, of_talk: bool) -> bool:
    """An earlier asking of the same question holds all of its words, and no answer."""
    said = turn.messages[0].text
    if of_talk:
        return True
    if turn.called("remember", "forget"):  # The facts have already been asked.
        return False
    if _A_QUESTION.match(tidy(said[:200])):
        return turn.status == "answered" and not _is_personal(question)
    if not _is_personal(question):
        return True
    statements = (read(sentence[:500]) for sentence in re.split(r"(?<=[.!?])\s+|\n", said))
    return not turn.calls and any(
        question.terms <= each.answers and not question.rules_out(each) for each in statements
    )
