"""What the networks learn from: weighted (customer, date) pairs, and the loss of a forecast for them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats, Ints, sigmoid
from churncast.core.days import YEAR
from churncast.core.examples import Examples
from churncast.core.intervals import interval_outcomes
from churncast.core.model import Training

SAME_DATE_SHARE = 0.25  # beside the random dates
FORGETTING = 0.5  # the weight of a date of the mean age is exp(-FORGETTING)
FOLDS = 8
NEARLY_ONE = 1.0001  # keeps 1 - survival above 0


def choose_examples(data: Training, size: int, same_date: bool) -> Examples:
    """Random dates and, from two years of history on, today's date in earlier years."""
    examples, years = data.examples(size, partial=True), data.base.span // 365
    if years < 2 or not same_date:
        return examples
    yearly = data.examples_on(data.records.as_of - round(back * YEAR) for back in range(years + 1))
    yearly = yearly[yearly.active & (yearly.day < data.records.as_of)]
    first = np.argsort(yearly.who, kind="stable")[: round(SAME_DATE_SHARE * len(examples))]
    return Examples.join([examples, yearly[first]])


@dataclass(frozen=True)
class Lesson:
    """The loss is the likelihood of a return in each interval, plus the log loss at the horizon."""

    x: Floats  # the networks' inputs
    start: Floats  # examples × intervals: the log odds of a return, to which the networks add
    waiting: Floats
    returned: Floats
    churned: Floats
    graded: Floats  # 1 where the whole horizon has passed
    intervals: int  # how many lie within the horizon
    weight: Floats
    fold: Ints  # of whole customers

    @staticmethod
    def of(data: Training, examples: Examples, x: Floats, start: Floats) -> Lesson:
        days, horizon, as_of = data.task.curve_days, data.task.period, data.records.as_of
        waiting, returned = (each.astype(np.float32) for each in interval_outcomes(examples, days, as_of))
        age = as_of - examples.day
        return Lesson(
            x=x,
            start=start,
            waiting=waiting,
            returned=returned,
            churned=np.nan_to_num(examples.churned),
            graded=(age >= horizon).astype(np.float32),
            intervals=days.index(horizon) + 1,
            weight=np.exp(-FORGETTING * age / age.mean()),
            fold=(data.records.ids.uniform(data.seed, "held out")[examples.who] * FOLDS).astype(int),
        )

    def draw(self, rows: Ints, count: int, rng: np.random.Generator) -> Ints:
        """`count` of these rows in random order, each as often as its weight says."""
        edges = self.weight[rows].cumsum()
        return rng.permutation(rows[edges.searchsorted((np.arange(count) + 0.5) * edges[-1] / count)])

    def slope(self, rows: Ints, outputs: Floats) -> Floats:
        """Of each row's loss, by the outputs."""
        hazard = sigmoid(self.start[rows] + outputs)
        slope, within = self.waiting[rows] * hazard - self.returned[rows], hazard[:, : self.intervals]
        survival = np.prod(1 - within, axis=1)
        pull = self.graded[rows] * (self.churned[rows] - survival) / (NEARLY_ONE - survival)
        slope[:, : self.intervals] += pull[:, None] * within
        return slope

    def loss(self, rows: Ints, outputs: Floats) -> float:
        odds = self.start[rows] + outputs
        stays = np.log1p(np.exp(np.minimum(odds, 30)))  # minus the logarithm of each interval's survival
        within = stays[:, : self.intervals].sum(axis=1)
        at_horizon = np.where(self.churned[rows], within, -np.log(NEARLY_ONE - np.exp(-within)))
        by_interval = (self.waiting[rows] * stays - self.returned[rows] * odds).sum(axis=1)
        return float(self.weight[rows] @ (by_interval + self.graded[rows] * at_horizon))
