"""Any log, saved in any supported form, reads back as the same history."""

import csv
import gzip
import io
import json
import sqlite3
import uuid
import zipfile
from contextlib import closing, suppress
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DAY_0, START, public_data, random_log

from churncast.core.days import to_day
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.options import Options
from churncast.read import delimited
from churncast.read.log import read_log
from churncast.read.records import read_records

AS_OF = DAY_0 + 40
HEADER = ["customer_id", "date", "amount", "channel"]
ANCHOR = ("a", START + timedelta(26), 2.5, "web")  # settles the order of day and month, and the decimal mark

ROWS = st.lists(
    st.tuples(
        st.sampled_from(["a", "8", "008", "Zoë", 'say "hi"', "Lee, Ann", "a;b", "two\nlines", "=1+1"]),
        st.dates(START, START + timedelta(39)),
        st.integers(-200_000, 200_000_000).map(lambda cents: cents / 100),
        st.sampled_from(["web", "shop floor"]),
    ),
    max_size=30,
).map(lambda rows: [*rows, ANCHOR])

DATES = [
    *(
        lambda day, form=form: day.strftime(form)
        for form in [
            "%Y-%m-%d",
            "%Y/%m/%d 08:15",
            "%Y-%m-%dT23:30:00.250-05:00",
            "%Y-%m-%d 00:10:00 +0100",
            "%Y%m%d",
            "%d/%m/%Y",
            "%d.%m.%Y 17:45:10",
            "%m/%d/%Y 9:05 PM",
            "%d-%b-%Y",
            "%A, %B %d, %Y",
        ]
    ),
    lambda day: f"{day.month}/{day.day}/{day:%y}",
    lambda day: f"{(day - date(1899, 12, 30)).days}.75",
    lambda day: str(to_day(day) * 86_400 + 86_399),
    lambda day: str(to_day(day) * 86_400_000),
]
CONTINENTAL = str.maketrans(",.", ".,")
AMOUNTS = [
    str,
    "{:.8e}".format,
    lambda amount: f"{'-' * (amount < 0)}${abs(amount):,.2f}",
    lambda amount: f"({-amount:,.2f})" if amount < 0 else f" {amount:,.2f} ",
    lambda amount: f"{amount:,.2f} €".translate(CONTINENTAL),
    lambda amount: f"{abs(amount):,.2f}{'-' * (amount < 0)}".replace(",", "\xa0").replace(".", ","),
    lambda amount: f"CHF {amount:,.2f}".replace(",", "'"),
]


def frame_of(rows):
    return pl.DataFrame(rows, HEADER, orient="row")


def contents(records):
    events = records.log.events
    arrays = (events.offsets, events.day, events.channel, events.amount, events.rows)
    return records.ids.text.to_list(), records.log.channels, [array.tolist() for array in arrays]


def assert_reads_as(source, rows):
    expected = Records.of_log(frame_of(rows).rename({"customer_id": "id", "date": "day"}), AS_OF)
    records, reading = read_log(source, Options(), AS_OF)
    assert contents(records) == contents(expected)
    assert reading.rows - sum(reading.skipped.values()) == len(rows)


@st.composite
def text_files(draw, rows):
    day, amount = draw(st.sampled_from(DATES)), draw(st.sampled_from(AMOUNTS))
    above = draw(st.sampled_from([[], [["Sales export"], []], [["Exported", "2022-03-01"], ["", "", "", ""]]]))
    below = draw(st.sampled_from([[], [[], ["", "", "", ""]], [["Total", "", "12.5", ""], ["(end of report)"]]]))
    body = [[who, day(when), amount(spent), channel] for who, when, spent, channel in rows]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t|")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows([*above, HEADER, *draw(st.permutations(body)), *below])
    content = text.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    return draw(st.sampled_from([bytes, gzip.compress, zipped]))(content)


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("export/orders.csv", content)
        members.writestr("__MACOSX/export/._orders.csv", b"\0\5")
    return archive.getvalue()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("forms") / "orders"


@settings(max_examples=80)
@given(ROWS, st.data())
def test_text_in_any_form_gives_the_same_history(path, rows, data):
    path.write_bytes(data.draw(text_files(rows)))
    assert_reads_as(path, rows)


def write_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE orders ({', '.join(HEADER)})")
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", frame.cast({"date": pl.String}).rows())


WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "json lines": pl.DataFrame.write_ndjson,
    "json": lambda frame, path: path.write_text(json.dumps(frame.to_dicts(), default=str, indent=2)),
    "workbook": lambda frame, path: frame.write_excel(path, position="B3"),
    "sqlite": write_sqlite,
}


@pytest.mark.parametrize("kind", WRITERS)
@settings(max_examples=6)
@given(rows=ROWS)
def test_other_files_give_the_same_history(tmp_path_factory, kind, rows):
    path = tmp_path_factory.mktemp("file") / "orders.xlsx"  # the content decides, not the name
    WRITERS[kind](frame_of(rows), path)
    assert_reads_as(path, rows)


@settings(max_examples=6)
@given(ROWS)
def test_frames_give_the_same_history(rows):
    frame = frame_of(rows)
    late = frame.with_columns(pl.col("date").dt.combine(time(23, 30)).dt.replace_time_zone("America/Lima"))
    indexed = frame.cast({"channel": pl.Categorical}).to_pandas().set_index("customer_id")
    for source in (frame, late.lazy(), frame.to_arrow(), indexed, frame.to_pandas(date_as_object=True).astype(object)):
        assert_reads_as(source, rows)


@pytest.mark.parametrize("ending", ["\n", "\r"])
def test_blocks_are_never_cut_inside_a_quoted_cell(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 50)
    rows = [(f"line one\nline {n % 7}", START + timedelta(n), 1.5, "web") for n in range(40)]
    (tmp_path / "log.csv").write_bytes(frame_of(rows).write_csv(line_terminator=ending).encode())
    assert_reads_as(tmp_path / "log.csv", rows)


def test_parts_may_differ_in_format_and_column_order(tmp_path):
    rows = [(f"c{n % 5}", START + timedelta(n), n + 0.5, "web") for n in range(40)]
    frame = frame_of(rows)
    (tmp_path / "date=2022-02-09").mkdir()
    (tmp_path / "out").mkdir()
    frame[:20].write_csv(tmp_path / "a.csv")
    frame[20:39].select(reversed(HEADER)).write_parquet(tmp_path / "b.parquet")
    frame[39:].drop("date").write_parquet(tmp_path / "date=2022-02-09" / "c.parquet")
    frame.write_parquet(tmp_path / "out" / "scores.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert_reads_as(tmp_path, rows)
    assert_reads_as(tmp_path / "[ab].*", rows[:39])


def test_standard_input_may_hold_several_exports_end_to_end(monkeypatch):
    export = frame_of([ANCHOR]).write_csv().encode()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(export * 2)))
    assert_reads_as("-", [ANCHOR] * 2)


def test_numeric_ids_read_as_in_their_csv(tmp_path):
    frame = pl.DataFrame({"customer_id": [12, None, 123456789012], "date": datetime(2022, 1, 5)})
    frame.to_pandas().to_csv(tmp_path / "pandas.csv")
    frame.write_excel(tmp_path / "book.xlsx")
    for source in (frame, frame.to_pandas(), tmp_path / "pandas.csv", tmp_path / "book.xlsx"):
        records, reading = read_log(source, Options(), None)
        assert sorted(records.ids.text) == ["12", "123456789012"]
        assert reading.skipped == {"without an id": 1}


def test_binary_uuids_read_as_in_their_csv():
    customer = uuid.UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
    table = pa.table({"customer_id": pa.array([customer.bytes], pa.uuid()), "date": [START]})
    assert read_log(table, Options(), None)[0].ids.text.to_list() == [str(customer)]


def test_an_accent_far_down_a_windows_file_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "SAMPLE_BYTES", 512)
    rows = [*[ANCHOR] * 300, ("José", *ANCHOR[1:])]
    (tmp_path / "log.csv").write_bytes(frame_of(rows).write_csv().encode("cp1252"))
    assert_reads_as(tmp_path / "log.csv", rows)


def test_another_encoding_can_be_named(tmp_path):
    (tmp_path / "log.csv").write_bytes("customer,date\n山田,2022-01-05\n".encode("cp932"))
    assert read_log(tmp_path / "log.csv", Options(encoding="cp932"), None)[0].ids.text.to_list() == ["山田"]


def read_or_refuse(path, content):
    path.write_bytes(content)
    for options in (Options(), Options(skip_bad_rows=True), Options(label="channel")):
        with suppress(InputError):
            assert len(read_records(path, options, None)[0])


STARTS = [
    b"",
    b"PAR1",
    b"PK\3\4",
    b"\x1f\x8b",
    b"\xd0\xcf\x11\xe0",
    b"SQLite format 3\0",
    b"\xff\xfe",
    b'{"',
    b"id,date\n",
]
PIECES = [
    *(bytes([byte]) for byte in b',;\t \n\r"*^$\0\xe9'),
    b"id",
    b"date",
    b"channel",
    b"1",
    b"2022-01-05",
    b"Total",
    b"^a$",
]


@settings(max_examples=150)
@given(st.sampled_from(STARTS), st.binary() | st.lists(st.sampled_from(PIECES), max_size=40).map(b"".join))
def test_arbitrary_bytes_are_read_or_refused(path, start, rest):
    read_or_refuse(path, start + rest)


@pytest.mark.parametrize("kind", [*WRITERS, "text"])
def test_damaged_files_are_read_or_refused(tmp_path, kind):
    path, rng = tmp_path / "orders.xlsx", np.random.default_rng(0)
    frame = random_log(10).rename({"id": "customer_id", "day": "date"})
    WRITERS.get(kind, pl.DataFrame.write_csv)(frame, path)
    whole = path.read_bytes()
    for at in rng.integers(len(whole), size=4):
        read_or_refuse(path, whole[:at])
        read_or_refuse(path, whole[:at] + rng.bytes(3) + whole[at + 3 :])


@pytest.mark.parametrize(("published", "clean"), [("CDNOW_master.txt", "cdnow"), ("purchases.txt", "donations")])
def test_published_logs_equal_their_clean_copies(published, clean):
    ours, theirs = (public_data(name) for name in (f"as-published/{published}", f"logs/{clean}.parquet"))
    assert contents(read_log(ours, Options(), None)[0]) == contents(read_log(theirs, Options(), None)[0])


def known(source, options, as_of):
    """Each customer's id, and every attribute as the models see it."""
    records, _ = read_records(source, options, to_day(as_of))
    attributes = records.known(Pairs.on(np.arange(len(records)), records.as_of))
    return records, [records.ids.text.to_list(), *(column.to_list() for column in attributes)]


def test_a_published_table_equals_its_clean_copy():
    (ours, our_values), (theirs, their_values) = (
        known(public_data(f"tables/telco.{kind}"), Options(label="churn"), "2024-01-01") for kind in ("csv", "parquet")
    )
    assert our_values == their_values
    assert ours.labels.churned.tolist() == theirs.labels.churned.tolist()


def test_published_terms_equal_their_clean_copy():
    options = Options(cover_start="date_last_renewal", cover_end="date_next_renewal", cancelled="date_lapse")
    clean = pl.read_parquet(public_data("contracts/spanish_motor.parquet"), n_rows=4999)
    (ours, our_values), (theirs, their_values) = (
        known(source, options, "2018-06-01")
        for source in (public_data("as-published/spanish_motor_first_5000_lines.csv"), clean)
    )
    assert our_values == their_values
    for part in ("offsets", "start", "end", "premium"):
        assert getattr(ours.terms, part).tolist() == getattr(theirs.terms, part).tolist()
