"""Single columns: the value that each spelling stands for, and the refusal where it could be two."""

from datetime import date

import polars as pl
import pytest

from churncast.core.errors import InputError
from churncast.options import Options
from churncast.read import table as tables
from churncast.read.fields import date_field, field_like, number_field
from churncast.read.rows import read_rows
from churncast.read.sources import open_table


def any_field(table, column, options):
    return field_like(table, table.whole[column], options)


def read(settle, cells, beside=None, **options):
    options = Options(**options)
    table = open_table(pl.DataFrame({"x": cells, "other": beside}), options)
    return read_rows(table, {"x": settle(table, "x", options)}, options).frame["x"].to_list()


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "5.5"], [1234, 5.5]),
        (["1,234", "5,5"], [1.234, 5.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["0,125", "1,500"], [0.125, 1.5]),
        (["1.234", "7"], [1.234, 7]),
        (["$1,234", "$7"], [1234, 7]),
        (["₹1,23,456.50", "−3", "12%", "R$ 4"], [123456.5, -3, 0.12, 4]),
        (["NA", " ", "N/A", "nan", "2"], [None, None, None, None, 2]),
    ],
)
def test_numbers(cells, numbers):
    assert read(number_field, cells) == numbers


def test_a_number_that_reads_two_ways_needs_evidence_or_the_option():
    with pytest.raises(InputError, match=r"'1,234'.*--decimal"):
        read(number_field, ["1,234", "7"])
    assert read(number_field, ["1,234", "7"], decimal="comma") == [1.234, 7]
    assert read(number_field, ["1.234", "7"], beside=["2,5", "3"]) == [1234, 7]


@pytest.mark.parametrize("cell", ["12,34.5", "1.2.3", "inf", "about 5", "5-3", "3,5"])
def test_a_cell_that_is_not_a_number_stops_the_run(cell):
    with pytest.raises(InputError, match=r"row 3.*is not a number"):
        read(number_field, ["1.5", "2.5", cell])


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["Sept. 2nd, 2024", "March 31, 2024 at 4:05 pm"], ["2024-09-02", "2024-03-31"]),
        (["02JAN2024", "31MAR2024"], ["2024-01-02", "2024-03-31"]),
        (["25/03/24", "26/03/24", "02/04/24"], ["2024-03-25", "2024-03-26", "2024-04-02"]),
        (["24/03/25", "24/03/26", "24/04/02"], ["2024-03-25", "2024-03-26", "2024-04-02"]),
        (["15/04/56", "02/01/99"], ["1956-04-15", "1999-01-02"]),
        ([20240102, 20240331], ["2024-01-02", "2024-03-31"]),
        ([45293.0, 45382.99], ["2024-01-02", "2024-03-31"]),
        ([1704153600000000, 1711929599000000], ["2024-01-02", "2024-03-31"]),
    ],
)
def test_dates(cells, days):
    assert read(date_field, cells) == [date.fromisoformat(day) for day in days]


@pytest.mark.parametrize("first", ["01/02/2024", "01/01/2024"])
def test_one_late_row_settles_the_order_of_day_and_month(monkeypatch, first):
    monkeypatch.setattr(tables, "SAMPLE_ROWS", 5)
    assert read(date_field, [first] * 9 + ["03/04/2024", "01/13/2024"])[-2] == date(2024, 3, 4)
    assert read(date_field, [first] * 9 + ["03/04/2024", "13/01/2024"])[-2] == date(2024, 4, 3)
    assert read(number_field, ["1.500"] * 9 + ["2,5"])[0] == 1500


def test_the_order_of_day_and_month_is_never_guessed():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match="--date-format '%d/%m/%Y' or --date-format '%m/%d/%Y'"):
        read(date_field, cells)
    with pytest.raises(InputError, match="row 3: '01/13/2024'"):
        read(date_field, ["13/01/2024", "14/01/2024", "01/13/2024"])
    assert read(date_field, cells, date_format="%m/%d/%Y %H:%M")[0] == date(2024, 1, 2)
    assert read(date_field, cells, beside=["25/12/1980", None])[0] == date(2024, 2, 1)


def test_a_time_moves_to_another_day_only_under_a_time_zone():
    cells = ["2024-03-01T23:30:00-05:00", "2024-03-01 02:00:00", "2024-03-01 11:30 PM UTC", "2024-03-01 00:00:00"]
    assert [day.day for day in read(date_field, cells)] == [1, 1, 1, 1]
    assert [day.day for day in read(date_field, cells, timezone="Europe/Paris")] == [2, 1, 2, 1]
    assert [day.day for day in read(date_field, cells, timezone="America/Chicago")] == [1, 29, 1, 1]
    assert read(date_field, [1709258400], timezone="America/Chicago") == [date(2024, 2, 29)]
    with pytest.raises(InputError, match="no offset from UTC"):
        read(date_field, ["2024-03-01 23:30 CST"], timezone="UTC")


def test_a_column_is_whatever_all_of_it_holds():
    assert read(any_field, ["29.85", " ", "7"]) == [29.85, None, 7]
    assert read(any_field, ["02134", "90210"]) == ["02134", "90210"]
    assert read(any_field, ["1", "2", "3+"]) == ["1", "2", "3+"]
    assert read(any_field, [True, False]) == read(any_field, ["TRUE", "False"]) == ["true", "false"]
    assert read(any_field, ["31/01/1980", "31/12/9999", "01/01/1900"]) == [date(1980, 1, 31), None, None]
    with pytest.raises(InputError, match="row 31: 'about 5'"):
        read(any_field, [*map(str, range(30)), "about 5"])


def test_a_category_takes_its_commonest_spelling():
    cells = ["Two year", "Two year", "two  year ", "TWO YEAR.", "None", "a", "A"]
    assert read(any_field, cells) == ["Two year"] * 4 + ["None", "a", "A"]
