"""The names of countries and states, for telling "Paris, TX" from "Paris, France"."""

from functools import cache
from importlib.resources import files

from gofer.tools.names import fold

# Where everyday names differ from the tz database's. The first is the one to show.
_COUNTRY_NAMES = {
    "AE": "United Arab Emirates, UAE", "AS": "American Samoa", "BA": "Bosnia and Herzegovina, Bosnia",
    "CD": "Democratic Republic of the Congo, DR Congo, DRC", "CG": "Republic of the Congo", "CI": "Ivory Coast",
    "CZ": "Czechia", "GB": "United Kingdom, UK, Britain, Great Britain, England, Scotland, Wales, Northern Ireland",
    "KP": "North Korea", "KR": "South Korea, Korea", "MM": "Myanmar, Burma", "NL": "Netherlands, Holland",
    "NZ": "New Zealand, NZ", "SZ": "Eswatini", "TR": "Türkiye, Turkey", "WS": "Samoa",
    "US": "United States, US, USA, America, United States of America",
}  # fmt: skip
_STATES = """
AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware,
DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas,
KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi,
MO Missouri, MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York,
NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island,
SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington,
WV West Virginia, WI Wisconsin, WY Wyoming, AB Alberta, BC British Columbia, MB Manitoba, NB New Brunswick,
NL Newfoundland and Labrador, NS Nova Scotia, ON Ontario, PE Prince Edward Island, QC Quebec, SK Saskatchewan,
NSW New South Wales, QLD Queensland, VIC Victoria, TAS Tasmania, SA South Australia, WA Western Australia
"""


def tz_table(name: str) -> list[list[str]]:
    """The rows of one of the tz database's tables."""
    lines = files("tzdata.zoneinfo").joinpath(name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def country_code(name: str) -> str | None:
    return _country_codes().get(fold(name).removeprefix("the "))


def country_name(code: str) -> str:
    return _countries()[code][0]


def states_called(name: str) -> list[str]:
    """The states and provinces that have this name or postal abbreviation."""
    rows = (each.strip().partition(" ") for each in _STATES.split(","))
    return [state for short, _, state in rows if fold(name) in (fold(short), fold(state))]


@cache
def _countries() -> dict[str, list[str]]:
    rows = tz_table("iso3166.tab")
    return {
        code: [*filter(None, _COUNTRY_NAMES.get(code, "").split(", ")), name.replace("&", "and")] for code, name in rows
    }


@cache
def _country_codes() -> dict[str, str]:
    return {fold(name): code for code, names in _countries().items() for name in names}
