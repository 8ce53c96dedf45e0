"""Reads what a question asks for, and rules out the facts that only resemble an answer."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gofer.storage.memory.statements import NAME, PARKED, TIME, Statement
from gofer.storage.memory.vocabulary import OTHERS, PERSONAL, keywords, term, terms, tidy, with_kinds, words

_EVERYTHING = re.compile(
    r"\b(about|on) (me|myself)\b|\b(everything|all|memories|memory)\b|^what .*\b(remember(ed)?|know)\W*$", re.I
)
_OF_EVERYTHING = terms("everything all memory list show stored saved learned learnt far")
_POLITE_OPENING = re.compile(r"^(do|can|could|would|did) (you|i (ever )?(tell|say|mention))\b", re.I)
_YES_OR_NO = re.compile(r"(do|does|did|am|is|are|have|has) ", re.I)
# Nothing but the word itself or its synonym answers these.
_EXACT = OTHERS | terms("name age birthday live hometown allergy phone email address anniversary password pin")
_LIKE, _HATE, _USE = terms("like"), terms("hate"), terms("use")
_PLACES = terms("live hometown address place spot")
_ALSO_ORDINARY_WORDS = terms("name age live work birthday")
_A_PLACE = re.compile(
    r"\b(in|on|at|to|from|by|for|with|near|under|behind|beside|inside|above|below|upstairs|downstairs)\b(?! \d+$)"
)
_NEVER_IN_THE_WAY = terms("name company")


@dataclass(frozen=True)
class Question:
    text: str
    said: frozenset[str]
    """Every word of it, the small ones too."""
    words: dict[str, str]
    """Each term, and the word that was typed for it."""
    terms: frozenset[str]

    @property
    def wants_everything(self) -> bool:
        return self.terms <= _OF_EVERYTHING and bool(_EVERYTHING.search(self.text))

    @property
    def is_yes_or_no(self) -> bool:
        return bool(_YES_OR_NO.match(self.text)) and not _POLITE_OPENING.match(self.text)

    def is_named_by(self, fact: Statement) -> bool:
        """Whether the fact holds every term that was asked for."""
        missing = self.terms - fact.answers
        if len(missing) > 1:
            return False
        # "Do I like olives?" "I hate olives."
        is_opposite = missing == _LIKE and fact.answers >= _HATE and self.is_yes_or_no
        return (is_opposite or not missing or (missing == _USE and len(self.terms) > 1)) and not self.rules_out(fact)

    def rules_out(self, fact: Statement) -> bool:
        """Whether the fact is about someone or something else, however alike the two sound."""
        missing = self.terms - fact.answers
        if missing & _EXACT or self._asks_of_another(fact) or self._asks_another_way(fact):
            return True
        # "I like live music" does not say where I live.
        if len(self.terms) == 1 and self.terms <= (_ALSO_ORDINARY_WORDS & fact.terms) - fact.topics:
            return True
        if not missing:
            return False
        # "My favourite film" is not answered by "my favourite book", nor "my gym code" by "my door code".
        unasked = fact.subject - self.terms - NAME - _LIKE - OTHERS
        if missing - _USE and unasked and fact.subject & self.terms:
            return True
        # "My car" can be put in other words only where nothing else is asked, and the fact has no subject of its own.
        mine = {term(word) for word in re.findall(r"\b(?:my|our) (\w+)", self.text.lower())} - _LIKE
        return bool(missing & mine and (len(self.terms) > 1 or unasked) and not self.terms & fact.owner)

    def distance(self, fact: Statement) -> int:
        """How much of the fact's subject was not asked for: "my dentist" is nearer than "my dentist appointment"."""
        return 0 if "about" in self.said else len(fact.subject - self.terms - _NEVER_IN_THE_WAY)

    def _asks_another_way(self, fact: Statement) -> bool:
        """Whether it asks when of a fact with no time in it, or where of one with no place."""
        if "when" in self.said:
            return not TIME.search(" ".join(fact.wording))
        if "where" in self.said:
            return not (fact.subject & _PLACES or _A_PLACE.search(" ".join(fact.wording)))
        return fact.subject == PARKED and not self.terms & PARKED

    def _asks_of_another(self, fact: Statement) -> bool:
        """The fact "my sister lives in Rome" answers "who lives in Rome", and not "where do I live" at all."""
        if not fact.owner:
            return False
        others = fact.owner & OTHERS
        if self.terms & with_kinds(fact.owner):
            return len(others) > 1 and not others <= self.terms  # My sister's dog is not my dog.
        if not self.said & {"i", "my", "we", "our"} and ("who" in self.said or self.terms & terms(fact.value)):
            return False
        return bool(others or self.terms & PERSONAL)


def read_question(text: str) -> Question:
    text = tidy(text)
    typed = {term(word): word for word in keywords(text)}
    said = frozenset(words(text))
    asks_a_name = "who" in said and typed and typed.keys() <= OTHERS
    return Question(text, said, typed, frozenset(typed) | (NAME if asks_a_name else frozenset()))
