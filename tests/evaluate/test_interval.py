import numpy as np
import pytest

from churncast.core.arrays import sigmoid
from churncast.core.examples import Examples
from churncast.core.forecast import Forecast
from churncast.evaluate.interval import churner_interval, period_error
from churncast.evaluate.self_check import Backtest, Replay


@pytest.mark.parametrize(("sd", "least", "most"), [(0, 0.97, 1), (0.2, 0.87, 0.96), (0.4, 0.8, 0.93)])
def test_the_interval_covers_when_whole_periods_stray(sd, least, most):
    rng, size = np.random.default_rng(0), 2000
    odds, everyone = rng.normal(size=size), np.ones(size, bool)
    p = sigmoid(odds)

    def period():
        return (rng.random(size) < sigmoid(odds + rng.normal(0, sd))).astype(float)

    def covers():
        tests = (Examples(everyone, everyone, period(), everyone, everyone, everyone) for _ in range(4))
        backtest = Backtest("model", "rule", tuple(Replay("", test, Forecast(p), p) for test in tests))
        low, high = churner_interval(size, p.sum(), np.sum(p * (1 - p)), period_error(backtest, over_time=True))
        return low <= period().sum() <= high

    assert least <= np.mean([covers() for _ in range(400)]) <= most


@pytest.mark.parametrize("p", [1e-7, 1e-3, 1 - 1e-3, 1 - 1e-7])
def test_the_interval_is_narrow_when_the_outcome_is_nearly_sure(p):
    low, high = churner_interval(30, 30 * p, 30 * p * (1 - p), period_sd=0.3)
    assert low <= 30 * p <= high < low + 3
