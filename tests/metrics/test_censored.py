import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines.utils import concordance_index
from sksurv import metrics
from sksurv.util import Surv

from churncast.metrics.censored import Status, integrated
from churncast.metrics.concordance import c_index

TIME = np.array([2, 3, 3, 5, 6, 8, 9, 12.0])
EVENT = np.array([1, 1, 0, 1, 0, 1, 1, 0], bool)
SURVIVAL = np.array([0.2, 0.5, 0.4, 0.6, 0.3, 0.6, 0.9, 0.7])


def tied_waits(seed, size=150):
    rng = np.random.default_rng(seed)
    survival = rng.integers(1, 10, size) / 10
    wait, lost = rng.geometric(0.3 * (1 - survival)), rng.integers(1, 25, size)
    return np.minimum(wait, lost).astype(float), wait <= lost, survival


def test_worked_example():
    status = Status.on(7, TIME, EVENT)
    calls = status.median_rule(SURVIVAL)
    assert status.weight == pytest.approx([1, 1, 0, 1.2, 0, 1.6, 1.6, 1.6])
    assert (status.brier(SURVIVAL), Status.on(6, TIME, EVENT).brier(SURVIVAL)) == pytest.approx((0.14225, 0.20275))
    assert status.auc(SURVIVAL) == pytest.approx(0.9375)
    assert (calls.accuracy, calls.sensitivity, calls.specificity) == pytest.approx((5 / 6, 2 / 3, 1))
    assert (c_index(TIME, EVENT, SURVIVAL), c_index(TIME, EVENT, -SURVIVAL)) == pytest.approx((0.775, 0.225))


def test_a_perfect_forecast_scores_one_and_no_pairs_score_nothing():
    assert c_index(TIME, EVENT, TIME + ~EVENT / 2) == 1
    assert np.isnan(c_index(TIME, np.zeros(8, bool), SURVIVAL))


def test_a_day_that_nobody_reached_is_refused_unless_every_wait_ended():
    with pytest.raises(ValueError, match="13 days"):
        Status.on(13, TIME, EVENT)
    assert Status.on(13, TIME[:-1], EVENT[:-1]).weight.sum() == pytest.approx(7)


@given(st.integers(0, 10_000))
def test_c_index_agrees_with_both_peers_on_ties(seed):
    time, event, survival = tied_waits(seed)
    ours = c_index(time, event, survival)
    assert ours == pytest.approx(concordance_index(time, survival, event))
    assert ours == pytest.approx(metrics.concordance_index_censored(event, time, -survival)[0])


@given(st.integers(0, 10_000))
def test_weighted_scores_agree_with_scikit_survival_on_ties(seed):
    time, event, survival = tied_waits(seed)
    days = np.array([2.0, 3, 7, 10])
    curves = survival[:, None] ** (days / 7)
    # A row censored on a day was followed through it. Half a day more tells the peer so.
    waits = Surv.from_arrays(event, time + ~event / 2)
    statuses = [Status.on(day, time, event) for day in days]
    brier = np.array([status.brier(curve) for status, curve in zip(statuses, curves.T, strict=True)])
    assert [status.weight.sum() for status in statuses] == pytest.approx([len(time)] * 4)
    assert brier == pytest.approx(metrics.brier_score(waits, waits, curves, days)[1])
    assert integrated(days, brier) == pytest.approx(metrics.integrated_brier_score(waits, waits, curves, days))
    peer_auc = metrics.cumulative_dynamic_auc(waits, waits, -survival, days)[0]
    assert [status.auc(survival) for status in statuses] == pytest.approx(peer_auc)
