"""Share listings and quotes from Finnhub and Yahoo Finance."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from urllib.parse import quote as escape
from zoneinfo import ZoneInfo

from gofer.tools.base import ToolContext
from gofer.tools.web import DAY, MINUTE, unless_unknown


@dataclass(frozen=True)
class Listing:
    """An item of either service's search. Yahoo also lists things that have no symbol."""

    symbol: str = ""
    longname: str | None = None
    shortname: str | None = None
    description: str | None = None

    @property
    def name(self) -> str:
        return (self.longname or self.shortname or self.description or "")[:80]


@dataclass(frozen=True)
class Quote:
    listing: Listing
    price: Decimal
    previous_close: Decimal | None
    currency: str
    time: datetime
    source: str


@dataclass
class Finnhub:
    """Its free plan has US listings only."""

    context: ToolContext
    key: str

    @dataclass
    class Found:
        result: list[Listing]

    @dataclass
    class Price:
        c: Decimal
        pc: Decimal | None
        t: datetime

    async def search(self, name: str) -> list[Listing]:
        url, params = f"{self.context.settings.services.finnhub}/search", {"q": name, "exchange": "US"}
        reply = await self.context.web.ask("Finnhub", url, self.Found, params=params, headers=self._headers, keep=DAY)
        return reply.value.result

    async def quote(self, listing: Listing) -> Quote | None:
        # A reply names no currency, so only a plain US ticker is asked for.
        if not re.fullmatch(r"[A-Z]+(\.[AB])?", listing.symbol):
            return None
        url, params = f"{self.context.settings.services.finnhub}/quote", {"symbol": listing.symbol}
        with unless_unknown(403):
            ask = self.context.web.ask
            price = (await ask("Finnhub", url, self.Price, params=params, headers=self._headers, keep=MINUTE)).value
            if price.c:  # An unknown symbol gets zeros.
                time = price.t.astimezone(ZoneInfo("America/New_York"))
                return Quote(listing, price.c, price.pc, "USD", time, "Finnhub")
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
class Yahoo:
    context: ToolContext

    @dataclass
    class Found:
        quotes: list[Listing]

    @dataclass
    class Price:
        chart: _YahooChart

    async def search(self, name: str) -> list[Listing]:
        url = f"{self.context.settings.services.yahoo}/v1/finance/search"
        params = {"q": name, "quotesCount": "5", "newsCount": "0"}
        return (await self.context.web.ask("Yahoo Finance", url, self.Found, params=params, keep=DAY)).value.quotes

    async def quote(self, listing: Listing) -> Quote | None:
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
        listing = Listing(meta.symbol, meta.longName, meta.shortName, listing.name)
        return Quote(
            listing, meta.regularMarketPrice, meta.chartPreviousClose, meta.currency or "", time, "Yahoo Finance"
        )
