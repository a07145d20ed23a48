"""The level of the whole business: how much readier than its trend customers are to come back, on each calendar day.

A Gaussian process splits the logarithm of actual over expected returns into a slow trend, which is left to the
networks, and the level: chance, spells of a few weeks, the time of year and one more cycle, such as a pay day's.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.base import Base
from churncast.core.days import YEAR
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.model import Training
from churncast.core.records import Records
from churncast.models.auto.returns import returns_by_day
from churncast.models.newton import Slopes, maximise

MOST_BINS, FEWEST_BINS = 260, 6
FRESH_DAYS = 366  # for how long after the fit a saved model has a level for its whole curve
START_UP_SD = 0.6  # early in a log everyone looks new, so its first horizon says little of the level
LONGEST_CYCLE = 250  # days; a year has parts of its own
PRIOR_SDS = np.array([0.2, 0.1, 0.06, 0.06, 0.08, 0.03])  # of the parts that `_correlations` lists
PRIOR_PULL = 1.5


@dataclass(frozen=True)
class Level(Block):
    """The mean level in each interval of a curve, in logarithms: as seen up to the fit, and as forecast after it."""

    days: tuple[int, ...]
    start: int
    step: int
    ratios: Floats  # one for each `step` days from `start`; outside them the ratio is 1

    @staticmethod
    def of(data: Training) -> Level:
        days, horizon, as_of, span = data.task.curve_days, data.task.period, data.base.as_of, data.base.span
        step = 1 if horizon < 7 else 7 if horizon < 150 else 14
        bins = min(span // step, MOST_BINS)
        if bins < FEWEST_BINS:
            return Level(days, as_of, step, np.ones(0, np.float32))
        daily = returns_by_day(data.records.log, data.base.start, horizon)
        actual, expected = (each[-bins * step :].reshape(bins, step).sum(axis=1) + 0.5 for each in daily)
        age = span - step * (bins - 0.5 - np.arange(bins))
        noise = 1 / expected + START_UP_SD**2 * np.exp(-4 * age / horizon)
        level = _smooth(np.log(actual / expected), noise, step, bins + (days[-1] + FRESH_DAYS) // step)
        return Level(days, as_of - bins * step, step, np.exp(level).astype(np.float32))

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(Column(f"log_level_to_day_{day}") for day in self.days)

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        first, edges = int(pairs.day.min(initial=records.as_of)), np.append(0, self.days)
        dates = np.arange(first, pairs.day.max(initial=first) + 1)
        excess = np.append(0, np.cumsum(self.ratios - 1.0, dtype=np.float64)) * self.step
        totals = np.interp(dates[:, None] + edges, self.start + self.step * np.arange(len(excess)), excess)
        return np.log1p(np.diff(totals) / np.diff(edges)).astype(np.float32)[pairs.day - first]


def _smooth(y: Floats, noise: Floats, step: int, length: int) -> Floats:
    """The logarithm of the expected level in each of `length` bins, of which `y` has seen the first."""
    parts = _correlations(np.arange(length) * float(step), step, min(len(y) * step, 730), _cycle(y, noise, step))
    apart = np.abs(np.arange(length)[:, None] - np.arange(len(y)))
    seen, rest = parts[:, apart[: len(y)]], np.diag(noise) + 1  # the 1 leaves the mean free

    def likelihood(log_sds: Floats) -> Slopes:
        """With the Fisher information in place of the Hessian."""
        scaled = seen * np.exp(2 * log_sds)[:, None, None]
        total = scaled.sum(axis=0) + rest
        inverse = np.linalg.inv(total)
        weights, each = inverse @ y, inverse @ scaled
        gradient = scaled @ weights @ weights - np.trace(each, axis1=1, axis2=2)
        information = 2 * np.tensordot(each, each, axes=([1, 2], [2, 1]))
        return -(y @ weights + np.linalg.slogdet(total)[1]) / 2, gradient, -information

    variances = np.exp(2 * maximise(likelihood, np.log(PRIOR_SDS), PRIOR_PULL, tolerance=1e-3).point)
    level = (variances[1:] @ parts[1:])[apart]
    gain = level @ np.linalg.inv(np.tensordot(variances, seen, 1) + rest)
    doubt = np.sqrt(np.maximum(level[0, 0] - np.sum(gain * level, axis=1), 0))
    return gain @ y + np.log(np.cosh(doubt))  # peaks add more returns than troughs take away


def _correlations(lag: Floats, step: int, trend_days: int, cycle: float) -> Floats:
    """Parts × lags in days."""
    trend, turn = np.sqrt(3) * lag / trend_days, 2 * np.pi * lag / cycle
    off_season, fading = np.abs(np.sin(np.pi * lag / YEAR)) * YEAR / np.pi, np.exp(-lag / (6 * YEAR))
    return np.array(
        [
            (1 + trend) * np.exp(-trend),
            lag == 0,
            np.exp(-lag / (6 * step)),  # spells
            np.exp(-off_season / 7) * fading,  # holidays
            np.exp(-((off_season / 30) ** 2) / 2) * fading,  # seasons
            (np.cos(turn) + np.cos(2 * turn) / 2) * np.exp(-lag / (10 * cycle)),
        ]
    )


def _cycle(y: Floats, noise: Floats, step: int) -> float:
    """The length in days of the strongest cycle that has been seen at least three times."""
    time, weight = np.linspace(-1, 1, len(y)), 1 / (noise + 0.01)
    rest = (y - np.polyval(np.polyfit(time, y, 3, w=np.sqrt(weight)), time)) * weight
    power, frequency = np.abs(np.fft.rfft(rest, 16 * len(y))), np.fft.rfftfreq(16 * len(y))
    allowed = frequency >= max(3 / len(y), step / LONGEST_CYCLE)
    return float(step / frequency[allowed][power[allowed].argmax()])
