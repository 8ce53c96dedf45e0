"""The judgements that are left to the embedding model. Without it, nothing answers and any name is a place."""

import re
from statistics import mean

from gofer.storage.embeddings import Embed, similarity
from gofer.storage.memory.questions import Question
from gofer.storage.memory.statements import Statement
from gofer.storage.memory.vocabulary import term

# Chosen on tests/memory/recall_tuning.txt.
_WEIGHT_OF_A_WORD = 0.4
_ENOUGH = 0.6
_ENOUGH_FOR_THE_THING = 0.76
_MOST_GAPS = 4
_BEARS_ON = 0.18
_LEANS_TO_A_JOB = 0.025
_BENEFIT_OF_A_CAPITAL = 0.03

_SMALL_TALK = "tell me about me"
_PLACES = ("a town", "a city", "a country", "a region", "Lyon", "Denver", "Osaka", "Kenya", "Dorchester")
_NOT_PLACES = ("software", "a company", "a department", "a product", "a habit", "Windows", "Dropbox", "Samsung")
_JOBS = ("occupation", "profession", "nurse", "engineer", "clerk", "mechanic")
_NOT_JOBS = ("hobby", "personality", "vegan", "fan", "mother", "Christian")
_IS_A = re.compile(r"\b(?:am|is|was) an? (.+?)(?= at | in | for |[,.]|$)")


def answers(embed: Embed, question: Question, fact: Statement) -> bool:
    """Whether the fact bears out each asked word that it lacks.

    It does if it is near to the word, and nearer to the question with the word than without. "I play the cello" is
    nearer to "what instrument do I play" than to "what do I play". "My gym code" only takes from "my door code".
    """
    gaps = [question.words.get(gap, gap) for gap in question.terms - fact.answers]
    if not 0 < len(gaps) <= _MOST_GAPS or question.rules_out(fact):
        return False
    whole = similarity(embed, question.text, fact.text)

    def is_borne_out(word: str) -> bool:
        if term(word) == term("job") and (role := _IS_A.search(fact.text)):
            return _leaning(embed, role[1], _JOBS, _NOT_JOBS) > _LEANS_TO_A_JOB
        gain = whole - similarity(embed, question.without(word), fact.text)
        evidence = whole + _WEIGHT_OF_A_WORD * (gain + similarity(embed, word, fact.text))
        return evidence >= (_ENOUGH_FOR_THE_THING if question.says_which_thing(word) else _ENOUGH)

    return all(map(is_borne_out, gaps))


def bears_on(embed: Embed, question: Question, fact: Statement) -> bool:
    """Whether they are alike in more than speaking of "me", which is all that a joke and a diagnosis share."""
    chatter = similarity(embed, question.text, _SMALL_TALK) * similarity(embed, _SMALL_TALK, fact.text)
    return similarity(embed, question.text, fact.text) - max(chatter, 0) >= _BEARS_ON


def is_place(embed: Embed, name: str) -> bool:
    """Tells "I moved to Bergen" from "I moved to Linux"."""
    return _leaning(embed, name, _PLACES, _NOT_PLACES) >= (-_BENEFIT_OF_A_CAPITAL if name[0].isupper() else 0)


def _leaning(embed: Embed, text: str, towards: tuple[str, ...], away: tuple[str, ...]) -> float:
    near, far = (mean(similarity(embed, text, example) for example in examples) for examples in (towards, away))
    return near - far
