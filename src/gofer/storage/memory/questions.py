"""Reads what a question asks for, and rules out the facts that only resemble an answer."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gofer.storage.memory.statements import TIME, Statement
from gofer.storage.memory.vocabulary import OTHERS, PERSONAL, keywords, term, terms, tidy, words

_EVERYTHING = re.compile(
    r"\b(about|on) (me|myself)\b|\b(everything|all|memories|memory)\b|^what .*\b(remember(ed)?|know)\W*$", re.I
)
_OF_EVERYTHING = terms("everything all memory list show stored saved learned learnt far asked")
_POLITE_OPENING = re.compile(r"^(do|can|could|would|did) (you|i (ever )?(tell|say|mention))\b", re.I)
_YES_OR_NO = re.compile(r"(do|does|did|am|is|are|have|has) ", re.I)
# Nothing but the word itself or its synonym answers these.
_EXACT = OTHERS | terms("name age birthday live hometown allergy phone email address anniversary password pin")


@dataclass(frozen=True)
class Question:
    text: str
    words: dict[str, str]
    """Each term, and the word that was typed for it."""
    terms: frozenset[str]

    @property
    def wants_everything(self) -> bool:
        return self.terms <= _OF_EVERYTHING and bool(_EVERYTHING.search(self.text))

    @property
    def is_yes_or_no(self) -> bool:
        return bool(_YES_OR_NO.match(self.text)) and not _POLITE_OPENING.match(self.text)

    def rules_out(self, fact: Statement) -> bool:
        """Whether the fact is about someone or something else, however alike the two sound."""
        missing = self.terms - fact.answers
        if missing & _EXACT:
            return True
        asked = set(words(self.text))
        if asked & {"when"} and not TIME.search(" ".join(fact.wording)):
            return True
        if fact.owner and not self.terms & (fact.owner | terms(fact.value)):
            is_same_kind = self.terms & OTHERS & fact.answers
            # "Where do I live" is not answered by "my sister lives in Rome".
            is_personal = self.terms & PERSONAL or fact.owner & OTHERS
            if is_personal and not is_same_kind and not (asked & {"who"} and not missing):
                return True
        # "My favourite film" is not answered by "my favourite book", nor "my gym code" by "my door code".
        unasked = fact.subject - self.terms - terms("name like")
        return bool(missing and unasked and fact.subject & self.terms)

    def distance(self, fact: Statement) -> int:
        """How much of the fact's subject was not asked for: "my dentist" is nearer than "my dentist appointment"."""
        return len(fact.subject - self.terms - terms("name company"))


def read_question(text: str) -> Question:
    text = tidy(text)
    typed = {term(word): word for word in keywords(text)}
    return Question(text, typed, frozenset(typed))
