"""`convert_currency`: Frankfurter's daily reference rates."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated

from pydantic import Field, FiniteFloat

from gofer.errors import NoMatchError, ToolError
from gofer.tools.base import ToolContext, ToolResult, builtin
from gofer.tools.currencies import currencies_called, currency_code
from gofer.tools.web import MINUTE, attempt, check_length, unless_unknown


@dataclass
class _Rate:
    date: date
    rate: Annotated[Decimal, Field(gt=0)]


@builtin(read_only=True)
async def convert_currency(context: ToolContext, *, amount: FiniteFloat = 1, source: str, target: str) -> ToolResult:
    """Convert money at the latest daily rate. source, target: ISO codes."""
    source, target, given = _code(source), _code(target), Decimal(str(amount)).normalize()
    rate, day, basis = Decimal(1), None, ""
    if source != target:
        with attempt(f"convert {given:,f} {source} to {target}"):
            found = await _rate(context, source, target)
        rate, day = found.rate, str(found.date)
        basis = f"\n1 {source} = {_significant(rate, 6)} {target}, the reference rate of {day}. Source: Frankfurter"
    value = (given * rate).normalize()
    data = {"value": f"{value:f}", "unit": target, "rate": f"{rate:f}", "date": day}
    return ToolResult(f"{given:,f} {source} = {write_money(value)} {target}{basis}", data)


def write_money(amount: Decimal) -> str:
    """Two decimals, or four digits of a small amount."""
    return f"{amount:,.2f}" if abs(amount) >= 1 or amount == round(amount, 2) else _significant(amount, 4)


def _significant(number: Decimal, digits: int) -> str:
    return f"{Decimal(f'{number:.{digits}g}').normalize():,f}"


def _code(name: str) -> str:
    check_length("currency", name, 60)
    if code := currency_code(name):
        return code
    if codes := currencies_called(name):
        raise ToolError(f'"{name}" could be {", ".join(codes)}. Say which.')
    if re.fullmatch("[A-Za-z]{3}", name):  # The service knows more codes than the table: XAU is gold.
        return name.upper()
    raise NoMatchError(f'I know no currency called "{name}". Give its ISO code, such as EUR.')


async def _rate(context: ToolContext, source: str, target: str) -> _Rate:
    found = await _fetch(context, source, target)
    if found.rate >= Decimal("0.01"):
        return found
    # The service rounds a small rate to as few as two digits. The opposite one has them all.
    opposite = await _fetch(context, target, source)
    return _Rate(opposite.date, 1 / opposite.rate)


async def _fetch(context: ToolContext, source: str, target: str) -> _Rate:
    url = f"{context.settings.services.frankfurter}/rate/{source}/{target}"
    with unless_unknown(404, 422):
        return (await context.web.ask("Frankfurter", url, _Rate, keep=60 * MINUTE)).value
    raise NoMatchError(f"Frankfurter has no rate between {source} and {target}. It covers national currencies.")
