"""The named functions and constants."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce

from gofer.errors import ToolError
from gofer.tools.calculator import quantity, real
from gofer.tools.calculator.quantity import Quantity
from gofer.tools.calculator.real import Real, mp

CONSTANTS = {"π": +mp.pi, "τ": 2 * mp.pi, "e": +mp.e, "φ": +mp.phi}
_EXACT_FACTORIALS = 1500
_ONE, _HALF = Fraction(1), Fraction(1, 2)


@dataclass(frozen=True)
class Function:
    apply: Callable[..., Quantity]
    least: int = 1
    most: float = 1


def _of_numbers(function: Callable[..., Real], least: int = 1, most: float = 1) -> Function:
    return Function(lambda *args: Quantity(real.bounded(function(*(arg.plain() for arg in args)))), least, most)


def _of_integers(name: str, function: Callable[..., int | Real], least: int = 2, most: float = 2) -> Function:
    def apply(*args: Real) -> Real:
        result = function(*(real.whole(arg, name) for arg in args))
        return Fraction(result) if isinstance(result, int) else result

    return _of_numbers(apply, least, most)


def _in_unit(function: Callable[..., Real], least: int = 1, most: float = 1) -> Function:
    """For a function whose result has the unit of its arguments."""

    def apply(*args: Quantity) -> Quantity:
        first = next((arg for arg in args if arg.unit), args[0])
        return Quantity(function(*(quantity.alike(first, arg)[1].number for arg in args)), first.unit)

    return Function(apply, least, most)


def _wave(function: Callable[[Real], Real], x: Real) -> Real:
    return real.denoise(function(real.fine(x)), real.estimate(x))


def _ratio(above: Callable[[Real], Real], below: Callable[[Real], Real]) -> Function:
    def apply(x: Real) -> Real:
        if not (divisor := below(x)):
            raise ToolError("The function is undefined at that angle.")
        return real.divide(above(x), divisor)

    return _of_numbers(apply)


def _smooth(function: Callable[[Real], Real], *, grows: bool = False) -> Function:
    def apply(x: Real) -> Real:
        if grows:
            real.check_size(abs(x))
        return function(real.estimate(x))

    return _of_numbers(apply)


def _log(x: Real, base: Real = Fraction(10)) -> Real:
    if x <= 0 or base <= 0 or base == 1:
        raise ToolError("A logarithm needs a positive number, and a positive base other than 1.")
    result = real.divide(real.ln(x), real.ln(base))
    nearest = Fraction(int(mp.nint(result))) if abs(result) < 10**6 else _ONE
    return nearest if real.is_exact(x) and real.is_exact(base) and real.power(base, nearest) == x else result


def _root(x: Quantity, degree: Quantity) -> Quantity:
    return quantity.power(x, Quantity(real.divide(_ONE, degree.plain())))


def _rounded(x: Real, step: Real) -> Real:
    """Halves go away from zero, as at school."""
    steps = real.floor(real.add(abs(real.divide(x, step)), _HALF))
    return real.multiply(steps if x >= 0 else -steps, abs(step))


def _round(x: Quantity, places: Quantity | None = None) -> Quantity:
    count = real.whole(places.plain(), "Rounding") if places else 0
    return Quantity(_rounded(x.number, real.power(Fraction(10), Fraction(-count))), x.unit)


def _significant(x: Quantity, figures: Quantity) -> Quantity:
    lead = real.floor(_log(abs(x.number))) + 1 if x.number else 0
    return _round(x, Quantity(real.add(figures.plain(), Fraction(-lead))))


def _gamma(x: Real) -> Real:
    real.check_size(abs(x))
    below = real.floor(x)
    if not real.add(x, -below):
        if below < 1:
            raise ToolError("A negative whole number has no factorial.")
        if below <= _EXACT_FACTORIALS:
            return Fraction(math.factorial(int(below) - 1))
    return real.bounded(mp.gamma(real.estimate(x)))


def _factorial(x: Real) -> Real:
    return _gamma(real.add(x, _ONE))


def _double_factorial(n: int) -> Real:
    if n < 0:
        raise ToolError("A negative whole number has no factorial.")
    even = real.multiply(_factorial(Fraction(n // 2)), real.power(Fraction(2), Fraction(n // 2)))
    return (
        math.prod(range(n, 0, -2))
        if n <= _EXACT_FACTORIALS
        else real.divide(_factorial(Fraction(n)), even)
        if n % 2
        else even
    )


def _arrangements(n: int, k: int, *, ordered: bool) -> Real:
    if n < 0 or k < 0:
        raise ToolError("Counting choices needs numbers that are not negative.")
    if k > n or (k if ordered else min(k, n - k)) * n.bit_length() <= 8 * real.EXACT_DIGITS:
        return math.perm(n, k) if ordered else math.comb(n, k)
    count = real.divide(_factorial(Fraction(n)), _factorial(Fraction(n - k)))
    return count if ordered else real.divide(count, _factorial(Fraction(k)))


def _lcm(*numbers: int) -> Real:
    def step(a: Real, b: int) -> Real:
        return real.bounded(Fraction(math.lcm(real.whole(a, "lcm"), b)))

    return reduce(step, numbers, _ONE)


def _total(*numbers: Real) -> Real:
    return reduce(real.add, numbers)


def _mean(*numbers: Real) -> Real:
    return real.divide(_total(*numbers), Fraction(len(numbers)))


def _sorted(numbers: tuple[Real, ...]) -> list[Real]:
    return sorted(numbers, key=None if all(map(real.is_exact, numbers)) else real.estimate)


def _median(*numbers: Real) -> Real:
    return _mean(*_sorted(numbers)[(len(numbers) - 1) // 2 : len(numbers) // 2 + 1])


def _squares(*numbers: Real) -> Real:
    return _total(*(real.multiply(each, each) for each in numbers))


def _sample_variance(*numbers: Real) -> Real:
    mean = _mean(*numbers)
    return real.divide(_squares(*(real.add(each, -mean) for each in numbers)), Fraction(len(numbers) - 1))


def _compounded(yearly_rate: Quantity, months: Quantity) -> tuple[Real, Real]:
    """What 1 grows to in that many months, and what 1 paid in at the end of each month comes to."""
    if not yearly_rate.is_percentage or months.plain() <= 0:
        raise ToolError("Give an amount, a yearly rate with its % sign, and a positive number of months.")
    rate = real.divide(yearly_rate.plain(), Fraction(12))
    growth = real.power(real.add(_ONE, rate), months.plain())
    return growth, real.divide(real.add(growth, -_ONE), rate) if rate else months.plain()


def _saved(deposit: Quantity, yearly_rate: Quantity, months: Quantity) -> Quantity:
    return quantity.multiply(deposit, Quantity(_compounded(yearly_rate, months)[1]))


def _loan_payment(loan: Quantity, yearly_rate: Quantity, months: Quantity) -> Quantity:
    return quantity.multiply(loan, Quantity(real.divide(*_compounded(yearly_rate, months))))


_sin, _cos = partial(_wave, mp.sin), partial(_wave, mp.cos)
FUNCTIONS = {
    "sqrt": Function(partial(_root, degree=Quantity(Fraction(2)))),
    "cbrt": Function(partial(_root, degree=Quantity(Fraction(3)))),
    "root": Function(_root, 2, 2),
    "sqr": Function(lambda x: quantity.multiply(x, x)),
    "pow": Function(quantity.power, 2, 2),
    "exp": _of_numbers(real.exp),
    "ln": _of_numbers(partial(_log, base=CONSTANTS["e"])),
    "log": _of_numbers(_log, 1, 2),
    "log10": _of_numbers(_log),
    "log2": _of_numbers(partial(_log, base=Fraction(2))),
    "sin": _of_numbers(_sin),
    "cos": _of_numbers(_cos),
    "tan": _ratio(_sin, _cos),
    "cot": _ratio(_cos, _sin),
    "sec": _ratio(lambda _: _ONE, _cos),
    "csc": _ratio(lambda _: _ONE, _sin),
    **{name: _smooth(getattr(mp, name)) for name in ("asin", "acos", "atan", "acot", "asinh", "acosh", "atanh")},
    **{name: _smooth(getattr(mp, name), grows=True) for name in ("sinh", "cosh", "tanh")},
    "atan2": Function(lambda y, x: Quantity(mp.atan2(*(real.estimate(v.number) for v in quantity.alike(y, x)))), 2, 2),
    "hypot": _in_unit(lambda *sides: real.power(_squares(*sides), _HALF), 2, math.inf),
    "abs": _in_unit(abs),
    "sign": Function(lambda x: Quantity(Fraction((x.number > 0) - (x.number < 0)))),
    "floor": _in_unit(real.floor),
    "ceil": _in_unit(lambda x: -real.floor(-x)),
    "trunc": _in_unit(lambda x: real.floor(x) if x >= 0 else -real.floor(-x)),
    "round": Function(_round, 1, 2),
    "nearest": _in_unit(_rounded, 2, 2),
    "sigfig": Function(_significant, 2, 2),
    "mod": _in_unit(real.modulo, 2, 2),
    "factorial": _of_numbers(_factorial),
    "double_factorial": _of_integers("!!", _double_factorial, 1, 1),
    "gamma": _of_numbers(_gamma),
    "choose": _of_integers("choose", partial(_arrangements, ordered=False)),
    "permute": _of_integers("permute", partial(_arrangements, ordered=True)),
    "gcd": _of_integers("gcd", math.gcd, 2, math.inf),
    "lcm": _of_integers("lcm", _lcm, 2, math.inf),
    "bitand": _of_integers("&", operator.and_),
    "bitor": _of_integers("|", operator.or_),
    "xor": _of_integers("xor", operator.xor),
    "shl": _of_integers("<<", lambda n, by: real.multiply(Fraction(n), real.power(Fraction(2), Fraction(by)))),
    "shr": _of_integers(
        ">>", lambda n, by: real.floor(real.divide(Fraction(n), real.power(Fraction(2), Fraction(by))))
    ),
    "sum": _in_unit(_total, 1, math.inf),
    "product": Function(lambda *factors: reduce(quantity.multiply, factors), 1, math.inf),
    "mean": _in_unit(_mean, 1, math.inf),
    "median": _in_unit(_median, 1, math.inf),
    "min": _in_unit(lambda *numbers: _sorted(numbers)[0], 1, math.inf),
    "max": _in_unit(lambda *numbers: _sorted(numbers)[-1], 1, math.inf),
    "loan_payment": Function(_loan_payment, 3, 3),
    "savings_total": Function(_saved, 3, 3),
    "sample_variance": _of_numbers(_sample_variance, 2, math.inf),
    "sample_stdev": _in_unit(lambda *numbers: real.power(_sample_variance(*numbers), _HALF), 2, math.inf),
}


def call(name: str, *args: Quantity) -> Quantity:
    function = FUNCTIONS[name]
    if not function.least <= len(args) <= function.most:
        limit = f"at least {function.least}" if len(args) < function.least else f"at most {function.most}"
        raise ToolError(f"{name} takes {limit} of the numbers between its brackets, and was given {len(args)}.")
    return function.apply(*args)
