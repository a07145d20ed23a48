"""What the Cox and parametric models share: their covariates, the waits they learn from and their intervals."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.core.examples import Examples
from churncast.core.features import Features
from churncast.core.model import Fitted, Model, Training
from churncast.features.behaviour.baskets import Baskets
from churncast.features.behaviour.rhythm import Rhythm
from churncast.features.behaviour.windows import RecentVisits
from churncast.features.gaps import Gaps
from churncast.features.scaling import Scaler
from churncast.features.static import static_blocks
from churncast.models.survival.clock import Clock

BEHAVIOUR = ("log_days_away", "log_visits", "log_first_to_last", "log_mean_amount")
Z_95 = 1.959964


@dataclass(frozen=True)
class FittedRegression(Fitted):
    scaler: Scaler
    clock: Clock
    beta: Floats  # of the standardised columns
    variance: Floats

    def represent(self, x: Floats) -> Floats:
        return self.scaler(x)

    def linear(self, x: Floats) -> Floats:
        """The linear predictor, bounded so that no outlier overflows its exponential."""
        return np.clip(self.scaler(x) @ self.beta, -30, 30)

    def ratios(self, kind: str) -> pl.DataFrame:
        """exp(coefficient) for one unit of each column that varies, with its 95% interval; strongest first."""
        margin, factor = Z_95 * np.sqrt(self.variance), self.scaler.factor
        logs = {kind: self.beta, "low": self.beta - margin, "high": self.beta + margin}
        table = pl.DataFrame({"feature": self.features.names}, schema={"feature": pl.String})
        table = table.with_columns(pl.Series(name, log * factor).exp() for name, log in logs.items())
        strongest = np.argsort(-np.abs(self.beta), kind="stable")
        return table[strongest[factor[strongest] > 0]]


@dataclass(frozen=True)
class Regression(Model):
    """The clock starts on the as-of date, and the silence so far is a covariate."""

    ridge: float = 1.0  # the precision of a normal prior on each standardised coefficient
    examples: int = 100_000

    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"ridge": (1.0, 30.0, 1000.0)}

    @abstractmethod
    def estimate(
        self, features: Features, scaler: Scaler, clock: Clock, x: Floats, waits: Examples
    ) -> FittedRegression:
        """From standardised rows."""

    def fit(self, data: Training) -> FittedRegression:
        waits, features, clock = data.examples(self.examples, partial=True), _covariates(data), Clock.of(data.task)
        if not clock.follow_up:  # a return after the end of the curve is of no interest
            end = clock.days[-1]
            waits = replace(waits, time=np.minimum(waits.time, end), event=waits.event & (waits.time <= end))
        x = data.matrix(features, waits)
        scaler = Scaler.of(x)
        fitted = self.estimate(features, scaler, clock, scaler(x).astype(np.float64), waits)
        return replace(fitted, clock=clock.calibrated(fitted.churn(x), waits.churned)) if clock.follow_up else fitted

    def lighter(self) -> Self:
        return replace(self, examples=min(self.examples, 30_000))


def variances(covariance: Floats, ridge: float | Floats, scores: Floats, who: Ints) -> Floats:
    """Of each estimate: the larger of the model's own and the sandwich, which allows for several rows a customer.

    `scores` holds each row's part in the gradient, as rows × parameters.
    """
    by_customer = np.array([np.bincount(who, column) for column in scores.T]).reshape(-1, who.max() + 1)
    return np.maximum(np.diag(covariance) - (covariance**2 * ridge).sum(1), ((covariance @ by_customer) ** 2).sum(1))


def _covariates(data: Training) -> Features:
    """Few enough measures of behaviour that each ratio can be read, and every attribute.

    The silence comes both as its logarithm and in days, because the odds of having quit grow exponentially with it.
    """
    if data.records.history is None:
        return Features(static_blocks(data.records))
    wide = Features((Rhythm(data.task.period), Baskets()))
    every = Features((*wide.blocks, Gaps(0), RecentVisits((2 * data.task.period,)), *static_blocks(data.records)))
    rest = range(len(wide.columns), len(every.columns))
    return replace(every, keep=(*map(wide.names.index, BEHAVIOUR), *rest))
