import pytest

from gofer.errors import NoMatchError
from gofer.tools.currencies import currency_code
from gofer.tools.exchange import convert_currency


@pytest.mark.parametrize(
    ("name", "code"),
    {
        "usd": "USD", "$": "USD", "C$": "CAD", "€": "EUR", "Canadian dollars": "CAD", "U.S. Dollars": "USD",
        "quid": "GBP", "pounds sterling": "GBP", "Egyptian pounds": "EGP", "yen": "JPY", "Japan": "JPY",
        "the currency of the Philippines": "PHP", "Germany": "EUR", "złoty": "PLN", "Icelandic króna": "ISK",
        "dinars": None, "French francs": None, "apples": None, "": None,
    }.items(),
)  # fmt: skip
def test_names(name, code):
    assert currency_code(name) == code


def test_countries_can_be_left_out():
    assert currency_code("Japan", countries=False) is None


def test_converts_and_shows_the_rates_date(bench):
    result = bench.run(convert_currency, amount=1250.5, source="dollars", target="eur")
    assert result.text.startswith("1,250.5 USD = 1,125.45 EUR\n1 USD = 0.9 EUR, the reference rate of 2026-12-31")
    assert (result.data["value"], result.data["unit"], result.untrusted) == ("1125.45", "EUR", False)


def test_a_weak_currency_keeps_its_digits(bench):
    result = bench.run(convert_currency, amount=7_300_000, source="PYG", target="USD")
    assert float(result.data["value"]) == pytest.approx(1000, rel=1e-12)


def test_a_small_result_is_not_rounded_to_nothing(bench):
    assert "1 PYG = 0.000137 USD" in bench.run(convert_currency, source="PYG", target="USD").text


def test_the_same_currency_needs_no_service(bench):
    assert bench.run(convert_currency, amount=5, source="EUR", target="euros").data["value"] == "5"
    assert not bench.fake.requests


@pytest.mark.parametrize("name", ["BTC", "KPW", "seashells", "../x"])
def test_unknown_currency(bench, name):
    assert name in bench.failure(convert_currency, NoMatchError, source=name, target="USD")


def test_a_shared_name_lists_the_choices(bench):
    assert "DKK, NOK" in bench.failure(convert_currency, source="kroner", target="USD")


def test_the_amount_must_be_a_number(bench):
    assert "amount" in bench.failure(convert_currency, amount="nan", source="EUR", target="USD")
