"""The tool as the agent calls it: its data, ans, its limits and what it loads."""

import asyncio
import subprocess
import sys

import pytest

from gofer.errors import ToolError
from gofer.events import Call
from gofer.settings import Settings
from gofer.tools.base import ToolContext
from gofer.tools.calculator import calculate


def run(expression, *earlier):
    context = ToolContext(Settings.load(), web=None, earlier=earlier)
    result = asyncio.run(calculate.run(context, {"expression": expression}))
    return Call("calculate", {"expression": expression}, True, result.text, result.data)


def test_data_has_full_precision_in_the_unit_asked_for():
    assert run("1/3").data == {"value": "0." + "3" * 30, "exact": "1/3"}
    assert run("sqrt 2").data == {"value": "1.41421356237309504880168872421", "estimate": True}
    assert run("36 km/h to m/s").data == {
        "value": "10",
        "exact": "10",
        "unit": "m/s",
        "unit_powers": {"meter": "1", "second": "-1"},
    }


@pytest.mark.parametrize(
    ("first", "then", "shown"),
    [
        ("1/3", "ans * 3", "0.3333333333 × 3 = 1"),
        ("2 - 5", "ans^2", "(-3)^2 = 9"),
        ("3 ft to in", "ans to yd", "36 in = 1 yd"),
        ("3 ft to in", "ans + 4", "36 + 4 = 40"),
        ("3 ft to in", "ans inches to yd", "36 in = 1 yd"),
        ("30 °C - 20 °C", "ans to F", "10 Δ°C = 18 Δ°F"),
        ("2 A * 3 s to C", "ans / 3 s", "6 C ÷ 3 s = 2 A"),
        ("$9 * 2", "ans + 50%", "$18 + 50% = $27"),
        ("1/4 as a percent", "80 + ans", "80 + 25% = 100"),
        ("9^9^9", "log(ans)", "log10(4.281247732e369693099) ≈ 369693099.63"),
    ],
)
def test_ans_keeps_its_exactness_and_unit(first, then, shown):
    assert run(then, run(first)).text == shown


def test_ans_is_the_latest_number_from_any_tool():
    earlier = [
        run("1 + 1"),
        Call("get_weather", {}, True, "", {"value": 31.2, "unit": "°C"}),
        Call("get_stock_price", {}, False, "", {"value": "99"}),
        Call("lookup_word", {}, True, ""),
        Call("read_setting", {}, True, "", {"value": "dark"}),
    ]
    assert run("ans - 25", *earlier).text == "31.2 − 25 = 6.2"
    assert run("ans to F", *earlier).text == "31.2 °C = 88.16 °F"
    assert run("ans * 9 / 5 + 32", *earlier).text == "31.2 × 9 ÷ 5 + 32 = 88.16"
    assert run("ans - 77 F", *earlier).text == "31.2 °C − 77 °F = 6.2 Δ°C"


@pytest.mark.parametrize("expression", ["exp(1e-200) - 1", "1 - cos(10^-60)", "(sqrt(1e100 + 1) - 1e50) * 1e50"])
def test_a_difference_that_is_lost_in_rounding_is_not_given_as_zero(expression):
    with pytest.raises(ToolError, match="too small to tell from zero"):
        run(expression)


@pytest.mark.parametrize(
    ("huge", "ending"),
    [
        ("9**9**9", "≈ 4.281247732e369693099"),
        ("1000000!", "≈ 8.263931688e5565708"),
        ("1e6 choose 5e5", "≈ 7.899578772e301026"),
        ("1e-999999999 / 3", "≈ 3.333333333e-1000000000"),
        ("(1 + 1e-200)^1e200", "≈ 2.718281828"),
        ("(" * 1900 + "7" + ")" * 1900, "= 7"),
        ("+".join("1" * 2000), "= 2000"),
    ],
    ids=lambda value: value[:20],
)
def test_huge_sums_get_an_answer(huge, ending):
    assert run(huge).text.endswith(ending)


@pytest.mark.parametrize(
    ("huge", "reason"),
    [
        ("9^9^9^9", "too large"),
        ("(99!)!", "too large"),
        ("sinh(9^9^9)", "too large"),
        ("sin(9^9^9)", "too large"),
        ("9^9^9 mod 7", "too large"),
        ("1 << 1e30", "too large"),
        ("1e" + "9" * 50, "too large"),
        ("2 m^1e9", "simple power"),
        ("(" * 10_000 + "1" + ")" * 10_000, "at most 4,000 characters"),
        ("⑳" * 3000, "at most 4,000 digits"),
    ],
    ids=lambda value: value[:20],
)
def test_sums_past_the_limits_are_refused(huge, reason):
    with pytest.raises(ToolError, match=reason):
        run(huge)


def test_libraries_load_only_when_needed():
    script = """
import sys
from gofer.agent.shortcut import match
from gofer.tools.calculator import evaluate
assert match("write me a poem about the sea") is None
assert not {"lark", "mpmath", "pint"} & set(sys.modules)
assert match("I have 3 children and 2 dogs") is None
evaluate("sqrt(2) + 15% of $80 / $4")
assert "pint" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
