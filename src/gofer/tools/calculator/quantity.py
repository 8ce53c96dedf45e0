"""A number with its unit, and arithmetic on it."""

from collections import defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce

from gofer.errors import ToolError
from gofer.tools.calculator import real, units
from gofer.tools.calculator.errors import MismatchError
from gofer.tools.calculator.real import Real
from gofer.tools.calculator.units import Dimensions, Powers, Unit

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_HIGHEST_POWER = 100
_MOST_UNITS = 12
_NAMED = ("newton", "joule", "watt", "pascal", "volt", "ampere", "ohm", "second")


@dataclass(frozen=True)
class Quantity:
    number: Real
    unit: Powers = ()
    is_percentage: bool = False
    """Written with %, which adds a share and not an amount: 200 + 15% is 230."""

    def __neg__(self) -> "Quantity":
        return replace(self, number=-self.number)

    def plain(self) -> Real:
        """The number, where no unit is allowed. An angle gives its radians."""
        return self.to(()).number

    def to(self, unit: Powers, *, as_difference: bool = False) -> "Quantity":
        if unit == self.unit:
            return Quantity(self.number, unit)
        base = real.multiply(self.number, _size(self.unit))
        gap = dict(_dimensions(self.unit + _raised(unit, Fraction(-1))))
        if gap.keys() == {"radian"}:
            # A hertz is a turn each second. Elsewhere an angle that is left out is in radians.
            if not any(each.symbol.endswith("Hz") for each, _ in self.unit + unit):
                base = real.multiply(base, real.power(2 * real.mp.pi, gap["radian"]))
        elif gap and _are_inverse_rates(self.unit, unit):
            base = real.divide(Fraction(1), base)
        elif gap:
            raise _mismatch(self.unit, unit)
        if not as_difference and not (_is_difference(self.unit) or _is_difference(unit)):
            base = real.add(base, _zero(self.unit) - _zero(unit))
        return Quantity(real.divide(base, _size(unit)), _difference(unit) if _is_difference(self.unit) else unit)


def _size(unit: Powers) -> Real:
    return reduce(real.multiply, (real.power(each.size, power) for each, power in unit), Fraction(1))


def _dimensions(unit: Powers) -> Dimensions:
    total: dict[str, Fraction] = defaultdict(Fraction)
    for each, power in unit:
        for name, count in each.dimensions:
            total[name] += count * power
    return frozenset((name, count) for name, count in total.items() if count)


def _raised(unit: Powers, exponent: Fraction) -> Powers:
    return tuple((each, power * exponent) for each, power in unit if exponent)


def _zero(unit: Powers) -> Fraction:
    return unit[0][0].zero if len(unit) == 1 and unit[0][1] == 1 else Fraction(0)


def _is_difference(unit: Powers) -> bool:
    return len(unit) == 1 and unit[0][0].symbol.startswith("Δ")


def _difference(unit: Powers) -> Powers:
    """The unit for a difference of two temperatures, which converts with no offset."""
    return units.product(f"delta_{unit[0][0].name}") if _zero(unit) else unit


def _are_inverse_rates(first: Powers, second: Powers) -> bool:
    """As mpg and L/100km are, or km/h and min/km."""
    rates = all(len(unit) == 2 or "/" in unit_text(unit) for unit in (first, second))
    return rates and not _dimensions(first + second)


def _mismatch(source: Powers, target: Powers) -> MismatchError:
    first, second = (unit_text(unit) or "a plain number" for unit in (source, target))
    if is_money(source) and is_money(target):
        return MismatchError(f"{first} and {second} are different currencies: convert one of them first.")
    return MismatchError(f"Cannot convert {first} to {second}: they measure different things.")


def is_money(unit: Powers) -> bool:
    return bool(unit) and unit[0][1] == 1 and unit[0][0].symbol in units.CURRENCY_SIGNS


def unit_text(unit: Powers) -> str:
    def factor(each: Unit, power: Fraction) -> str:
        if power.denominator > 1:
            return f"{each.symbol}^({power})"
        return each.symbol + ("" if power == 1 else str(power).translate(_SUPERSCRIPTS))

    if all(power < 0 for _, power in unit):
        return "·".join(factor(each, power) for each, power in unit)
    above = "·".join(factor(each, power) for each, power in unit if power > 0)
    return "/".join([above, *(factor(each, -power) for each, power in unit if power < 0)])


def alike(a: Quantity, b: Quantity, *, as_difference: bool = False) -> tuple[Quantity, Quantity]:
    """Both in the first one's unit. Beside money or degrees, a plain number is more of the same."""
    for first, second in ((a, b), (b, a)):
        degrees = _zero(first.unit) or (unit_text(first.unit) == "°" and real.is_exact(second.number))
        if not second.unit and (not second.number or is_money(first.unit) or degrees):
            return Quantity(a.number, first.unit), Quantity(b.number, first.unit)
    if _dimensions(a.unit) != _dimensions(b.unit) and _are_inverse_rates(a.unit, b.unit):
        raise _mismatch(b.unit, a.unit)
    return a, b.to(a.unit, as_difference=as_difference)


def add(a: Quantity, b: Quantity) -> Quantity:
    if b.is_percentage and not a.is_percentage:
        return Quantity(real.multiply(a.number, real.add(Fraction(1), b.number)), a.unit)
    first, second = alike(a, b, as_difference=True)
    return Quantity(real.add(first.number, second.number), first.unit, a.is_percentage and b.is_percentage)


def subtract(a: Quantity, b: Quantity) -> Quantity:
    if _zero(a.unit) and _zero(b.unit):
        return Quantity(real.add(a.number, -b.to(a.unit).number), _difference(a.unit))
    return add(a, -b)


def joined(first: Powers, second: Powers) -> Powers:
    """The product of two units as they are written, with only equal ones merged."""
    powers: dict[Unit, Fraction] = defaultdict(Fraction)
    for each, power in first + second:
        powers[each] += power
    if len(powers) > _MOST_UNITS:
        raise ToolError(f"A value can have at most {_MOST_UNITS} different units.")
    return tuple((each, power) for each, power in powers.items() if power)


def multiply(a: Quantity, b: Quantity) -> Quantity:
    return _simplified(real.multiply(a.number, b.number), a.unit, b.unit)


def divide(a: Quantity, b: Quantity) -> Quantity:
    return _simplified(real.divide(a.number, b.number), a.unit, _raised(b.unit, Fraction(-1)))


def _simplified(number: Real, first: Powers, second: Powers) -> Quantity:
    if not first or not second:
        return Quantity(number, first or second)
    written = Quantity(number, joined(first, second))
    dimensions = _dimensions(written.unit)
    if not dimensions:
        return written.to(())
    kinds: dict[Dimensions, Unit] = {}
    merged = joined((), tuple((kinds.setdefault(each.dimensions, each), power) for each, power in written.unit))
    if len(merged) > 1 and not is_money(merged):
        # 12 V × 2 A is in watts, but kW × h stays as people know it.
        hours = any(each.symbol == "h" and power > 0 for each, power in merged)
        named = (unit for unit in map(units.product, _NAMED) if _dimensions(unit) == dimensions and not hours)
        merged = next(named, merged)
    return written.to(merged, as_difference=True)


def power(base: Quantity, exponent: Quantity) -> Quantity:
    times = exponent.plain()
    if not base.unit:
        return Quantity(real.power(base.number, times))
    unit = _raised(base.unit, times) if real.is_exact(times) else None
    if unit is None or any(max(abs(each.numerator), each.denominator) > _HIGHEST_POWER for _, each in unit):
        raise ToolError(f"A unit can be raised only to a simple power, up to {_HIGHEST_POWER}.")
    return Quantity(real.power(base.number, times), unit)
