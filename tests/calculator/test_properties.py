"""Random sums, checked against fractions and mpmath."""

import operator
from contextlib import suppress
from fractions import Fraction

import mpmath
from hypothesis import given, settings
from hypothesis import strategies as st

from gofer.errors import ToolError
from gofer.tools.calculator import evaluate, words_to_digits
from gofer.tools.calculator.vocabulary import WORDS

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
OPERATORS = {"+": (1, operator.add), "-": (1, operator.sub), "*": (2, operator.mul), "/": (2, operator.truediv)}
OPERATORS["%"] = (2, operator.mod)
decimals = st.decimals(-999, 999, places=3)


@st.composite
def combined(draw, terms):
    """A term is its text, with only the brackets that it needs, its value and its precedence."""
    (left, a, left_binds), (right, b, right_binds) = draw(terms), draw(terms)
    sign = draw(st.sampled_from("+-*/%^" if b else "+-*"))
    if sign == "^":
        exponent = draw(st.integers(-3 if a else 0, 3))
        return f"({left})^{exponent}", a**exponent, 3
    binds, operation = OPERATORS[sign]
    left = left if left_binds >= binds else f"({left})"
    right = right if right_binds > binds else f"({right})"
    return f"{left} {sign} {right}", operation(a, b), binds


sums = st.recursive(decimals.map(lambda number: (str(number), Fraction(number), 3)), combined, max_leaves=8)


@seeded
@given(sums)
def test_arithmetic_is_exact_and_its_reading_means_the_same(term):
    text, value, _ = term
    result = evaluate(text)
    assert Fraction(result.data["exact"]) == value
    assert abs(Fraction(result.data["value"]) - value) <= abs(value) / 10**29
    reading = result.text.replace("≈", "=").partition(" = ")[0]
    assert evaluate(reading).data == result.data


@seeded
@given(
    st.sampled_from(["sqrt", "cbrt", "exp", "ln", "log10", "sin", "cos", "tan", "atan", "sinh", "asinh", "gamma"]),
    st.decimals("0.001", 500, places=3),
)
def test_functions_agree_with_mpmath(name, x):
    with mpmath.workdps(50):
        found = mpmath.mpf(evaluate(f"{name}({x})").data["value"])
        assert mpmath.almosteq(found, getattr(mpmath, name)(mpmath.mpf(str(x))), rel_eps=1e-28, abs_eps=0)


@seeded
@given(
    decimals,
    st.sampled_from(["°F °C K", "mi km in", "cups ml gal", "stone kg oz"]).map(str.split).flatmap(st.permutations),
)
def test_converting_by_way_of_another_unit_changes_nothing(x, units):
    source, by_way_of, target = units
    assert evaluate(f"({x} {source} to {by_way_of}) to {target}").data == evaluate(f"{x} {source} to {target}").data


ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
ONES += " seventeen eighteen nineteen"
TENS = "- - twenty thirty forty fifty sixty seventy eighty ninety"


def spell(number):
    for size, name in [(10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred")]:
        if number >= size:
            count, rest = divmod(number, size)
            return f"{spell(count)} {name}" + (f"{' and' if rest < 100 else ''} {spell(rest)}" if rest else "")
    if number < 20:
        return ONES.split()[number]
    return TENS.split()[number // 10] + (f"-{spell(number % 10)}" if number % 10 else "")


@seeded
@given(st.integers(0, 10**12 - 1))
def test_any_spelled_number_is_read(number):
    assert words_to_digits(f"about {spell(number)} sheep") == f"about {number} sheep"


PIECES = [*(" ".join(phrase) for phrase in WORDS), *["0", "2", "1.5", "1e99", "km", "in", "$", "°C", "(", ")"] * 20]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=6))
def test_any_words_give_a_number_or_a_tool_error(words):
    with suppress(ToolError):
        float(evaluate(" ".join(words)).data["value"])
