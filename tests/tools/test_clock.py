import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from gofer.errors import NoMatchError
from gofer.tools.clock import get_time


@pytest.mark.parametrize(
    ("place", "zone"),
    {
        "tokyo": "Asia/Tokyo", "Tokyo, Japan": "Asia/Tokyo", "NYC": "America/New_York", "Mumbai": "Asia/Kolkata",
        "São Paulo": "America/Sao_Paulo", "the UK": "Europe/London", "Germany": "Europe/Berlin",
        "China": "Asia/Shanghai", "California": "America/Los_Angeles", "Washington, D.C.": "America/New_York",
        "Pacific Standard Time": "America/Los_Angeles", "asia/dhaka": "Asia/Dhaka", "GMT": "UTC",
        "utc-3:30": "UTC-03:30",
    }.items(),
)  # fmt: skip
def test_known_places_need_no_network(bench, place, zone):
    bench.configure(offline=True)
    before = datetime.now(UTC).replace(microsecond=0)
    data = bench.run(get_time, place=place).data
    assert data["zone"] == zone
    assert before <= datetime.fromisoformat(data["time"]) <= datetime.now(UTC)


def test_here_is_this_computers_zone():
    program = """
import asyncio
from gofer.tools.clock import get_time
print(asyncio.run(get_time.run(None, {"day": "2027-07-01 at noon"})).text)
"""
    done = subprocess.run([sys.executable, "-c", program], env=os.environ | {"TZ": "Europe/Paris"}, capture_output=True)
    assert done.stdout.decode().strip() == "12:00 (CEST, UTC+02:00) on Thursday 1 July 2027"


@pytest.mark.parametrize(
    ("day", "shown"),
    [("2027-03-13", "(CST, UTC-06:00)"), ("2027-03-15", "(CDT, UTC-05:00)"), ("2027-03-14 2:30am", "03:30 (CDT")],
)
def test_daylight_saving_at_a_geocoded_place(bench, day, shown):
    text = bench.run(get_time, place="Paris, Texas", day=day).text
    assert text.startswith("Paris, Texas, United States: ")
    assert shown in text


def test_days_from_now(bench):
    result = bench.run(get_time, place="Dhaka", day="in 100 days")
    assert result.data["days_away"] == 100
    assert f"{result.data['weekday']} " in result.text
    assert "in 100 days" in result.text


@pytest.mark.parametrize(("place", "cities"), [("Australia", ["Perth", "Sydney"]), ("Texas", ["Denver", "Chicago"])])
def test_a_wide_place_lists_its_zones(bench, place, cities):
    text = bench.run(get_time, place=place).text
    assert all(f"\n- {city}: " in text for city in cities)


@pytest.mark.parametrize("place", ["Christmas", "San Juan", "../../etc/localtime", "a bottle"])
def test_other_names_go_to_the_geocoder(bench, place):
    assert place in bench.failure(get_time, NoMatchError, place=place)
    assert bench.fake.requests[0].query["name"] == place
