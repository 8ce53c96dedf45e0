"""One user's facts as they stood at one revision, read and ready to search."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from gofer.storage.embeddings import as_matrix
from gofer.storage.memory.questions import Question
from gofer.storage.memory.statements import Statement
from gofer.storage.memory.vocabulary import CATEGORIES, keywords, term, terms, tidy

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Embed = Callable[[str], bytes | None]

# Cosine similarities, chosen on tests/memory/recall_tuning.txt.
_SENTENCES_ALIKE = 0.35
_SYNONYM = 0.68
_MEMBER = 0.35
_MEMBER_AND_SENTENCES = 0.8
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
        pool = self.current if among is None else among
        sharing = [entry for entry in pool if not question.terms.isdisjoint(entry.statement.answers)]
        found = [entry for entry in sharing if question.is_named_by(entry.statement)]
        if not found:
            return []
        nearest = min(question.distance(entry.statement) for entry in found)
        return [entry for entry in found if question.distance(entry.statement) == nearest]

    def answering(self, question: Question, embed: Embed) -> list[Entry]:
        """The one fact that answers in other words, if there is one."""
        if question.terms and not question.is_yes_or_no:
            for similarity, entry in self._nearest(embed(question.text)):
                if similarity >= _SENTENCES_ALIKE and _fills_the_gaps(question, entry, similarity, embed):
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
        import numpy as np

        # Not `@`: BLAS starts threads for this, which on a busy machine cost more than they save.
        similarities = np.einsum("ij,j->i", matrix, as_matrix([vector])[0])
        return [(float(similarities[row]), entries[row]) for row in (-similarities).argsort()[:_CANDIDATES]]


def _fills_the_gaps(question: Question, entry: Entry, similarity: float, embed: Embed) -> bool:
    """Whether, for each asked word that it lacks, the fact has a synonym or a member of that category."""
    missing = question.terms - entry.statement.answers
    if not 0 < len(missing) <= _MOST_WORDS_COMPARED or question.rules_out(entry.statement):
        return False
    offered = [word for word in keywords(tidy(entry.fact.text)) if term(word) not in question.terms]
    vectors = [vector for word in offered[:_MOST_WORDS_COMPARED] if (vector := embed(word))]

    def is_filled(gap: str) -> bool:
        wanted = embed(_BETTER_WORD.get(gap, question.words[gap]))
        least = max(_MEMBER, _MEMBER_AND_SENTENCES - similarity) if gap in CATEGORIES else _SYNONYM
        return wanted is not None and bool((as_matrix(vectors) @ as_matrix([wanted])[0]).max() >= least)

    return bool(vectors) and all(map(is_filled, missing))
