"""What a reply cost, by the price list that ships in `genai-prices`."""

import asyncio
from collections.abc import Callable

from langchain_core.messages import UsageMetadata

from gofer.events import Usage
from gofer.models.connection import is_loopback
from gofer.models.spec import Spec

Price = Callable[[UsageMetadata], float | None]

_FREE = ("pocket", "local", "ollama")


class Meter:
    def __init__(self, spec: Spec, url: str) -> None:
        self._free = spec.provider in _FREE
        unlisted = self._free or not spec.name or (spec.provider == "compatible" and is_loopback(url))
        # The list is slow to load, so it loads while the first request is under way.
        self._price = None if unlisted else asyncio.get_running_loop().run_in_executor(None, _find_price, spec, url)

    async def usage(self, tokens: UsageMetadata | None) -> Usage:
        """The cost is None where the price or the number of tokens is not known."""
        if tokens is None:
            return Usage(cost_usd=0 if self._free else None)
        cost = 0.0 if self._free else None
        if self._price:
            cost = (await asyncio.shield(self._price))(tokens)
        return Usage(tokens["input_tokens"], tokens["output_tokens"], cost)


def _find_price(spec: Spec, url: str) -> Price:
    import genai_prices

    nothing = genai_prices.Usage()
    try:
        if spec.provider == "compatible":
            listed = genai_prices.calc_price(nothing, spec.name, provider_api_url=url)
        else:
            listed = genai_prices.calc_price(nothing, spec.name, provider_id=spec.provider)
    except LookupError:
        return lambda tokens: None

    def price(tokens: UsageMetadata) -> float | None:
        details = tokens.get("input_token_details", {})
        written = (details.get("cache_creation"), details.get("ephemeral_5m_input_tokens"))
        usage = genai_prices.Usage(
            input_tokens=tokens["input_tokens"],
            output_tokens=tokens["output_tokens"],
            cache_read_tokens=details.get("cache_read", 0),
            cache_write_tokens=sum(count for count in written if isinstance(count, int)),
        )
        try:
            return float(listed.model.calc_price(usage, listed.provider).total_price)
        except ValueError:  # The server's counts contradict each other.
            return None

    return price
