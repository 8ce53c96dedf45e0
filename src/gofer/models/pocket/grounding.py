"""Which numbers a sum may use, and which it must use."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from gofer.models.pocket.sums import LAST_RESULT, TERMS
from gofer.models.pocket.words import Words, is_number, plain

# A number that the question does not hold may still be implied by one of its words.
_IMPLIED = {
    "0.5": r"half an?",
    "1.5": r"and a half",
    "2": r"half|halv\w+|doubl\w+|twice|squar\w+|²|itself|pairs?|couples?|both|second|me and|and i|and me|between us"
    r"|circle|radius|diameter|triangle|perimeter|fenc\w+|edging|skirting|all round|mid|middle|midpoint|halfway"
    r"|each way|round trip|and back|return|fortnight\w*|biweekly|every other|cents?|penny|hundredths?|bmi|body mass"
    r"|bogof?",
    "3": r"thirds?|tripl\w+|trebl\w+|thrice|cub\w+|thousandths?|³",
    "4": r"quarter\w*|fourths?|quadrupl\w+|square",
    "5": r"fifths?|quintupl\w+",
    "6": r"sixths?|half a dozen",
    "7": r"sevenths?|week\w*|wks?",
    "8": r"eighths?",
    "9": r"ninths?",
    "10": r"tenths?|tenfold|decades?",
    "12": r"dozens?|month\w*|mo|year\w*|yrs?|annual\w*|annum|twelfths?",
    "14": r"fortnight\w*",
    "24": r"days?|daily",
    "26": r"fortnight\w*|biweekly",
    "52": r"week\w*|wks?|pw",
    "60": r"hours?|hourly|hrs?|minutes?|mins?|mph|kph|seconds?|secs?",
    "100": r"%|percent\w*|cents?|pence|p|pct|hundredths?|century|centuries|cm|discount|markup|margin|roi|yield",
    "365": r"year\w*|annual\w*|annum|days?|daily",
    "1000": r"kg|kilo\w*|km|lit(?:re|er)s?|l|kwh",
}
_RATE = re.compile(r"(?<!\S)(?!(?<=to )\S+ \S+ (?:change|increase|decrease))(\d[\d.]*) (?:%|per ?cent\b)(?! ?\d)")
# "3 / 4" stands for a typed "3/4", but not in "6 / 3 / 4".
_DIVISION = re.compile(r"(?<![/^]) (\d+) / (\d+)(?!\S| \^)")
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
    of_fractions = [number for word in said if re.fullmatch(r"\d+/\d+", word) for number in word.split("/")]
    return {*said, *map(_cardinal, said), *of_fractions, *implied, *TERMS}


def unused_number(line: Words, reply: str, earlier: Sequence[Words]) -> str | None:
    """A number of the line that the reply ignores for no stated reason, or a percentage that it takes as a count."""
    used = Counter(map(_cardinal, reply.split()))
    used.update("/".join(parts) for parts in _DIVISION.findall(reply))
    excused = {before or after for before, after in _PUT_ASIDE.findall(plain(line))}
    if LAST_RESULT not in used:  # A correction names the number that it replaces.
        before = {word.text for turn in earlier[-1:] for word in turn}
        excused |= before if before & {"calc", "money"} else set()
    # "One" is often no count at all: "each one", "one of them".
    numbers = [word for word in line if is_number(word.text) and word.typed.strip().lower() != "one"]
    if len(numbers) > 2 and numbers[0].typed.strip().isalpha() and numbers[0].text == str(len(numbers) - 1):
        del numbers[0]  # "Two bills, 40 and 15."
    for word in numbers:
        used[_cardinal(word.text)] -= 1
        if used[_cardinal(word.text)] < 0 and word.text not in excused:
            return word.typed.strip()
    as_shares = re.findall(r"(\S+) (?:%|/ 100\b|per ?cent)", reply)
    return next((f"{rate}%" for rate in _RATE.findall(plain(line)) if rate not in {*as_shares, *excused}), None)


def _cardinal(word: str) -> str:
    return re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", word)
