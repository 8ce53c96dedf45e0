"""Splits text into the plain words that pocket reads. Each remembers how it was typed, so a copy is exact."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple


class Word(NamedTuple):
    text: str
    typed: str
    """With the white space that followed."""


Words = Sequence[Word]

LINK = "URL"
_PIECE = re.compile(
    r"""(?: (?P<link> (?: (?:https?://|www\.)[^\s<>"]+ | [a-z][\w.-]*\.(?:com|org|net|edu|gov|info|io|dev|ai|app|co|uk|de|fr)
                      \b (?:/[^\s<>"]*)? ) (?<![.,;:!?'’]) )
        | \d{4}-\d\d-\d\d | \d+/\d+/\d+ | \d+(?::\d\d)+ | \d+(?:st|nd|rd|th)\b
        | (?<![\d/^.])(?:\d+\ )?\d+/\d+(?![\d/^]|\.\d)
        | (?<![\d,])\d+,\d\d?(?!,?\d)
        | (?P<number> (?:(?<![^\s(])[-−](?<!\d\s[-−]))? (?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)? | \d+(?:\.\d+)? | (?<![\w.])\.\d+)
                      (?:e-?\d+|k\b)? )
        | (?<![a-z])x(?=\d) | ['’]s\b | [^\W\d_²³][^\W_²³]*(?:['’](?!s\b)[^\W\d_]+)* | \*\* | \S
        )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
# The last three are the call language's own marks, which the user's words must not be able to spell.
_SAME = {"×": "*", "÷": "/", "−": "-", "–": "-", "’": "'", "‘": "'", "“": '"', "”": '"', ";": ",", "|": ",", "@": "at"}
_PLAIN = str.maketrans(_SAME)

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_COUNTS = {word: n for n, word in enumerate(_SMALL.split())} | {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"thousand": 10**3, "grand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_AND_A = {"half": Decimal("0.5"), "quarter": Decimal("0.25")}
DECIMAL = re.compile(r"-?\d*\.?\d+")


def read(text: str) -> list[Word]:
    """Lower case, without accents, with numbers as digits and each web address as one short word."""
    pieces = list(_pieces(unicodedata.normalize("NFC", text)))
    texts = [piece.text for piece in pieces]
    words, start = [], 0
    while start < len(pieces):
        number, end = _number(texts, start)
        words.append(Word(number, "".join(piece.typed for piece in pieces[start:end])))
        start = end
    return words


def plain(words: Words) -> str:
    return " ".join(word.text for word in words)


def as_typed(words: Words) -> str:
    return "".join(word.typed for word in words).strip()


def is_number(text: str) -> bool:
    return bool(re.match(r"-?\.?\d", text))


def _pieces(text: str) -> Iterator[Word]:
    links = 0
    for found in _PIECE.finditer(text):
        if found["link"]:
            links += 1
            yield Word(LINK + (str(links) if links > 1 else ""), found[0])
            continue
        letters = unicodedata.normalize("NFD", found[0].strip().lower())
        simple = "".join(letter for letter in letters if not unicodedata.combining(letter)).translate(_PLAIN)
        if found["number"]:
            simple = simple.replace(",", "")
        yield Word(simple.replace(" ", "+") or "'", found[0])


def _number(texts: list[str], start: int) -> tuple[str, int]:
    """The number that is spelt from `start` on and where it ends, or else the one word there."""
    if texts[start] == "negative" and start + 1 < len(texts) and texts[start + 1] != "negative":
        number, end = _number(texts, start + 1)
        return (f"-{number}", end) if number[0].isdigit() else (texts[start], start + 1)
    total, end, last_scale = Decimal(0), start, 10**15
    while group := _group(texts, end + (end > start and texts[end : end + 1] in (["and"], [","]))):
        value, after = group
        scale = _SCALES.get(texts[after], 1) if after < len(texts) else 1
        # In "5 million and 2 million" or "a thousand and 20", the second is a number of its own.
        if scale >= last_scale or (end > start and (is_number(texts[after - 1]) or is_number(texts[start]))):
            break
        total, end, last_scale = total + value * scale, after + (scale > 1), scale
    if end <= start + 1 and texts[start] not in _COUNTS:
        return texts[start], start + 1
    return f"{total.normalize():f}", end


def _group(texts: list[str], at: int) -> tuple[Decimal, int] | None:
    """What may stand before "thousand": "three hundred and five", "2.5", "half a", "two and a half"."""
    match texts[at : at + 3]:
        case ["half", "a", scale] if scale in _SCALES:
            return _AND_A["half"], at + 2
        case ["a", scale, *_] if scale == "hundred" or (scale in _SCALES and scale != "grand"):
            value, at = Decimal(1), at + 1
        case ["hundred", *_]:
            value = Decimal(1)
        case ["point", digit, *_] if _COUNTS.get(digit, 10) < 10:
            value = Decimal(0)
        case [digits, *_] if DECIMAL.fullmatch(digits) and len(digits) < 16:
            value, at = Decimal(digits), at + 1
        case _:
            if not (count := _count(texts, at)):
                return None
            value, at = Decimal(count[0]), count[1]
    if texts[at : at + 1] == ["hundred"]:
        value, at = value * 100, at + 1
        rest = _count(texts, at + (texts[at : at + 1] == ["and"]))
        if rest and texts[rest[1] : rest[1] + 1] != ["hundred"]:
            value, at = value + rest[0], rest[1]
    match texts[at:]:
        case ["and", "a" | "one", part, *_] if part in _AND_A:
            return value + _AND_A[part], at + 3
        case ["point", digits, *_] if digits.isdecimal():
            return value + Decimal(f"0.{digits}"), at + 2
        case ["point", *following]:
            digits = ""
            while (count := _count(following, len(digits))) and count[0] < 10:
                digits += str(count[0])
            if digits:
                return value + Decimal(f"0.{digits}"), at + 1 + len(digits)
            if count:
                return value + Decimal(f"0.{count[0]}"), at + 1 + count[1]
    return value, at


def _count(texts: list[str], at: int) -> tuple[int, int] | None:
    """A number under a hundred, in words."""
    match texts[at : at + 3]:
        case [tens, "-", ones] if _COUNTS.get(tens, 0) >= 20 and 0 < _COUNTS.get(ones, 0) < 10:
            return _COUNTS[tens] + _COUNTS[ones], at + 3
        case [tens, ones, *_] if _COUNTS.get(tens, 0) >= 20 and 0 < _COUNTS.get(ones, 0) < 10:
            return _COUNTS[tens] + _COUNTS[ones], at + 2
        case [word, *_] if word in _COUNTS:
            return _COUNTS[word], at + 1
    return None
