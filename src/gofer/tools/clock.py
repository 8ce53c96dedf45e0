"""`get_time`: the time and date, here or at a place, today or on another day."""

from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo

from gofer.events import Json
from gofer.tools.base import ToolContext, ToolResult, builtin
from gofer.tools.days import Period, read_day, write_day
from gofer.tools.places import LONGEST_NAME, find_place, means_here
from gofer.tools.web import attempt, check_length
from gofer.tools.zones import Region, city_of, find_region


@builtin(read_only=True)
async def get_time(context: ToolContext, place: str = "", day: str = "") -> ToolResult:
    """Time, date and weekday, here or at a place. day: "friday", "in 4 days" or a date."""
    if means_here(place):
        return _tell("", [None], day)
    check_length("place", place, LONGEST_NAME)
    with attempt(f"get the time in {place}"):
        if not (region := find_region(place)):
            found = await find_place(context, place)
            region = Region(str(found), [found.zone])
        return _tell(region.name, region.zones, day)


def _tell(place: str, zones: Sequence[tzinfo | None], day: str) -> ToolResult:
    """A zone of None is this computer's."""
    readings: dict[object, tuple[str, Json]] = {}
    for zone in zones:
        now = datetime.now(zone)
        period = read_day(day, now)
        moment = period.moment or datetime.combine(period.first, now.timetz())
        # By way of UTC, so that a time which the clocks skip becomes one that they show.
        moment = moment.astimezone(UTC).astimezone(zone)
        readings.setdefault(moment.utcoffset(), (_describe(moment, period, now), _data(moment, now)))
    text, data = next(iter(readings.values()))
    if len(readings) == 1:
        return ToolResult(f"{place}: {text}" if place else text, {"place": place or None, **data})
    ordered = sorted(readings.values(), key=lambda reading: reading[1]["time"][:19])
    lines = [f"- {city_of(data['zone'])}: {text}" for text, data in ordered]
    heading = f"{place} has several time zones."
    return ToolResult("\n".join([heading, *lines]), {"place": place, "zones": [data for _, data in ordered]})


def _describe(moment: datetime, period: Period, now: datetime) -> str:
    date = f"{write_day(period.first)} {period.first.year}"
    if period.first != period.last:
        return f"{date} to {write_day(period.last)} {period.last.year}"
    time = f"{moment:%H:%M} ({_name_zone(moment)})"
    away = (period.first - now.date()).days
    if period.moment or not away:
        return f"{time} on {date}"
    days = {1: "tomorrow", -1: "yesterday"}.get(away, f"in {away:,} days" if away > 0 else f"{-away:,} days ago")
    return f"{date}, {days}, at {time}"


def _name_zone(moment: datetime) -> str:
    digits = f"{moment:%z}"
    offset = f"UTC{digits[:3]}:{digits[3:5]}" if moment.utcoffset() else "UTC"
    name = moment.tzname() or ""
    return f"{name}, {offset}" if name.isalpha() and name != offset else offset


def _data(moment: datetime, now: datetime) -> Json:
    return {
        "time": moment.isoformat(timespec="seconds"),
        "weekday": write_day(moment).split()[0],
        "zone": str(moment.tzinfo),
        "days_away": (moment.date() - now.date()).days,
    }
