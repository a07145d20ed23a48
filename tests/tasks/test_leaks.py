import numpy as np
import polars as pl
import pytest
from policy_data import book, customer_table, on, read
from support import public_data, random_log

from churncast.tasks.inactivity import Inactivity
from churncast.tasks.labelled import Labelled
from churncast.tasks.leaks import guard
from churncast.tasks.renewal import Renewal

CHURN, ROW = pl.col("churn") == 1, pl.int_range(pl.len())


@pytest.mark.parametrize(
    "planted",
    [
        pl.when(CHURN).then(pl.format("free text {}", ROW)),
        pl.when(CHURN & (ROW % 3 == 0)).then(pl.lit("too dear")),
        pl.when(CHURN & (ROW % 2 == 0)).then(ROW + 1).otherwise(0),
        pl.when(~CHURN).then("joined"),
        CHURN.cast(int) * 900 + ROW % 1000,
        (ROW % 40 == 0) != CHURN,
    ],
)
def test_a_column_that_gives_the_label_away_is_named_and_can_be_kept(planted):
    records, _ = read(customer_table()[0].with_columns(extra=planted), label="churn")
    guarded, leaks = guard(records, Labelled())
    assert list(leaks) == ["extra"]
    assert guarded.attribute_names == ["plan", "age", "joined", "bill"]
    assert guard(records, Labelled(), keep=["extra"])[1] == {}


def test_only_known_outcomes_are_looked_at_and_a_strong_honest_column_stays():
    rng = np.random.default_rng(0)
    usage = rng.normal(size=3000)
    churn = pl.Series(3 * usage + rng.logistic(size=3000) > 1).scatter(np.arange(1000), None)
    table = pl.DataFrame({"usage": usage, "churn": churn, "batch": churn.is_null()})
    assert guard(read(table, label="churn")[0], Labelled())[1] == {}


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("tables/telco", {"label": "churn"}, set()),
        (
            "contracts/us_life_lapse",
            {"label": "surrender", "duration": "duration"},
            {"djia", "termination_cause", "death", "other", "allcause"},
        ),
    ],
)
def test_public_tables(name, options, expected):
    records, _ = read(pl.read_parquet(public_data(f"{name}.parquet")), **options)
    assert set(guard(records, Labelled())[1]) == expected


def test_what_was_copied_onto_earlier_terms_is_left_out():
    last_end = pl.col("end").max().over("customer_id")
    terms = book().with_columns(
        seniority=pl.len().over("customer_id"),
        tenure=ROW.over("customer_id"),
        why=pl.when(last_end < on(1200)).then(pl.lit("moved")),
        latest_letter=pl.col("start").max().over("customer_id") + pl.duration(days=9),
    )
    assert set(guard(read(terms, 1200)[0], Renewal())[1]) == {"seniority", "why", "latest_letter"}


def crm_export(log):
    last, rng = pl.col("day").max(), np.random.default_rng(0)
    table = log.group_by(customer_id="id").agg(
        status=pl.when(last < on(180)).then(pl.lit("lost")).otherwise(pl.lit("current")),
        total_orders=pl.len(),
        last_order=last,
        x1=pl.col("amount").sum(),
        x2=(on(240) - last).dt.total_days(),
        x3=pl.when(pl.len() > 8).then(pl.lit("gold")).otherwise(pl.lit("plain")),
        signed_up=pl.col("day").min(),
        cohort=pl.col("day").min().dt.month(),
        first_basket=pl.col("amount").sort_by("day").first(),
    )
    return table.sort("customer_id").with_columns(marital_status=rng.choice(["single", "married"], len(table)))


def test_a_snapshot_of_today_is_left_out_and_what_was_always_true_stays():
    log = random_log(800)
    records, _ = read(log.rename({"id": "customer_id"}), 240, customers=crm_export(log))
    guarded, leaks = guard(records, Inactivity(30))
    assert set(leaks) == {"status", "total_orders", "last_order", "x1", "x2", "x3"}
    assert guarded.attribute_names == ["signed_up", "cohort", "first_basket", "marital_status"]


def test_dated_rows_are_taken_at_their_word():
    log = random_log(300).rename({"id": "customer_id"})
    totals = log.group_by("customer_id", since="day").len().sort("since")
    totals = totals.select("customer_id", "since", total_orders=pl.col("len").cum_sum().over("customer_id"))
    assert guard(read(log, 240, customers=totals, valid_from="since")[0], Inactivity(30))[1] == {}
