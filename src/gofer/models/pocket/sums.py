"""Which numbers a sum may use, which it must use, and how it is handed to the calculator."""

import re
from collections import Counter
from collections.abc import Iterable

from gofer.models.pocket.words import Words, is_number, plain

LAST_RESULT = "ans"
THEN = "then"
"""Brackets all that came before it. An opening bracket would have to be foreseen, which a tiny network does badly."""
_FUNCTIONS = "sqrt cbrt abs ln log log2 exp sin cos tan floor ceil round average median min max gcd lcm"
_ALWAYS = f"+ - * / ^ ( ) ! % , 1 mod of to pi {LAST_RESULT} {THEN} {_FUNCTIONS} celsius fahrenheit".split()
# A number that the question does not hold may still be implied by one of its words.
_IMPLIED = {
    "2": r"half|halve[ds]?|doubl\w+|twice|squar\w+|pairs?|couple|both|second|circle|radius|diameter|perimeter|triangle"
    r"|midpoint|halfway|each way|round trip|and back|fortnight\w*|biweekly|cents?|penny|hundredths?|bmi|itself|²",
    "3": r"thirds?|tripl\w+|trebl\w+|thrice|cub\w+|thousandths?|³",
    "4": r"quarter\w*|fourths?|quadrupl\w+|square",
    "5": r"fifths?|quintupl\w+",
    "6": r"sixths?|half a dozen",
    "7": r"sevenths?|week\w*",
    "8": r"eighths?",
    "9": r"ninths?",
    "10": r"tenths?|tenfold|decades?",
    "12": r"dozens?|month\w*|year\w*|annual\w*|twelfths?",
    "24": r"days?|daily",
    "52": r"week\w*",
    "60": r"hours?|hourly|minutes?|mins?",
    "100": r"%|percent\w*|cents?|pct|hundredths?|century|centuries",
    "365": r"year\w*|annual\w*",
}
_RATE = re.compile(r"(\d[\d.]*) (?:%|per ?cent\b)(?! ?\d)")
_PUT_ASIDE = re.compile(
    r"\b(?:not|instead of|rather than|leave out|leaving out|ignor\w+|except|without|exclud\w+|forget|skip|drop|remove"
    r"|don't (?:count|include)|change|replace|swap|take out|get rid of)(?: \D\S*){0,2} (\S*\d\S*)"
    r"|(\S*\d\S*) (?:out\b|should)"
)


def vocabulary(words: Iterable[str]) -> set[str]:
    """What a sum may be made of, given the words of the conversation."""
    said = list(words)
    text = " ".join(said)
    implied = [number for number, cue in _IMPLIED.items() if re.search(rf"(?<!\S)(?:{cue})(?!\S)", text)]
    return {*said, *map(_cardinal, said), *implied, *_ALWAYS}


def unused_number(line: Words, reply: str) -> str | None:
    """A number of the line that the reply ignores for no stated reason, or a percentage that it takes as a count."""
    used = Counter(map(_cardinal, reply.split()))
    excused = {before or after for before, after in _PUT_ASIDE.findall(plain(line))}
    for word in line:
        # "One" is often no count at all: "each one", "one of them".
        if is_number(word.text) and word.text not in excused and word.typed.strip().lower() != "one":
            used[_cardinal(word.text)] -= 1
            if used[_cardinal(word.text)] < 0:
                return word.typed.strip()
    as_shares = re.findall(r"(\S+) (?:%|/ 100\b|per ?cent)", reply)
    return next((f"{rate}%" for rate in _RATE.findall(plain(line)) if rate not in {*as_shares, *excused}), None)


def expression(written: str, said: Words) -> str:
    """The sum as a person would write it. Units get their capitals back: MB is not Mb."""
    typed = {word.text: word.typed.strip() for word in reversed(said) if word.text.isalpha()}
    terms: list[str] = []
    for term in written.split():
        terms = ["(", *terms, ")"] if term == THEN else [*terms, term]
    for index, term in enumerate(terms):
        is_raised = term.startswith("-") and terms[index + 1 : index + 2] == ["^"]
        if is_number(term) and len(terms) > 1 and ("/" in term or is_raised):
            terms[index] = f"({term.replace('+', ' + ')})"
        elif term not in _ALWAYS:
            terms[index] = typed.get(term, term)
    text = re.sub(r"""(?<=[(°$€£¥]) | (?=[)%!,'"²³])""", "", " ".join(terms))
    return re.sub(rf"\b({'|'.join(_FUNCTIONS.split())}) \(", r"\1(", text)


def _cardinal(word: str) -> str:
    return re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", word)
