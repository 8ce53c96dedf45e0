"""`get_weather`: the weather now, for some hours or for some days."""

import asyncio
from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import NamedTuple

from gofer.errors import ToolError
from gofer.events import Json
from gofer.settings import Units
from gofer.tools.base import ToolContext, ToolResult, builtin
from gofer.tools.days import Period, read_day, write_day
from gofer.tools.forecasts import DAYS_AHEAD, DAYS_BACK, Forecast, Reading, fetch_forecast
from gofer.tools.places import LONGEST_NAME, Place, find_place, home_place, means_here
from gofer.tools.web import attempt, cache_note, check_length


class _Labels(NamedTuple):
    temperature: str
    wind: str
    precipitation: str


_LABELS = {"metric": _Labels("°C", "km/h", "mm"), "imperial": _Labels("°F", "mph", "in")}
_CREDIT = "Weather data by Open-Meteo, https://open-meteo.com/"


@builtin(read_only=True)
async def get_weather(context: ToolContext, place: str = "", day: str = "") -> ToolResult:
    """Weather now or forecast. No place means the user's home. day: "tonight", "friday", "next week" or a date."""
    name = await home_place(context) if means_here(place) else place
    if not name:
        raise ToolError('Which place? Name one, or tell me your city: "remember that I live in ...".')
    check_length("place", name, LONGEST_NAME)
    with attempt(f"get the weather in {name}"):
        found = await find_place(context, name)
    with attempt(f"get the weather in {found}"):
        now = datetime.now(found.zone)
        period = read_day(day, now)
        today = now.date()
        if period.first > today + timedelta(DAYS_AHEAD) or period.last < today - timedelta(DAYS_BACK):
            raise ToolError(f"{period.first} is out of range, which is {DAYS_AHEAD} days ahead and {DAYS_BACK} back.")
        units = await _units(context)
        return _report(found, period, await fetch_forecast(context, found, period, today, units), _LABELS[units])


async def _units(context: ToolContext) -> Units:
    remembered = await asyncio.to_thread(context.memory.units) if context.memory else None
    return remembered or context.settings.units or "metric"


def _report(place: Place, period: Period, forecast: Forecast, labels: _Labels) -> ToolResult:
    current, hours, days = forecast.current, forecast.hours, forecast.days
    data: Json = {"place": str(place), "units": labels._asdict(), "days": [_data(day, "date") for day in days]}
    headline = None
    if hours:
        whole = _summarise(hours)
        until = f" to {hours[-1].time + timedelta(hours=1):%H:%M}" if len(hours) > 1 else ""
        lines = [f"{place}, {write_day(whole.time)}, {whole.time:%H:%M}{until}: {_describe(whole, labels)}."]
        data["hours"], headline = [_data(hour, "time") for hour in hours], whole.temperature
    elif current:
        lines = [f"{place}, at {current.time:%H:%M} local time: {_describe(current, labels)}."]
        lines += [f"Today: {_describe(day, labels)}.{_daylight(day)}" for day in days]
        data["current"], headline = _data(current, "time"), current.temperature
    elif len(days) == 1:
        lines = [f"{place}, {write_day(days[0].time)}: {_describe(days[0], labels)}.{_daylight(days[0])}"]
        headline = days[0].high
    elif days:
        lines = [f"{place}:", *(f"- {write_day(day.time)}: {_describe(day, labels)}." for day in days)]
        if days[-1].time.date() < period.last:
            lines.append("The forecast reaches no further.")
    else:
        raise ToolError("Open-Meteo has no data for that time.")
    if headline is not None:
        data |= {"value": _number(headline), "unit": labels.temperature}
    data["source"] = _CREDIT + cache_note(forecast.cached_at)
    return ToolResult("\n".join([*lines, data["source"]]), data)


def _summarise(hours: list[Reading]) -> Reading:
    def known(values: Iterable[float | None]) -> list[float]:
        return [value for value in values if value is not None]

    if len(hours) == 1:
        return hours[0]
    temperatures = known(hour.temperature for hour in hours)
    return Reading(
        hours[0].time,
        # The codes rise with severity, and the service sums up a day in the same way.
        conditions=max((hour.conditions for hour in hours if hour.conditions is not None), default=None),
        high=max(temperatures, default=None),
        low=min(temperatures, default=None),
        wind=max(known(hour.wind for hour in hours), default=None),
        precipitation_chance=max(known(hour.precipitation_chance for hour in hours), default=None),
    )


def _describe(reading: Reading, labels: _Labels) -> str:
    phrases = [
        (reading.temperature, "{} " + labels.temperature),
        (reading.feels_like, "feels like {} " + labels.temperature),
        (reading.high, "high {} " + labels.temperature),
        (reading.low, "low {} " + labels.temperature),
        (reading.humidity, "humidity {}%"),
        (reading.precipitation_chance, "{}% chance of precipitation"),
        (reading.precipitation or None, "{} " + labels.precipitation + " in all"),
        (reading.wind, ("wind up to {} " if reading.temperature is None else "wind {} ") + labels.wind),
    ]
    known = [phrase.format(_number(value)) for value, phrase in phrases if value is not None]
    return ", ".join(filter(None, [reading.sky, *known]))


def _daylight(day: Reading) -> str:
    # In a polar day or night the service gives midnight for both.
    if not day.sunrise or not day.sunset or day.sunrise.time() == day.sunset.time():
        return ""
    return f" Sunrise {day.sunrise:%H:%M}, sunset {day.sunset:%H:%M}."


def _number(value: float) -> str:
    return f"{value or 0:g}"  # Never "-0".


def _data(reading: Reading, when: str) -> Json:
    fields = {
        name: value.isoformat(timespec="minutes") if isinstance(value, datetime) else value
        for name, value in (asdict(reading) | {"conditions": reading.sky}).items()
        if value is not None
    }
    start = fields.pop("time")
    return {when: start if when == "time" else str(reading.time.date()), **fields}
