"""Finds the place that a name means, with Open-Meteo's geocoder."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from gofer.errors import NoMatchError, ToolError
from gofer.tools.base import ToolContext
from gofer.tools.names import fold
from gofer.tools.regions import country_code, country_name, states_called
from gofer.tools.web import DAY

LONGEST_NAME = 200
NICKNAMES = {
    "nyc": "New York", "new york city": "New York", "ny": "New York", "la": "Los Angeles", "sf": "San Francisco",
    "dc": "Washington, DC", "washington dc": "Washington, DC", "vegas": "Las Vegas", "philly": "Philadelphia",
}  # fmt: skip
_HERE = re.compile(r"|here|home|outside|local|locally|near me|(my|current|my current) (location|city|town|area)")
_LARGE = 100_000


@dataclass(frozen=True)
class Place:
    """The geocoder leaves out every field that is empty or zero."""

    name: str
    latitude: float = 0
    longitude: float = 0
    admin1: str = ""
    admin2: str = ""
    country: str = ""
    country_code: str = ""
    timezone: str = ""
    population: int = 0
    postcodes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        region = "" if self.admin1.startswith(self.name) else self.admin1
        return ", ".join(dict.fromkeys(filter(None, (self.name, region, self.country or self.country_code))))

    @property
    def zone(self) -> ZoneInfo:
        try:
            return ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError):
            raise ToolError(f"The time zone of {self} is not known. Name a city near it.") from None


@dataclass
class _Found:
    generationtime_ms: float
    """With no match it is the only key, so it tells that reply from any other JSON."""
    results: list[Place] = field(default_factory=list)


def means_here(name: str) -> bool:
    return bool(_HERE.fullmatch(fold(name)))


async def home_place(context: ToolContext) -> str | None:
    """What this user asked to be remembered comes before the setting, which all users share."""
    remembered = await asyncio.to_thread(context.memory.home_place) if context.memory else None
    return remembered or context.settings.place


async def find_place(context: ToolContext, name: str) -> Place:
    for town, region in _readings(name):
        params: dict[str, str | float] = {"name": town, "count": 100 if region else 10, "language": "en"}
        url = f"{context.settings.services.geocoding}/search"
        found = await context.web.ask("Open-Meteo", url, _Found, params=params, keep=30 * DAY)
        inside = [place for place in found.value.results if all(_lies_in(place, each) for each in region)]
        place = _best(inside, fold(town.partition(",")[0]))
        # Villages share their names with states, and someone who says "Texas" does not mean one of them.
        if fold(name) in map(fold, states_called(name)) and not (place and place.population >= _LARGE):
            raise ToolError("That is a whole state. Name a city in it.")
        if place:
            return place
    raise NoMatchError(f'I found no place called "{name}". Check the spelling, or add its country after a comma.')


def _readings(name: str) -> Iterator[tuple[str, list[str]]]:
    """A name to search for and the regions that it must lie in, the likeliest reading first."""
    name = NICKNAMES.get(fold(name), name.strip("?!, ") or name)
    town, *regions = (part.strip() for part in re.split(",| in ", name))
    if regions:
        # The geocoder's own filter is not relied on: its versions differ, and none reads a second comma.
        yield town, list(filter(None, regions))
        yield name, []
        return
    yield name, []
    if code := country_code(name):
        yield country_name(code), [code]
    words = name.split()
    for count in range(1, min(len(words), 4)):
        yield " ".join(words[:-count]), [" ".join(words[-count:])]


def _lies_in(place: Place, region: str) -> bool:
    names = {fold(each) for each in (place.admin1, place.admin2, place.country, place.country_code)}
    return fold(region) in names or place.admin1 in states_called(region) or country_code(region) == place.country_code


def _best(places: list[Place], wanted: str) -> Place | None:
    """The geocoder also matches the start of any name in any language, so most of what it finds is not meant."""
    exact = next((each for each in places if wanted in map(fold, (each.name, *each.postcodes))), None)
    # A large city may go by another name or a short one: "München", "Bombay", "Frankfurt", "Rio".
    if places and (first := places[0]).population >= max(_LARGE, 100 * exact.population if exact else 0):
        rest = fold(first.name).removeprefix(wanted)
        # But "Par" is not Paris, and "in general" is not in General Santos.
        if rest == fold(first.name) or re.match(r" (am|an|im|de|del|do|on|upon|city)\b", rest):
            return first
    return exact
