"""The time zones that a name means, where the tz database can tell with no network."""

import re
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

from gofer.tools.names import fold
from gofer.tools.places import NICKNAMES
from gofer.tools.regions import country_code, country_name, tz_table

# Large cities that give no zone its name, and the zones' own everyday names.
_CITIES = {
    "America/New_York": "Washington DC, Boston, Philadelphia, Atlanta, Miami",
    "America/Chicago": "Houston, Dallas, New Orleans, Minneapolis",
    "America/Los_Angeles": "San Francisco, Seattle, San Diego, Las Vegas",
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
    "Pacific/Honolulu": "hawaii, hst",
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
    if known := _known().get(wanted):
        return Region(known[0], [ZoneInfo(known[1])])
    code = country_code(wanted)
    if keys := [key for key, country in _countries_of_zones().items() if country == code]:
        return Region(country_name(_countries_of_zones()[keys[0]]), [ZoneInfo(key) for key in keys])
    return None


def city_of(key: str) -> str:
    return key.rpartition("/")[2].replace("_", " ")


@cache
def _countries_of_zones() -> dict[str, str]:
    """The best-known zones come first."""
    best_known = {row[2] for row in tz_table("zonenow.tab")}
    return {row[2]: row[0] for row in sorted(tz_table("zone.tab"), key=lambda row: row[2] not in best_known)}


@cache
def _known() -> dict[str, tuple[str, str]]:
    """A folded name, to the name to show and its zone."""
    known = {name: (key, key) for key, names in _ZONE_NAMES.items() for name in names.split(", ")}
    for key, code in _countries_of_zones().items():
        known[fold(key)] = (key, key)
        # The zones of Indiana, Argentina and Antarctica are named after small places with common names.
        is_minor = key.count("/") > 1 or key.startswith("Antarctica/") or city_of(key) in _AMBIGUOUS.split()
        cities = [] if is_minor and not key.endswith(("Buenos_Aires", "Indianapolis")) else [city_of(key)]
        for city in filter(None, [*cities, *_CITIES.get(key, "").split(", ")]):
            shown = ", ".join(dict.fromkeys((city, country_name(code))))
            known[fold(city)] = known[fold(shown)] = (shown, key)
    return known
