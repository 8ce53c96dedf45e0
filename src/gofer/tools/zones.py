"""The time zones that a name means, where the tz database can tell with no network."""

import re
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

from gofer.tools.names import fold
from gofer.tools.places import NICKNAMES
from gofer.tools.regions import country_code, country_name, tz_table

# Large cities and US states that give no zone its name. A state may lie in two.
_PLACES = {
    "America/New_York": "Washington DC, Boston, Philadelphia, Atlanta, Miami, Connecticut, Delaware, Florida, Indiana, "
    "Kentucky, Maine, Maryland, Massachusetts, Michigan, New Hampshire, New Jersey, North Carolina, Ohio, "
    "Pennsylvania, Rhode Island, South Carolina, Tennessee, Vermont, Virginia, West Virginia",
    "America/Chicago": "Houston, Dallas, New Orleans, Minneapolis, Alabama, Arkansas, Florida, Illinois, Indiana, "
    "Iowa, Kansas, Kentucky, Louisiana, Michigan, Minnesota, Mississippi, Missouri, Nebraska, North Dakota, Oklahoma, "
    "South Dakota, Tennessee, Texas, Wisconsin",
    "America/Denver": "Colorado, Idaho, Kansas, Montana, Nebraska, New Mexico, North Dakota, Oregon, South Dakota, "
    "Texas, Utah, Wyoming",
    "America/Phoenix": "Arizona",
    "America/Anchorage": "Alaska",
    "Pacific/Honolulu": "Hawaii",
    "America/Los_Angeles": "San Francisco, Seattle, San Diego, Las Vegas, California, Idaho, Nevada, Oregon",
    "America/Toronto": "Montreal, Ottawa",
    "America/Edmonton": "Calgary",
    "America/Sao_Paulo": "Rio de Janeiro, Brasília",
    "Africa/Johannesburg": "Cape Town",
    "Asia/Dubai": "Abu Dhabi",
    "Asia/Ho_Chi_Minh": "Hanoi, Ho Chi Minh City, Saigon",
    "Asia/Jerusalem": "Tel Aviv",
    "Asia/Karachi": "Islamabad, Lahore",
    "Asia/Kolkata": "Delhi, New Delhi, Mumbai, Bengaluru, Bangalore, Chennai",
    "Asia/Qatar": "Doha",
    "Asia/Shanghai": "Beijing, Shenzhen, Guangzhou",
    "Asia/Tokyo": "Osaka, Kyoto",
    "Australia/Sydney": "Canberra",
    "Europe/Berlin": "Munich, Hamburg, Frankfurt",
    "Europe/Istanbul": "Ankara",
    "Europe/London": "Edinburgh, Glasgow",
    "Europe/Madrid": "Barcelona",
    "Europe/Rome": "Milan",
    "Europe/Zurich": "Geneva, Bern",
    "Pacific/Auckland": "Wellington",
}
_ZONE_NAMES = {
    "America/New_York": "eastern, et, est, edt, east coast",
    "America/Chicago": "central, ct, cst, cdt",
    "America/Denver": "mountain, mt, mst, mdt",
    "America/Los_Angeles": "pacific, pt, pst, pdt, west coast",
    "America/Anchorage": "akst, akdt",
    "Pacific/Honolulu": "hst",
    "Europe/London": "bst, british",
    "Europe/Paris": "cet, cest, central european",
    "Europe/Athens": "eet, eest, eastern european",
    "Asia/Kolkata": "ist, indian",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst",
    "Australia/Sydney": "aest, aedt",
    "UTC": "utc, gmt, zulu, universal, coordinated universal, greenwich mean",
}
# Zones named after a place that is not the only well-known one of that name.
_AMBIGUOUS = "Chatham Christmas Creston Dawson Easter Jersey Merida Midway Norfolk Resolute Santarem Stanley Wake"
# Zones that the tz database lists under a country whose government does not use them.
_UNOFFICIAL = ("Asia/Urumqi", "Europe/Simferopol")
_OFFSET = re.compile(r"(?:utc|gmt) ?([-+−]) ?(0?\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)


@dataclass(frozen=True)
class Region:
    name: str
    zones: list[tzinfo]
    """Several for a wide country."""


def find_region(name: str) -> Region | None:
    if offset := _OFFSET.fullmatch(name):
        away = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        zone = timezone(away if offset[1] == "+" else -away)
        return Region(str(zone), [zone])
    wanted = fold(NICKNAMES.get(fold(name), name)).removeprefix("the ")
    wanted = re.sub(r"( standard| daylight| summer)? time( ?zone)?$", "", wanted)
    shown, keys = _known().get(wanted, ("", []))
    if not keys and (code := country_code(wanted)):
        shown = country_name(code)
        keys = [key for key, country in _countries_of_zones().items() if country == code and key not in _UNOFFICIAL]
    return Region(shown, [ZoneInfo(key) for key in keys]) if keys else None


def city_of(key: str) -> str:
    return key.rpartition("/")[2].replace("_", " ")


@cache
def _countries_of_zones() -> dict[str, str]:
    """The best-known zones come first."""
    populous = {row[2] for row in tz_table("zonenow.tab")}
    rows = sorted(tz_table("zone.tab"), key=lambda row: (row[2] not in _PLACES, row[2] not in populous))
    return {row[2]: row[0] for row in rows}


@cache
def _known() -> dict[str, tuple[str, list[str]]]:
    """A folded name, to the name to show and its zones."""
    known = {name: (key, [key]) for key, names in _ZONE_NAMES.items() for name in names.split(", ")}
    for key, code in _countries_of_zones().items():
        known[fold(key)] = (key, [key])
        # The zones of Indiana, Argentina and Antarctica are named after small places with common names.
        is_minor = key.count("/") > 1 or key.startswith("Antarctica/") or city_of(key) in _AMBIGUOUS.split()
        cities = [] if is_minor and not key.endswith(("Buenos_Aires", "Indianapolis")) else [city_of(key)]
        for place in filter(None, [*cities, *_PLACES.get(key, "").split(", ")]):
            shown = ", ".join(dict.fromkeys((place, country_name(code))))
            known[fold(shown)] = known.setdefault(fold(place), (shown, []))
            known[fold(shown)][1].append(key)
    return known
