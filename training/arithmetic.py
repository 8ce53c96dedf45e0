"""Builds sums in words from parts, so that pocket learns how the parts combine and not a list of sentences."""

import re
from random import Random
from typing import NamedTuple

from training.phrasing import Example, fill

_SUM, _PRODUCT, _POWER, _ATOM = range(4)


class Sum(NamedTuple):
    words: str
    expression: str
    binding: int = _ATOM

    def within(self, binding: int) -> str:
        return self.expression if self.binding >= binding else f"( {self.expression} )"


_INFIX = {
    "+": "[plus|plus|plus|+|+|added to|add]",
    "-": "[minus|minus|minus|-|-|take away|less|subtract]",
    "*": "[times|times|multiplied by|multiplied by|x|*|×|times by|multiply by|multiplied with]",
    "/": "[divided by|divided by|divided by|over|/|÷|divide by|div by|devided by]",
}
# Each is words, an expression and how tightly it binds. A and B are numbers, or for a noun, other nouns.
_NOUNS = [
    ("the [sum|total] of A and B", "A + B", _SUM),
    ("the product of A and B", "A * B", _PRODUCT),
    ("the quotient of A and B", "A / B", _PRODUCT),
    ("[the |]square root of A", "sqrt ( A )", _ATOM),
    ("[the |][square root|sqrt|sq root|root|squareroot] [of |]A", "sqrt ( A )", _ATOM),
    ("the [cube|cubed|cubic] root of A", "cbrt ( A )", _ATOM),
    ("the square of A", "A ^ 2", _POWER),
    ("the cube of A", "A ^ 3", _POWER),
    ("[half of|half] A", "A / 2", _PRODUCT),
    ("[twice|double] A", "A * 2", _PRODUCT),
    ("triple A", "A * 3", _PRODUCT),
    ("a third of A", "1/3 * A", _PRODUCT),
    ("a quarter of A", "0.25 * A", _PRODUCT),
    ("{pct}[%| percent] of A", "{pct} % of A", _PRODUCT),
    ("{pct}[%| percent| per cent] of A", "{pct} % of A", _PRODUCT),
    ("{fraction} of A", "{fraction} * A", _PRODUCT),
    ("the [average|mean] of A and B", "average ( A , B )", _ATOM),
]
_SUFFIXED = [
    ("A squared", "A ^ 2", _POWER),
    ("A cubed", "A ^ 3", _POWER),
    ("A [to the power of|to the power|raised to|raised to the power of|^] {small}", "A ^ {small}", _POWER),
    ("{small} factorial", "{small} !", _ATOM),
]
_COMMANDS = [
    ("[add|add|sum|add up|add together|total] A [and|and|to|with|plus] B", "A + B", _SUM),
    ("[subtract|take|take away|deduct] A from B", "B - A", _SUM),
    ("[multiply|multiply|times] A [by|by|and|with|times] B", "A * B", _PRODUCT),
    ("[divide|divide|split] A by B", "A / B", _PRODUCT),
    ("[take|start with|begin with|start at|start from] A", "A", _ATOM),
    ("double A", "A * 2", _PRODUCT),
    ("square A", "A ^ 2", _POWER),
    ("halve A", "A / 2", _PRODUCT),
]
_IT = "[it|that|that|the result|the result|the answer|the total|this|that number]"
_PERCENT = "{pct}[%| percent]"
# A is the result so far, and IT a word for it.
_COMMON_STEPS = [
    ("[add B|add B|add B to IT|plus B|+ B]", "A + B", _SUM),
    ("[add B|add another B|add on B|add B more|increase IT by B|IT plus B]", "A + B", _SUM),
    ("[subtract B|minus B|take away B|subtract B from IT|IT minus B]", "A - B", _SUM),
    ("[subtract B|take B off|take off B|less B|reduce IT by B|knock off B|take B away from IT]", "A - B", _SUM),
    ("[multiply by B|multiply IT by B|times B]", "A * B", _PRODUCT),
    ("[multiply IT by B|multiplied by B|times IT by B|IT times B|x B]", "A * B", _PRODUCT),
    ("[divide by B|divide IT by B|divided by B]", "A / B", _PRODUCT),
    ("[IT divided by B|split IT B ways|IT over B|split IT [between|among] B[ people|]]", "A / B", _PRODUCT),
]
_STEPS = [
    *_COMMON_STEPS * 3,
    ("[subtract|take] IT from B", "B - A", _SUM),
    ("add IT to B", "A + B", _SUM),
    ("divide B by IT", "B / A", _PRODUCT),
    *[("[double IT|twice that|doubled]", "A * 2", _PRODUCT)] * 2,
    ("triple IT", "A * 3", _PRODUCT),
    ("[halve IT|take half of IT|[cut|divide|split] IT in half|half of IT]", "A / 2", _PRODUCT),
    ("[take |]a third of IT", "1/3 * A", _PRODUCT),
    ("[take |]a quarter of IT", "0.25 * A", _PRODUCT),
    ("[square IT|IT squared]", "A ^ 2", _POWER),
    ("[cube IT|IT cubed]", "A ^ 3", _POWER),
    ("[raise |]IT to the power of {small}", "A ^ {small}", _POWER),
    ("[take the |find the |the |]square root[ of IT|]", "sqrt ( A )", _ATOM),
    ("[take |find |get |]PCT of IT", "{pct} % of A", _PRODUCT),
    ("[add PCT[| tax| vat| tip| to IT| on top]|increase IT by PCT|plus PCT]", "A + {pct} %", _SUM),
    ("[take PCT off[| IT]|[reduce|decrease] IT by PCT|[minus|subtract|take off] PCT]", "A - {pct} %", _SUM),
    ("round [IT |]to {small} [decimal places|decimals|places|dp]", "round ( A , {small} )", _ATOM),
    ("round IT[| off| to the nearest whole number]", "round ( A )", _ATOM),
]
_THEN = "[, then|, then| then| and then|, and then|. then| and|, and|. now|, next|. after that,|,|,|,]"


def question(random: Random) -> Example:
    """A whole request."""
    if random.random() < 0.45:
        total, frame = _apply(_COMMANDS, random, _operand(random), _operand(random)), "{command_frame}"
        further = random.choice((0, 1, 1, 1, 2, 3) if " " in total.expression else (1, 2, 2, 3))
    else:
        total, frame = _noun(random, 2) if random.random() < 0.3 else _chain(random), "{question_frame}"
        further = random.choice((0, 0, 0, 1, 1, 1, 2))
    line = fill(frame, random, {})
    if further and not line.endswith(("SUM", "SUM?")):
        line = "SUM"
    total = _continued(total, further, random)
    return Example(line.replace("SUM", total.words), f"calc {total.expression}")


def follow_up(random: Random) -> Example:
    """More steps on the last result; the caller supplies the turn that gave it."""
    total = _apply(_STEPS, random, Sum("", "ans"), _number(random))
    total = _continued(total, random.choice((0, 0, 0, 0, 1)), random)
    is_noun = re.match(r"(?:th\w+|it|half|twice|a|\d\S*) ", total.words)
    opening = (
        "[|and |now |what's |what is |and what's |how much is |what about ]"
        if is_noun
        else "[||now |now |and |then |ok now |can you |and then |great, now |next, ]"
    )
    return Example(fill(opening, random, {}) + total.words, f"calc {total.expression}")


def _continued(total: Sum, steps: int, random: Random) -> Sum:
    for _ in range(steps):
        step = _apply(_STEPS, random, total, _number(random))
        total = step._replace(words=f"{total.words}{fill(_THEN, random, {})} {step.words}")
    return total


def _apply(forms: list[tuple[str, str, int]], random: Random, first: Sum, second: Sum) -> Sum:
    words, expression, binding = random.choice(forms)
    words = words.replace("IT", _IT).replace("PCT", _PERCENT)
    values: dict[str, str] = {}
    operands = {"A": first, "B": second}

    def written(found: re.Match[str]) -> str:
        is_left = found.start() == 0 and binding != _POWER
        return operands[found[0]].within(_SUM if binding == _ATOM else binding + (not is_left))

    return Sum(
        re.sub("[AB]", lambda found: operands[found[0]].words, fill(words, random, values)),
        fill(re.sub("[AB]", written, expression), random, values),
        binding,
    )


def _number(random: Random) -> Sum:
    number = fill(random.choices(("{n}", "-{int}", "{fraction}", "{small}k"), (92, 3, 4, 1))[0], random, {})
    return Sum("one" if number == "1" and random.random() < 0.5 else number, number)


def _operand(random: Random) -> Sum:
    if random.random() < 0.88:
        return _number(random)
    forms = [form for form in _NOUNS + _SUFFIXED if "B" not in form[0]]
    return _apply(forms, random, _number(random), _number(random))


def _noun(random: Random, depth: int) -> Sum:
    if random.random() < 0.15:
        return _apply(_SUFFIXED, random, _number(random), _number(random))
    inner = _noun(random, depth - 1) if depth > 1 and random.random() < 0.15 else _number(random)
    forms = [form for form in _NOUNS if "B" not in form[0] or " " not in inner.expression]
    return _apply(forms, random, inner, _number(random))


def _chain(random: Random, may_nest: bool = True) -> Sum:
    """Numbers and operators in a row, read with the usual precedence."""
    first = _operand(random)
    words, expression, binding = first.words, first.expression, _PRODUCT
    signs = random.choices("+-*/", k=random.choice((1, 1, 1, 1, 1, 2, 2, 2, 3, 4)))
    for sign in signs if random.random() < 0.8 else signs[:1] * len(signs):
        operand = _operand(random)
        if may_nest and random.random() < 0.04:
            inner = _chain(random, may_nest=False)
            operand = Sum(f"({inner.words})", f"( {inner.expression} )")
        words += f" {fill(_INFIX[sign], random, {})} {operand.words}"
        expression += f" {sign} {operand.within(_POWER if sign == '/' else _PRODUCT)}"
        binding = _SUM if sign in "+-" else binding
    return Sum(words, expression, binding)
