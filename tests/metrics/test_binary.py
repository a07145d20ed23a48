import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from churncast.core.errors import InputError
from churncast.metrics.binary import auc, confusion, lift, log_loss, roc_counts, top_decile_lift
from churncast.metrics.empc import Campaign, empc, upper_hull

Y = np.array([1, 1, 0, 1, 0, 0, 1, 0, 0, 0.0])
P = np.array([0.9, 0.8, 0.8, 0.6, 0.5, 0.4, 0.3, 0.3, 0.2, 0.1])


def groups(*counts):
    """From (score, churners, customers)."""
    y = np.concatenate([np.arange(size) < churners for _, churners, size in counts])
    return y, np.concatenate([np.full(size, score) for score, _, size in counts])


def tied_scores(seed, size=200):
    rng = np.random.default_rng(seed)
    p = rng.integers(1, 12, size) / 12
    return np.append([0, 1], rng.random(size - 2) < p[2:]), p


def test_worked_example():
    calls = confusion(Y, P)
    assert calls == (3, 2, 1, 4)
    found = auc(Y, P), log_loss(Y, P), calls.accuracy, calls.f1, calls.majority, top_decile_lift(Y, P)
    assert found == pytest.approx((0.791667, 0.554189, 0.7, 0.666667, 0.6, 2.5), abs=1e-6)
    assert lift(Y, P, np.array([0.2, 1])) == pytest.approx([1.875, 1])


@given(st.integers(0, 10_000))
def test_agrees_with_scikit_learn_on_ties(seed):
    y, p = tied_scores(seed)
    weights, calls = np.random.default_rng(seed).random(len(y)), confusion(y, p)
    assert auc(y, p) == pytest.approx(metrics.roc_auc_score(y, p))
    assert auc(y, p, weights) == pytest.approx(metrics.roc_auc_score(y, p, sample_weight=weights))
    assert log_loss(y, p) == pytest.approx(metrics.log_loss(y, p))
    assert calls.f1 == pytest.approx(metrics.f1_score(y, p >= 0.5))
    assert calls[::-1] == tuple(metrics.confusion_matrix(y, p >= 0.5).T.ravel())


def test_a_constant_score_is_no_better_than_chance():
    y, p = groups((0.3, 4, 17))
    assert (auc(y, p), top_decile_lift(y, p)) == pytest.approx((0.5, 1))


def test_a_sure_mistake_has_a_finite_loss():
    assert log_loss(np.array([1, 0]), np.array([0, 1], np.float32)) == pytest.approx(-np.log(1e-15))


@pytest.mark.parametrize("size", [0, 5])
def test_a_missing_class_gives_nan(size):
    y, p = np.zeros(size), np.full(size, 0.2)
    assert np.isnan([auc(y, p), top_decile_lift(y, p), *empc(y, p, Campaign())]).all()
    assert confusion(y, p).f1 == 0


@pytest.mark.parametrize(
    ("case", "hull", "profit"),
    [
        ((Y, P), [(0, 0), (0, 1), (1, 3), (4, 4), (6, 4)], (18.071561, 0.756558)),
        ((np.arange(10) < 2, -np.arange(10.0)), [(0, 0), (0, 2), (8, 2)], (11.2, 0.2)),
        (groups((0.9, 4, 10), (0.5, 3, 20), (0.1, 3, 70)), [(0, 0), (6, 4), (23, 7), (90, 10)], (1.731820, 0.169795)),
        (groups((0.5, 10, 100)), [(0, 0), (90, 10)], (0.014371, 0.018546)),
    ],
)
def test_empc_worked_examples(case, hull, profit):
    assert list(zip(*upper_hull(*roc_counts(*case)), strict=True)) == hull
    assert empc(*case, Campaign()) == pytest.approx(profit, abs=1e-6)


@given(st.integers(0, 10_000), st.integers(30, 500), st.integers(0, 25), st.integers(0, 5))
def test_empc_agrees_with_trying_every_threshold(seed, value, offer, contact):
    y, p = tied_scores(seed)
    contacted = p >= np.append(np.unique(p), 2)[:, None]
    churners, others = contacted @ y, contacted @ (1 - y)
    rates = (np.arange(5000) + 0.5) / 5000
    best = (np.outer(rates * (value - offer) - contact, churners) - (offer + contact) * others).max(axis=1)
    expected = np.mean(best * stats.beta.pdf(rates, 6, 14)) / len(y)
    assert empc(y, p, Campaign(value, offer, contact)).per_customer == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("costs", [(10, 10, 1), (200, -1, 1), (200, 10, -1), (np.nan, 10, 1), (np.inf, 10, 1)])
def test_impossible_costs_are_refused(costs):
    with pytest.raises(InputError, match="--value"):
        Campaign(*costs)
