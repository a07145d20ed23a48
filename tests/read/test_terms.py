import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from policy_data import book, customer_table, dated, on, read, terms_of
from support import DAY_0, public_data, random_log

from churncast.core.days import to_day
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.options import Options
from churncast.read.records import read_records

BOOK, TABLE = book(200), customer_table(60)[0]
LOG = random_log(40).rename({"id": "customer_id"})
TWO_EACH = BOOK.with_columns(policy_no="customer_id", customer_id=pl.col("customer_id").str.slice(1).cast(int) // 2)


@pytest.mark.parametrize(
    ("table", "day", "options", "message"),
    [
        (BOOK, None, {}, "--as-of"),
        (BOOK, -5, {}, "later --as-of"),
        (BOOK, 1800, {}, "last term starts on 2025-04"),
        (BOOK.with_columns(CancelDate="end"), 900, {}, "--cancelled CancelDate"),
        (BOOK, 1800, {"cover_start": "end", "cover_end": "start"}, "end before they start"),
        (TWO_EACH, 1200, {}, "--policy policy_no"),
        (BOOK, 900, {"cause": "plan"}, "--censor.*'basic'"),
        (BOOK, 900, {"known_at_end": "premium"}, "not an attribute"),
        (BOOK, 900, {"keep": "plam"}, "'plam' for --keep"),
        (BOOK, 240, {"activity": LOG}, "No id in --activity"),
        (BOOK, 900, {"activity": LOG}, "log ends on"),
        (BOOK, 240, {"activity": LOG, "income_channels": "cash"}, "none of the log's channels"),
        (BOOK, 900, {"label": "plan"}, "one of them"),
        (TABLE, None, {"label": "plan"}, "holds 'long'"),
        (pl.concat([TABLE, TABLE[:1]]), None, {"label": "churn"}, "several rows for the customer 'c0'"),
        (TABLE, None, {"label": "churn", "duration": "bill"}, "blank, negative"),
        (LOG, 240, {"duration": "amount"}, "--duration needs --label"),
        (LOG, 240, {"customers": LOG}, "differing rows.*--valid-from"),
    ],
)
def test_refusals_name_the_remedy(table, day, options, message):
    with pytest.raises(InputError, match=message):
        read(table, day, **options)


def test_failed_payments_are_refused_until_the_activity_has_its_own_condition():
    terms = terms_of([("a", 0, 364, "live"), ("b", 0, 364, "live"), ("c", 0, 364, "test")], status=pl.String)
    rows = [("a", 380, "Payment", "paid"), ("b", 380, "payment", "failed"), *[("b", 399, "payment", "paid")] * 2]
    log = dated(rows, customer_id=pl.String, date=pl.Date, channel=pl.String, status=pl.String)
    options = {"activity": log, "where": "status = 'live'", "income_channels": "payment"}
    with pytest.raises(InputError, match=r"--activity-where .*NOT IN \('failed'\)"):
        read(terms, 400, **options)
    with pytest.raises(InputError, match="meet --activity-where"):
        read(terms, 400, activity_where="status = 'live'", **options)
    records, reading = read(terms, 400, activity_where="status <> 'failed'", **options)
    assert dict(zip(records.ids.text, records.terms.paid - DAY_0, strict=True)) == {"a": 380, "b": 399}
    assert reading.skipped == {"left out by --where": 1, "of --activity left out by --activity-where": 1}


def test_a_failed_formula_is_a_blank_attribute():
    table = pl.DataFrame({"y": [1, 0, 1], "ratio": ["#DIV/0!", "0.5", "#N/A"], "town": ["#N/A", "Ayr", "#REF!"]})
    assert set(read(table, label="y")[0].attributes.table.rows()) == {(None, None), (0.5, "Ayr")}


def test_labels_in_any_spelling():
    table = pl.DataFrame({"y": ["Yes", "NO", "true", "False", "1", "0.0", None, ""], "x": range(8)})
    records, _ = read(table, label="y")
    order = np.argsort(records.ids.text.cast(int).to_numpy())
    np.testing.assert_array_equal(records.labels.churned[order], [1, 0, 1, 0, 1, 0, np.nan, np.nan])


def known_on(records, *days):
    return records.known(Pairs.on(np.zeros(len(days)), DAY_0 + np.array(days)))


def test_attributes_count_from_their_start_and_claims_from_their_end():
    terms = terms_of([("a", 0, 99, "old", 1.0), ("a", 100, 199, "new", 2.0)], car=pl.String, claims=pl.Float64)
    records, reading = read(terms, 220)
    assert reading.options.known_at_end == ("claims",)
    assert known_on(records, 0, 1, 99, 100, 101, 200).rows() == [
        (None, None), ("old", None), ("old", None), ("old", 1), ("new", 1), ("new", 2),
    ]  # fmt: skip
    assert known_on(read(terms, 220, keep="claims")[0], 1).rows() == [("old", 1)]


def test_dated_customer_rows_count_from_the_next_day():
    log = dated([("a", 0), ("a", 50)], customer_id=pl.String, date=pl.Date)
    rows = [("a", 30, "gold", 40, "x"), ("a", 10, "plain", 5, "x"), ("a", 51, "lost", 5, "x"), ("b", 0, "gold", 5, "x")]
    customers = dated(rows, customer_id=pl.String, since=pl.Date, tier=pl.String, review=pl.Date, note=pl.String)
    records, _ = read(log, 51, customers=customers, valid_from="since", drop="note")
    expected = [(None, None), ("plain", on(5)), ("gold", None), ("gold", on(40))]
    assert known_on(records, 10, 30, 31, 51).rows() == expected


def test_every_policy_of_a_customer_sees_their_attributes_and_shares_their_fold():
    customers = pl.DataFrame({"customer_id": range(100), "plan": range(100)})
    records, _ = read(TWO_EACH, 1200, policy="policy_no", customers=customers)
    known = records.known(Pairs.on(np.arange(200), records.as_of))
    assert known["plan (customer)"].cast(int).cast(str).equals(records.ids.text)
    assert len(set(records.ids.uniform(0, "fold"))) == 100


def test_the_published_spanish_file_reads_as_its_clean_copy():
    options = Options(cover_start="date_last_renewal", cover_end="date_next_renewal", cancelled="date_lapse")
    clean = pl.read_parquet(public_data("contracts/spanish_motor.parquet")).head(4999)
    sources = public_data("as-published/spanish_motor_first_5000_lines.csv"), clean
    published, clean = (read_records(source, options, to_day("2018-12-01"))[0].terms for source in sources)
    assert_frame_equal(published.table.rename(str.lower), clean.table)
    np.testing.assert_array_equal([published.start, published.stop], [clean.start, clean.stop])
