"""Real exports, and the logs that must be refused rather than misread."""

import re
import shlex
from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest
import xlsxwriter
from support import DAY_0, START, public_data

from churncast.core.days import to_date, to_day
from churncast.core.errors import InputError
from churncast.options import Options
from churncast.read import table
from churncast.read.log import read_log, settle_log
from churncast.read.sources import open_table
from churncast.read.span import Span

SHOPIFY = """\
Name,Email,Financial Status,Paid at,Subtotal,Total,Created at,Lineitem quantity,Lineitem price,Cancelled at,Id
#1,ann@example.com,paid,2024-03-02 09:00:00 -0500,25,30.00,2024-03-01 22:00:00 -0500,1,10,,9001
#1,ann@example.com,,,,,2024-03-01 22:00:00 -0500,1,15,,
#2,bob@example.com,voided,,8,8.00,2024-03-02 10:00:00 -0500,1,4,2024-03-02 11:00:00 -0500,9002
#2,bob@example.com,,,,,2024-03-02 10:00:00 -0500,1,4,,
#3,ann@example.com,paid,2024-03-05 09:00:00 -0500,7,7.00,2024-03-05 09:00:00 -0500,1,7,,9003
"""
STRIPE = """\
id,Created date (UTC),Amount,Amount Refunded,Currency,Converted Amount,Status,Customer ID,Customer Email
ch_1,2024-03-01 10:00:00,1500,0,jpy,10.00,Paid,cus_A,ann@example.com
ch_2,2024-03-02 10:00:00,20.00,0,usd,20.00,Failed,cus_B,bob@example.com
ch_3,2024-03-03 10:00:00,5.00,0,usd,5.00,,cus_C,cy@example.com
"""
INVOICE_LINES = """\
InvoiceNo,Description,Quantity,InvoiceDate,UnitPrice,Invoice Total,CustomerID
1,7" plate,6,12/13/2010 8:26,2.50,19,17850
1,"cup, red",2,12/13/2010 8:26,2.00,19,17850
C2,cup,-1,12/14/2010 9:41,2.00,-2,17850
"""


@pytest.fixture
def read(tmp_path):
    def read(text, as_of=None, **options):
        (tmp_path / "log.csv").write_text(text)
        return read_log(tmp_path / "log.csv", Options(**options), as_of and to_day(as_of))

    return read


def events(records):
    log = records.log.events
    who = records.ids.text.gather(log.owners())
    return sorted(zip(who, (str(to_date(day)) for day in log.day), log.amount.tolist(), strict=True))


def suggested(option, read, text):
    """The value that a refusal shows for an option, as a shell would pass it."""
    with pytest.raises(InputError) as refusal:
        read(text)
    return shlex.split(str(refusal.value).partition(f"{option} ")[2])[0].rstrip(",.")


def steady(days=60, customers=3):
    return "customer,date\n" + "".join(f"c{n},{START + timedelta(d)}\n" for d in range(days) for n in range(customers))


def test_shopify_orders_are_read_under_the_suggested_condition(read):
    records, reading = read(SHOPIFY, where=suggested("--where", read, SHOPIFY))
    assert reading.columns == {"id": "Email", "time": "Created at", "amount": "Total"}
    assert events(records) == [("ann@example.com", "2024-03-01", 30), ("ann@example.com", "2024-03-05", 7)]


def test_stripe_payments_are_read_without_the_failed_ones(read):
    records, reading = read(STRIPE, where=suggested("--where", read, STRIPE))
    assert events(records) == [("cus_A", "2024-03-01", 10), ("cus_C", "2024-03-03", 5)]
    assert (reading.rows, reading.skipped) == (3, {"left out by --where": 1})
    assert len(read(STRIPE, drop=("status",))[0]) == 3
    assert "'JPY', 'USD'" in read(STRIPE, amount="Amount", drop=("status",))[1].notes[0]


def test_invoice_lines_are_worth_quantity_times_price(read):
    records, reading = read(INVOICE_LINES)
    assert events(records) == [("17850", "2010-12-13", 19), ("17850", "2010-12-14", -2)]
    next_export = INVOICE_LINES.splitlines()[0] + "\n3,cup,2,1/2/2011 9:00,1.50,3,17850\n"
    assert events(read(next_export, **vars(reading.options))[0]) == [("17850", "2011-01-02", 3)]


def test_messages_to_customers_are_not_activity(read):
    text = "user_id,date,event\na,2024-03-01,purchase\na,2024-03-02,app open\na,2024-03-05,Email Sent\n"
    names = tuple(suggested("--activity-channels", read, text).split(","))
    records, _ = read(text, activity_channels=names)
    assert (len(records.log.visits.day), len(records.log.events.day)) == (2, 3)
    assert len(read(text, as_of="2024-03-05")[0].log.visits.day) == 2
    with pytest.raises(InputError, match="names 'purchases'"):
        read(text, activity_channels=("purchases", "app open"))


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("amount > 10", ["b", "c"]),
        ("date >= '2024-03-02' AND Shop = 7", ["b"]),
        ("shop = '7' AND amount > 50", ["b"]),
        ("note IS NULL OR note LIKE 'x%'", ["a", "c"]),
    ],
)
def test_conditions_test_parsed_values(read, condition, kept):
    text = "customer;date;amount;Shop;note\na;01.03.2024;9,5;7;\nb;13.03.2024;100;7;y\nc;14.03.2024;20;8;x1\n"
    assert sorted(read(text, where=condition)[0].ids.text) == kept


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "has no rows"),
        ("customer,date\n", {}, "has no rows"),
        ("customer,date\n,2024-03-01\n", {"id": "customer"}, "1 without an id"),
        ("customer,amount\na,5\n", {}, "--time"),
        ("customer,churn\na,yes\n", {}, "--label"),
        ("customer,from,to\na,2024-03-01,2025-03-01\n", {}, "--cover-start"),
        ("customer,shipped,seen\na,2024-03-01,2024-03-02\n", {}, "'shipped', 'seen'. Choose with --time"),
        ("order_id,date,amount\n1,2024-03-01,5\n1,2024-03-02,5\n", {}, "--id"),
        ("id,date,amount\n1,2024-03-01,5\n1,2024-03-01,6\n2,2024-03-02,5\n", {}, "--id"),
        ("user_id,member_id,date\n1,2,2024-03-01\n", {}, "'user_id', 'member_id'. Choose with --id"),
        ("customer,date\n1.23457E+11,2024-03-01\n", {}, "line 2: '1.23457E+11'"),
        ("customer,date,amount\na,2024-03-01,5\nb,2024-03-01,1,234.50\n", {}, "line 3: the row has more cells"),
        ("customer,date,amount\na,2024-03-01,5,50\nb,2024-03-01,6,50\n", {}, "line 2: the row has more cells"),
        ('customer,date\na,2024-03-01\n"b,2024-03-02\nc,2024-03-03\n', {}, "line 3: a quotation mark"),
        ("customer,date\na,2024-03-01\nb,\n", {}, "line 3: 'date' is blank"),
        ("customer,date\na,soon\n", {}, "--date-format"),
        ("customer,date,amount\na,2024-03-01,-5\n", {}, "negative amounts"),
        ("customer,date,amount,type\na,2024-03-01,5,Refund\n", {}, "NOT IN ('Refund')"),
        ("customer,date\na,13012024\n", {}, "--date-format"),
        (steady(), {"id": "client"}, "no column 'client' for --id"),
        (steady(), {"where": "customer = c1"}, "single quotes"),
        (steady(), {"where": "customer ="}, "--where customer = fails"),
        (steady(), {"where": "customer = 'z'"}, "No rows"),
        (
            "customer,date,n\n" + "".join(f"a,2024-03-01,{n}\n" for n in [*range(20), "ten"]),
            {"where": "n > 1"},
            "'ten'",
        ),
        (steady(), {"timezone": "Mars"}, "--timezone Mars"),
        (steady(), {"encoding": "rot13"}, "--encoding rot13"),
        (steady(), {"date_format": "dd/mm/yyyy"}, "is not a format"),
        (steady(), {"activity_channels": ("web",)}, "--channel"),
        (steady(), {"as_of": "2021-01-01"}, "no rows before 2022-01-01"),
        (steady() + "c1,2099-01-01\n", {"as_of": "2022-06-01"}, "ends on 2022-03-01"),
        ("customer,date\na,1910-01-01\na,2024-01-01\n", {}, "over 100 years"),
        ("customer,date,event\n" + "".join(f"a,2024-03-01,e{n}\n" for n in range(1023)), {}, "limit is 1,022"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(read, text, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text, **options)


def test_sources_that_cannot_be_opened_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text(steady())
    (tmp_path / "b.csv").write_text("customer,age\nc1,40\n")
    for source, message in [(tmp_path / "c.csv", "does not exist"), (tmp_path, "'age', 'date'"), ([1], "A list")]:
        with pytest.raises(InputError, match=message):
            read_log(source, Options(), None)


def test_a_workbook_with_two_tables_needs_the_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write("A1", "Sales by year")
        for year in (2022, 2023):
            pl.DataFrame({"customer": range(12), "date": date(year, 1, 1)}).write_excel(book, str(year))
    with pytest.raises(InputError, match=r"'2022', '2023'\. Choose one with --sheet"):
        read_log(tmp_path / "book.xlsx", Options(), None)
    assert read_log(tmp_path / "book.xlsx", Options(sheet="2023"), None)[0].as_of == to_day("2023-01-02")


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#REF!"])
@pytest.mark.parametrize("column", range(3))
def test_a_failed_formula_is_unreadable_in_a_workbook_as_in_its_csv(tmp_path, column, error):
    rows = [["customer", "date", "amount"], *([f"c{n}", "2024-03-01", "5"] for n in range(4))]
    rows[2][column] = error
    (tmp_path / "log.csv").write_text("\n".join(map(",".join, rows)))
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 1, row)
        sheet.write_formula(2, 1 + column, "=A1/A2", value=error)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=f" 3: '{error}' in '{rows[0][column]}' is a spreadsheet formula"):
            read_log(path, Options(), None)
        records, reading = read_log(path, Options(skip_bad_rows=True), None)
        assert (sorted(records.ids.text), reading.skipped) == (["c0", "c2", "c3"], {"unreadable": 1})


@pytest.mark.parametrize("order", [1, -1])
def test_rows_beyond_the_sample_count_as_much_as_the_first(read, monkeypatch, order):
    monkeypatch.setattr(table, "SAMPLE_ROWS", 3)

    def log(column, *later):
        rows = ["7,2024-03-01,5,WEB"] * 3 + list(later)
        return "\n".join([f"customer,date,amount,{column}", *rows[::order]])

    spellings = [f"7.0,2024-03-02,5,{name}" for name in ["web"] * 4 + ["Shop", "shop", "shop"]]
    records, _ = read(log("channel", *spellings, *["7,2024-03-03,5,SHOP"] * 5), as_of="2024-03-03")
    assert (records.ids.text.to_list(), set(records.log.channels) & {"web", "shop"}) == (["7"], {"web", "shop"})
    assert len(records.log.events.day) == 3
    for column, remedy in {"type": r"NOT IN \('refund'\)", "channel": "--activity-channels WEB"}.items():
        with pytest.raises(InputError, match=remedy):
            read(log(column, "7,2024-03-02,5,refund"))
        assert len(read(log(column, "7,2024-03-02,-5,refund"))[0]) == 1


def test_bad_rows_are_named_by_their_line_or_written_out(read):
    text = 'Sales\n\ncustomer,date,amount\n"a\nb",2024-03-01,5.5\n\nc,2024-02-30,1\nd,2024-03-02,ten\n,never,1\n'
    with pytest.raises(InputError, match=r"line 7: '2024-02-30' in 'date'.*--skip-bad-rows"):
        read(text)
    records, reading = read(text, skip_bad_rows=True)
    assert events(records) == [("a\nb", "2024-03-01", 5.5)]
    assert (reading.rows, reading.skipped) == (4, {"without an id": 1, "unreadable": 2})
    assert reading.bad_rows.drop("(source)").rows() == [
        (7, "cannot read date", "c", "2024-02-30", "1"),
        (8, "cannot read amount", "d", "2024-03-02", "ten"),
    ]


@pytest.mark.parametrize(
    ("stray", "rows"),
    [
        ("1900-01-01", 1),
        ("1970-01-01", 90),
        ("9999-12-31", 1),
        ("2099-12-31", 90),
        ("2023-02-10", 1),
        ("2012-02-10", 1),
    ],
)
def test_stray_dates_set_neither_the_as_of_date_nor_the_span(read, stray, rows):
    text = steady() + f"c1,{stray}\n" * rows
    with pytest.raises(InputError, match=f"line 182: '{stray}'"):
        read(text)
    records, reading = read(text, skip_bad_rows=True)
    assert (records.log.visits.day.min(), records.as_of, len(reading.bad_rows)) == (DAY_0, DAY_0 + 60, rows)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("customer,date,cents\na,2024-03-01,500\n", "Name one with --amount: 'cents'"),
        ("customer,date,amount\na,2024-03-01,5\nb,2024-03-01,\n", "worth 0. There are 1"),
        ("customer,date,amount\na,2024-03-01,-5\nb,2024-03-01,-5\nc,2024-03-01,5\n", "reverse the sign"),
        (steady() + "c1,2022-04-01\n", "between 2022-03-01 and the last day"),
        (steady() + "c1,2021-06-01\n", "from 2021-06-01 on"),
        ("Sales\n\n" + steady(), "starts on row 3"),
    ],
    ids=range(6),
)
def test_what_is_odd_but_possible_is_noted(read, text, note):
    assert note in read(text)[1].notes[0]


def test_a_partial_last_day_is_left_out(read):
    whole = steady(35, 60)
    records, reading = read(whole + "c1,2022-02-05\n" * 10)
    assert records.as_of == to_day("2022-02-05")
    assert "looks partial" in reading.notes[0]
    assert read(whole + "c1,2022-02-05\n" * 50)[0].as_of == to_day("2022-02-06")


@pytest.mark.parametrize("name", ["cdnow", "courses", "donations", "grocery", "online_retail_ii", "travel_forum"])
def test_real_logs_are_accepted_wherever_they_are_cut(name):
    time = pl.read_parquet(public_data(f"logs/{name}.parquet"), columns=["time"])["time"]
    days = time.cast(pl.Date).alias("day").value_counts(name="rows")
    for cut in pl.date_range(days["day"].min(), days["day"].max(), "11d", eager=True):
        past = days.filter(pl.col("day") <= cut)
        assert Span.of(past, to_day(cut) + 1).as_of == to_day(cut) + 1
        assert Span.of(past, None).as_of >= to_day(past["day"].max())


def test_a_batch_is_tidied_under_the_whole_files_choices():
    raw = pl.DataFrame({"Kunde": ["a", "b", "c"], "Datum": ["13.01.2024", "01.02.2024", "02.02.2024"]})
    raw = raw.with_columns(Betrag=pl.Series(["1,5", "1.250", "0"]))
    options = Options(where="Betrag > 0")
    layout = settle_log(open_table(raw, options), options)
    assert layout.tidy(raw[1:]).frame.rows() == [("b", date(2024, 2, 1), 1250)]
    found = {"id": "Kunde", "time": "Datum", "amount": "Betrag", "date_format": "%d.%m.%Y", "decimal": "comma"}
    assert layout.options == replace(options, **found)
