from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from gofer.errors import NoMatchError
from gofer.storage.memory import Memory
from gofer.tools.weather import get_weather

CODES = [0, 1, 2, 3, 45, 48, 51, 53, 55, 56, 57, 61, 63, 65, 66, 67, 71, 73, 75, 77, 80, 81, 82, 85, 86, 95, 96, 99]


def test_now(bench):
    result = bench.run(get_weather, place="Dhaka")
    now, today, credit = result.text.splitlines()
    assert now.startswith("Dhaka, Bangladesh, at ")
    assert now.endswith("partly cloudy, 31.5 °C, feels like 32.5 °C, humidity 70%, wind 12 km/h.")
    assert today.startswith("Today: light rain, high 33.5 °C, low 26.5 °C, 60% chance")
    assert "https://open-meteo.com/" in credit
    assert (result.data["value"], result.data["unit"], result.untrusted) == ("31.5", "°C", False)


@pytest.mark.parametrize(
    ("typed", "picked"),
    {
        "paris": "Paris, Île-de-France, France", "Paris, Texas": "Paris, Texas", "Paris TX": "Paris, Texas",
        "Paris, TX, USA": "Paris, Texas", "Paris in the US": "Paris, Texas", "75460": "Paris, Texas",
        "London, UK": "London, England", "london canada?": "London, Ontario", "sao paulo": "São Paulo, Brazil",
        "Bombay": "Mumbai", "Bombay New York": "Bombay, New York", "Equator": "Equator, Kenya",
        "Frankfurt": "Frankfurt am Main",
    }.items(),
)  # fmt: skip
def test_the_place_that_was_picked(bench, typed, picked):
    assert bench.run(get_weather, place=typed).text.startswith(picked)


@pytest.mark.parametrize("typed", ["my heart", "Par", "general", "Paris, Japan", "Nowhere&count=0"])
def test_a_place_that_is_only_similar_is_no_match(bench, typed):
    assert typed in bench.failure(get_weather, NoMatchError, place=typed)


def test_a_state_needs_a_city(bench):
    assert "Name a city" in bench.failure(get_weather, place="Texas")


def test_tomorrow_is_the_places_own(bench):
    result = bench.run(get_weather, place="Tokyo", day="tomorrow")
    tomorrow = datetime.now(ZoneInfo("Asia/Tokyo")).date() + timedelta(1)
    assert [day["date"] for day in result.data["days"]] == [str(tomorrow)]
    assert result.data["value"] == "8.5"
    assert "Sunrise 06:40, sunset 17:25" in result.text


def test_a_night_runs_into_the_next_morning(bench):
    result = bench.run(get_weather, place="London", day="tonight")
    assert "18:00 to 06:00: overcast, high 11.3 °C, low 9 °C" in result.text
    assert (len(result.data["hours"]), len(result.data["days"])) == (12, 1)


def test_several_days_have_no_one_value(bench):
    result = bench.run(get_weather, place="London", day="next week")
    assert len(result.data["days"]) == result.text.count("\n- ") == 7
    assert "value" not in result.data


def test_the_edge_of_the_forecast(bench):
    result = bench.run(get_weather, place="London", day="next 30 days")
    assert len(result.data["days"]) == 16
    assert "reaches no further" in result.text
    assert "out of range" in bench.failure(get_weather, place="London", day="in 16 days")
    assert "London" in bench.failure(get_weather, place="London", day="someday")


def test_home_and_units(bench, database):
    assert "Which place?" in bench.failure(get_weather)
    bench.configure(place="Tokyo", units="metric")
    assert bench.run(get_weather, place="here").data["value"] == "6.5"
    memory = Memory(database, "ann")
    for fact in ("I live in London", "We've moved to Paris, Texas", "I moved to Linux", "I prefer °F"):
        memory.add(fact)
    bench.configure(place="Tokyo", units="metric", memory=memory)
    result = bench.run(get_weather)
    assert (result.data["value"], result.data["unit"]) == ("57.2", "°F")
    assert "wind 7.5 mph" in result.text
    memory.forget("where I live")
    memory.add("use Celsius")
    assert bench.run(get_weather).data["value"] == "6.5"


def test_every_weather_code_has_its_own_words(bench):
    described = set()
    for code in CODES:
        bench.now += 3600
        bench.fake.weather["weather_code"] = code
        described.add(bench.run(get_weather, place="Dhaka").data["current"]["conditions"])
    assert len(described) == len(CODES)
    assert not any("WMO" in words for words in described)


def test_nulls_are_left_out(bench):
    bench.fake.weather = dict.fromkeys(["temperature_2m", "weather_code", "sunrise", "temperature_2m_min"])
    result = bench.run(get_weather, place="Dhaka")
    assert "local time: feels like 32.5 °C" in result.text
    assert "None" not in result.text
    assert "value" not in result.data


def test_freezing_point_is_a_value(bench):
    bench.fake.weather["temperature_2m"] = -0.0
    assert bench.run(get_weather, place="Dhaka").data["value"] == "0"
