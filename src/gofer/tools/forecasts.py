"""Open-Meteo's forecast, as typed readings. Any value may be missing."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from gofer.settings import Units
from gofer.tools.base import ToolContext
from gofer.tools.days import Period
from gofer.tools.places import Place
from gofer.tools.web import MINUTE

DAYS_AHEAD = 15
DAYS_BACK = 92
_CONDITIONS = {
    0: "clear", 1: "mostly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "freezing fog",
    51: "light drizzle", 53: "drizzle", 55: "dense drizzle", 56: "light freezing drizzle",
    57: "dense freezing drizzle", 61: "light rain", 63: "rain", 65: "heavy rain", 66: "light freezing rain",
    67: "heavy freezing rain", 71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
    80: "light rain showers", 81: "rain showers", 82: "violent rain showers", 85: "light snow showers",
    86: "heavy snow showers", 95: "thunderstorm",
    # Outside Central Europe the service uses these for any strong storm.
    96: "thunderstorm, hail possible", 99: "thunderstorm, heavy hail possible",
}  # fmt: skip
_IMPERIAL = {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph", "precipitation_unit": "inch"}
# Our name for each of the service's variables.
_CURRENT = {
    "weather_code": "conditions", "temperature_2m": "temperature", "apparent_temperature": "feels_like",
    "relative_humidity_2m": "humidity", "wind_speed_10m": "wind",
}  # fmt: skip
_HOURLY = {
    "weather_code": "conditions", "temperature_2m": "temperature", "wind_speed_10m": "wind",
    "precipitation_probability": "precipitation_chance",
}  # fmt: skip
_DAILY = {
    "weather_code": "conditions", "temperature_2m_max": "high", "temperature_2m_min": "low",
    "precipitation_probability_max": "precipitation_chance", "precipitation_sum": "precipitation",
    "wind_speed_10m_max": "wind", "sunrise": "sunrise", "sunset": "sunset",
}  # fmt: skip

_Value = float | datetime | None


@dataclass(frozen=True)
class Reading:
    """The weather at a moment, or over an hour or a day that starts at `time`."""

    time: datetime
    conditions: int | None = None
    temperature: float | None = None
    feels_like: float | None = None
    high: float | None = None
    low: float | None = None
    humidity: float | None = None
    wind: float | None = None
    precipitation_chance: float | None = None
    precipitation: float | None = None
    sunrise: datetime | None = None
    sunset: datetime | None = None

    @property
    def sky(self) -> str | None:
        return None if self.conditions is None else _CONDITIONS.get(self.conditions, f"WMO code {self.conditions}")


@dataclass(frozen=True)
class Forecast:
    current: Reading | None
    hours: list[Reading]
    days: list[Reading]
    cached_at: datetime | None


@dataclass
class _Reply:
    daily: dict[str, list[_Value]]
    current: dict[str, _Value] = field(default_factory=dict)
    hourly: dict[str, list[_Value]] = field(default_factory=dict)


async def fetch_forecast(context: ToolContext, place: Place, period: Period, today: date, units: Units) -> Forecast:
    last = period.first + timedelta(hours=period.hours[-1]) if period.hours else period.last
    params: dict[str, str | float] = {
        "latitude": place.latitude,
        "longitude": place.longitude,
        "timezone": place.timezone,
        "start_date": str(max(period.first, today - timedelta(DAYS_BACK))),
        "end_date": str(min(last, today + timedelta(DAYS_AHEAD))),
        "daily": ",".join(_DAILY),
        **(_IMPERIAL if units == "imperial" else {}),
    }
    if period.hours:
        params["hourly"] = ",".join(_HOURLY)
    elif period.first == period.last == today:
        params["current"] = ",".join(_CURRENT)
    url = f"{context.settings.services.forecast}/forecast"
    reply = await context.web.ask("Open-Meteo", url, _Reply, params=params, keep=10 * MINUTE)
    current = _readings({name: [value] for name, value in reply.value.current.items()}, _CURRENT)
    midnight = datetime.combine(period.first, time())
    wanted = {midnight + timedelta(hours=hour) for hour in period.hours or ()}
    return Forecast(
        current=current[0] if current else None,
        hours=[hour for hour in _readings(reply.value.hourly, _HOURLY) if hour.time in wanted],
        days=[day for day in _readings(reply.value.daily, _DAILY) if day.time.date() <= period.last],
        cached_at=reply.cached_at,
    )


def _readings(columns: dict[str, list[_Value]], names: dict[str, str]) -> list[Reading]:
    """The rows that hold anything about the weather."""
    readings = []
    for values in zip(*columns.values(), strict=False):
        row = dict(zip(columns, values, strict=True))
        known = {ours: row[theirs] for theirs, ours in names.items() if row.get(theirs) is not None}
        if isinstance(known.get("conditions"), float):
            known["conditions"] = int(known["conditions"])
        if isinstance(moment := row.get("time"), datetime) and known.keys() - {"sunrise", "sunset"}:
            readings.append(Reading(moment, **known))
    return readings
