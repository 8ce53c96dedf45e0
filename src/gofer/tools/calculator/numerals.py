"""Numbers written in figures: separators, exponents, bases and fractions."""

import re
from fractions import Fraction

from gofer.errors import ToolError
from gofer.tools.calculator import real
from gofer.tools.calculator.errors import UnreadableError
from gofer.tools.calculator.real import Real

_BASED = r"0[xX][\da-fA-F]+(?:_[\da-fA-F]+)*(?:\.[\da-fA-F]+)?|0[bB][01]+(?:[_.][01]+)*|0[oO][0-7]+(?:[_.][0-7]+)*"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_SPACED = r"\d{1,3}(?: \d{3})+(?![\d⁄])(?:[.,]\d+)?"
NUMERAL = re.compile(rf"{_BASED}|\d+⁄\d+|(?:{_SPACED}|\.?\d+(?:[_.,]\d+)*(?:\.(?![\w.]))?){_EXPONENT}", re.A)
NUMERAL_IN_LIST = re.compile(rf"{_BASED}|\d+⁄\d+|\.?\d+(?:[_.]\d+)*{_EXPONENT}", re.A)
"""Where commas separate a function's arguments."""
_GROUPED_BY_COMMAS = re.compile(r"[1-9]\d{0,2}(?:(?:,\d{3})+|(?:,\d{2})+,\d{3})(?:\.\d*)?")
_GROUPED_BY_POINTS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_BASES = {"0x": 16, "0b": 2, "0o": 8}


def standard(numeral: str, *, decimal_comma: bool = False) -> str:
    """The same number with no grouping and a decimal point. `decimal_comma` settles 1,250 and 1.250."""
    # Python refuses to read much longer integers, and one typed character can stand for several digits.
    if len(numeral) > real.EXACT_DIGITS:
        raise ToolError(f"A number can have at most {real.EXACT_DIGITS:,} digits.")
    numeral = re.sub("[ _]", "", numeral.lower()).replace("⁄", "/")
    if numeral[:2] in _BASES:
        return numeral
    digits, mark, exponent = numeral.partition("e")
    either_way = len(re.findall("[.,]", digits)) == 1
    if _GROUPED_BY_COMMAS.fullmatch(digits) and not (either_way and decimal_comma):
        digits = digits.replace(",", "")
    elif _GROUPED_BY_POINTS.fullmatch(digits) and (decimal_comma or not either_way):
        digits = digits.replace(".", "")
    if len(re.findall("[.,]", digits)) > 1:
        raise UnreadableError(f"The commas and points in {numeral} are ambiguous. Write it like 1250.5.")
    digits = digits.replace(",", ".").removesuffix(".")
    return ("0" if digits.startswith(".") else "") + digits + mark + exponent


def has_decimal_comma(numeral: str) -> bool:
    """True where the comma can be nothing else, as in 1,5."""
    return bool(re.fullmatch(r"[\d. ]+,\d+", numeral)) and not _GROUPED_BY_COMMAS.fullmatch(numeral)


def value(numeral: str) -> Real:
    """Of a standard numeral, or a mixed fraction such as "1 1/2"."""
    if base := _BASES.get(numeral[:2]):
        whole, _, part = numeral[2:].partition(".")
        if "." in part:
            raise UnreadableError(f"{numeral} has more than one point.")
        return real.bounded(Fraction(int(whole + part, base), base ** len(part)))
    if " " in numeral:
        return real.add(*map(value, numeral.split()))
    if "/" in numeral:
        return real.divide(*map(value, numeral.split("/")))
    digits, _, exponent = numeral.partition("e")
    if len(exponent) > 20:
        raise ToolError("That exponent is too large.")
    number = Fraction(digits)
    return real.multiply(number, real.power(Fraction(10), Fraction(exponent))) if exponent else number
