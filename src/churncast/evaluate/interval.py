"""How far the number of churners may fall from the forecast."""

from __future__ import annotations

import numpy as np

from churncast.core.arrays import logit, sigmoid
from churncast.evaluate.self_check import Backtest

Z = 1.645  # the normal quantile of a 90% interval
PRIOR_SD = 0.2  # in log odds: how far a whole period is taken to stray before any replay has been seen
PRIOR_REPLAYS = 2


def period_error(backtest: Backtest, over_time: bool) -> float:
    """The SD, in log odds, of the shift that all customers share in one period, beyond chance.

    It is widened as Student's t is, since a few replays say little. Folds share one period, so they get no prior.
    """
    squares = []
    for replay in backtest.replays:
        y, p = replay.test.churned[replay.test.active], replay.churn[replay.test.active]
        information = float(np.sum(p * (1 - p))) + 1
        squares.append((float(np.sum(y - p)) / information) ** 2 - 1 / information)
    count = len(squares) + PRIOR_REPLAYS
    variance = (max(sum(squares), 0) + over_time * PRIOR_REPLAYS * PRIOR_SD**2) / count
    return float(np.sqrt(variance) * (1 + (Z**2 + 1) / (4 * count)))


def churner_interval(active: int, expected: float, variance: float, period_sd: float) -> tuple[float, float]:
    """From the sums of p and of p(1 - p) over active customers. Works in log odds, so it stays in range."""
    if not 0 < expected < active:
        return expected, expected
    share = expected / active
    slope = active * share * (1 - share)  # churners for each unit of log odds
    chance = 2 * np.arcsinh(Z * np.sqrt(variance) / slope / 2)  # Wilson's, which holds where next to none churn or stay
    reach = np.hypot(chance, Z * period_sd * variance / slope)
    low, high = active * sigmoid(logit(np.array(share), 1e-12) + np.array([-reach, reach]))
    return float(low), float(high)
