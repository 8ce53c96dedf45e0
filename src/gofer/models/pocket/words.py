"""Splits text into the plain words that pocket reads. Each remembers how it was typed, so a copy is exact."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from gofer.text import printable
from gofer.tools.calculator import words_to_digits


class Word(NamedTuple):
    text: str
    typed: str
    """With the white space that followed."""


Words = Sequence[Word]

LINK = "URL"
_PIECE = re.compile(
    r"""(?:
      (?P<link> (?: (?:https?://|www\.) [^\s<>"]+
                  | [a-z][\w.-]* \.(?:com|org|net|edu|gov|info|io|dev|ai|app|co|uk|de|fr)\b (?:/[^\s<>"]*)? )
                (?<![.,;:!?'’]) )
    | \d{4}-\d\d-\d\d | \d+/\d+/\d+ | \d+(?::\d\d)+ | \d+(?:st|nd|rd|th)\b        # dates, times and ordinals
    | (?<![\d/^.]) (?:\d+\ )? \d+/\d+ (?![\d/^]|\.\d)                             # 3/4 and 1 1/2
    | (?<![\d,]) \d+,\d\d? (?!,?\d)                                               # a decimal comma
    | (?P<number> (?: (?<![^\s(]) [-−] (?<!\d\s[-−]) )?
                  (?: \d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)? | \d+(?:\.\d+)? | (?<![\w.])\.\d+ ) (?:e-?\d+|k\b)? )
    | (?<![a-z]) x (?=\d) | ['’]s\b | \*\*
    | [^\W\d_²³] [^\W²³]* (?: ['’](?!s\b) [^\W\d_]+ )*                           # a word
    | \S
    )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
# The last three are the call language's own marks, which the user's words must not be able to spell.
_SAME = {"×": "*", "÷": "/", "−": "-", "–": "-", "’": "'", "‘": "'", "“": '"', "”": '"', ";": ",", "|": ",", "@": "at"}
_PLAIN = str.maketrans(_SAME)
_NEGATIVE = re.compile(r"\bnegative (?=\d)", re.IGNORECASE)
_GRAND = re.compile(r"(?<=\d) grand\b(?! total)", re.IGNORECASE)
_NOTE = re.compile(r"\ba (?:(fiver)|tenner)\b", re.IGNORECASE)
# Number words that are no operand: a period, a rate of pay, or a count of the operands.
_KEPT_IN_WORDS = re.compile(
    r"((?<=\d )a quarter\b(?! of)|\btime and a half\b|\bhalf[ -](?:price|off)\b"
    r"|\b(?:the|these|those) (?:two|three|four|five) (?:numbers|answers|results|values)\b)",
    re.IGNORECASE,
)


def read(text: str) -> list[Word]:
    """Lower case, without accents, with numbers as digits and each web address as one short word."""
    text = unicodedata.normalize("NFC", printable(text))
    typed, in_digits = list(_pieces(text)), _in_digits(text)
    if in_digits == text:
        return typed
    numeric = list(_pieces(in_digits))
    matcher = SequenceMatcher(None, [word.text for word in typed], [word.text for word in numeric], autojunk=False)
    words = []
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        old, new = typed[start:end], numeric[new_start:new_end]
        if len(old) != len(new):
            old = [Word("", "".join(word.typed for word in old)), *[Word("", "")] * len(new)]
        words += [Word(word.text, was.typed) for word, was in zip(new, old, strict=False)]
    return words


def mark(text: str) -> Word:
    """A word of the call language, which nobody typed."""
    return Word(text, f"{text} ")


def plain(words: Words) -> str:
    return " ".join(word.text for word in words)


def as_typed(words: Words) -> str:
    return "".join(word.typed for word in words).strip()


def is_number(text: str) -> bool:
    return bool(re.match(r"-?\.?\d", text))


def _in_digits(text: str) -> str:
    parts = _KEPT_IN_WORDS.split(_NOTE.sub(lambda note: "5" if note[1] else "10", text))
    parts[::2] = map(words_to_digits, parts[::2])
    return _GRAND.sub("k", _NEGATIVE.sub("-", "".join(parts)))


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
