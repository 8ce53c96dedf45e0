"""Real numbers: exact fractions while they can be, else 100-digit estimates. Work is bounded before it is done."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import mpmath

from gofer.errors import ToolError

Real: TypeAlias = Any
"""A Fraction or an mpmath float, whose class is made at run time."""

EXACT_DIGITS = 4000
_EXACT_BITS = math.ceil(EXACT_DIGITS * math.log2(10))
_LARGEST_BITS = 10**18
# A context of our own, as mpmath's shared one belongs to whoever else uses it in this process.
mp = mpmath.MPContext()
mp.dps = 100
_NOISE = mp.mpf("1e-90")
_FINE_BELOW = mp.mpf("1e60")


def is_exact(x: Real) -> bool:
    return isinstance(x, Fraction)


def estimate(x: Real) -> Real:
    return mp.mpf(x.numerator) / x.denominator if is_exact(x) else x


def _bits(x: Fraction) -> int:
    return max(x.numerator.bit_length(), x.denominator.bit_length())


def bounded(x: Real) -> Real:
    """Every result passes through here, so no later step can be slow."""
    if is_exact(x):
        return x if _bits(x) <= _EXACT_BITS else estimate(x)
    if not isinstance(x, mp.mpf):
        raise ToolError("The result is not a real number.")
    if not mp.isfinite(x):
        raise ToolError("The result is undefined.")
    if x:
        check_size(mp.mag(x))
    return x


def check_size(bits: Real) -> None:
    if abs(bits) > _LARGEST_BITS:
        raise ToolError(f"The result is too {'large' if bits > 0 else 'small'} even to estimate.")


def fine(x: Real) -> Real:
    """An estimate of x, for a step that depends on its digits near the decimal point."""
    x = estimate(x)
    if abs(x) > _FINE_BELOW:
        raise ToolError("A number there is too large to be known as precisely as that needs.")
    return x


def denoise(x: Real, scale: Real) -> Real:
    """Zero, if x is only what rounding left of numbers as large as `scale`."""
    if abs(x) > abs(scale) * _NOISE:
        return x
    return fine(scale) * 0


def check_zeros(steps: Sequence[Real]) -> None:
    """Beside numbers of very different sizes, as in exp(1e-200) - 1, what `denoise` took away may be the answer."""
    if any(not (x or is_exact(x)) for x in steps):
        sizes = [mp.one, *(abs(estimate(x)) for x in steps if x)]
        if (min(sizes) / max(sizes)) ** 2 <= 100 * _NOISE:
            raise ToolError(f"A difference there is too small to tell from zero with {mp.dps} digits.")


def _apply(operation: Callable[[Real, Real], Real], a: Real, b: Real) -> Real:
    return bounded(operation(a, b) if is_exact(a) and is_exact(b) else operation(estimate(a), estimate(b)))


def add(a: Real, b: Real) -> Real:
    total = _apply(operator.add, a, b)
    return total if is_exact(total) else denoise(total, estimate(a))


def multiply(a: Real, b: Real) -> Real:
    return _apply(operator.mul, a, b)


def divide(a: Real, b: Real) -> Real:
    if not b:
        raise ToolError("Division by zero is undefined.")
    return _apply(operator.truediv, a, b)


def floor(x: Real) -> Fraction:
    if is_exact(x):
        return Fraction(math.floor(x))
    nearest = mp.nint(fine(x))
    return Fraction(int(mp.floor(x) if denoise(x - nearest, x) else nearest))


def modulo(a: Real, b: Real) -> Real:
    return add(a, -multiply(b, floor(divide(a, b))))


def whole(x: Real, needed_by: str) -> int:
    below = floor(x)
    if add(x, -below):
        raise ToolError(f"{needed_by} needs a whole number.")
    return int(below)


def power(base: Real, exponent: Real) -> Real:
    if not base:
        return divide(Fraction(1), base) if exponent < 0 else base if exponent else Fraction(1)
    if base < 0:
        ratio = exponent if is_exact(exponent) else floor(exponent)
        if add(exponent, -ratio) or ratio.denominator % 2 == 0:
            raise ToolError("The result is not a real number.")
        return power(-base, exponent) * (-1 if ratio.numerator % 2 else 1)
    if base == 1:
        return base
    if is_exact(base) and is_exact(exponent):
        root = _exact_root(base, exponent.denominator)
        if root is not None and (_bits(root) - 1) * abs(exponent.numerator) <= _EXACT_BITS:
            return bounded(root**exponent.numerator)
    return exp(ln(base) * estimate(exponent))


def ln(x: Real) -> Real:
    # log1p keeps what an estimate of 1 + 1e-200 would lose.
    return mp.log1p(estimate(x - 1)) if 0.5 < x < 2 else mp.log(estimate(x))


def exp(x: Real) -> Real:
    check_size(x)
    return bounded(mp.exp(estimate(x))) if x else Fraction(1)


def _exact_root(x: Fraction, degree: int) -> Fraction | None:
    if degree == 1:
        return x
    if degree > _bits(x):
        return None
    top, bottom = (
        math.isqrt(part) if degree == 2 else int(mp.nint(mp.exp(mp.log(part) / degree)))
        for part in x.as_integer_ratio()
    )
    return Fraction(top, bottom) if (top**degree, bottom**degree) == x.as_integer_ratio() else None
