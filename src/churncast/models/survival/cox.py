"""Cox's proportional hazards, with Efron's rule for ties and Breslow's baseline."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.arrays import Bools, Floats, offsets_of
from churncast.core.examples import Examples
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.features.scaling import Scaler
from churncast.metrics.kaplan_meier import Steps
from churncast.models.newton import Peak, Slopes, maximise, summed
from churncast.models.survival.clock import Clock
from churncast.models.survival.regression import FittedRegression, Regression, variances


class PartialLikelihood:
    """Rows are sorted latest first, and events last within a tie, so every risk set is a running total.

    Time and memory therefore grow with the rows alone, however many times and ties there are.
    """

    def __init__(self, x: Floats, time: Floats, event: Bools) -> None:
        key = time.astype(np.float64).view(np.uint64) * 2 + ~event  # times are not negative, so their bits sort alike
        self.order = np.argsort(~key)
        key, self.event = key[self.order], event[self.order]
        self.columns = np.ascontiguousarray(x.take(self.order, axis=0).T)
        self.runs = np.flatnonzero(np.append(True, key[1:] != key[:-1]))  # where each run of like rows starts
        self.lengths, self.is_tie = np.diff(self.runs, append=len(key)), self.event[self.runs]
        self.times, self.ties = time[self.order[self.runs[self.is_tie]]], self.lengths[self.is_tie]
        self.tie = np.repeat(np.arange(len(self.ties)), self.ties)  # of each event
        self.gone = (np.arange(len(self.tie)) - offsets_of(self.ties)[self.tie]) / self.ties[self.tie]  # of its tie

    def __call__(self, beta: Floats) -> Slopes:
        eta, risk, inverse = self._risks(beta)
        exposure = risk * self._over_risk_sets(inverse)

        def part(rows: slice) -> Slopes:
            x, event = self.columns[:, rows], self.event[rows]
            return float(eta[rows] @ event), x @ (event - exposure[rows]), -(x * exposure[rows]) @ x.T

        value, gradient, hessian = summed(part, len(risk))
        whole, tied = self._column_totals(risk)
        plain, once, twice = (self._by_tie(inverse**2 * self.gone**power) for power in range(3))
        hessian += (whole * plain - tied * once) @ whole.T + (tied * twice - whole * once) @ tied.T
        return value + np.log(inverse).sum(), gradient, hessian

    def maximise(self, ridge: float) -> Peak:
        return maximise(self, np.zeros(len(self.columns)), ridge)

    def baseline(self, beta: Floats) -> Steps:
        """The survival curve of a row of zeros."""
        at_risk, _ = self._totals(np.exp(beta @ self.columns))
        return Steps(self.times[::-1].astype(np.float64), np.exp(-(self.ties / at_risk)[::-1].cumsum()))

    def scores(self, beta: Floats) -> Floats:
        """Each row's part in the gradient, as rows × columns in the order given."""
        _, risk, inverse = self._risks(beta)
        scores, exposure = np.empty(self.columns.T.shape), self._over_risk_sets(inverse)
        for k, column in enumerate(self.columns):
            mean = self._at_risk(column * risk) * inverse
            score = risk * (self._over_risk_sets(mean * inverse) - column * exposure)
            score[self.event] += column[self.event] - (self._by_tie(mean) / self.ties)[self.tie]
            scores[self.order, k] = score
        return scores

    def _risks(self, beta: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's log risk and risk, and for each event 1 / the risk of its risk set."""
        eta = beta @ self.columns
        eta -= eta.max()
        risk = np.exp(eta)
        return eta, risk, 1 / self._at_risk(risk)

    def _totals(self, values: Floats) -> tuple[Floats, Floats]:
        """For each tie, the total over its whole risk set and over its own events."""
        by_run = np.add.reduceat(values, self.runs)
        return by_run.cumsum()[self.is_tie], by_run[self.is_tie]

    def _column_totals(self, risk: Floats) -> Floats:
        """`_totals` of each column times the risk, as 2 × columns × ties."""
        totals = np.empty((2, len(self.columns), len(self.ties)))
        for k, column in enumerate(self.columns):
            totals[:, k] = self._totals(column * risk)
        return totals

    def _at_risk(self, values: Floats) -> Floats:
        """For each event, the total over its risk set, less the share of its tie that has gone before it."""
        whole, tied = self._totals(values)
        return whole[self.tie] - self.gone * tied[self.tie]

    def _over_risk_sets(self, values: Floats) -> Floats:
        """The transpose of `_at_risk`: for each row, the total over the events whose risk sets hold it."""
        whole, tied = np.zeros((2, len(self.runs)))
        whole[self.is_tie], tied[self.is_tie] = self._by_tie(values), self._by_tie(values * self.gone)
        return np.repeat(whole[::-1].cumsum()[::-1] - tied, self.lengths)

    def _by_tie(self, values: Floats) -> Floats:
        return np.add.reduceat(values, offsets_of(self.ties)[:-1])


@dataclass(frozen=True)
class FittedCox(FittedRegression):
    baseline: Floats  # the survival of an average customer on each day of the clock

    def forecast(self, x: Floats) -> Forecast:
        risk = np.exp(self.linear(x))
        return self.clock.forecast(self.baseline ** risk[:, None], relative_hazard=risk)

    def tables(self) -> dict[str, pl.DataFrame]:
        return {f"Hazard ratios for {self.clock.event}": self.ratios("hazard_ratio")}


class Cox(Regression):
    def estimate(self, features: Features, scaler: Scaler, clock: Clock, x: Floats, waits: Examples) -> FittedCox:
        likelihood = PartialLikelihood(x, waits.time, waits.event)
        beta, _, covariance = likelihood.maximise(self.ridge)
        variance = variances(covariance, self.ridge, likelihood.scores(beta), waits.who)
        return FittedCox(features, scaler, clock, beta, variance, likelihood.baseline(beta).at(clock.days))
