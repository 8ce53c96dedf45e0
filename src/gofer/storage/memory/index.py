"""One user's facts as they stood at one revision, and the ways to search them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from sqlalchemy import Row

from gofer.settings import Units
from gofer.storage.embeddings import Embed, Vectors
from gofer.storage.memory.meaning import answers, bears_on, is_place
from gofer.storage.memory.questions import Question
from gofer.storage.memory.statements import MAY_GIVE_HOME, MAY_GIVE_UNITS, Statement, read
from gofer.storage.memory.vocabulary import terms

_CANDIDATES = 8
# Reading a fact takes 0.1 ms, so of more than this many only a shortlist is read.
_MOST_READ = 100
_SAYS_LITTLE = terms("like use take")
_SECRETS = terms("password pin code secret token number id ssn iban")


@dataclass(frozen=True)
class Fact:
    id: int
    text: str
    created_at: float
    superseded_at: float | None = None
    """When a correction took its place."""


class Entry:
    """A row of the table, cheap to make. Its text is read when that is first needed."""

    def __init__(self, row: Row[*tuple[Any, ...]], embed: Embed) -> None:
        self.id: int
        self.text: str
        self.id, self.text, self.created_at, self.superseded_at, self.lineage, self.embedding = row
        self._embed = embed

    @property
    def fact(self) -> Fact:
        return Fact(self.id, self.text, self.created_at, self.superseded_at)

    @cached_property
    def statement(self) -> Statement:
        return read(self.text, partial(is_place, self._embed))


@dataclass(frozen=True)
class Index:
    revision: int = 0
    entries: dict[int, Entry] = field(default_factory=dict)
    """By id, oldest first."""

    @cached_property
    def current(self) -> list[Entry]:
        """Newest first."""
        return [entry for entry in reversed(self.entries.values()) if entry.superseded_at is None]

    @cached_property
    def home(self) -> str | None:
        return next(filter(None, (entry.statement.home for entry in self._containing(*MAY_GIVE_HOME))), None)

    @cached_property
    def units(self) -> Units | None:
        return next(filter(None, (entry.statement.units for entry in self._containing(*MAY_GIVE_UNITS))), None)

    def naming(self, question: Question, embed: Embed) -> list[Entry]:
        return named_by(question, self._shortlist(question, embed))

    def answering(self, question: Question, embed: Embed) -> list[Entry]:
        """The one fact that answers in other words, if there is one."""
        if question.terms and not question.is_yes_or_no:
            for entry in self._nearest(embed(question.text), _CANDIDATES):
                if answers(embed, question, entry.statement):
                    return [entry]
        return []

    def bearing_on(self, question: Question, embed: Embed) -> list[Entry]:
        """Generous, for a reader who can judge: the likeliest first. A secret goes only to a question for it."""
        nearest, shortlist = self._nearest(embed(question.text), _CANDIDATES), self._shortlist(question, embed)
        likely = [entry for entry in nearest if bears_on(embed, question, entry.statement)]
        if question.said & {"i", "my", "we", "our"} or not nearest:
            telling = question.terms - _SAYS_LITTLE
            sharing = (entry for entry in shortlist if not telling.isdisjoint(entry.statement.answers))
            likely += sorted(sharing, key=lambda entry: len(telling & entry.statement.answers), reverse=True)
        found = named_by(question, shortlist) or self.answering(question, embed)
        return list(dict.fromkeys(found + [entry for entry in likely if _SECRETS.isdisjoint(entry.statement.terms)]))

    def _shortlist(self, question: Question, embed: Embed) -> list[Entry]:
        """Newest first: the facts nearest in meaning, and those with its rarest word, which may be a mere number."""
        if len(self.current) <= _MOST_READ or not (nearest := self._nearest(embed(question.text), _MOST_READ)):
            return self.current
        holders = [found for pair in question.words.items() if (found := self._containing(*pair))]
        chosen = set(nearest).union(*sorted(holders, key=len)[:1])
        return sorted(chosen, key=lambda entry: entry.id, reverse=True)

    def _containing(self, *spellings: str) -> list[Entry]:
        found = {row for spelling in set(spellings) for row, text in enumerate(self._lowered) if spelling in text}
        return [self.current[row] for row in sorted(found)]

    @cached_property
    def _lowered(self) -> list[str]:
        return [entry.text.lower() for entry in self.current]

    @cached_property
    def _embedded(self) -> tuple[list[Entry], Vectors]:
        entries = [entry for entry in self.current if entry.embedding]
        return entries, Vectors([entry.embedding for entry in entries])

    def _nearest(self, vector: bytes | None, count: int) -> list[Entry]:
        if vector is None or not self._embedded[0]:
            return []
        entries, vectors = self._embedded
        return [entries[row] for _, row in vectors.nearest(vector, count)]


def named_by(question: Question, entries: Iterable[Entry]) -> list[Entry]:
    """The facts that hold every term of the question, and of those the ones nearest to its subject."""
    sharing = (entry for entry in entries if not question.terms.isdisjoint(entry.statement.answers))
    found = {entry: question.distance(entry.statement) for entry in sharing if question.is_named_by(entry.statement)}
    nearest = min(found.values(), default=0)
    return [entry for entry, distance in found.items() if distance == nearest]
