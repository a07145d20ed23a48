import polars as pl
import pytest
from policy_data import COVER, book, customer_table, on
from support import random_log

import churncast
from churncast.core.errors import InputError

TABLE = customer_table(600)[0]


def segments(source, by, **options):
    return churncast.forecast(source, by=by, model="logistic", **options).tables[f"Churn by {by}"]


def test_actual_churn_is_counted_and_expected_churn_is_near_it():
    found = segments(TABLE, "Plan", label="churn")
    counted = TABLE.group_by("plan").agg(pl.len(), pl.col("churn").sum()).sort("plan")
    assert found.select("segment", "forecasts", "actual").rows() == counted.rows()
    assert found["actual_to_expected"].is_between(0.8, 1.2).all()


def test_a_number_is_banded_and_blanks_stand_apart():
    found = segments(TABLE, "bill", label="churn")
    assert len(found) == 6
    assert found.select("segment", "forecasts").row(-1) == ("(blank)", TABLE["bill"].null_count())
    high = float(found["segment"][0].rpartition(" ")[2])
    assert found["forecasts"][0] == (TABLE["bill"] < high).sum()


def test_tenure_needs_no_column():
    assert segments(book(300), "tenure", as_of=on(1200), **COVER)["segment"].to_list() == ["0", "1", "2"]
    assert segments(random_log().rename({"id": "customer_id"}), "tenure", horizon=30)["segment"].to_list() == ["0"]


def test_an_unknown_column_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="Choose from: plan, age"):
        segments(TABLE, "region", label="churn")
