"""`get_stock_price`: Finnhub where there is a key, else Yahoo."""

import os
import re

from gofer.errors import NoMatchError, ToolError
from gofer.tools.base import ToolContext, ToolResult, builtin
from gofer.tools.exchange import write_money
from gofer.tools.markets import Finnhub, Listing, Quote, Yahoo
from gofer.tools.names import fold
from gofer.tools.web import check_length, could_not

# Names that are not the listed ones.
_TICKERS = {
    "google": "GOOGL", "facebook": "META", "s&p": "^GSPC", "s&p 500": "^GSPC", "s&p500": "^GSPC", "dow jones": "^DJI",
    "the dow": "^DJI", "nasdaq": "^IXIC", "ftse": "^FTSE", "ftse 100": "^FTSE", "dax": "^GDAXI", "nikkei": "^N225",
}  # fmt: skip
_TICKER = re.compile(r"\^?[A-Z0-9]{1,10}([-.=][A-Z]{1,4}){0,2}")
# Yahoo quotes some markets in hundredths, and for pence only the case of a letter says so.
_HUNDREDTHS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ILA": "ILS"}


@builtin(read_only=True)
async def get_stock_price(context: ToolContext, company: str) -> ToolResult:
    """Latest share price. company: name or ticker."""
    company = company.removeprefix("$")
    check_length("company", company, 100)
    wanted = _TICKERS.get(fold(company), company)
    faults = []
    if key := os.environ.get("FINNHUB_API_KEY", "").strip():
        try:
            if found := await _find(Finnhub(context, key), wanted):
                return _result(found, [])
        except ToolError as error:
            faults.append(error)
    try:
        found = await _find(Yahoo(context), wanted)
    except ToolError as error:
        raise could_not(f"get the price of {company}", *faults, error) from None
    if not found:
        raise NoMatchError(f'I found no listed company or ticker "{company}".')
    return _result(found, faults)


async def _find(market: Finnhub | Yahoo, wanted: str) -> Quote | None:
    if _TICKER.fullmatch(wanted) and (found := await market.quote(Listing(wanted))):
        return found
    listing = next((each for each in await market.search(wanted) if each.symbol and _is_called(each, wanted)), None)
    return await market.quote(listing) if listing else None


def _is_called(listing: Listing, wanted: str) -> bool:
    """Searches also return what is merely similar."""

    def words(name: str) -> set[str]:
        return set(re.findall(r"\w+", fold(name.replace(".", " ")))) - {"the", "and", "inc", "corp", "company"}

    return listing.symbol == wanted.upper() or set() < words(wanted) <= words(listing.name)


def _result(quote: Quote, faults: list[ToolError]) -> ToolResult:
    currency, scale = (_HUNDREDTHS[quote.currency], 100) if quote.currency in _HUNDREDTHS else (quote.currency, 1)
    symbol, name, price = quote.listing.symbol, quote.listing.name, quote.price / scale
    shown = write_money(price) if scale == 1 else f"{price:,f}"
    text = f"{name} ({symbol})" if name else symbol
    text += f": {shown} {currency}".rstrip()
    data = {"value": f"{price:f}", "unit": currency, "symbol": symbol, "name": name, "time": quote.time.isoformat()}
    if quote.previous_close:
        change = f"{(quote.price / quote.previous_close - 1) * 100:+.2f}"
        text += f", {change}% on the day"
        data["change_percent"] = change
    footer = " ".join([f"As of {quote.time:%Y-%m-%d %H:%M %Z}. Source: {quote.source}.", *map(str, faults)])
    return ToolResult(f"{text}\n{footer}", data)
