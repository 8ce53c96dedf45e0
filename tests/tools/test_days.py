from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gofer.errors import ToolError
from gofer.tools.days import is_day, read_day

WEDNESDAY = datetime(2027, 3, 10, 15, 30, tzinfo=ZoneInfo("America/New_York"))


@pytest.mark.parametrize(
    ("said", "day"),
    {
        "": "03-10", "right now": "03-10", "Tomorrow's": "03-11", "tmrw": "03-11", "yesterday": "03-09",
        "the day after tomorrow": "03-12", "wednesday": "03-10", "on Fri.": "03-12", "monday": "03-15",
        "next monday": "03-15", "next friday": "03-19", "friday next week": "03-19", "last wednesday": "03-03",
        "in 4 days": "03-14", "in a couple of days": "03-12", "twenty-one days from now": "03-31",
        "3 days ago": "03-07", "a week from friday": "03-19", "in a fortnight": "03-24", "in 2 months": "05-10",
        "march 20th": "03-20", "the fifth of May": "05-05", "Friday, March 12, 2027": "03-12", "the 3rd": "04-03",
        "2027-12-01": "12-01", "25/12/2027": "12-25", "12/25/2027": "12-25", "christmas eve": "12-24",
    }.items(),
)  # fmt: skip
def test_one_day(said, day):
    period = read_day(said, WEDNESDAY)
    assert (str(period.first), period.last, period.hours) == (f"2027-{day}", period.first, None)


@pytest.mark.parametrize(
    ("said", "first", "last"),
    [("the week ahead", 10, 16), ("early next week", 15, 21),
     ("this weekend", 13, 14), ("next weekend", 20, 21), ("next week", 15, 21), ("this week", 10, 16),
     ("last week", 1, 7), ("the next three days", 10, 12), ("the past 2 days", 8, 9), ("this month", 10, 31)],
)  # fmt: skip
def test_several_days(said, first, last):
    period = read_day(said, WEDNESDAY)
    assert (period.first, period.last) == (date(2027, 3, first), date(2027, 3, last))


@pytest.mark.parametrize(
    ("said", "day", "hours"),
    [("tonight", 10, (18, 30)), ("last night", 9, (18, 30)), ("tomorrow morning", 11, (6, 12)), ("later", 10, (15, 24)),
     ("friday at 5 p.m.", 12, (17, 18)), ("noon", 10, (12, 13)), ("tonight at 1am", 11, (1, 2)),
     ("this evening at 7:30", 10, (19, 20)), ("in 9 hours", 11, (0, 1))],
)  # fmt: skip
def test_hours(said, day, hours):
    period = read_day(said, WEDNESDAY)
    assert (period.first.day, period.hours) == (day, range(*hours))


def test_a_date_that_has_passed_is_next_years():
    assert read_day("march 5th", WEDNESDAY).first == date(2028, 3, 5)


def test_a_month_after_the_31st_is_the_months_last_day():
    assert read_day("in a month", WEDNESDAY.replace(day=31)).first == date(2027, 4, 30)


def test_hours_are_real_hours_across_a_change_of_the_clocks():
    assert read_day("in 96 hours", WEDNESDAY).moment.isoformat() == "2027-03-14T16:30:00-04:00"


def test_an_ambiguous_date_says_why():
    with pytest.raises(ToolError, match="day or the month first"):
        read_day("03/04/2027", WEDNESDAY)


@pytest.mark.parametrize(
    "said",
    [
        "paris",
        "february 30",
        "in 2.5 hours",
        "4",
        "a",
        "on the",
        "13pm",
        "9999-12-31",
        "in 99999999999 days",
        "today " * 99,
    ],
)
def test_not_a_day(said):
    assert not is_day(said)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(
            [
                "in",
                "next",
                "last",
                "0",
                "3",
                "²",
                "9999999",
                "a",
                "day",
                "week",
                "hours",
                "ago",
                "from",
                "may",
                "5pm",
                "night",
                "0th",
                "-",
            ]
        )
    )
)
def test_any_words_give_days_in_order_or_a_clear_error(words):
    try:
        period = read_day(" ".join(words), WEDNESDAY)
    except ToolError as error:
        assert "is not a day" in str(error)
    else:
        assert period.first <= period.last
