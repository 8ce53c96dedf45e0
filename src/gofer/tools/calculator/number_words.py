"""Turns numbers written in English words into digits."""

import re
from decimal import Context
from fractions import Fraction

_ONES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SMALL = {word: value for value, word in enumerate(_ONES + _TEENS)} | dict(zip(_TENS, range(20, 100, 10), strict=True))
_ILLIONS = ["thousand", "million", "billion", "trillion", "quadrillion", "quintillion"]
SCALES = {"dozen": 12, "hundred": 100, "lakh": 10**5, "crore": 10**7} | {
    word: 1000**power for power, word in enumerate(_ILLIONS, 1)
}
ORDINALS = dict(
    zip(["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"], range(3, 11), strict=True)
)
_PARTS = ORDINALS | {"half": 2, "halve": 2, "quarter": 4, "twelfth": 12, "sixteenth": 16, "hundredth": 100}

_DIGIT, _SCALE = "|".join(_ONES), "|".join(SCALES)
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_ONES[1:])})\b)?|{'|'.join(_TEENS)}|{_DIGIT})\b"
_FIGURES = r"(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,9})?"
_PART = rf"(?:{'|'.join(_PARTS)})s?\b"
_START = re.compile(rf"(?<![\w.,])(?:{_FIGURES}|{_BELOW_100}|an?\b|half\b|point\b|(?:{_SCALE})\b)", re.I | re.A)


class _Reader:
    """Reads one number that starts at a place in the text."""

    def __init__(self, text: str, at: int) -> None:
        self.text, self.at = text, at

    def take(self, pattern: str) -> str | None:
        """Moves past the pattern and gives its group, if it comes next."""
        found = re.compile(pattern, re.I | re.A).match(self.text, self.at)
        if not found:
            return None
        self.at = found.end()
        return found[1].lower()

    def number(self) -> Fraction | None:
        value = self.lead()
        if value is None:
            return None
        # "5 quarters" are coins, and "twenty-third" is no amount.
        if not self.text[self.at - 1].isdigit():
            if value >= 20 and value % 10 == 0 and self.take(rf"[ -](first|second(?= of)|{'|'.join(ORDINALS)})\b"):
                return None
            if part := self.take(rf"[ -]({_PART})"):
                return self.scaled(value / _PARTS[part.removesuffix("s")], joint="(?: of)?(?: a)? ")
        return self.scaled(self.with_fraction(self.whole(value)))

    def lead(self) -> Fraction | None:
        if figures := self.take(rf"({_FIGURES})(?= (?:{_SCALE}|and)\b)"):
            return Fraction(figures.replace(",", ""))
        if self.take(rf"(half) a(?= (?:{_SCALE})\b)"):
            return Fraction(1, 2)
        # Without "of", "a third" is more often the one after the second.
        if self.take(rf"(an?)(?= (?:(?:{_SCALE}|half|quarter)\b|{_PART} of\b))"):
            return Fraction(1)
        if self.take(rf"(?=(point) (?:{_DIGIT})\b)"):
            return Fraction(0)
        if scale := self.take(rf"({_SCALE})\b"):
            return Fraction(SCALES[scale])
        return self.below_100("")

    def below_100(self, joint: str) -> Fraction | None:
        words = self.take(rf"{joint}({_BELOW_100})(?![ -]{_PART})" if joint else f"({_BELOW_100})")
        return Fraction(sum(_SMALL[word] for word in re.split("[ -]", words))) if words else None

    def whole(self, value: Fraction, below: int = 10**30) -> Fraction:
        """The value with the scales that follow it, and the smaller terms that follow those."""
        smallest = value if value >= 100 and not self.text[self.at - 1].isdigit() else 1
        while True:
            if smallest >= 100:
                before = self.at
                rest = self.below_100("(?: and |[ -])")
                if rest is not None:
                    rest = self.whole(rest, int(smallest))
                    # "One hundred and two hundred" is two numbers.
                    if rest and not self.take(rf"(?= ({self.scales(int(smallest), int(smallest) + 1)})\b)"):
                        value += rest
                    else:
                        self.at = before
            scale = self.take(rf"[ -]({self.scales(int(smallest) + 1, below)})\b")
            if not scale:
                return value
            value, smallest = value * SCALES[scale], SCALES[scale]

    @staticmethod
    def scales(least: int, below: int) -> str:
        return "|".join(word for word, size in SCALES.items() if least <= size < below) or "(?!)"

    def with_fraction(self, value: Fraction) -> Fraction:
        if digits := self.take(rf" ?point((?: (?:{_DIGIT}|oh)\b){{1,12}})"):
            return value + Fraction("0." + "".join(str(_SMALL.get(word, 0)) for word in digits.split()))
        if digits := self.take(rf" point ({_BELOW_100})"):
            return value + Fraction(sum(_SMALL[word] for word in re.split("[ -]", digits)), 100)
        if words := self.take(rf" and ((?:an?|{_DIGIT})[ -]{_PART})"):
            count, part = re.split("[ -]", words)
            return value + Fraction(_SMALL.get(count, 1), _PARTS[part.removesuffix("s")])
        return value

    def scaled(self, value: Fraction, joint: str = " ") -> Fraction:
        """For "two point five million" and "a quarter of a million"."""
        scale = self.take(rf"{joint}({_SCALE})\b") if value.denominator > 1 else None
        return value * SCALES[scale] if scale else value


def words_to_digits(text: str, bar: str = "/") -> str:
    """Makes "2/3 of 21" of "two thirds of twenty-one". All other text stays as it is."""
    pieces, done = [], 0
    for start in _START.finditer(text):
        if start.start() < done:
            continue
        reader = _Reader(text, start.start())
        value = reader.number()
        words = text[start.start() : reader.at]
        if value is None or words[-1].isdigit() or _is_pronoun(words, text[max(start.start() - 8, 0) : start.start()]):
            continue
        ends = 10**12 % value.denominator == 0
        digits = (
            f"{Context(prec=80).divide(value.numerator, value.denominator):f}" if ends else str(value).replace("/", bar)
        )
        pieces += [text[done : start.start()], str(value) if value.denominator == 1 else digits]
        done = reader.at
    return "".join([*pieces, text[done:]])


def _is_pronoun(words: str, before: str) -> bool:
    return words.lower() == "one" and bool(re.search(r"\b(?:which|that|this|the|no|any|last|other) $", before, re.I))
