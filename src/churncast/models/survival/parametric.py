"""Waits from one family of distributions, whose scale is exp(intercept + covariates × coefficients)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from churncast.core.arrays import Bools, Floats
from churncast.core.examples import Examples
from churncast.core.features import Features
from churncast.core.forecast import Forecast
from churncast.features.scaling import Scaler
from churncast.models.newton import Peak, Slopes, maximise, summed
from churncast.models.survival.clock import Clock
from churncast.models.survival.families import FAMILIES, Family
from churncast.models.survival.regression import FittedRegression, Regression, variances

STEP = 1e-4  # of the finite differences
WEAK_RIDGE = 0.01  # on the intercept and the shape


class CensoredLikelihood:
    """In (coefficients, intercept, shape), for positive times.

    A row depends on only two numbers, its scale and the shape, so differences in those give every derivative and a
    family needs none of its own.
    """

    def __init__(self, family: Family, x: Floats, time: Floats, event: Bools) -> None:
        self.family, self.order, self.events = family, np.argsort(~event, kind="stable"), int(event.sum())
        self.x = np.column_stack([x, np.ones(len(x))]).take(self.order, axis=0)
        self.log_time = np.log(time[self.order], dtype=np.float64)

    def __call__(self, point: Floats) -> Slopes:
        def part(rows: slice) -> Slopes:
            value, by_scale, by_shape, scale_bend, mixed, shape_bend = self._by_row(point, rows)
            x, hessian = self.x[rows], np.empty((len(point), len(point)))
            hessian[:-1, :-1] = (x.T * scale_bend) @ x
            hessian[-1] = hessian[:, -1] = np.append(mixed @ x, shape_bend.sum())
            return value.sum(), np.append(by_scale @ x, by_shape.sum()), hessian

        value, gradient, hessian = summed(part, len(self.x))
        return value - self.log_time[: self.events].sum(), gradient, hessian

    def ridges(self, ridge: float) -> Floats:
        return np.append(np.full(self.x.shape[1] - 1, ridge), [WEAK_RIDGE, WEAK_RIDGE])

    def maximise(self, ridge: float) -> Peak:
        start = np.zeros(self.x.shape[1] + 1)
        start[-2] = np.log(np.exp(self.log_time).sum() / max(self.events, 1))
        return maximise(self, start, self.ridges(ridge))

    def scores(self, point: Floats) -> Floats:
        """Each row's part in the gradient, as rows × parameters in the order given."""
        _, by_scale, by_shape, *_ = self._by_row(point, slice(0, None))
        return np.column_stack([self.x * by_scale[:, None], by_shape])[np.argsort(self.order)]

    def _by_row(self, point: Floats, rows: slice) -> tuple[Floats, ...]:
        """Each row's log-likelihood, its slopes by ln(scale) and by shape, and the three second derivatives."""
        w, events = self.log_time[rows] - self.x[rows] @ point[:-1], max(self.events - rows.start, 0)

        def moved(scale: int, shape: int) -> Floats:
            at, form = w - scale * STEP, point[-1] + shape * STEP
            return np.append(self.family.log_density(at[:events], form), self.family.log_survival(at[events:], form))

        here, longer, shorter, above, below = moved(0, 0), moved(1, 0), moved(-1, 0), moved(0, 1), moved(0, -1)
        slopes = longer - shorter, above - below
        bends = longer + shorter - 2 * here, moved(1, 1) - longer - above + here, above + below - 2 * here
        return here, *(slope / (2 * STEP) for slope in slopes), *(bend / STEP**2 for bend in bends)


@dataclass(frozen=True)
class FittedParametric(FittedRegression):
    family: str
    intercept: float
    shape: float
    log_likelihood: float

    def forecast(self, x: Floats) -> Forecast:
        log_scale = self.intercept + self.linear(x)
        with np.errstate(over="ignore", divide="ignore"):  # either gives a survival of exactly 0 or 1
            log_survival = FAMILIES[self.family].log_survival(np.log(self.clock.days) - log_scale[:, None], self.shape)
        return self.clock.forecast(np.exp(log_survival), scale=np.exp(log_scale))

    def tables(self) -> dict[str, pl.DataFrame]:
        family, fit = FAMILIES[self.family], {"scale of an average customer": float(np.exp(self.intercept))}
        if family.shape_name:
            fit[f"shape {family.shape_name}"] = float(family.usual_shape(self.shape))
        parameters = len(fit) + int(np.count_nonzero(self.scaler.factor))
        fit |= {"log-likelihood": self.log_likelihood, "AIC": 2 * (parameters - self.log_likelihood)}
        return {
            "Parameters": pl.DataFrame({"parameter": list(fit), "value": list(fit.values())}),
            f"Ratios of the time until {self.clock.event}": self.ratios("time_ratio"),
        }


class Parametric(Regression):
    family: ClassVar[str]

    def estimate(
        self, features: Features, scaler: Scaler, clock: Clock, x: Floats, waits: Examples
    ) -> FittedParametric:
        if clock.follow_up:
            time = np.maximum(waits.time, waits.time[waits.time > 0].min(initial=1) / 2)  # 0 has no logarithm
        else:
            time = waits.time - 0.5 * waits.event  # a return comes, on average, halfway through its day
        likelihood = CensoredLikelihood(FAMILIES[self.family], x, time, waits.event)
        point, value, covariance = likelihood.maximise(self.ridge)
        variance = variances(covariance, likelihood.ridges(self.ridge), likelihood.scores(point), waits.who)[:-2]
        beta, (intercept, shape) = point[:-2], point[-2:].tolist()
        return FittedParametric(features, scaler, clock, beta, variance, self.family, intercept, shape, value)


class Exponential(Parametric):
    family = "exponential"


class Weibull(Parametric):
    family = "weibull"


class LogNormal(Parametric):
    family = "lognormal"


class LogLogistic(Parametric):
    family = "loglogistic"


class Gamma(Parametric):
    family = "gamma"


class ExpLogarithmic(Parametric):
    family = "exp-logarithmic"
