"""Writes numbers for people and for programs."""

import re
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, Inexact
from fractions import Fraction

from gofer.errors import ToolError
from gofer.tools.calculator import real
from gofer.tools.calculator.quantity import is_money, unit_text
from gofer.tools.calculator.real import Real
from gofer.tools.calculator.units import Powers

SHOWN_DIGITS = 10
VALUE_DIGITS = 30
_WORDS = {"day", "week", "month", "year", "decade", "cup", "acre", "ton", "bit", "cent", "turn", "furlong", "fathom"}
_ROMAN = dict(
    zip(
        ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"],
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        strict=True,
    )
)


def _rounded(x: Real, digits: int) -> tuple[Decimal, bool]:
    context = Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)
    if real.is_exact(x):
        return context.normalize(context.divide(x.numerator, x.denominator)), not context.flags[Inexact]
    # An estimate that is 0.5 to its last trusted digit, as sin 30° is, may as well be shown as equal.
    return context.normalize(Decimal(real.mp.nstr(x, 80))), not context.flags[Inexact] and abs(x) < 10**60


def decimal(x: Real, digits: int, exact_digits: int) -> tuple[str, bool]:
    """The number to `digits` figures, or whole if it ends within `exact_digits`; and whether nothing was lost."""
    if real.is_exact(x) and x.denominator == 1:
        return str(x), True
    number, whole = _rounded(x, exact_digits if real.is_exact(x) else digits)
    if not whole:
        # Every digit before the point is kept, with two after it.
        number, whole = _rounded(x, max(digits, number.adjusted() + 3) if number.adjusted() < 21 else digits)
    return (f"{number:f}" if -7 <= number.adjusted() < 21 else f"{number:e}".replace("e+", "e")), whole


def with_unit(number: str, unit: Powers) -> str:
    symbol = unit_text(unit)
    if is_money(unit):
        return re.sub("^-?", lambda sign: sign[0] + symbol[0], number) + symbol[1:]
    if not re.fullmatch(r"1|\d+/\d+", number) and symbol.rpartition(" ")[2] in _WORDS:
        symbol += "s"
    return f"{number}{'' if symbol in ('', '°') else ' '}{symbol}"


def amount(x: Real, unit: Powers) -> tuple[str, bool]:
    """The number and unit as a person would write them, and whether nothing was lost."""
    number, whole = decimal(x, SHOWN_DIGITS, 13 if unit else 20)
    if is_money(unit) and re.fullmatch(r"-?\d+\.\d+", number):
        # Less than one keeps its digits, as a price for each gram needs them.
        places = 2 if abs(x) >= 1 and not whole else max(2, len(number.partition(".")[2]))
        number = f"{Decimal(number):.{places}f}"
    return with_unit(number, unit), whole


def formatted(x: Real, style: str) -> tuple[str, bool]:
    """For "to hex", "as a fraction" and the like."""
    if style == "scientific":
        number, whole = _rounded(x, SHOWN_DIGITS)
        return f"{number:e}".replace("e+", "e"), whole
    if style == "fraction":
        if not real.is_exact(x):
            raise ToolError("That number is not known exactly, so it has no fraction.")
        return str(Fraction(x)), True
    count = real.whole(x, f"Writing it in {style}")
    if style == "roman":
        return _roman(count), True
    return format(count, {"hex": "#x", "binary": "#b", "octal": "#o"}[style]), True


def _roman(count: int) -> str:
    if not 0 < count < 4000:
        raise ToolError("Roman numerals run from 1 to 3999.")
    letters = ""
    for letter, worth in _ROMAN.items():
        times, count = divmod(count, worth)
        letters += letter * times
    return letters
