import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DAY_0, START, random_log, tidy_log, training

from churncast.core.examples import Pairs
from churncast.evaluate import groups
from churncast.models.nbd.beta_geometric import MbgNbd
from churncast.simulate.paper import paper


def records_with(gaps):
    days = np.cumsum([0, *gaps])
    return training(tidy_log([("a", int(day)) for day in days]), days=int(days[-1]) + 21).records


def trend_of(gaps):
    records = records_with(gaps)
    return groups.gap_trends(records, Pairs.on(np.zeros(1), records.as_of))[0]


def test_frequency_segments():
    segments, names = groups.frequency_segments(np.array([0, 0, 1, 2, 3, 5, 8, 20]))
    assert segments.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert names == ["1 visit", "2 to 3 visits", "4 to 6 visits", "9 to 21 visits"]


def test_a_trend_needs_three_gaps():
    assert trend_of([4, 10, 6]) == pytest.approx(0.15)
    assert np.isnan(trend_of([4, 10]))


@given(st.lists(st.integers(1, 50), min_size=3, max_size=20))
def test_a_trend_is_the_least_squares_slope_over_the_mean(gaps):
    assert trend_of(gaps) == pytest.approx(np.polyfit(range(len(gaps)), gaps, 1)[0] / np.mean(gaps), abs=1e-9)


def test_the_summary_of_a_log():
    assert groups.log_summary(records_with([4, 10, 6])).row(0) == pytest.approx((1, 4, 20 / 3, 0.25))
    assert groups.log_summary(records_with([])).row(0) == (1, 1, None, 1)


def test_curves_and_rates_stand_beside_what_each_group_then_did():
    data = training(random_log(customers=2000))
    (trial,) = data.task.trials(data.records, 1, 0)
    past = training(random_log(customers=2000), days=210)
    forecast = MbgNbd().fit(past).predict(trial.past, trial.test, past.base)
    curves = groups.group_curves(trial.past, trial.test, forecast)
    assert curves.filter(pl.col("day") > 30)["kaplan_meier"].is_null().all()
    for grouping in curves.filter(day=30).partition_by("grouping"):
        assert grouping["customers"].dot(grouping["kaplan_meier"]) == pytest.approx(trial.test.churned.sum())
        assert grouping["model"].to_numpy() == pytest.approx(grouping["kaplan_meier"].to_numpy(), abs=0.1)
    rates = groups.group_rates(trial.past, trial.test, forecast)
    assert rates["observed_rate"].to_numpy() == pytest.approx(-np.log(curves.filter(day=30)["kaplan_meier"]) / 30)
    assert rates.filter(grouping="trend")["group"].to_list() == list(groups.TRENDS)


def test_the_plateau_is_the_share_of_purchases_that_are_the_last():
    log = paper(10_000, days=300).table.rename({"customer_id": "id", "date": "day"})
    curves = groups.window_curves(training(log, days=300).records)
    assert curves["log_survival"].to_numpy() == pytest.approx(np.log(curves["survival"].to_numpy()))
    plateaus = groups.never_return(curves)
    assert plateaus.row(0) == (START, 299, pytest.approx(0.155, abs=0.01), True)
    assert not plateaus["levelled"][-1]


def test_too_few_purchases_give_no_windows():
    records = records_with([4, 10, 6])
    assert groups.never_return(groups.window_curves(records)).is_empty()
    assert groups.window_curves(records.until(DAY_0)).is_empty()
