"""What a unit's name can mean. pint knows the units; this module knows how people write them."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from gofer.tools.calculator import real
from gofer.tools.calculator.real import Real

Dimensions = frozenset[tuple[str, Fraction]]


@dataclass(frozen=True)
class Unit:
    symbol: str
    size: Real
    """In base units. Angles are counted in turns, which keeps degrees exact."""
    dimensions: Dimensions
    zero: Fraction = Fraction(0)
    """Where a temperature scale starts, in kelvins."""


Powers = tuple[tuple[Unit, Fraction], ...]
"""A product of units, such as km¹ h⁻¹."""


def _table(text: str) -> dict[str, list[str]]:
    rows = (row.split("=") for row in re.split(r"[;\n]", text) if row.strip())
    return {name.strip(): meanings.split() for names, meanings in rows for name in names.split(",")}


# Names that pint lacks, or reads as few people mean them. Of several meanings, the likeliest is first.
_MEANINGS = _table("""
    C = degC coulomb cup; c = degC speed_of_light cup; F = degF farad; f = degF; R, °r = degR
    °c, degc, centigrade, celcius = degC; °f, degf, farenheit = degF; °k = kelvin; k = kelvin kilometer
    ' = foot arcminute; " = inch arcsecond; °, degs = degree; m = meter minute; M = meter molar
    minute, minutes = minute arcminute; second, seconds = second arcsecond
    oz, ozs, ounce, ounces = ounce fluid_ounce; pound, pounds, lb, lbs = pound force_pound
    pt = pint point; nm = nanometer nautical_mile newton*meter; Nm = newton*meter; NM = nautical_mile
    t = tonne teaspoon; T = tesla tablespoon; tbs, tbl, tblsp = tablespoon; st = stone; gm, gms = gram
    mcg = microgram; mil, mils = thou milliliter; AU = astronomical_unit; Gal = gallon; ML, Ml = milliliter
    KM, Km = kilometer; CM, Cm = centimeter; MM = millimeter; KG, Kg = kilogram; MG = milligram; G = gram gauss
    wk, wks = week; mo, mos = month; y = year; Cal = kilocalorie; barrel, barrels, bbl = oil_barrel
    b = bit byte; kb, Kb = kilobit kilobyte; KB = kilobyte; mb = megabyte millibar; gb = gigabyte; tb = terabyte
    pb = petabyte; Mb = megabit; Gb = gigabit; Tb = terabit; kib = kibibyte; mib = mebibyte; gib = gibibyte
    tib = tebibyte; bps = bit/second; kbps = kilobit/second; mbps = megabit/second; gbps = gigabit/second
    MBps = megabyte/second; kw, KW = kilowatt; kwh = kilowatt_hour; mwh = megawatt_hour; wh = watt_hour; w = watt
    mah = milliampere_hour; v = volt; j = joule; kj = kilojoule; hz = hertz; khz = kilohertz; mhz = megahertz
    ghz = gigahertz; pa = pascal; kpa = kilopascal; hpa = hectopascal; mpa = megapascal; mmhg = mmHg; inhg = inHg
    mph = mile/hour; kph, kmh, kmph = kilometer/hour; mps = meter/second; fps = foot/second; kts = knot
    mpg = mile/gallon; kmpl = kilometer/liter; rpm = turn/minute; rev, revs = turn; ftlb = foot*force_pound
    sqm = meter*meter; sqkm = kilometer*kilometer; sqft = foot*foot; sqin = inch*inch; sqmi = mile*mile
    ac, acre, acres = international_acre; kms = kilometer; cms = centimeter
    PS = metric_horsepower; metric_tonne = tonne; us_gallon, us_gallons, us_gal = gallon
    us_cup, us_cups = cup; us_pint, us_pints, us_pt = pint; us_quart, us_quarts, us_qt = quart
    fl_oz, fl_ounce, fl_ounces, fluid_oz, us_fl_oz = fluid_ounce; uk_fl_oz, imperial_fl_oz = imperial_fluid_ounce
    pound_force, pounds_force = force_pound; troy_oz = troy_ounce
""")
_OWN_DEFINITIONS = [
    "decade_of_years = 10 * year = _ = decades_of_years",
    "international_acre = 43560 * foot ** 2",
    "nibble = 4 * bit",
    "liters_per_100_km = liter / (100 * kilometer)",
    "metric_cup = 250 * milliliter",
]
_MEANINGS |= _table("decade, decades = decade_of_years; l_per_100_km = liters_per_100_km")
# Where pint's symbol is obscure, or hides which of several units was taken.
_SYMBOLS = {
    "cup": "US cup",
    "gallon": "US gal",
    "quart": "US qt",
    "pint": "US pt",
    "fluid_ounce": "US fl oz",
    "ton": "short ton",
    "liter": "L",
    "milliliter": "mL",
    "year": "yr",
    "day": "day",
    "degree": "°",
    "point": "point",
    "thou": "thou",
    "international_acre": "acre",
    "oil_barrel": "bbl",
    "decade_of_years": "decade",
    "liters_per_100_km": "L/100km",
}
# pint finds a unit in nearly any short word: "am" is an attometre, "cat" a hundredth of a technical atmosphere.
_NOT_UNITS = {"am", "at", "are", "as", "has", "count", "dot", "pin", "dam"}
_NOT_PREFIXED = {"technical_atmosphere", "inch", "are", "year", "day", "hour", "thou", "speed_of_light", "cup", "point"}

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪৳"
_MONEY = _table("dollar, dollars, buck, bucks, usd = $; euro, euros, eur = €; gbp, quid = £; yen, jpy = ¥; inr = ₹")


def _money(sign: str) -> Powers:
    return ((Unit(sign, Fraction(1), frozenset({(sign, Fraction(1))})), Fraction(1)),)


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(non_int_type=Fraction)
    for definition in _OWN_DEFINITIONS:
        registry.define(definition)
    return registry


@lru_cache(maxsize=1024)
def meanings(name: str) -> tuple[Powers, ...]:
    """The units that a name can stand for, likeliest first. Words of a name are joined by underscores."""
    lower = name.lower()
    if sign := next((each for each in CURRENCY_SIGNS if [each] == _MONEY.get(lower, [name])), None):
        return (_money(sign),)
    if lower in _NOT_UNITS or len(name) > 40:
        return ()
    country = re.sub("^(uk|us)_", lambda found: found[0].upper(), lower)
    for spelling in (name, lower, country):
        if spelling in _MEANINGS:
            return tuple(product(meaning) for meaning in _MEANINGS[spelling])
        if found := _known(spelling):
            return (product(found),)
    return ()


def _known(name: str) -> str | None:
    """pint's full name for this one, if it is a unit that arithmetic works on."""
    for prefix, unit, _ in _registry().parse_unit_name(name):
        definition = _registry()._units[unit]
        odd_prefix = prefix and (unit in _NOT_PREFIXED or not definition.is_multiplicative)
        if not odd_prefix and not definition.is_logarithmic:
            return str(prefix + unit)
    return None


def product(names: str) -> Powers:
    """Reads pint's names joined by * and /."""
    return tuple(
        (_unit(name), Fraction(-1 if sign == "/" else 1)) for sign, name in re.findall(r"([*/]?)([^*/]+)", names)
    )


@cache
def _unit(name: str) -> Unit:
    registry = _registry()
    name = registry.get_name(name)
    size, base = registry.get_root_units(name, check_nonmult=False)
    dimensions = {part: Fraction(power) for part, power in base._units.items() if part != "count"}
    size = Fraction(size)
    if angles := dimensions.get("radian"):
        rounded_turn = Fraction(registry.get_root_units("turn")[0])
        in_turns = size / rounded_turn**angles
        size = in_turns if _is_defined(in_turns) else real.divide(size, real.power(2 * real.mp.pi, angles))
    elif not _is_defined(size):
        size = real.estimate(size)
    zero = Fraction(getattr(registry._units[name].converter, "offset", 0))
    symbol = _SYMBOLS.get(name) or registry.get_symbol(name)
    return Unit(
        symbol if symbol.startswith("Δ") else symbol.replace("_", " "), size, frozenset(dimensions.items()), zero
    )


def _is_defined(size: Fraction) -> bool:
    """False for a size that holds pint's 50 digits of π, or a float."""
    return len(str(size.numerator).strip("0")) + len(str(size.denominator).strip("0")) < 30
