"""The calculate tool. The parser, mpmath and pint are each loaded by the first sum that needs them."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gofer.events import Call, Json
from gofer.tools.base import ToolContext, ToolResult, builtin
from gofer.tools.calculator.errors import UnreadableError
from gofer.tools.calculator.number_words import words_to_digits

if TYPE_CHECKING:
    from gofer.tools.calculator.evaluation import Result

__all__ = ["LONGEST_EXPRESSION", "UnreadableError", "calculate", "evaluate", "is_calculation", "words_to_digits"]

LONGEST_EXPRESSION = 4000
_DECIMAL = re.compile(r"-?\d{1,4100}(?:\.\d{1,200})?(?:e[-+]?\d+)?", re.I | re.A)
_TEMPERATURES = {"°C": "degC", "°F": "degF"}


def evaluate(expression: str, earlier: Sequence[Call] = ()) -> Result:
    """Raises UnreadableError for text that is no sum, and ToolError for a sum that has no value."""
    if len(expression) > LONGEST_EXPRESSION:
        raise UnreadableError(f"A sum can be at most {LONGEST_EXPRESSION:,} characters long. Split it into parts.")
    from gofer.tools.calculator import evaluation

    return evaluation.evaluate(expression, _latest_value(earlier))


def is_calculation(text: str) -> bool:
    """Whether the whole text is a sum that asks for something to be worked out, even if that is 1/0."""
    from gofer.tools.calculator import evaluation

    return len(text) <= LONGEST_EXPRESSION and evaluation.is_calculation(text)


def _latest_value(earlier: Sequence[Call]) -> Json | None:
    for call in reversed(earlier):
        if call.ok and _DECIMAL.fullmatch(str(call.data.get("value"))):
            if call.tool == "calculate":
                return call.data
            scale = _TEMPERATURES.get(str(call.data.get("unit")))
            return {"value": call.data["value"], "unit_powers": {scale: "1"} if scale else {}}
    return None


@builtin(read_only=True)
async def calculate(context: ToolContext, expression: str) -> ToolResult:
    """Exact arithmetic and unit conversion: (2+3)^2/7, sqrt(2), sin(30 deg), mean(1, 2), 15% of 80, 5 ft 7 in to cm.
    ans is the last result."""
    result = await asyncio.to_thread(evaluate, expression, context.earlier)
    return ToolResult(result.text, result.data)
