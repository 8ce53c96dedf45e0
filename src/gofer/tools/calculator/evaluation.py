"""From text to a result: parse, choose a meaning for each name, work out, write down."""

import re
import threading
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, product

from gofer.errors import ToolError
from gofer.events import Json
from gofer.tools.calculator import display, numerals, quantity, real, units
from gofer.tools.calculator.errors import MismatchError, UnreadableError
from gofer.tools.calculator.grammar import Node, parse
from gofer.tools.calculator.quantity import Quantity
from gofer.tools.calculator.working import Term, work_out

# Over all the readings tried, so that a long sum with ambiguous units cannot take seconds.
_MOST_STEPS = 1000
# Outside a conversion these are more often variables, times of day or money.
_SELDOM_UNITS = {"a", "b", "c", "n", "t", "u", "y", "pm", "pound", "pounds"}
# mpmath changes its context's precision while it works, and pint fills its registry as it goes.
_ONE_AT_A_TIME = threading.Lock()
_PLAIN_DENOMINATOR = 1000


@dataclass(frozen=True)
class Result:
    text: str
    """The reading and the answer: "15 × 7 ÷ 3 = 35"."""
    data: Json
    """`value`, a decimal string; `exact`, a fraction, or else `estimate`; any `unit` and its `unit_powers`."""


def evaluate(expression: str, previous: Json | None) -> Result:
    with _ONE_AT_A_TIME:
        return _result(_first_that_fits(parse(expression), previous))


def is_calculation(text: str) -> bool:
    try:
        tree = parse(text)
        if not _asks(tree):
            return False
        with _ONE_AT_A_TIME:
            _first_that_fits(tree, {"value": "1"})
    except MismatchError:
        # The unit of ans is not known here.
        return any(tree.find_data("ans"))
    except ToolError as error:
        return not isinstance(error, UnreadableError)
    return True


def _asks(tree: Node) -> bool:
    """Not "42", "15%" or "10 minutes", which only state, nor "3 times a day" or "2a + 3b"."""
    if tree.data == "convert":
        return True
    if any(tree.find_data("one")) or any(name in _SELDOM_UNITS for name in _unit_names(tree)):
        return False
    while tree.data == "negate":
        tree = tree.children[0]
    if tree.data == "number":
        # Alone, a fraction, 1e3 or 0xff still asks for its value.
        return not re.fullmatch(r"[\d.]+", str(tree.children[0]))
    return tree.data not in ("percent", "amount", "parts")


def _unit_names(tree: Node) -> list[str]:
    return [str(node.children[0]) for node in tree.find_data("unit_name")]


def _first_that_fits(tree: Node, previous: Json | None) -> Term:
    """Tries the names' meanings, likeliest first, until the units agree: the oz in "8 oz to ml" is a fluid ounce."""
    choices: dict[str, list[Quantity]] = {}
    for name in _unit_names(tree):
        choices[name] = [Quantity(Fraction(1), unit) for unit in units.meanings(name)]
        if not choices[name]:
            raise UnreadableError(f"“{name[:40]}” is not a unit, function or constant that the calculator knows.")
    if any(tree.find_data("ans")):
        choices["ans"] = _earlier_answer(previous, among_units=bool(choices))
    mismatches = []
    readings = max(1, _MOST_STEPS // len(list(tree.iter_subtrees())))
    for chosen in islice(product(*choices.values()), readings):
        try:
            return work_out(tree, dict(zip(choices, chosen, strict=True)))
        except MismatchError as error:
            mismatches.append(error)
    raise mismatches[0]


def _earlier_answer(previous: Json | None, *, among_units: bool) -> list[Quantity]:
    """With its unit, and failing that without: "ans + 5" still works after a length."""
    if previous is None:
        raise ToolError("There is no earlier result in this thread for ans to stand for.")
    written = str(previous.get("exact") or previous["value"]).lower()
    number = numerals.value(written.removeprefix("-")) * (-1 if written.startswith("-") else 1)
    if previous.get("estimate"):
        number = real.estimate(number)
    if previous.get("unit") == "%":
        return [Quantity(real.divide(number, Fraction(100)), is_percentage=True)]
    unit = tuple((units.named(name), Fraction(power)) for name, power in previous.get("unit_powers", {}).items())
    if not among_units and any(each.zero for each, _ in unit):  # "ans * 9/5 + 32" is no longer in °C.
        return [Quantity(number)]
    return [Quantity(number, unit), Quantity(number)]


def _result(term: Term) -> Result:
    number, unit = term.value.number, term.value.unit
    symbol = quantity.unit_text(unit)
    if term.style == "percent":
        number, unit, symbol = real.multiply(term.value.plain(), Fraction(100)), (), "%"
        answer, whole = display.amount(number, ())
        answer += "%"
    elif term.style not in ("", "decimal"):
        answer, whole = display.formatted(number, term.style)
        answer = display.with_unit(answer, unit)
    else:
        answer, whole = display.amount(number, unit)
    reading = term.text
    if not whole and not symbol and real.is_exact(number) and number.denominator <= _PLAIN_DENOMINATOR:
        reading += f" = {number}" if reading.replace(" ÷ ", "/") != str(number) else ""
    data: Json = {"value": display.decimal(number, display.VALUE_DIGITS, 100)[0]}
    data |= {"unit": symbol} if symbol else {}
    data |= {"unit_powers": {each.name: str(power) for each, power in unit}} if unit else {}
    data |= {"exact": str(number)} if real.is_exact(number) else {"estimate": True}
    return Result(f"{reading} {'=' if whole else '≈'} {answer}", data)
