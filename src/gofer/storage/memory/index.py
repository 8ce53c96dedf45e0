"""One user's facts as they stood at one revision, read and ready to search."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from gofer.storage.embeddings import as_matrix
from gofer.storage.memory.questions import Question
from gofer.storage.memory.statements import Statement
from gofer.storage.memory.vocabulary import keywords, term, terms, tidy

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Embed = Callable[[str], bytes | None]

# Cosine similarities, chosen on tests/memory/recall_tuning.txt.
_LEAST = 0.35
# For the sentences' similarity and the words' together. "What instrument" names a kind, which any cello is one of;
# "how do I take my tea" names the thing itself, and coffee will not do.
_ENOUGH_FOR_A_KIND = 0.8
_ENOUGH_FOR_A_THING = 1.0
_BEARS_ON = 0.2
_CANDIDATES = 8
_MOST_WORDS_COMPARED = 6
_SAYS_LITTLE = terms("like use take")
# Nearer to "nurse" and "plumber" than the everyday words for it are.
_BETTER_WORD = {term("work"): "profession"}


@dataclass(frozen=True)
class Fact:
    id: int
    text: str
    created_at: float
    superseded_at: float | None = None
    """When a correction took its place."""


@dataclass(frozen=True)
class Entry:
    fact: Fact
    lineage: int
    statement: Statement
    embedding: bytes | None


@dataclass(frozen=True)
class Index:
    revision: int = 0
    entries: dict[int, Entry] = field(default_factory=dict)
    """By id, oldest first."""

    @cached_property
    def current(self) -> list[Entry]:
        """Newest first."""
        return [entry for entry in reversed(self.entries.values()) if entry.fact.superseded_at is None]

    def naming(self, question: Question, among: Iterable[Entry] | None = None) -> list[Entry]:
        """The facts that hold every term of the question, and of those the ones nearest to its subject."""
        found = [entry for entry in (self.current if among is None else among) if question.is_named_by(entry.statement)]
        if not found or not question.terms:
            return []
        nearest = min(question.distance(entry.statement) for entry in found)
        return [entry for entry in found if question.distance(entry.statement) == nearest]

    def answering(self, question: Question, embed: Embed) -> list[Entry]:
        """The one fact that answers in other words, if there is one."""
        if question.terms and not question.is_yes_or_no:
            enough = _ENOUGH_FOR_A_THING if question.said & {"when", "where", "how"} else _ENOUGH_FOR_A_KIND
            for similarity, entry in self._nearest(embed(question.text)):
                if similarity >= _LEAST and _fit(question, entry, embed) >= max(_LEAST, enough - similarity):
                    return [entry]
        return []

    def bearing_on(self, question: Question, embed: Embed) -> list[Entry]:
        """Generous, for a reader who can judge: the likeliest first."""
        near = [entry for similarity, entry in self._nearest(embed(question.text)) if similarity >= _BEARS_ON]
        telling = question.terms - _SAYS_LITTLE
        sharing = [entry for entry in self.current if not telling.isdisjoint(entry.statement.answers)]
        sharing.sort(key=lambda entry: len(telling & entry.statement.answers), reverse=True)
        return list({entry.fact.id: entry for entry in self.naming(question) + near + sharing}.values())

    @cached_property
    def _embedded(self) -> tuple[list[Entry], NDArray[np.float32] | None]:
        vectors = [entry.embedding for entry in self.current if entry.embedding]
        return [entry for entry in self.current if entry.embedding], as_matrix(vectors) if vectors else None

    def _nearest(self, vector: bytes | None) -> list[tuple[float, Entry]]:
        entries, matrix = self._embedded
        if vector is None or matrix is None:
            return []
        similarities = matrix @ as_matrix([vector])[0]
        return [(float(similarities[row]), entries[row]) for row in (-similarities).argsort()[:_CANDIDATES]]


def _fit(question: Question, entry: Entry, embed: Embed) -> float:
    """How close the fact's words come to the asked word that it lacks: "cello" to "instrument", unlike "tennis"."""
    missing = question.terms - entry.statement.answers
    if not 0 < len(missing) <= _MOST_WORDS_COMPARED or question.rules_out(entry.statement):
        return 0
    offered = [word for word in keywords(tidy(entry.fact.text)) if term(word) not in question.terms]
    if not offered:
        return 0
    wanted = [_BETTER_WORD.get(each, question.words[each]) for each in missing]
    asked, said = (
        as_matrix([embed(word) or b"" for word in group[:_MOST_WORDS_COMPARED]]) for group in (wanted, offered)
    )
    return float((asked @ said.T).max(axis=1).min())
