"""Reads what a question asks for, and rules out the facts that only resemble an answer."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gofer.storage.memory.statements import NAME, PARKED, TIME, Statement
from gofer.storage.memory.vocabulary import OTHERS, PERSONAL, keywords, opposites, term, terms, tidy, with_kinds, words

_ALL_ABOUT_ME = re.compile(r"\b(about|on) (me|myself)\b|\bmemories\b|^what .*\bremember(ed)?\W*$", re.I)
_EVERYTHING = re.compile(
    r"^(?!how|when|where|who).*\b(everything|all|memory|saved|stored|notes|facts|remembered|told you)\b"
    r"|^what .*\b(know|keep|kept)\W*$",
    re.I,
)
_OF_EVERYTHING = terms("everything all memory list show stored saved learned learnt far full whole notes remembered")
# Words for the looking-up itself, which no fact holds.
_TALK_OF_MEMORY = re.compile(
    r"\b((check|search|look) (\w+ )?|in )(your|my) (notes|memory)\b|\b(jog|refresh) my memory\b|\bnotes (?=on|about)"
    r"|^(give|show|print|dump|list|read( back| out)?|(bring|pull|look) up|(go|run) through)"
    r"(?= (me|my|the|all|everything|what|saved|stored)\b)|\bon (file|record)\b"
    r"|(?<=\bmy )(saved|stored)\b|\b(you|anything|what i)('?ve| have)? (saved?|stored?)\b|\bi (saved|gave you)\W*$"
    r"|\b(all|everything) (?=you )",
    re.I,
)
_POLITE_OPENING = re.compile(r"^(do|can|could|would|did) (you|i (ever )?(tell|say|mention))\b", re.I)
_YES_OR_NO = re.compile(r"(do|does|did|am|is|are|have|has) (?!.*\bany\b)", re.I)
# Nothing but the word itself or its synonym answers these.
_EXACT = OTHERS | terms("name age birthday live hometown allergy address phone email anniversary password pin")
_EXACT |= terms("monday tuesday wednesday thursday friday saturday sunday")
_LIKE, _HATE, _USE = terms("like"), terms("hate"), terms("use")
_ALSO_ORDINARY_WORDS = terms("name age live work birthday")
_AMOUNT = r"\d(?<!\b(?:19|20)\d\d)(?!\d|st|nd|rd|th)|\b(a|one|two|three|four|five|six|seven|eight|nine|ten|free|no)\b"
_PLACE = (
    r"\b(in|on|at|to|from|by|for|with|near|under|behind|beside|inside|above|below)\b"
    rf"(?! (the )?({TIME.pattern})[\w:]*( \d+)?\W*$)|stairs|\b(address|place|spot|home|town|city|location)"
)
# What a question asks for, and what a fact must hold to give it.
_KINDS_OF_ANSWER = [
    (re.compile(asked, re.I), re.compile(given, re.I))
    for asked, given in (
        (r"\bwhen\b", TIME.pattern),
        (r"\bwhere\b", _PLACE),
        (r"\bhow (much|many|tall)\b|\bnumber\b", _AMOUNT),
        (r"\b(phone|mobile) number\b", r"\d[\d ()-]{4}"),
    )
]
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
        """As put to memory itself, where "all" can mean nothing else."""
        return self.asks_all_about_me or (self.terms <= _OF_EVERYTHING and bool(_EVERYTHING.search(self.text)))

    @property
    def asks_all_about_me(self) -> bool:
        return self.terms <= _OF_EVERYTHING and bool(_ALL_ABOUT_ME.search(self.text))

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
        if not self.is_yes_or_no and opposites(missing) & fact.answers:
            return True
        if missing & _EXACT or self._asks_of_another(fact) or self._asks_another_way(fact):
            return True
        # "I like live music" does not say where I live.
        is_one_word = len(self.terms) == 1 and not {"how", "do"} <= self.said  # But "how do I get to work?"
        return is_one_word and self.terms <= (_ALSO_ORDINARY_WORDS & fact.terms) - fact.topics

    def without(self, word: str) -> str:
        return " ".join(each for each in self.text.split() if word not in words(each))

    def says_which_thing(self, word: str) -> bool:
        """As "door" does in "my door code" and "tea" in "do I like tea". Other words only say what is wanted of it."""
        qualifies = rf"\b(my|our|the) (\w+ )?{word} \w|\b(i|we) \w+ (my |the )?{word}$|\bfavou?rite {word}"
        return bool(re.search(qualifies, " ".join(words(self.text))))

    def distance(self, fact: Statement) -> int:
        """How much of the fact's subject was not asked for: "my dentist" is nearer than "my dentist appointment"."""
        return 0 if "about" in self.said else len(fact.subject - self.terms - _NEVER_IN_THE_WAY)

    def _asks_another_way(self, fact: Statement) -> bool:
        """Whether it asks when of a fact with no time in it, or where of one with no place, and so on."""
        if any(asked.search(self.text) and not given.search(fact.text) for asked, given in _KINDS_OF_ANSWER):
            return True
        return fact.subject == PARKED and not self.terms & PARKED and "where" not in self.said

    def _asks_of_another(self, fact: Statement) -> bool:
        """The fact "my sister lives in Rome" answers "who lives in Rome", and not "where do I live" at all."""
        if not fact.owner:
            return False
        others = fact.owner & OTHERS
        if self.terms & with_kinds(fact.owner):
            return len(others) > 1 and not others <= self.terms  # My sister's dog is not my dog.
        if not self.said & {"i", "my", "we", "our"} and ("who" in self.said or self.terms & terms(fact.value)):
            return False
        if {"who", "i"} <= self.said and fact.subject <= OTHERS | NAME:  # "Who am I married to?"
            return False
        return bool(others or self.terms & PERSONAL)


def read_question(text: str) -> Question:
    text = tidy(text)
    typed = {term(word): word for word in keywords(_TALK_OF_MEMORY.sub(" ", text))}
    said = frozenset(words(text))
    asks_a_name = "who" in said and typed and typed.keys() <= OTHERS
    return Question(text, said, typed, frozenset(typed) | (NAME if asks_a_name else frozenset()))
