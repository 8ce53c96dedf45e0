"""`get_stock_price`: Finnhub where there is a key, else Yahoo."""

import os
import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Protocol
from urllib.parse import quote as escape
from zoneinfo import ZoneInfo

from gofer.errors import NoMatchError, ToolError
from gofer.tools.base import ToolContext, ToolResult, builtin
from gofer.tools.exchange import write_money
from gofer.tools.names import fold
from gofer.tools.web import DAY, MINUTE, attempt, check_length, unless_unknown

# Names that are not the listed ones.
_TICKERS = {
    "google": "GOOGL", "facebook": "META", "s&p": "^GSPC", "s&p 500": "^GSPC", "s&p500": "^GSPC", "dow jones": "^DJI",
    "the dow": "^DJI", "nasdaq": "^IXIC", "ftse": "^FTSE", "ftse 100": "^FTSE", "dax": "^GDAXI", "nikkei": "^N225",
}  # fmt: skip
_TICKER = re.compile(r"\^?[A-Z0-9]{1,10}([-.=][A-Z]{1,4}){0,2}")
# Yahoo quotes some markets in hundredths, and for pence only the case of a letter says so.
_HUNDREDTHS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ILA": "ILS"}


@dataclass(frozen=True)
class _Listing:
    symbol: str = ""
    longname: str | None = None
    shortname: str | None = None
    description: str | None = None

    @property
    def name(self) -> str:
        return (self.longname or self.shortname or self.description or "")[:80]


@dataclass(frozen=True)
class _Quote:
    listing: _Listing
    price: Decimal
    previous_close: Decimal | None
    currency: str
    time: datetime
    source: str


class _Market(Protocol):
    async def search(self, name: str) -> list[_Listing]: ...

    async def quote(self, listing: _Listing) -> _Quote | None: ...


@builtin(read_only=True)
async def get_stock_price(context: ToolContext, company: str) -> ToolResult:
    """Latest share price. company: name or ticker."""
    check_length("company", company, 100)
    wanted = _TICKERS.get(fold(company), company.removeprefix("$"))
    found, fault = None, ""
    if key := os.environ.get("FINNHUB_API_KEY", "").strip():
        try:
            found = await _find(_Finnhub(context, key), wanted)
        except ToolError as error:
            fault = f" {error}"
    with attempt(f"get the price of {company}"):
        try:
            found = found or await _find(_Yahoo(context), wanted)
        except ToolError as error:
            raise ToolError(str(error) if fault.strip() == str(error) else f"{error}{fault}") from None
    if not found:
        raise NoMatchError(f'I found no listed company or ticker "{company}".')
    return _result(found, fault)


async def _find(market: _Market, wanted: str) -> _Quote | None:
    if _TICKER.fullmatch(wanted) and (found := await market.quote(_Listing(wanted))):
        return found
    listing = next((each for each in await market.search(wanted) if each.symbol and _is_called(each, wanted)), None)
    return await market.quote(listing) if listing else None


def _is_called(listing: _Listing, wanted: str) -> bool:
    """Searches also return what is merely similar."""

    def words(name: str) -> set[str]:
        return set(re.findall(r"\w+", fold(name.replace(".", " ")))) - {"the", "and", "inc", "corp", "company"}

    return listing.symbol == wanted.upper() or set() < words(wanted) <= words(listing.name)


def _result(quote: _Quote, fault: str) -> ToolResult:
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
    return ToolResult(f"{text}\nAs of {quote.time:%Y-%m-%d %H:%M %Z}. Source: {quote.source}.{fault}", data)


@dataclass
class _Finnhub:
    """Its free plan has US listings only."""

    context: ToolContext
    key: str

    @dataclass
    class Found:
        result: list[_Listing]

    @dataclass
    class Price:
        c: Decimal
        pc: Decimal | None
        t: datetime

    async def search(self, name: str) -> list[_Listing]:
        url, params = f"{self.context.settings.services.finnhub}/search", {"q": name, "exchange": "US"}
        reply = await self.context.web.ask("Finnhub", url, self.Found, params=params, headers=self._headers, keep=DAY)
        return reply.value.result

    async def quote(self, listing: _Listing) -> _Quote | None:
        # A reply names no currency, so only a plain US ticker is asked for.
        if not re.fullmatch(r"[A-Z]+(\.[AB])?", listing.symbol):
            return None
        url, params = f"{self.context.settings.services.finnhub}/quote", {"symbol": listing.symbol}
        with unless_unknown(403):
            ask = self.context.web.ask
            price = (await ask("Finnhub", url, self.Price, params=params, headers=self._headers, keep=MINUTE)).value
            if price.c:  # An unknown symbol gets zeros.
                time = price.t.astimezone(ZoneInfo("America/New_York"))
                return _Quote(listing, price.c, price.pc, "USD", time, "Finnhub")
        return None

    @property
    def _headers(self) -> dict[str, str]:
        # Not the `token` parameter: URLs reach logs.
        return {"X-Finnhub-Token": self.key}


@dataclass
class _YahooMeta:
    symbol: str
    regularMarketPrice: Decimal | None = None
    regularMarketTime: datetime | None = None
    chartPreviousClose: Decimal | None = None
    currency: str | None = None
    longName: str | None = None
    shortName: str | None = None
    gmtoffset: int = 0


@dataclass
class _YahooResult:
    meta: _YahooMeta


@dataclass
class _YahooChart:
    result: list[_YahooResult] | None


@dataclass
class _Yahoo:
    context: ToolContext

    @dataclass
    class Found:
        quotes: list[_Listing]

    @dataclass
    class Price:
        chart: _YahooChart

    async def search(self, name: str) -> list[_Listing]:
        url = f"{self.context.settings.services.yahoo}/v1/finance/search"
        params = {"q": name, "quotesCount": "5", "newsCount": "0"}
        return (await self.context.web.ask("Yahoo Finance", url, self.Found, params=params, keep=DAY)).value.quotes

    async def quote(self, listing: _Listing) -> _Quote | None:
        url = f"{self.context.settings.services.yahoo}/v8/finance/chart/{escape(listing.symbol, safe='')}"
        results = None
        with unless_unknown(404):
            params = {"range": "1d", "interval": "1d"}
            reply = await self.context.web.ask("Yahoo Finance", url, self.Price, params=params, keep=MINUTE)
            results = reply.value.chart.result
        meta = results[0].meta if results else None
        if not meta or meta.regularMarketPrice is None or not meta.regularMarketTime:
            return None
        time = meta.regularMarketTime.astimezone(timezone(timedelta(seconds=meta.gmtoffset)))
        listing = _Listing(meta.symbol, meta.longName, meta.shortName, listing.name)
        return _Quote(
            listing, meta.regularMarketPrice, meta.chartPreviousClose, meta.currency or "", time, "Yahoo Finance"
        )
