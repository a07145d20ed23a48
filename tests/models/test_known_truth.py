"""The default model on a generator whose best possible forecast is known."""

import numpy as np
import pytest
from support import DAY_0, training

from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.features.rfm import Rfm
from churncast.metrics.binary import log_loss
from churncast.models.settings import build_model
from churncast.simulate.paper import oracle, paper

DAY, HORIZON = 120, 30


@pytest.fixture(scope="module")
def graded():
    """What customers then did, their histories before it, and the default model's forecast."""
    log = paper(20_000, days=DAY + HORIZON).table.rename({"customer_id": "id", "date": "day"})
    data, records = training(log, DAY, HORIZON), Records.of_log(log, DAY_0 + DAY + HORIZON)
    test = data.task.label(records, Pairs.on(np.arange(len(records)), DAY_0 + DAY))
    forecast = build_model("auto", "activity", {}).fit(data).predict(data.records, test, data.base)
    return test, Rfm().compute(data.records, test, data.base).T, forecast


@pytest.mark.parametrize("only_active", [True, False])
def test_it_comes_near_the_oracle_and_does_not_beat_it(graded, only_active):
    test, histories, auto = graded
    rows = test.active if only_active else slice(None)
    ours, best = (log_loss(test.churned[rows], churn[rows]) for churn in (auto.churn, oracle(*histories, HORIZON)))
    assert -0.002 < ours - best < 0.005


def test_its_curves_are_near_the_true_ones(graded):
    test, histories, auto = graded
    active = histories[:, test.active][:, :1000]
    for day, found in zip(auto.days, auto.survival[test.active][:1000].T, strict=True):
        assert np.abs(found - oracle(*active, day)).mean() < (0.03 if day <= HORIZON else 0.05), day
