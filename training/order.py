"""Writes equal sums one way. Taught `3 * 20` here and `20 * 3` there, pocket would be sure of neither."""

import math
import re
from itertools import accumulate

from gofer.errors import ToolError
from gofer.events import Call
from gofer.models.pocket import sums
from gofer.tools.calculator import evaluate

_Terms = list[tuple[str, str]]
"""Each term or factor, after its operator."""
_OPPOSITE = {"+": "-", "-": "+", "*": "/", "/": "*"}
MADE_UP_VALUE = "37"
EARLIER_CALLS = [Call("calculate", {}, ok=True, text="", data={"value": MADE_UP_VALUE})]


def in_one_order(expression: str, line: str, earlier: str) -> str:
    """Numbers come in the order of the line, where the value allows, and a leading bracket becomes `then`."""
    if "(" in line:
        return expression
    said = [sums.LAST_RESULT, *line.split()]
    if "calc" in earlier.split() and set(filter(_is_value, expression.split())) & set(earlier.split()) - set(said):
        return _with_then(expression)  # A correction keeps the order of the sum that it corrects.
    rates = re.sub(
        r"(\S+) / 100\b", lambda found: f"{found[1]} %" if _is_rate(found[1], line) else found[0], expression
    )
    ordered = _sum(rates, said)
    is_equal = ordered == expression or math.isclose(value_of(ordered), value_of(expression))
    return _with_then(ordered if is_equal else expression)


def value_of(expression: str) -> float:
    """With a made-up last result. NaN if the calculator cannot work it out."""
    try:
        return float(evaluate(sums.expression(expression, ()), EARLIER_CALLS).data["value"])
    except ToolError:
        return math.nan


def _is_rate(number: str, line: str) -> bool:
    return bool(re.search(rf"(?<!\S){re.escape(number)} (?:%|per ?cent)", line))


def _sum(expression: str, said: list[str]) -> str:
    terms = _split(expression, "+-")
    if any(term.endswith("%") for _, term in terms):  # `80 + 15 %` is a share of what came before it.
        return _joined([(sign, _product(term, said)) for sign, term in terms])
    return _joined(_sorted([(sign, _product(term, said)) for sign, term in _flat(terms, "+-")], said))


def _product(expression: str, said: list[str]) -> str:
    factors = [(sign, _inside(factor, said)) for sign, factor in _flat(_split(expression, "*/"), "*/")]
    rates = [factor for sign, factor in factors if sign == "*" and re.fullmatch(r"\S+ %", factor)]
    others = [(sign, factor) for sign, factor in factors if factor not in rates]
    ordered = factors if "^" in expression else _sorted(factors, said)  # Growth is a formula, learnt whole.
    if len(rates) == 1 and any(sign == "*" for sign, _ in others) and (len(others) == 1 or ordered[0][1] in rates):
        return f"{rates[0]} of {_joined(_sorted(others, said))}"
    return _joined(ordered)


def _inside(factor: str, said: list[str]) -> str:
    inner = _unbracketed(factor)
    return f"( {_sum(inner, said)} )" if inner else factor


def _sorted(terms: _Terms, said: list[str]) -> _Terms:
    def position(term: tuple[str, str]) -> int:
        return min(
            (said.index(word) for word in term[1].split() if word in said and _is_value(word)), default=len(said)
        )

    ordered = sorted(terms, key=position)
    first = next(index for index, (sign, _) in enumerate(ordered) if sign in "+*")
    return [ordered.pop(first), *ordered]


def _is_value(word: str) -> bool:
    return word == sums.LAST_RESULT or any(map(str.isdigit, word))


def _flat(terms: _Terms, signs: str) -> _Terms:
    """Opens the brackets that only group more terms of the same kind."""
    flat = []
    for sign, term in terms:
        inner = _unbracketed(term)
        if inner and "%" not in inner and (signs == "+-" or len(_split(inner, "+-")) == 1):
            flat += [(own if sign == signs[0] else _OPPOSITE[own], each) for own, each in _split(inner, signs)]
        else:
            flat.append((sign, term))
    return flat


def _split(expression: str, signs: str) -> _Terms:
    words = expression.split()
    terms = [(signs[0], "")]
    for before, word, depth in zip(["", *words], words, _depths(words), strict=False):
        sign = "*" if (before, word) == ("%", "of") else word
        if sign in tuple(signs) and not depth and terms[-1][1]:
            terms.append((sign, ""))
        else:
            terms[-1] = terms[-1][0], f"{terms[-1][1]} {word}".strip()
    return terms


def _joined(terms: _Terms) -> str:
    return " ".join(f"{sign} {term}" for sign, term in terms)[2:]


def _depths(words: list[str]) -> list[int]:
    return list(accumulate((word == "(") - (word == ")") for word in words))


def _unbracketed(expression: str) -> str | None:
    words = expression.split()
    return " ".join(words[1:-1]) if words[:1] == ["("] and 0 not in _depths(words)[:-1] else None


def _with_then(expression: str) -> str:
    """Makes `1 + 2 then * 3` of `( 1 + 2 ) * 3`."""
    words = expression.split()
    if words[:1] != ["("] or 0 not in _depths(words):
        return expression
    close = _depths(words).index(0)
    return " ".join([_with_then(" ".join(words[1:close])), sums.THEN, *words[close + 1 :]])
