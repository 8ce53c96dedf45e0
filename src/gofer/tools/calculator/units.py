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
    name: str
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
    t = tonne teaspoon; T = tesla tablespoon; tbs, tbl, tblsp = tablespoon; st = stone
    gm, gms, grm, gramme, grammes = gram
    mcg = microgram; mil, mils = thou milliliter; AU = astronomical_unit; Gal = gallon; ML, Ml = milliliter
    KM, Km, kms = kilometer; CM, Cm, cms = centimeter; MM = millimeter; KG, Kg, kgs, kilo, kilos = kilogram
    MG = milligram; G = gram gauss; lbm = pound; pound_force, pounds_force = force_pound; troy_oz = troy_ounce
    mgs = milligram; mls = milliliter; mtr, mtrs = meter; kilogramme, kilogrammes = kilogram; gbs = gigabyte
    wk, wks = week; mo, mos, mth, mths = month; y = year; decade, decades = decade_of_years
    b = bit byte; kb = kilobyte kilobit; Kb = kilobit; KB = kilobyte; mb = megabyte millibar; gb = gigabyte
    tb = terabyte; pb = petabyte; Gb = gigabit; kib = kibibyte; mib = mebibyte; gib = gibibyte; tib = tebibyte
    bps = bit/second; kbps, Kbps = kilobit/second; mbps, Mbps = megabit/second; gbps, Gbps = gigabit/second
    tbps, Tbps = terabit/second; kBps, KBps = kilobyte/second; MBps = megabyte/second; GBps = gigabyte/second
    w = watt; kw, KW = kilowatt; wh = watt_hour; kwh = kilowatt_hour; mwh = megawatt_hour; mah = milliampere_hour
    a = ampere year; ma = milliampere; ah = ampere_hour; mv = millivolt; kv = kilovolt; btu, btus, BTUs = Btu
    uf = microfarad; nf = nanofarad; pf = picofarad; meg, megs = megabyte; gig, gigs = gigabyte; ltr, ltrs = liter
    v = volt; j = joule; kj = kilojoule; Cal = kilocalorie; PS = metric_horsepower; ftlb = foot*force_pound
    hz = hertz; khz = kilohertz; mhz = megahertz; ghz = gigahertz; rpm = turn/minute; rev, revs = turn
    pa = pascal; kpa = kilopascal; hpa = hectopascal; mpa = megapascal; mmhg = mmHg; inhg = inHg
    mph = mile/hour; kph, kmh, kmph = kilometer/hour; mps = meter/second; fps = foot/second; kts = knot
    mpg = mile/gallon; kmpl = kilometer/liter; l_per_100_km = liters_per_100_km; metric_tonne, metric_tonnes = tonne
    sqm = meter²; sqkm = kilometer²; sqft = foot²; sqin = inch²; sqmi = mile²; barrel, barrels, bbl = oil_barrel
    us_gallon, us_gallons, us_gal = gallon; us_cup, us_cups = cup; us_pint, us_pints, us_pt = pint
    us_quart, us_quarts, us_qt = quart; fl_oz, fl_ounce, fl_ounces, fluid_oz, us_fl_oz = fluid_ounce
    uk_fl_oz, imperial_fl_oz = imperial_fluid_ounce; ac = international_acre
    dollar, dollars, buck, bucks, usd = $; euro, euros, eur = €; gbp, quid = £; yen, jpy = ¥; rupee, rupees, inr = ₹
    cent, cents = $cent €cent; pence = £cent
""")
# pint builds these on the US survey foot, which was retired in 2023.
_IN_FEET = {"acre": "43560 * foot ** 2", "furlong": "660 * foot", "chain": "66 * foot", "rod": "16.5 * foot"}
_IN_FEET |= {"fathom": "6 * foot", "league": "3 * mile"}
_OWN_DEFINITIONS = [
    *(f"international_{name} = {size}" for name, size in _IN_FEET.items()),
    "decade_of_years = 10 * year",
    "liters_per_100_km = liter / (100 * kilometer)",
    "metric_cup = 250 * milliliter",
    "nibble = 4 * bit",
]
# Where pint's symbol is obscure, or hides which of several units was taken.
_SYMBOLS = {f"international_{name}": name for name in _IN_FEET} | {
    "cup": "US cup",
    "gallon": "US gal",
    "quart": "US qt",
    "pint": "US pt",
    "fluid_ounce": "US fl oz",
    "ton": "short ton",
    "liter": "L",
    "milliliter": "mL",
    "year": "year",
    "day": "day",
    "degree": "°",
    "micron": "µm",
    "point": "point",
    "thou": "thou",
    "oil_barrel": "bbl",
    "decade_of_years": "decade",
    "liters_per_100_km": "L/100km",
}
# pint finds a unit in nearly any short word: "am" is an attometre, "cat" a hundredth of a technical atmosphere.
_NOT_UNITS = {"am", "at", "are", "has", "count", "dot", "quarter", "quarters"}
_NOT_PREFIXED = {"technical_atmosphere", "inch", "are", "day", "hour", "thou", "speed_of_light", "cup", "point"}

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪৳"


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
    if name in CURRENCY_SIGNS:
        return (product(name),)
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
    # A reading with no prefix first, or "amps" would be attometres per second.
    for prefix, unit, _ in sorted(_registry().parse_unit_name(name), key=lambda reading: bool(reading[0])):
        if unit == "barn" and "barn" not in name:
            unit = "bit"
        elif unit in _IN_FEET:
            unit = f"international_{unit}"
        definition = _registry()._units[unit]
        odd_prefix = prefix and (unit in _NOT_PREFIXED or not definition.is_multiplicative)
        # Otherwise dB would be a tenth of a byte.
        splits_a_bit = unit in ("bit", "byte") and _registry()._prefixes[prefix].value < 1
        if not odd_prefix and not splits_a_bit and not definition.is_logarithmic:
            return str(prefix + unit)
    return None


def product(names: str) -> Powers:
    """Reads full names joined by * and /, each perhaps squared."""
    return tuple(
        (named(name), Fraction((-1 if sign == "/" else 1) * (2 if squared else 1)))
        for sign, name, squared in re.findall(r"([*/]?)([^*/²]+)(²?)", names)
    )


@cache
def named(name: str) -> Unit:
    """The unit with this full name. Each currency measures a thing of its own."""
    if (sign := name[0]) in CURRENCY_SIGNS:
        symbol, size = (sign, Fraction(1)) if name == sign else ("p" if sign == "£" else "cent", Fraction(1, 100))
        return Unit(name, symbol, size, frozenset({(sign, Fraction(1))}))
    registry = _registry()
    name = registry.get_name(name)
    factor, base = registry.get_root_units(name, check_nonmult=False)
    dimensions = {part: Fraction(power) for part, power in base._units.items() if part != "count"}
    zero = Fraction(getattr(registry._units[name].converter, "offset", 0))
    symbol = _SYMBOLS.get(name) or registry.get_symbol(name).replace("_", " ")
    return Unit(name, symbol, _size(Fraction(factor), dimensions.get("radian")), frozenset(dimensions.items()), zero)


def _size(factor: Fraction, angles: Fraction | None) -> Real:
    if not angles:
        return factor if _is_defined(factor) else real.estimate(factor)
    in_turns = Fraction(factor / Fraction(_registry().get_root_units("turn")[0]) ** angles)
    return in_turns if _is_defined(in_turns) else real.divide(factor, real.power(2 * real.mp.pi, angles))


def _is_defined(size: Fraction) -> bool:
    """False for a size that holds pint's 50 digits of π, or a float."""
    return len(str(size.numerator).strip("0")) + len(str(size.denominator).strip("0")) < 30
