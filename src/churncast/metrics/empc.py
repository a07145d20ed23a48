"""Expected maximum profit for customer churn (Verbraken, Verbeke and Baesens, 2013)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from churncast.core.arrays import Floats
from churncast.core.errors import InputError
from churncast.metrics.binary import Outcomes, roc_counts


@dataclass(frozen=True)
class Campaign:
    """The share of contacted churners who accept the offer is uncertain, and follows Beta(alpha, beta)."""

    value: float = 200.0  # of a customer who is kept
    offer: float = 10.0
    contact: float = 1.0
    alpha: float = 6.0
    beta: float = 14.0

    def __post_init__(self) -> None:
        if not (0 <= self.offer < self.value < math.inf and 0 <= self.contact < math.inf):
            raise InputError("--offer-cost and --contact-cost must not be negative, and --value must exceed the offer.")


class Profit(NamedTuple):
    per_customer: float
    share: float  # of customers to contact


def empc(y: Outcomes, p: Floats, campaign: Campaign) -> Profit:
    """What the best top part of the list earns, averaged over the acceptance rate."""
    others, churners = upper_hull(*roc_counts(y, p))
    if not (others[-1] and churners[-1]):
        return Profit(np.nan, np.nan)
    gain, waste = campaign.value - campaign.offer, campaign.offer + campaign.contact
    cost = campaign.contact * churners + waste * others
    more = gain * np.diff(churners)
    takes_over = np.divide(np.diff(cost), more, out=np.ones(len(more)), where=more > 0)  # from this acceptance rate
    edges = np.concatenate([[0], np.minimum(takes_over, 1), [1]])
    a, b = campaign.alpha, campaign.beta
    chance, acceptance = np.diff(betainc(a, b, edges)), np.diff(betainc(a + 1, b, edges)) * a / (a + b)
    profit = gain * churners @ acceptance - cost @ chance
    return Profit(float(profit / len(y)), float((others + churners) @ chance / len(y)))


def upper_hull(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The corners of the upper convex hull of a rising path. Each pass drops every point that is in a dent."""
    while True:
        dx, dy = np.diff(x), np.diff(y)
        dents = 1 + np.flatnonzero(dy[:-1] * dx[1:] <= dy[1:] * dx[:-1])
        if not len(dents):
            return x, y
        x, y = np.delete(x, dents), np.delete(y, dents)
