import pytest

from medlabel.errors import UserError
from medlabel.formats.dates import readings


@pytest.mark.parametrize(
    "typed",
    [
        *("2024-01-31", "2024-01-31T23:30:00-05:00", "2024/1/31", "20240131", "31/01/2024", "1/31/24 9:15 PM"),
        *("31.01.2024", "31 Jan 2024", "January 31st, 2024", "31-Jan-24", "Wed Jan 31 20:19:24 +0000 2024"),
        *("45322", "1706700000"),
    ],
)
def test_spellings_of_one_day(typed):
    assert set(readings(typed)) - {None} == {"2024-01-31"}


def test_an_ambiguous_date_has_both_readings():
    assert readings("01/02/2024") == ("2024-02-01", "2024-01-02")


@pytest.mark.parametrize("typed", ["last week", "2024-02-30", "31/31/2024", "March 3", "13/2024", "1234"])
def test_what_is_no_date_is_refused(typed):
    with pytest.raises(UserError, match="is not a date"):
        readings(typed)


@pytest.mark.parametrize(
    ("typed", "day"),
    [("Jan-24", "2024-01-01"), ("Sept-99", "1999-09-01"), ("03/2024", "2024-03-01"), ("2024", "2024-01-01")],
)
def test_a_month_or_a_year_is_its_first_day(typed, day):
    assert readings(typed) == (day, day)
