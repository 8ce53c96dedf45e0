"""What all the tools that use outside services have in common."""

import asyncio
import socket
import subprocess
import sys

import pytest
from support.service_data import FINNHUB_KEY
from support.services import FAULTS, FakeServices, Response

from gofer.errors import NoMatchError
from gofer.settings import Services
from gofer.tools.clock import get_time
from gofer.tools.dictionary import lookup_word
from gofer.tools.exchange import convert_currency
from gofer.tools.pages import read_page
from gofer.tools.search import search_web
from gofer.tools.stocks import get_stock_price
from gofer.tools.weather import get_weather

CALLS = {
    "geocoding": (get_time, {"place": "Equator"}),
    "forecast": (get_weather, {"place": "Dhaka"}),
    "wiktionary": (lookup_word, {"word": "zzxqy"}),
    "frankfurter": (convert_currency, {"source": "GBP", "target": "JPY"}),
    "yahoo": (get_stock_price, {"company": "AAPL"}),
    "tavily": (search_web, {"query": "zzxqy"}),
    "wikipedia": (search_web, {"query": "zzxqy"}),
}


@pytest.mark.parametrize("service", CALLS)
def test_no_fault_is_reported_as_no_match_or_quoted_or_cached(bench, service):
    tool, args = CALLS[service]
    for fault in FAULTS:
        bench.fake.faults[service] = fault
        asked = len(bench.fake.asked(service))
        message = bench.failure(tool, **args)
        assert all(value in message for value in args.values())
        assert not any(words in message for words in ("ducks", "right back", "Pay", "127.0.0.1"))
        assert len(bench.fake.asked(service)) == asked + 1
        bench.now += 301


@pytest.mark.parametrize(("tool", "args"), [*CALLS.values(), (read_page, {"url": "https://site.test/"})])
def test_offline_nothing_is_contacted_and_the_failure_names_its_subject(bench, tool, args):
    bench.configure(offline=True)
    message = bench.failure(tool, **args)
    assert message.endswith(": gofer is offline.")
    assert all(value in message for value in args.values())
    assert not bench.fake.requests + bench.look_ups


def test_a_slow_service(bench):
    bench.configure(seconds=0.05)
    bench.fake.faults["geocoding"] = "slow"
    assert "Open-Meteo did not answer within 0.05 seconds" in bench.failure(get_weather, place="Dhaka")


def test_an_unreachable_service(bench):
    with socket.socket() as deaf:
        deaf.bind((bench.fake.host, 0))
        bench.configure(services=Services(geocoding=f"http://{bench.fake.host}:{deaf.getsockname()[1]}"))
        assert "Open-Meteo could not be reached" in bench.failure(get_weather, place="Dhaka")


def test_places_stay_cached_and_weather_briefly_with_its_time(bench):
    assert "fetched at" not in bench.run(get_weather, place="Dhaka").text
    bench.now += 9 * 60
    assert bench.run(get_weather, place="Dhaka").text.endswith("(fetched at 08:00 UTC)")
    bench.now += 2 * 60
    assert "fetched at" not in bench.run(get_weather, place="Dhaka").text
    assert [request.service for request in bench.fake.requests] == ["geocoding", "forecast", "forecast"]


def test_the_cache_is_bounded(bench):
    bench.configure(allowed_hosts=(bench.fake.host,))
    urls = [bench.fake.add_page(f"/{n}", "x" * 4_500_000, headers={"Content-Type": "text/plain"}) for n in range(5)]
    for url in [*urls, urls[-1], urls[0]]:
        bench.run(read_page, url=url)
    assert [request.path for request in bench.fake.requests] == ["/0", "/1", "/2", "/3", "/4", "/0"]


def test_many_turns_at_once_stay_under_open_meteos_limit(bench):
    async def ask_all():
        days = [f"in {number % 10} days" for number in range(40)]
        return await asyncio.gather(*(get_weather.run(bench.context, {"place": "Dhaka", "day": day}) for day in days))

    bench.fake.delay = 0.03
    assert len({result.data["days"][0]["date"] for result in bench.wait(ask_all())}) == 10
    assert bench.fake.most_at_once <= 5
    assert len(bench.fake.asked("geocoding")) <= 5


def test_the_user_agent_carries_the_contact_and_no_cookie_is_kept(bench):
    bench.configure(contact="https://example.org/zoë\n")
    bench.fake.faults["geocoding"] = Response({"generationtime_ms": 1}, headers={"Set-Cookie": "id=1; Path=/"})
    bench.failure(get_weather, NoMatchError, place="Two Words")
    headers = bench.fake.requests[-1].headers
    assert headers["User-Agent"].encode("latin-1").decode().endswith(" (https://example.org/zoë)")
    assert "Cookie" not in headers


def test_a_key_does_not_follow_a_redirect_to_another_server(bench, monkeypatch):
    monkeypatch.setenv("FINNHUB_API_KEY", FINNHUB_KEY)
    with FakeServices() as other:
        bench.fake.faults["finnhub"] = Response("", 302, {"Location": other.add_page("/a", "")})
        assert "Finnhub is not working (HTTP 302)" in bench.run(get_stock_price, company="AAPL").text
        assert not other.requests


def test_importing_the_tools_loads_no_http_or_html_library():
    program = """
import sys
from gofer.tools import clock, dictionary, exchange, pages, search, stocks, weather
print(sorted({"httpx2", "trafilatura", "lxml"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
