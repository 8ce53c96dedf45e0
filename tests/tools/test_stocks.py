import logging

import pytest
from support.service_data import FINNHUB_KEY

from gofer.errors import NoMatchError
from gofer.tools.stocks import get_stock_price


def test_price_change_and_time(bench):
    result = bench.run(get_stock_price, company="apple")
    assert result.text == (
        "Apple Inc. (AAPL): 204.00 USD, +2.00% on the day\nAs of 2026-12-31 16:00 UTC-05:00. Source: Yahoo Finance."
    )
    assert (float(result.data["value"]), result.data["unit"]) == (204, "USD")


@pytest.mark.parametrize(
    ("company", "symbol"),
    {"$AAPL": "AAPL", "aapl": "AAPL", "APPLE": "AAPL", "Amazon": "AMZN", "Google": "GOOGL", "S&P 500": "^GSPC"}.items(),
)
def test_names_and_tickers(bench, company, symbol):
    assert bench.run(get_stock_price, company=company).data["symbol"] == symbol


def test_pence_are_not_pounds(bench):
    result = bench.run(get_stock_price, company="Tesco")
    assert (result.data["value"], result.data["unit"]) == ("2.505", "GBP")
    assert "2.505 GBP, +1.01%" in result.text


@pytest.mark.parametrize("key", ["", FINNHUB_KEY])
@pytest.mark.parametrize("company", ["applesauce", "ZZZZ"])
def test_a_similar_name_or_a_quote_of_zeros_is_no_match(bench, monkeypatch, key, company):
    monkeypatch.setenv("FINNHUB_API_KEY", key)
    assert company in bench.failure(get_stock_price, NoMatchError, company=company)


def test_finnhub_with_a_key_that_stays_out_of_logs(bench, monkeypatch, caplog):
    monkeypatch.setenv("FINNHUB_API_KEY", FINNHUB_KEY)
    with caplog.at_level(logging.DEBUG):
        text = bench.run(get_stock_price, company="Apple").text
    assert text.endswith("As of 2026-12-31 16:00 EST. Source: Finnhub.")
    assert not bench.fake.asked("yahoo")
    assert "/finnhub/quote" in caplog.text
    assert FINNHUB_KEY not in caplog.text


@pytest.mark.parametrize("company", ["Tesco", "TSCO.L"])
def test_yahoo_serves_what_finnhub_lacks(bench, monkeypatch, company):
    monkeypatch.setenv("FINNHUB_API_KEY", FINNHUB_KEY)
    assert bench.run(get_stock_price, company=company).text.endswith("Source: Yahoo Finance.")


def test_a_wrong_key_is_pointed_out(bench, monkeypatch):
    monkeypatch.setenv("FINNHUB_API_KEY", "wrong")
    assert "Yahoo Finance. Finnhub did not accept the API key" in bench.run(get_stock_price, company="AAPL").text
