import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from churncast.core.base import Base
from churncast.core.days import to_day
from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.features.rfm import Rfm
from churncast.metrics.binary import auc, log_loss
from churncast.simulate.paper import oracle, paper, with_oracle
from churncast.tasks.inactivity import Inactivity

HISTORIES = np.array([(0, 0, 0), (5, 60, 10), (5, 60, 40), (20, 150, 10)]).T


def records_of(made):
    return Records.of_log(made.table.rename({"customer_id": "id", "date": "day"}), to_day(made.as_of))


@pytest.fixture(scope="module")
def day_120():
    """The generator, its customers' outcomes from day 120, their histories then, and the oracle's forecast."""
    made = paper(100_000, seed=1)
    records = records_of(made)
    test = Inactivity(30).label(records, Pairs.on(np.arange(len(records)), records.as_of - 30))
    histories = Rfm().compute(records, test, Base.of(records))
    rate = made.truth["rate"].to_numpy()[np.argsort(records.ids.find(made.truth["customer_id"]))]
    return made, test, histories, rate, oracle(*histories.T, 30)


def test_oracle_worked_examples():
    assert oracle(*HISTORIES, 30, whole_days=False) == pytest.approx([0.242292, 0.359310, 0.815384, 0.362317], abs=1e-6)
    assert oracle(*HISTORIES, 30) == pytest.approx([0.251491, 0.366609, 0.824055, 0.374945], abs=1e-6)


def test_the_generator_has_the_papers_rates(day_120):
    made, test, *_ = day_120
    assert made.truth["lifetime_purchases"].mean() == pytest.approx(6.667, abs=0.06)
    assert (made.truth["rate"].mean(), made.truth["rate"].min()) == pytest.approx((0.08, 0.01), abs=3e-4)
    rates = test.churned.mean(), test.active.mean(), test.churned[test.active].mean()
    assert rates == pytest.approx((0.81, 0.26, 0.41), abs=0.01)


@pytest.mark.parametrize(
    ("only_active", "aucs", "losses"),
    [
        (False, (0.922, 0.921, 0.921), (0.264, 0.266, 0.331, 0.482, 2.006)),
        (True, (0.653, 0.651, 0.651), (0.639, 0.640, 0.764, 0.675, 0.997)),
    ],
)
def test_the_reference_run(day_120, only_active, aucs, losses):
    _, test, histories, rate, best = day_120
    rows = test.active if only_active else slice(None)
    y, silence = test.churned[rows], histories[rows, 2:]
    recency = LogisticRegression().fit(silence, y).predict_proba(silence)[:, 1]
    silence_so_far = 1 - np.exp(-0.08 * (silence[:, 0] + 0.5))  # on average, the last purchase was at midday
    forecasts = best[rows], recency, silence_so_far, np.full(len(y), y.mean()), np.exp(-30 * rate[rows])
    found = [log_loss(y, p) for p in forecasts]
    assert [auc(y, p) for p in forecasts[:3]] == pytest.approx(aucs, abs=0.01)
    assert found == pytest.approx(losses, rel=0.04)  # the reference is one random run too
    assert np.argmin(found) == 0


def test_the_oracle_is_calibrated_on_the_generator(day_120):
    _, test, _, _, best = day_120
    for tenth in np.array_split(np.argsort(best), 10):
        assert test.churned[tenth].mean() == pytest.approx(best[tenth].mean(), abs=0.015)


def test_the_truth_holds_the_oracles_forecast_from_the_end_of_the_log():
    made = with_oracle(paper(300, seed=2))
    records = records_of(made)
    pairs = Pairs.on(records.ids.find(made.truth["customer_id"]), records.as_of)
    expected = oracle(*Rfm().compute(records, pairs, Base.of(records)).T, 30)
    assert made.truth["oracle_churn"].to_numpy() == pytest.approx(expected)
