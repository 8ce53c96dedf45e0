"""Works out a parsed sum, and writes down the reading beside each value so that the two cannot differ."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from functools import partial
from typing import Any

from gofer.tools.calculator import display, functions, numerals, quantity, real
from gofer.tools.calculator.errors import MismatchError, UnreadableError
from gofer.tools.calculator.grammar import Node
from gofer.tools.calculator.quantity import Quantity
from gofer.tools.calculator.units import Powers


class Binds(IntEnum):
    """How tightly a term's text holds together, which decides where brackets are shown."""

    CONVERSION = 0
    BITS = 1
    SUM = 2
    PRODUCT = 3
    SIGN = 4
    AMOUNT = 5
    POWER = 6
    ATOM = 7


@dataclass(frozen=True)
class Term:
    value: Quantity
    text: str
    binds: Binds = Binds.ATOM
    style: str = ""
    """How the result was asked for: hex, fraction, percent."""

    def within(self, binds: int) -> str:
        return self.text if self.binds >= binds else f"({self.text})"


def _floor_divide(a: Quantity, b: Quantity) -> Quantity:
    return functions.call("floor", quantity.divide(a, b))


_SIGNS = {"bitor": "|", "bitand": "&", "shl": "<<", "shr": ">>"}
_INFIX: dict[str, tuple[str, Binds, Callable[[Quantity, Quantity], Quantity]]] = {
    "add": ("+", Binds.SUM, quantity.add),
    "subtract": ("−", Binds.SUM, quantity.subtract),
    "multiply": ("×", Binds.PRODUCT, quantity.multiply),
    "of": ("of", Binds.PRODUCT, quantity.multiply),
    "divide": ("÷", Binds.PRODUCT, quantity.divide),
    "floor_divide": ("//", Binds.PRODUCT, _floor_divide),
    "mod": ("mod", Binds.PRODUCT, partial(functions.call, "mod")),
    **{
        name: (_SIGNS.get(name, name), Binds.BITS, partial(functions.call, name))
        for name in ("bitor", "xor", "bitand", "shl", "shr", "choose", "permute")
    },
}
_TRIGONOMETRY = {"sin", "cos", "tan", "cot", "sec", "csc"}


def work_out(tree: Node, names: Mapping[str, Quantity]) -> Term:
    """`names` holds one meaning for `ans` and for each unit. Children come first, so depth costs no stack."""
    terms: dict[int, Term] = {}
    rules = _Rules(names)
    for node in tree.iter_subtrees():
        parts: list[Any] = [str(child) if isinstance(child, str) else terms[id(child)] for child in node.children]
        rule = partial(_infix, node.data) if node.data in _INFIX else getattr(rules, node.data)
        terms[id(node)] = rule(*parts)
    real.check_zeros([term.value.number for term in terms.values()])
    return terms[id(tree)]


def _infix(name: str, a: Term, b: Term) -> Term:
    sign, binds, operation = _INFIX[name]
    # "5 of 7" may be a share or a product.
    if name == "of" and (a.value.unit or a.text.isdigit()):
        raise UnreadableError("“of” needs a share before it, as in 15% of 80 or 2/3 of 12.")
    left = a.within(binds + 1 if binds == Binds.BITS else binds)
    needs_brackets = b.binds == Binds.SIGN or (name == "divide" and re.match(r"[\d ]+/", b.text))
    right = f"({b.text})" if needs_brackets else b.within(binds + 1)
    if name in ("add", "subtract", "multiply"):
        left, right = _as_fraction(left), _as_fraction(right)
    return Term(operation(a.value, b.value), f"{left} {sign} {right}", binds)


def _as_fraction(text: str) -> str:
    """1/3 + 1/6 is a sum of fractions, where 100 ÷ 4 + 75 is not."""
    parts = re.fullmatch(r"(\d{1,3}) ÷ (\d{1,3})", text)
    return f"{parts[1]}/{parts[2]}" if parts and int(parts[1]) < int(parts[2]) else text


def _unit(unit: Powers) -> Term:
    return Term(Quantity(Fraction(1), unit), quantity.unit_text(unit))


@dataclass(frozen=True)
class _Rules:
    """One method for each kind of node."""

    names: Mapping[str, Quantity]

    def number(self, numeral: str) -> Term:
        return Term(Quantity(numerals.value(numeral)), numeral, Binds.AMOUNT if "/" in numeral else Binds.ATOM)

    def constant(self, name: str) -> Term:
        return Term(Quantity(functions.CONSTANTS[name]), name)

    def ans(self, _: str) -> Term:
        value = self.names["ans"]
        text = display.amount(value.number, value.unit)[0]
        if value.is_percentage:
            text = f"{display.amount(value.number * 100, ())[0]}%"
        return Term(value, text, Binds.SIGN if value.number < 0 else Binds.AMOUNT if value.unit else Binds.ATOM)

    def group(self, inner: Term) -> Term:
        return Term(inner.value, inner.within(Binds.ATOM))

    def negate(self, term: Term) -> Term:
        return Term(
            -term.value, f"-{term.within(Binds.ATOM if term.binds == Binds.POWER else Binds.AMOUNT)}", Binds.SIGN
        )

    def power(self, base: Term, exponent: Term) -> Term:
        text = f"{base.within(Binds.ATOM)}^{exponent.within(Binds.ATOM)}"
        return Term(quantity.power(base.value, exponent.value), text, Binds.POWER)

    def factorial(self, term: Term) -> Term:
        return Term(functions.call("factorial", term.value), f"{term.within(Binds.ATOM)}!", Binds.POWER)

    def double_factorial(self, term: Term) -> Term:
        return Term(functions.call("double_factorial", term.value), f"{term.within(Binds.ATOM)}!!", Binds.POWER)

    def percent(self, term: Term) -> Term:
        share = Quantity(real.divide(term.value.plain(), Fraction(100)), is_percentage=True)
        return Term(share, f"{term.within(Binds.AMOUNT)}%", Binds.AMOUNT)

    def call(self, name: str, *args: Term) -> Term:
        value = functions.call(name, *(arg.value for arg in args))
        inside = ", ".join(arg.text for arg in args)
        if name in _TRIGONOMETRY and not args[0].value.unit and "π" not in inside:
            inside = f"{args[0].within(Binds.SIGN)} rad"
        return Term(value, f"{'log10' if name == 'log' and len(args) == 1 else name}({inside})")

    def unit_name(self, name: str) -> Term:
        return _unit(self.names[name].unit)

    def unit_times(self, a: Term, b: Term) -> Term:
        return _unit(quantity.joined(a.value.unit, b.value.unit))

    def unit_over(self, a: Term, b: Term) -> Term:
        return self.unit_times(a, _unit(quantity.power(b.value, Quantity(Fraction(-1))).unit))

    def unit_power(self, unit: Term, exponent: Term) -> Term:
        return _unit(quantity.power(unit.value, exponent.value).unit)

    def amount(self, count: Term, unit: Term) -> Term:
        # In "ans km" the unit is said again, which the reading of ans with no unit fits.
        if count.value is self.names.get("ans") and count.value.unit:
            raise MismatchError(f"{count.text} has a unit already.")
        text = display.with_unit(count.within(Binds.AMOUNT), unit.value.unit)
        return Term(quantity.multiply(count.value, unit.value), text, Binds.AMOUNT)

    def one(self, unit: Term) -> Term:
        """A unit with no number before it."""
        return self.amount(self.number("1"), unit)

    def parts(self, larger: Term, smaller: Term) -> Term:
        """5 ft 7 in, or 1 h 30 min."""
        if Quantity(Fraction(1), smaller.value.unit).to(larger.value.unit, as_difference=True).number >= 1:
            raise MismatchError(f"An operator is missing between {larger.text} and {smaller.text}.")
        return Term(quantity.add(larger.value, smaller.value), f"{larger.text} {smaller.text}", Binds.AMOUNT)

    def convert(self, term: Term, unit: Term) -> Term:
        return Term(term.value.to(unit.value.unit), term.text, min(term.binds, Binds.AMOUNT))

    def format(self, term: Term, style: str) -> Term:
        return Term(Quantity(term.value.number, term.value.unit), term.text, term.binds, style)
