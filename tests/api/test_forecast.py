"""What must not change a forecast."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import START, random_log, tidy_log

import churncast
from churncast.core.errors import InputError

DAYS, AS_OF_DAY = 300, 240
LOG = random_log(200, DAYS).vstack(tidy_log([(who, day, -4.5, "web") for who in ("c1", "008") for day in (50, 230)]))
IS_PAST = (pl.col("day") - START).dt.total_days() < AS_OF_DAY
PAST, FUTURE = LOG.filter(IS_PAST), LOG.filter(~IS_PAST)
models = pytest.mark.parametrize("model", ["auto", "mbg-nbd"])


def forecast(source, model, seed=0):
    """The horizon is left to be chosen, since the future must not reach that choice either."""
    settings = {"examples": 4000, "networks": 2} if model == "auto" else {}
    return churncast.forecast(source, model=model, settings=settings, as_of="2022-08-29", seed=seed)


@cache
def reference(model):
    return forecast(PAST, model)


def assert_unchanged(result, model):
    expected = reference(model)
    assert_frame_equal(result.scores, expected.scores, check_exact=True)
    assert_frame_equal(result.backtest, expected.backtest, check_exact=True)
    assert result.expected_churners == expected.expected_churners


def another_future():
    """Everyone, and a crowd of newcomers, is in a new channel on the as-of date itself; later rows are refunds."""
    ids = [*PAST["id"].unique(), *(f"new{number}" for number in range(300))]
    return tidy_log([(who, AS_OF_DAY, 1e6, "app") for who in ids]).vstack(FUTURE.with_columns(-pl.col("amount")))


@models
@pytest.mark.parametrize("future", [FUTURE, another_future()], ids=["as it was", "altered"])
def test_the_future_changes_nothing(model, future):
    assert_unchanged(forecast(future.vstack(PAST), model), model)


@models
def test_the_day_before_as_of_is_not_the_future(model):
    before = reference(model).scores.filter(status="lapsed").drop_nulls("last_seen").row(0, named=True)
    returned = PAST.vstack(tidy_log([(before["customer_id"], AS_OF_DAY - 1, 20.0, "web")]))
    after = forecast(returned, model).scores.filter(customer_id=before["customer_id"]).row(0, named=True)
    assert after["status"] == "active" and after["churn_probability"] < before["churn_probability"]


@models
@pytest.mark.parametrize("form", ["csv", "parquet", "pandas", "polars", "arrow"])
def test_row_order_and_the_form_of_the_input_change_nothing(model, form, tmp_path):
    shuffled = PAST.sample(fraction=1, shuffle=True, seed=len(form))
    source = {"pandas": shuffled.to_pandas(), "polars": shuffled, "arrow": shuffled.to_arrow()}.get(form)
    if source is None:
        source = tmp_path / f"log.{form}"
        getattr(shuffled, f"write_{form}")(source)
    assert_unchanged(forecast(source, model), model)


def test_the_seed_reaches_the_default_model():
    assert not forecast(PAST, "auto", seed=1).scores.equals(reference("auto").scores)


@pytest.mark.parametrize("kind", [np.int64, float])
def test_the_type_of_a_whole_number_changes_nothing(kind, tmp_path):
    plain, other = (churncast.forecast(PAST, model="recency", horizon=each(30), seed=each(1)) for each in (int, kind))
    assert_frame_equal(churncast.score(PAST, other.save(tmp_path / "out", report=False)).scores, plain.scores)


@pytest.mark.parametrize(("option", "value"), [("horizon", 30.5), ("horizon", "30d"), ("seed", -1), ("seed", None)])
def test_other_numbers_are_refused(option, value):
    with pytest.raises(InputError, match=f"--{option} must be a whole number"):
        churncast.forecast(PAST, **{option: value})
