"""Reads a day as people say it: "tomorrow night", "next monday", "in 4 days", "march 5th"."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from gofer.errors import ToolError

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_COUNTS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
    "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty",
)  # fmt: skip
_ORDINALS = (
    "zeroth", "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth",
    "nineteenth", "twentieth",
)  # fmt: skip
_NUMBERS = {word: number for words in (_COUNTS, _ORDINALS) for number, word in enumerate(words)} | {
    "thirty": 30, "thirtieth": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90,
    "a": 1, "an": 1, "couple": 2, "few": 3,
}  # fmt: skip
_SYNONYMS = {
    "tonight": "today night", "tonite": "today night", "overnight": "night", "last night": "yesterday night",
    "tmrw": "tomorrow", "tmr": "tomorrow", "tomorow": "tomorrow", "tommorow": "tomorrow", "tommorrow": "tomorrow",
    "noon": "12pm", "midday": "12pm", "midnight": "24:00", "fortnight": "two weeks",
    "half an hour": "30 minutes", "within the hour": "next hour", "week ahead": "week", "whole week": "week",
    "early next week": "next week",
    "christmas eve": "december 24", "christmas day": "december 25", "christmas": "december 25",
    "new year eve": "december 31", "new years eve": "december 31", "new year day": "january 1",
    "new years day": "january 1", "halloween": "october 31", "valentine day": "february 14",
    "valentines day": "february 14",
}  # fmt: skip
_FILLERS = {"on", "the", "for", "of", "at", "in", "this", "over", "during", "around", "right", "upcoming", "coming"}
_NOW = ("", "now", "today", "currently", "current", "moment", "present")
_DAYS_AWAY = {"today": 0, "tomorrow": 1, "yesterday": -1, "day after tomorrow": 2, "day before yesterday": -2}
# Hours count from the day's midnight, so a night runs on into the next morning.
_PARTS = {"morning": range(6, 12), "afternoon": range(12, 18), "evening": range(18, 23), "night": range(18, 30)}
_CLOCK = re.compile(r"\b(\d{1,2})(?:(?::(\d\d))? ?([ap])m|:(\d\d))\b")
_SHIFTS = {"next": 1, "last": -1, None: 0}
_LONGEST = 80


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    hours: range | None = None
    """Some hours only, counted from the first day's midnight."""
    moment: datetime | None = None
    """The exact time, where one was said: "in 3 hours", "friday at 5pm"."""


def read_day(said: str, now: datetime) -> Period:
    """The days that `said` means to someone whose clock shows `now`. Raises ToolError if it means none."""
    try:
        if len(said) <= _LONGEST:
            period = _read(_normalise(said), now)
            # Sums with a day at either end of the calendar would overflow.
            if date.min.year < period.first.year <= period.last.year < date.max.year:
                return period
    except (ValueError, OverflowError):
        pass
    raise ToolError(f'"{said[:_LONGEST]}" is not a day that I can read. Try "friday", "in 4 days" or "2027-03-05".')


def is_day(said: str) -> bool:
    """Whether the words name a day or a time. Filler alone, such as "on the", does not."""
    if set(said.lower().split()) <= _FILLERS:
        return False
    try:
        read_day(said, datetime.now(UTC))
    except ToolError:
        return False
    return True


def write_day(day: date) -> str:
    """The day as "Friday 5 March", in English whatever the locale."""
    return f"{_WEEKDAYS[day.weekday()].title()} {day.day} {_MONTHS[day.month - 1].title()}"


def _normalise(said: str) -> str:
    text = re.sub(r"['’]s\b|[?!]|\.(?!\d)", "", said.lower())
    text = re.sub(r",|(?<=[a-z])-|-(?=[a-z])", " ", text)
    text = re.sub(rf"\b({'|'.join(_SYNONYMS)})\b", lambda found: _SYNONYMS[found[0]], text)
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)
    words: list[str] = []
    for word in text.split():
        if word in _NUMBERS:
            earlier = int(words.pop()) if words and words[-1].isdecimal() and _joins(int(words[-1]), word) else 0
            words.append(str(_NUMBERS[word] + (earlier if earlier > 1 else 0)))
        elif word not in _FILLERS:
            words.append(_in_full(word))
    # A number alone is a day only as an ordinal: "the 5th".
    if "".join(words).isdecimal() and not re.search(r"(st|nd|rd|th)\b", said.lower()):
        raise ValueError(said)
    return " ".join(words)


def _joins(number: int, word: str) -> bool:
    """Whether the two are one count: "twenty one", "a couple"."""
    return number == 1 or (number % 10 == 0 and _NUMBERS[word] < 10)


def _in_full(word: str) -> str:
    return next((name for name in _WEEKDAYS + _MONTHS if len(word) >= 3 and name.startswith(word)), word)


def _read(text: str, now: datetime) -> Period:
    today = now.date()
    if found := re.fullmatch(r"(\d+) (hour|minute)s?( ago| from now| later| time)?", text):
        away = timedelta(**{f"{found[2]}s": int(found[1]) * (-1 if found[3] == " ago" else 1)})
        # Through UTC, because adding to a local time skips over a change of the clocks.
        return _at((now.astimezone(UTC) + away).astimezone(now.tzinfo))
    if found := re.fullmatch(r"next (?:(\d+) )?hours?", text):
        return Period(today, today, range(now.hour, now.hour + int(found[1] or 1) + 1))
    if re.fullmatch(r"later(?: today)?|rest (?:day|today)", text):
        return Period(today, today, range(now.hour, 24))
    part = next((word for word in text.split() if word in _PARTS), None)
    clock = _CLOCK.search(text)
    first, last = _days(" ".join(word for word in _CLOCK.sub("", text).split() if word != part), today)
    if first == last and clock:
        hour, minute = int(clock[1]), int(clock[2] or clock[4] or 0)
        if hour > (12 if clock[3] else 24) or minute > 59:
            raise ValueError(text)
        if clock[3]:
            hour = hour % 12 + (12 if clock[3] == "p" else 0)
        if part:
            # The half of the clock that lies in that part of the day: "tonight at 1:30" is after midnight.
            hour = next((each for each in range(hour, 36, 24 if clock[3] else 12) if each in _PARTS[part]), hour)
        return _at(
            datetime(first.year, first.month, first.day, tzinfo=now.tzinfo) + timedelta(hours=hour, minutes=minute)
        )
    return Period(first, last, _PARTS[part] if part and first == last else None)


def _at(moment: datetime) -> Period:
    return Period(moment.date(), moment.date(), range(moment.hour, moment.hour + 1), moment)


def _days(text: str, today: date) -> tuple[date, date]:
    """The first and the last day."""
    if found := re.fullmatch(r"(?:(next|last) |later |rest )?(week|weekend|month)", text):
        shift = _SHIFTS[found[1]]
        if found[2] == "month":
            first = _add(today.replace(day=1), shift, "month")
            last = _add(first, 1, "month") - timedelta(1)
        else:
            last = _weekday(today, "sunday", shift)
            first = last - timedelta(6 if found[2] == "week" else 1)
        if shift:
            return first, last
        # On a Saturday, "this week" is still asked about the days ahead.
        return max(first, today), today + timedelta(6) if found[2] == "week" else last
    if found := re.fullmatch(r"next ([1-9]\d*) (day|week)s?", text):
        return today, _add(today, int(found[1]), found[2]) - timedelta(1)
    if found := re.fullmatch(r"(?:last|past) ([1-9]\d*) (day|week)s?", text):
        return _add(today, -int(found[1]), found[2]), today - timedelta(1)
    day = _day(text, today)
    return day, day


def _day(text: str, today: date) -> date:
    weekday = f"({'|'.join(_WEEKDAYS)})"
    if text in _NOW:
        return today
    if text in _DAYS_AWAY:
        return today + timedelta(_DAYS_AWAY[text])
    if found := re.fullmatch(
        r"(?:after )?(\d+) (day|week|month|year)s?(?: later| time| (ago|before|from|after)(.*))?", text
    ):
        sign = -1 if found[3] in ("ago", "before") else 1
        return _add(_day((found[4] or "").strip(), today), sign * int(found[1]), found[2])
    if found := re.fullmatch(rf"(?:(next|last) week )?{weekday}(?: (next|last) week)?", text):
        if week := found[1] or found[3]:
            return _weekday(today, found[2], _SHIFTS[week])
        return today + timedelta((_WEEKDAYS.index(found[2]) - today.weekday()) % 7)
    if found := re.fullmatch(f"next {weekday}", text):
        return _weekday(today, found[1], 1)
    if found := re.fullmatch(f"last {weekday}", text):
        return today - timedelta((today.weekday() - _WEEKDAYS.index(found[1])) % 7 or 7)
    return _date(re.sub(f"^{weekday} ", "", text), today)


def _date(text: str, today: date) -> date:
    month = f"(?P<month>{'|'.join(_MONTHS)})"
    if found := re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", text):
        return date(*map(int, found.groups()))
    if found := re.fullmatch(r"(\d\d?)[-/](\d\d?)[-/](\d{4})", text):
        low, high = sorted((int(found[1]), int(found[2])))
        if low != high <= 12:
            raise ToolError(f"{text} could have the day or the month first. Write the month's name.")
        return date(int(found[3]), low, high)
    if re.fullmatch(r"\d\d?", text):
        return _add(today.replace(day=1), int(int(text) < today.day), "month").replace(day=int(text))
    for order in (rf"{month} (?P<day>\d\d?)", rf"(?P<day>\d\d?) {month}"):
        if found := re.fullmatch(rf"{order}(?: (?P<year>\d{{4}}))?", text):
            month_and_day = _MONTHS.index(found["month"]) + 1, int(found["day"])
            has_passed = month_and_day < (today.month, today.day)
            return date(int(found["year"] or today.year + has_passed), *month_and_day)
    raise ValueError(text)


def _weekday(today: date, name: str, weeks: int) -> date:
    """That day of the week that is `weeks` away. Weeks start on Monday."""
    return today + timedelta(_WEEKDAYS.index(name) - today.weekday(), weeks=weeks)


def _add(day: date, count: int, unit: str) -> date:
    if unit in ("day", "week"):
        return day + timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 + count * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
