from datetime import date, timedelta

import pytest

from prata.report.plots import Days, Scale, bars, line
from prata.report.wording import duration, percent, short

TODAY = date(2026, 3, 2)


def series(*values):
    """Ends today; None is a day with nothing."""
    return {TODAY - timedelta(len(values) - 1 - n): value for n, value in enumerate(values) if value is not None}


@pytest.mark.parametrize(
    ("most", "labels"),
    [(0, "0 1 2"), (5, "0 3 6"), (11, "0 6 12"), (1000, "0 500 1k"), (2001, "0 1.5k 3k"), (7e9, "0 4B 8B")],
)
def test_an_axis_has_round_labels(most, labels):
    assert " ".join(map(short, Scale.from_zero(most).marks)) == labels


def test_a_missed_day_is_a_gap_and_a_small_value_still_shows():
    values = series(1e6, None, 1, 0, 5e5, None, None)
    assert bars(values, Days.around(values, TODAY), Scale(0, 1e6)) == "M0.15 0V100h.7V0M2.15 0V2h.7V0M4.15 0V50h.7V0"


def test_many_days_are_drawn_as_runs():
    values = series(*[10] * 200, None, *[5] * 164)
    days = Days.around(values, TODAY)
    assert bars(values, days, Scale(0, 10)) == "M0 0V100h200V0h1V50h164V0"
    assert line(values, days, Scale(0, 10)) == "M0 100 199 100 201 50 364 50"
    assert [tick.label for tick in days.ticks(TODAY)] == ["Jun ’25", "Sep", "Dec", "Mar ’26"]


def test_the_axis_shows_a_recent_silence_but_not_years_of_it():
    values = series(*[1] * 10)
    assert Days.around(values, TODAY + timedelta(5)).length == 15
    assert Days.around(values, TODAY + timedelta(900)).length == 10


@pytest.mark.parametrize(("share", "text"), [(100, "100%"), (99.999, "99.9%"), (0.001, "<0.1%"), (0, "0%")])
def test_only_all_is_100_percent_and_only_none_is_0(share, text):
    assert percent(share) == text


@pytest.mark.parametrize(("minutes", "text"), [(59, "59 min"), (60, "1 hour"), (2879, "47 hours"), (2880, "2 days")])
def test_an_age_takes_the_unit_that_suits_it(minutes, text):
    assert duration(timedelta(minutes=minutes)) == text
